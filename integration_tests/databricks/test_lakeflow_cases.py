"""The real notebook on the stand-in for Lakeflow gives the embedded engine's rows."""

import pytest

from integration_tests.databricks.projects import assert_same_rows, pipeline_for, with_spec_tables
from tests.behaviour.harness import Home, check_tables, load_cases, steps_of, take_step

OWNED_BY_THE_PLATFORM = {
    "rules: a first batch that would be quarantined whole stops, unless the mode is set": "no rule sees a whole batch",
    "cdc: NULL keys match, and a tie goes to the delete or else to the greater event": "AUTO CDC leaves ties undefined",
    "cdc: the file that an event came from does not make it another event": "rescued data names its file",
    "cdc: new keys stop the flow until it is refreshed": "Databricks does not document it",
    "cdc: values that are equal but written differently are one version": "how AUTO CDC compares NaN is undocumented",
    "cdc: a change of what is tracked applies to all history, and a new column is added": "AUTO CDC keeps its history",
}
CASES = [
    case for case in load_cases("lakeflow", "rules", "cdc", "gold", "shaping") if case.id not in OWNED_BY_THE_PLATFORM
]


@pytest.mark.parametrize("case", CASES)
def test_case(spark, tmp_path, case):
    home, pipeline = Home(tmp_path), None
    for step in steps_of(case):
        take_step(home, step)
        if step.get("invalid"):
            continue
        pipeline = with_spec_tables(pipeline, home) if pipeline else pipeline_for(spark, home, home.case_settings)
        failed = pipeline.update(**step.get("run", {}))

        # A fail rule is on the quarantine table too.
        assert {name for name in failed if not name.endswith(".bad")} == {f"main.{n}" for n in step.get("fails", {})}, (
            failed
        )
        assert step.get("fails") or not failed
        for name, words in step.get("fails", {}).items():
            assert all(word in failed[f"main.{name}"] for word in ([words] if isinstance(words, str) else words))
        check_tables(step, pipeline.records)
        for name, dataset in pipeline.graph.datasets.items():
            if dataset.kind not in ("view", "sink"):
                assert_same_rows(pipeline.records(name), home.records(name), name, ignoring=["at"])
