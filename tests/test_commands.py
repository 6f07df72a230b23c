"""The commands, as a user or a script meets them."""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from flowspec import FlowspecError, InvalidMetadata, Project
from flowspec.runner.schedule import Progress
from tests.behaviour.harness import BRONZE, Home

REPOSITORY = Path(__file__).parent.parent


def test_the_demo_runs_two_days_and_can_be_run_again(flowspec, tmp_path):
    flowspec("demo", "shop")
    assert "Tromsø" in flowspec("demo", "shop").stdout
    shop = Home(tmp_path / "shop")
    assert shop.rows("gold.revenue_by_city", "city, revenue") == [
        ["Bergen", "123.25"],
        ["Oslo", "218.25"],
        ["Tromsø", "53.99"],
    ]
    assert shop.rows("bronze.transactions_quarantine", "transaction_id") == [[105], [106], [111]]


def test_demo_and_init_overwrite_nothing(flowspec, home):
    home.write({"onboarding.yml": "mine"})
    assert "not empty" in flowspec("demo", ".", status=2).stderr
    assert "onboarding.yml" in flowspec("init", status=2).stderr
    assert not Path("flowspec.yml").exists()


def test_a_new_project_runs_as_it_is(flowspec):
    flowspec("init")
    assert "0 notices" in flowspec("validate", ".").stdout
    flowspec("run", "onboarding.yml")
    rows = flowspec("query", "SELECT * FROM sales_by_country ORDER BY 1", "--format", "csv").stdout
    assert rows == "country,orders,amount\nNO,1,25.00\nSE,1,35.50\n"


@pytest.mark.parametrize("env", ["dev", "prod"])
def test_the_project_to_copy_runs_in_both_envs(tmp_path, env):
    shutil.copytree(REPOSITORY / "onboarding", tmp_path / "copy", ignore=shutil.ignore_patterns("lake"))
    variables = {"uc_catalog_name": "main", "uc_volume_path": "/Volumes/main/retail/files"}
    project = Project(env=env, vars=variables, mounts={"/Volumes/main/retail/files": "copy"})
    assert project.validate("copy").problems == []
    assert project.run("copy").ok
    assert Home(tmp_path).rows("retail_gold.daily_sales", "order_date, country, revenue") == [
        ["2026-05-02", "AT", "39.00"],
        ["2026-05-02", "SE", "294.00"],
        ["2026-05-03", None, "49.00"],
    ]


def test_a_run_shows_what_became_of_every_row_and_logs_it(flowspec, home):
    rules = {"expect_or_drop": {"[red]has_id": "id > 0"}, "expect_or_quarantine": {"negative": "qty < 0"}}
    home.write({"bronze_rules.json": rules, "in/a.json": [{"id": 1, "hue": 1}, {"qty": 1}, {"id": 3, "qty": -3}]})
    done = flowspec("run", "onboarding.json")
    assert done.stdout.splitlines()[2].split() == ["main.b.t", "built", "3", "0", "1", "1", "1"]
    assert "[red]has_id (1)" in done.stdout
    assert "rescued in 1 row: hue (1)" in done.stdout
    assert "[1/1] built main.b.t" in done.stderr
    assert [flow["status"] for flow in json.loads(flowspec("run", "--format", "json").stdout)["flows"]] == ["unchanged"]
    assert home.rows("flowspec.run_log", "status, read, accepted, violations") == [
        ["built", 3, 1, [["[red]has_id", 1], ["negative", 1]]],
        ["unchanged", 0, 0, []],
    ]


def test_a_failure_shows_its_row_but_does_not_log_it(flowspec, home):
    home.write({"bronze_rules.json": {"expect_or_fail": {"small": "qty < 9"}}, "in/a.json": [{"qty": 4711}]})
    assert '{"qty":4711}' in flowspec("run", "onboarding.json", status=1).stderr
    [[message]] = home.rows("flowspec.run_log", "message")
    assert "small" in message
    assert "4711" not in message


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["validate", "nowhere.json"], "nowhere.json"),
        (["run", "onboarding.json", "--group", "gg"], '"g"'),
        (["run", "onboarding.json", "--layer", "silber"], '"silver"'),
        (["run", "onboarding.json", "--layer", "gold"], "no table"),
        (["run", "onboarding.json", "--select", "b.tt"], '"b.t"'),
        (["run", "--var", "oops"], "NAME=VALUE"),
        (["run", "--engine", "embeded"], '"embedded"'),
        (["run", "--timezone", "Oslo"], "Europe/Oslo"),
        (["run", "--profile", "nope"], "flowspec.yml"),
        (["query", "SELECT * FROM b.t"], "no table"),
        (["query", "SELECT nope"], "nope"),
        (["query", "DROP TABLE b.t"], "not a SELECT"),
    ],
)
def test_a_mistake_ends_with_status_2_and_writes_nothing(flowspec, home, words, cause):
    assert cause in flowspec(*words, status=2).stderr
    assert not Path("lake").exists()


def test_problems_can_be_read_by_a_program(flowspec, home):
    home.write({"t.ddl": "id INT,\nqty WHOLE"})
    [problem] = json.loads(flowspec("validate", ".", "--format", "json", status=2).stdout)["problems"]
    assert (problem["file"], problem["line"], problem["code"]) == ("t.ddl", 2, "bad-schema")


def test_a_query_prints_every_type_as_json_and_needs_no_lake(flowspec):
    sql = """SELECT 12345678901234567.89 AS d, 0.1F AS f, CAST('NaN' AS DOUBLE) AS n, DATE '2026-01-02' AS day,
             NULL AS z, TIMESTAMP '2026-01-02 03:04:05Z' AS at, array(named_struct('k', map(1, 'é'))) AS nested,
             X'FF' AS b"""
    assert flowspec("query", sql, "--format", "json", "--timezone", "Europe/Oslo").stdout == (
        '[{"d": 12345678901234567.89, "f": 0.1, "n": "NaN", "day": "2026-01-02", "z": null, '
        '"at": "2026-01-02 04:04:05", "nested": [{"k": {"1": "é"}}], "b": "/w=="}]\n'
    )
    assert not Path("lake").exists()


def test_help_imports_nothing_heavy():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "flowspec", "--help"], capture_output=True, text=True
    )
    assert "validate" in imports.stdout
    assert [name for name in ("sqlglot", "pydantic", "duckdb", "deltalake") if name in imports.stderr] == []


def test_an_argument_outranks_a_variable_which_outranks_the_profile(home, monkeypatch):
    home.write(
        {"flowspec.yml": "profiles:\n  default: {env: a, lake: a, timezone: Asia/Tokyo, vars: {x: a, y: a}}\n  bare:"}
    )
    monkeypatch.setenv("FLOWSPEC_ENV", "b")
    monkeypatch.setenv("FLOWSPEC_LAKE", "b")
    monkeypatch.setenv("FLOWSPEC_VARS", "y='b b'")
    settings = Project(env="c").settings
    assert (settings.env, settings.lake, settings.timezone, settings.vars) == (
        "c",
        "b",
        "Asia/Tokyo",
        {"x": "a", "y": "b b"},
    )
    assert Project(profile="bare").settings.timezone == "UTC"
    with pytest.raises(FlowspecError, match='"lake"'):
        Project(lakes="x")
    home.write({"flowspec.yml": "profiles: {default: {laek: a}}"})
    with pytest.raises(InvalidMetadata, match='Did you mean "lake"'):
        Project()


@pytest.mark.parametrize(
    ("scope", "tables"),
    [
        ({"layer": "bronze"}, {"b.t", "b.u"}),
        ({"layer": "silver_gold"}, {"s.t"}),
        ({"group": "h"}, {"b.u"}),
        ({"select": "s.t"}, {"b.t", "s.t"}),
        ({"select": ["MAIN.S.T", "u"], "target_only": True}, {"s.t", "b.u"}),
    ],
)
def test_selection(home, scope, tables):
    home.arrange(flow={"silver_table": "t"}, others=[BRONZE | {"data_flow_group": "h", "bronze_table": "u"}]).run()
    assert {outcome.table.removeprefix("main.") for outcome in home.run(**scope).outcomes} == tables


def test_independent_tables_load_at_the_same_time(home):
    class Rendezvous(Progress):
        both = threading.Barrier(2, timeout=60)

        def started(self, dataset):
            self.both.wait()

    home.arrange(others=[BRONZE | {"data_flow_id": 2, "bronze_table": "u"}])
    assert Project(workers=2, progress=Rendezvous()).run("onboarding.json").ok


def test_a_table_gets_its_description_and_follows_changes_to_it(home):
    for text in ("First", "It's second"):
        described = {"bronze_table_comment": text, "bronze_table_properties": {"owner": text}}
        home.arrange(flow=described | {"bronze_column_comments": {"QTY": text}}).run()
        table = home.table("b.t")
        assert (table.metadata().description, table.metadata().configuration["owner"]) == (text, text)
        assert table.schema().fields[1].metadata == {"comment": text}


def test_the_machines_own_time_zone_changes_nothing(flowspec, home):
    home.arrange(
        flow={"bronze_partition_columns": "at"},
        write={"t.ddl": "id INT, at TIMESTAMP", "in/a.json": [{"id": 1, "at": "2026-01-02 03:04:05"}]},
    )
    flowspec("run", "onboarding.json", env=os.environ | {"TZ": "Asia/Tokyo"})
    assert home.rows("b.t", "at") == [["2026-01-02 03:04:05"]]
    assert Project(timezone="Europe/Oslo").query("SELECT hour(at) FROM b.t").rows == [(4,)]


def test_results_are_utf_8_in_any_locale(flowspec):
    variables = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert flowspec("query", "SELECT 'ü€' AS a", "--format", "csv", env=variables).stdout.split() == ["a", "ü€"]


@pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports")
def test_a_run_with_nothing_new_loads_no_translator(flowspec, home):
    home.write({"in/a.json": [{"id": 1}]})
    verbose = os.environ | {"PYTHONVERBOSE": "1"}
    first, second = (flowspec("run", *paths, env=verbose).stderr for paths in (["onboarding.json"], []))
    assert "flowspec.dialects.duckdb.queries" in first
    assert "flowspec.dialects.duckdb.queries" not in second and "flowspec.dialects.warehouse" not in second


def test_a_batch_larger_than_the_memory_limit_spills(home):
    rows = "SELECT i::INT AS id, repeat(md5(i::VARCHAR), 10) AS note FROM range(1000000) r(i)"
    home.arrange(
        flow={"bronze_reader_options": {"cloudFiles.format": "parquet"}},
        settings={"memory_limit": "250MB"},
        write={"t.ddl": "id INT, note STRING"},
        parquet={"in/a.parquet": rows},
    )
    assert home.run().ok
    assert home.project.query("SELECT count(*), sum(length(note)) FROM b.t").rows == [(1_000_000, 320_000_000)]
