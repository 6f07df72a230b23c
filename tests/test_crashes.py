"""A run can stop before or after any commit, and the next one leaves the tables of an undisturbed run."""

import copy
import itertools
import shutil
import subprocess
import sys
from functools import partial

import pytest

from flowspec.control.documents import Document
from flowspec.engines.embedded.engine import EmbeddedEngine
from flowspec.runner.ledger import Ledger
from tests.behaviour.harness import Home

CDC = {"keys": ["id"], "sequence_by": "seq", "scd_type": 2, "column_list": ["id", "qty"]}
TABLES = {"b.t": "id, seq", "b.bad": "id, seq", "s.t": "id, qty, __START_AT, __END_AT", "g.total": "qty"}
COMMITS = [(EmbeddedEngine, "prepare"), (Ledger, "record"), (EmbeddedEngine, "publish"), (EmbeddedEngine, "rename")]
COMMITS += [(EmbeddedEngine, "write_rows"), (EmbeddedEngine, "set_property"), (Document, "save")]
DAY_TWO = {"in/b.json": [{"id": 1, "seq": 2, "qty": 7}, {"id": 3, "seq": 1, "qty": -3}]}


class Crash(BaseException):
    """Not an Exception, so that nothing gets to tidy up after it."""


def project(folder):
    return Home(folder, workers=1).arrange(
        flow={"silver_cdc_apply_changes": CDC},
        gold=[
            {
                "target_table": "total",
                "dlt_views": [{"reference_name": "q", "sql_condition": "SELECT sum(qty) AS qty FROM s.t"}],
            }
        ],
        write={
            "t.ddl": "id INT, seq INT, qty INT",
            "bronze_rules.json": {"expect_or_quarantine": {"negative": "qty < 0"}},
            "in/a.json": [{"id": 1, "seq": 1, "qty": 5}, {"id": 2, "seq": 1, "qty": -2}],
        },
    )


def contents(home):
    return {name: home.rows(name, columns) for name, columns in TABLES.items()}


def crashes(monkeypatch, work, moment):
    """Runs until the given moment, of which there is one before and one after each commit."""
    clock = itertools.count()

    def crashing(commit):
        def run(*arguments, **options):
            if next(clock) == moment:
                raise Crash
            result = commit(*arguments, **options)
            if next(clock) == moment:
                raise Crash
            return result

        return run

    with monkeypatch.context() as patch:
        for owner, name in COMMITS:
            patch.setattr(owner, name, crashing(getattr(owner, name)))
        try:
            work()
        except Crash:
            return True
    return False


@pytest.mark.parametrize("run", ["first", "second", "refresh"])
def test_a_crash_at_any_commit_changes_nothing(tmp_path, monkeypatch, run):
    start = project(tmp_path / "start")
    start.project.onboard(start.onboarding)
    if run != "first":
        start.run()
    start.write(DAY_TWO)
    arguments = {"full_refresh": run == "refresh"}
    expected = {
        "b.t": [[1, 1], [1, 2]],
        "b.bad": [[2, 1], [3, 1]],
        "s.t": [[1, 5, 1, 2], [1, 7, 2, None]],
        "g.total": [[12]],
    }
    for moment in itertools.count():
        home = Home(shutil.copytree(start.folder, tmp_path / str(moment)), workers=1)
        crashed = crashes(monkeypatch, partial(home.project.run, **arguments), moment)
        assert home.project.run(**arguments).ok
        assert contents(home) == expected, moment
        if not crashed:
            break
    assert moment > 20


SNAPSHOTS = {
    "source_format": "snapshot",
    "source_details": {"snapshot_format": "json", "source_path_dev": "in", "source_schema_path": "t.ddl"},
    "bronze_reader_options": {},
    "bronze_apply_changes_from_snapshot": {"keys": ["id"], "scd_type": 2},
}
ONE, TWO = [{"id": 1, "qty": 1}, {"id": 2, "qty": 2}], [{"id": 2, "qty": 20}, {"id": 3, "qty": 3}]
KEYED = {"id": {"data_type": "int", "key": True}, "qty": {"data_type": "int"}}
EDITS = {
    "snapshot": (
        {"flow": SNAPSHOTS, "write": {"in/1.json": ONE}},
        {"write": {"in/2.json": TWO}},
        ("b.t", "id, qty, __END_AT", [[1, 1, 2], [2, 2, 2], [2, 20, None], [3, 3, None]]),
    ),
    "merge": (
        {"dictionary": {"t": {"table": {"write_mode": "merge"}, "columns": KEYED}}, "write": {"in/t/1.json": ONE}},
        {"write": {"in/t/2.json": TWO}},
        ("s.t", "id, qty", [[1, 1], [2, 20], [3, 3]]),
    ),
    "migration": (
        {"flow": {"silver_table": "t"}, "write": {"in/1.json": ONE}},
        {
            "flow": {"bronze_former_columns": {"qty": "n"}, "bronze_table": "u", "bronze_former_names": ["t"]},
            "write": {"t.ddl": "id INT, n BIGINT", "in/2.json": [{"id": 3, "n": 1 << 40}]},
        },
        ("s.t", "id, n", [[1, 1], [2, 2], [3, 1 << 40]]),
    ),
    "onboarding": (
        {"flow": {"silver_table": "t"}, "write": {"in/1.json": ONE}},
        {
            "write": {
                "bronze_rules.json": {"expect_or_drop": {"small": "qty < 10"}},
                "silver.json": [{"target_table": "t", "select_exp": ["id", "-qty AS qty"]}],
                "in/2.json": TWO,
            }
        },
        ("s.t", "id, qty", [[1, 1], [2, 2], [3, -3]]),
    ),
}


@pytest.mark.parametrize("kind", EDITS)
def test_a_crash_at_any_commit_of_each_kind_of_write(tmp_path, monkeypatch, kind):
    before, edit, (table, columns, rows) = EDITS[kind]
    start = Home(tmp_path / "start", workers=1).arrange(write={"t.ddl": "id INT, qty INT"}).arrange(**before)
    assert start.run().ok
    start.arrange(**edit)
    for moment in itertools.count():
        home = copy.copy(start)
        home.folder = shutil.copytree(start.folder, tmp_path / str(moment))
        home.onboarding = home.folder / "onboarding.json"
        crashed = crashes(monkeypatch, home.run, moment)
        assert home.run().ok, moment
        assert sorted(home.rows(table, columns), key=str) == sorted(rows, key=str), moment
        if not crashed:
            break
    assert moment > 8


def test_a_recorded_batch_is_finished_although_its_file_and_its_flow_are_gone(tmp_path, monkeypatch):
    home = project(tmp_path)
    home.project.onboard(home.onboarding)
    assert crashes(monkeypatch, home.project.run, 6)
    assert home.rows("b.t", "id") == []
    home.arrange(remove=["in/a.json"], flow={"bronze_table": "u", "bronze_quarantine_table": "worse"})
    assert home.run().ok
    assert (home.rows("b.t", "id"), home.rows("b.bad", "id")) == ([[1]], [[2]])


def test_what_a_crashed_attempt_staged_is_cleared_away(tmp_path, monkeypatch):
    home = project(tmp_path)
    home.project.onboard(home.onboarding)
    assert crashes(monkeypatch, home.project.run, 4)
    home.run()
    assert [str(path) for path in tmp_path.glob("lake/main/b/t/*/*.parquet")] == home.table("b.t").file_uris()


def test_runs_that_start_together_load_each_row_once(tmp_path):
    home = project(tmp_path)
    command = [sys.executable, "-m", "flowspec", "run", "onboarding.json"]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert contents(home) == {"b.t": [[1, 1]], "b.bad": [[2, 1]], "s.t": [[1, 5, 1, None]], "g.total": [[5]]}


def test_files_are_remembered_across_the_ledgers_checkpoints(home):
    options = {"cloudFiles.format": "json", "cloudFiles.maxFilesPerTrigger": 1}
    home.arrange(flow={"bronze_reader_options": options}, write={f"in/{n}.json": [{"id": n}] for n in range(35)}).run()
    home.write({"in/last.json": [{"id": 35}]})
    assert home.run()["b.t"].counts.read == 1
    assert sorted(home.rows("b.t", "id")) == [[n] for n in range(36)]
    assert len(list(home.folder.glob("lake/.flowspec/ledger/main/b/t/*.json"))) == 5


def test_a_stream_passes_over_compaction_and_stops_at_a_delete(home):
    home.arrange(flow={"silver_table": "t"})
    for n in range(3):
        home.write({f"in/{n}.json": [{"id": n}]})
        home.run(layer="bronze" if n else ())
    home.table("b.t").optimize.compact()
    assert home.run().ok
    assert home.rows("s.t", "id") == [[0], [1], [2]]
    home.table("b.t").delete("id = 1")
    assert "deleted rows" in home.run()["s.t"].message
    home.arrange(flow={"silver_reader_options": {"skipChangeCommits": True}}, write={"in/3.json": [{"id": 3}]}).run()
    assert home.rows("s.t", "id") == [[0], [1], [2], [3]]
