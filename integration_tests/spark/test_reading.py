"""Spark takes files apart in SQL, and the embedded engine in Python. Both must give the same rows."""

import gzip
import json
import random

import pandas
import pytest

from tests.behaviour.harness import Home
from tests.test_json_reading import COMPACT_SCHEMA, SCHEMA, USUAL, VALUES, compact_lines

INFERRED = {"source_details": {"source_path_dev": "in"}}


def spelled(row):
    """The engines write two values each in their own way: the integer -0 as a double, and JSON's hexadecimal."""
    return repr(row).replace(": -0.0,", ": 0.0,").replace("u001F", "u001f")


@pytest.fixture
def same_rows(spark, tmp_path):
    def check(options, files, *, spell=repr, **flow):
        home = Home(tmp_path).arrange(flow={"bronze_reader_options": options, **flow}, write=files)
        tables = []
        for lake, settings in {"embedded": {}, "spark": {"spark": spark}}.items():
            home.settings = settings
            report = home.run()
            assert report.ok, (lake, report["b.t"].message, report["b.t"].example)
            tables.append((home.table("b.t").schema().to_json(), sorted(map(spell, home.records("b.t")))))
            (tmp_path / "lake").rename(tmp_path / lake)
        (expected_schema, expected), (schema, rows) = tables
        assert schema == expected_schema
        assert (sorted(set(rows) - set(expected))[:2], sorted(set(expected) - set(rows))[:2]) == ([], [])
        assert rows == expected != []

    return check


def json_lines(count):
    rng, lines = random.Random(0), []
    odd = [
        *VALUES.split(),
        "'it\\'s \"so\"'",
        "1767322800",
        '"|x|"',
        '"[]"',
        '{"I":1,"i":null}',
        '{"I":1," i":2}',
        '"{}"',
    ]
    for _ in range(count):
        members = list(
            ({"at": '"2026-01-02 03:04"'} | USUAL | {rng.choice([*USUAL, "at", "I", "x"]): rng.choice(odd)}).items()
        )
        if rng.random() < 0.5:
            members = rng.choices(members, k=3) if rng.random() < 0.3 else rng.sample(members, 9)
        record = "{" + ", ".join(f"{json.dumps(key)}: {value}" for key, value in members) + "}"
        lines.append(rng.choice(["%s"] * 40 + ["[%s, {}]", "%s x", "%s,0", "%s]", "[%s, 1]", " %s\t"]) % record)
    return "\n".join(["{}", *lines])


def test_json_with_a_schema(same_rows):
    files = {"t.ddl": f"{SCHEMA}, at TIMESTAMP", "in/a.json": json_lines(4000)}
    same_rows({"cloudFiles.format": "json"}, files, spell=spelled)


def test_json_that_is_spelled_as_spark_writes_it(same_rows):
    text = "\n".join(compact_lines()).replace('"d":1.5,', '"d":1.50,')
    text = text.replace(',"whole":null', "").replace(',"wide":null', "")
    same_rows({"cloudFiles.format": "json"}, {"t.ddl": COMPACT_SCHEMA, "in/a.json": text}, spell=spelled)


@pytest.mark.parametrize("infers", [True, False])
def test_json_fields_and_types_far_beyond_the_sample(same_rows, infers):
    late = [{"n": 0.5, "big": 10**19, "late": {"b": [1, 2.5], "A": "x"}}, {"Rare": True, "late": {"c": [{"d": 1}]}}]
    records = [*({"n": n, "big": 2**62, "text": 'a "5|"'} for n in range(300)), *late, {"nothing": None}]
    same_rows({"cloudFiles.format": "json", "cloudFiles.inferColumnTypes": infers}, {"in/a.json": records}, **INFERRED)


def test_long_values_and_large_documents(same_rows):
    records = [{"id": n, "note": 'a "}" \\' * (n % 50), "deep": {"x": [n] * 9}} for n in range(3000)]
    files = {
        "t.ddl": "id INT, note STRING, deep STRUCT<x: ARRAY<INT>>",
        "in/array.json": json.dumps(records, indent=1) + ' stray {"id": 1',
        "in/long.json": [{"id": 1, "note": "x\n" * 200_000}, {"id": "1", "deep": {"x": [1] * 50_000}}],
        "in/2026-01-02T03:04:05+01 é.json.gz": gzip.compress(b'{"id": 1, "hue": 2}'),
    }
    same_rows({"cloudFiles.format": "json"}, files)


@pytest.mark.parametrize(
    "options",
    [
        {"escape": '"'},
        {"escape": "\\", "nullValue": "NA", "comment": "#"},
        {"escape": '"', "multiLine": False, "sep": "||", "encoding": "UTF-16"},
    ],
    ids=["standard", "backslashes", "single lines in UTF-16"],
)
def test_csv(same_rows, spark, options):
    rng, separator = random.Random(0), options.get("sep", ",")
    fields = [
        "a",
        "é b",
        "",
        "NA",
        '""',
        '"x,y"',
        '"x""y"',
        '"1\n2"',
        '"1\r\n\n,2,"',
        ' "p" ',
        '5" d',
        "#",
        "\\",
        '"\\""',
    ]
    fields = fields * 4 + ['"open', '"a"b', '"', "\r"]

    def text(end):
        rows = [rng.choices(fields, k=rng.choice([3] * 9 + [1, 2, 4])) for _ in range(400)]
        return end.join(separator.join(row) for row in [["a", "b", "c"], ["1", "2", "3"], ["a", "b", "c"], *rows])

    files = {
        f"in/{n}.csv": text(end).encode(options.get("encoding", "utf-8")) for n, end in enumerate(["\n", "\r\n", "\r"])
    }
    # A split then falls inside many a quoted field.
    spark.conf.set("spark.sql.files.maxPartitionBytes", "1000")
    try:
        same_rows(
            {"cloudFiles.format": "csv", "header": True, **options}, {"t.ddl": "a STRING, b STRING, c STRING", **files}
        )
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")


def test_parquet_as_pandas_writes_it(same_rows):
    moments = pandas.to_datetime(["2026-01-02 03:04:05.123456", "1969-07-20 20:17:40.000000"])
    content = pandas.DataFrame(
        {"local": moments, "zoned": moments.tz_localize("UTC"), "_metadata": [1, 2]}
    ).to_parquet()
    same_rows({"cloudFiles.format": "parquet"}, {"in/a.parquet": content}, **INFERRED)
