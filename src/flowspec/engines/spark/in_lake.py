"""Tables by path under the lake. Spark writes their files, and delta-rs commits them."""

import pyarrow
from pyarrow import dataset

from flowspec.engines.lake.store import Lake, arrow_schema
from flowspec.engines.spark import writing
from flowspec.engines.spark.engine import SparkEngine
from flowspec.engines.spark.launch import Launch
from flowspec.runner.engine import Mark, Staged
from flowspec.spec.places import Places
from flowspec.spec.types import columns_from_json


class SparkInLake(SparkEngine, Lake):
    def __init__(self, places: Places, launch: Launch, *, timezone: str, workers: int | None = None) -> None:
        Lake.__init__(self, places)
        SparkEngine.__init__(self, launch, timezone=timezone, workers=workers)

    def publish(self, staged: Staged, mark: Mark) -> None:
        table, columns = self.existing(staged.table), columns_from_json(staged.columns)
        is_new_layout = staged.mode == "replace" and writing.changes_layout(table, staged)
        if staged.linked:
            self.link(staged, mark)
        elif is_new_layout and writing.needs_mapping(columns) and not table.maps_columns:
            # Spark writes to a table with such names, but will not give it a new schema that has them.
            paths = [str(table.folder / file.path) for file in staged.files]
            files = dataset.dataset(
                paths, pyarrow.schema(arrow_schema(columns)), filesystem=getattr(table.folder, "fs", None)
            )
            self.copy(staged, files.scanner().to_reader(), mark)
        else:
            with self.session() as spark:
                writing.copy(spark, table, staged, table.location, mark)
