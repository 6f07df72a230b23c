"""Times the generic notebook as it declares 900 datasets, to the tests' stand-in for Lakeflow, which only records them.

python -m benchmarks.notebook
"""

import tempfile
import time
from pathlib import Path

from flowspec.engines.spark.launch import Launch
from integration_tests.databricks.projects import pipeline_for
from tests.behaviour.harness import Home
from tests.databricks.projects import DATASETS_OF_A_CHAIN, many_tables

DATASETS = 900

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        pipeline = pipeline_for(Launch().open(), many_tables(Home(Path(folder)), DATASETS // DATASETS_OF_A_CHAIN))
        wall, own = time.perf_counter(), time.process_time()
        assert len(pipeline.declare().datasets) == DATASETS
        wall, own = time.perf_counter() - wall, time.process_time() - own
    print(f"Declaring {DATASETS} datasets: {own:.1f} s in Python, {wall:.1f} s with Spark's reading of spec tables")
