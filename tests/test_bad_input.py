"""Odd names stay what they are, and no metadata ends in a traceback."""

import copy
import json
import random
import shutil
from pathlib import Path

import pytest
import yaml

from flowspec import FlowspecError, InvalidMetadata, Project
from flowspec.spec.types import quoted
from tests.behaviour.harness import Home
from tests.demos import DEMOS

ODD = [
    "a b",
    "a.b",
    "it's",
    'say "x"',
    "tick`",
    "select",
    "größe",
    "数量",
    "a\\b",
    "x; DROP TABLE t --",
    "%s {0} $1 :p",
]


def test_odd_names_reach_every_layer(tmp_path):
    key, *others = map(quoted, ODD)
    home = Home(tmp_path / "it's a ü & #1").arrange(
        flow={
            "bronze_table_comment": " ".join(ODD),
            "silver_cdc_apply_changes": {"keys": [key], "sequence_by": others[0], "scd_type": 2},
        },
        gold=[{"target_table": "t", "dlt_views": [{"reference_name": "v", "sql_condition": "SELECT * FROM s.t"}]}],
        write={
            "t.ddl": ", ".join(f"{quoted(name)} STRING" for name in ODD),
            "bronze_rules.json": {"expect_or_quarantine": {name: f"{quoted(name)} IS NULL" for name in ODD}},
            "in/it's [1] *.json": [{name: name for name in ODD}, {}],
        },
    )
    assert home.run().ok
    assert home.project.query(f"SELECT {', '.join([key, *others])} FROM g.t").dicts() == [{name: name for name in ODD}]
    assert home.project.query("SELECT _failed_rules FROM b.bad").rows == [(sorted(ODD),)]
    assert home.table("b.t").metadata().description == " ".join(ODD)


@pytest.mark.parametrize(
    "key", ["bronze_table", "bronze_database_dev", "bronze_catalog_dev", "bronze_quarantine_table"]
)
@pytest.mark.parametrize("name", ["..", "`..`", "../../out", "`/tmp/out`", "a\\..\\b"])
def test_no_name_leads_out_of_the_lake(home, key, name):
    home.arrange(flow={key: name}, write={"bronze_rules.json": {"expect_or_quarantine": {"no": "id < 0"}}})
    with pytest.raises(InvalidMetadata):
        home.run()


@pytest.mark.parametrize(
    ("kind", "value", "option"),
    [("DECIMAL(9,2)", '"1,50"', "comma"), ("DOUBLE", '"1.234,5"', "comma"), ("DATE", "01/02/2026", "dateFormat")],
)
def test_an_ambiguous_value_is_rescued_and_its_cause_is_named(home, kind, value, option):
    options = {"cloudFiles.format": "csv", "header": True}
    files = {"t.ddl": f"id INT, v {kind}", "in/a.csv": f"id,v\n1,{value}\n"}
    outcome = home.arrange(flow={"bronze_reader_options": options}, write=files).run()["b.t"]
    assert (home.rows("b.t", "v"), outcome.counts.rescued_columns) == ([[None]], {"v": 1})
    assert [option in warning for warning in outcome.warnings] == [True]


PROJECTS = [
    DEMOS.parent / "onboarding",
    *(DEMOS / name for name in ("dictionary", "gold", "kafka", "snapshots", "warehouse")),
]
STRANGE = [
    None,
    "",
    " ",
    0,
    -1.5,
    True,
    [],
    {},
    [[]],
    [None],
    [{}],
    {"": None},
    "(",
    "`",
    "a.b.c.d",
    "*",
    "{x}",
    "\0",
    "é" * 300,
]
STRANGE += ["SELECT", "1 +", "STREAM(", "x AS", "a, a", "ARRAY<", "../", "s3://", "DECIMAL(99,100)"]


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutated(text, is_structured, chance):
    if not is_structured or chance.random() < 0.15:
        start = chance.randrange(len(text))
        return text[:start] + chance.choice(["", *"\t\"'{[,:&*<`\0"]) + text[start + chance.choice([0, 1, 30]) :]
    document = yaml.safe_load(text)
    found = list(places(document))
    (node, key), (other, its_key) = chance.choice(found), chance.choice(found)
    match chance.randrange(5):
        case 0:
            del node[key]
        case 1:
            node[key] = copy.deepcopy(other[its_key])
        case _:
            node[key] = chance.choice(STRANGE)
    return json.dumps(document, default=str)


@pytest.mark.parametrize("rounds", [60, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("original", PROJECTS, ids=lambda folder: folder.name)
def test_mutated_metadata_gives_dataflows_or_problems(tmp_path, original, rounds):
    folder = Path(shutil.copytree(original, tmp_path / "project", ignore=shutil.ignore_patterns("lake", "databricks")))
    data = {"landing", "later", "day_two", "data"}
    files = sorted(
        path for path in folder.rglob("*.*") if path.suffix in (".json", ".yml", ".ddl") and not data & {*path.parts}
    )
    [onboarding], chance, refused = folder.glob("onboarding.*"), random.Random(rounds), 0
    for _ in range(rounds):
        text = (file := chance.choice([*files, *[onboarding] * len(files)])).read_text()
        file.write_text(mutated(text, file.suffix != ".ddl", chance))
        validation = Project().validate(onboarding)
        assert validation.dataflows or validation.errors
        assert all(problem.message for problem in validation.problems)
        refused += not validation.ok
        file.write_text(text)
    assert refused > rounds / 4


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP"])
def test_a_spreadsheets_day_number_is_no_year(home, kind):
    files = {"t.ddl": f"id INT, v {kind}", "in/a.csv": "id,v\n1,46054\n"}
    home.arrange(flow={"bronze_reader_options": {"cloudFiles.format": "csv", "header": True}}, write=files).run()
    assert home.rows("b.t", "v, _rescued_data.v") == [[None, "46054"]]
    with pytest.raises(FlowspecError, match="Cast it to STRING"):
        home.project.query(f"SELECT CAST('46054' AS {kind}) AS v")


def test_a_file_may_be_named_like_the_engines_own_relations(home):
    home.write({f"in/Account__r{n}.json": [{"id": n}] for n in range(20)})
    assert home.run().ok
    assert sorted(row["id"] for row in home.records("b.t")) == list(range(20))


def test_a_file_name_in_another_encoding_is_named_and_nothing_is_lost(home):
    home.write({"in/a.json": [{"id": 1}], (name := "in/caf\udce9.json"): [{"id": 2}]})
    assert r"caf\udce9.json' is not in UTF-8" in home.run()["b.t"].message
    (home.folder / name).rename(home.folder / "in/café.json")
    assert home.run()["b.t"].counts.accepted == 2


def test_such_a_name_stops_nothing_if_its_file_is_passed_over(home):
    options = {"cloudFiles.format": "json", "cloudFiles.includeExistingFiles": False}
    home.arrange(flow={"bronze_reader_options": options}).write({"t.ddl": "id INT", "in/caf\udce9.json": [{"id": 1}]})
    assert home.run().ok
    home.write({"in/b.json": [{"id": 2}]})
    assert home.run()["b.t"].counts.accepted == 1
