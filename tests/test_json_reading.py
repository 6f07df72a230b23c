"""DuckDB reads the lines that are provably clean, and Python the others. Both must give the same rows."""

import json
import random

import pytest

from flowspec.engines.embedded.files import json_files, json_proofs
from flowspec.engines.embedded.files.request import Request
from tests.behaviour.harness import Home

SCHEMA = """i INT, t TINYINT, l BIGINT, d DECIMAL(6,2), f FLOAT, g DOUBLE, s STRING, b BOOLEAN, day DATE, `a.b` STRING,
            r STRUCT<i: INT, s: STRING>, xs ARRAY<STRUCT<i: INT>>, m MAP<STRING, INT>"""
USUAL = {
    **dict.fromkeys("itl", "1"),
    **dict.fromkeys("dfg", "1.5"),
    "s": '"x"',
    "b": "true",
    "day": '"2026-01-02"',
    "a.b": '{"k": [1]}',
    "r": '{"i": 1, "s": "x"}',
    "xs": '[{"i": 1}]',
    "m": "null",
}
VALUES = r"""
    null true 0 -0 7 127 128 -129 2147483648 9223372036854775808 1.0 1.10 0.1 0.001 0.00001 -0.0 9999.99 10000 1.239
    1e2 1E400 3.5e38 12345678.1234567 0.30000000000000004 01 NaN "" "7" "1.50" "NaN" "2026-02-30" "é\u00e9\n\/"
    "\ud83d\ude00" "\ud800" "\u0000" "\u001f" [] {} [1,] [null] [{"i":1,"i":2}] [{"I":2.5}] {"i":1,"i":2} {"s":1.10}
    {"k":1} {"k":1,"k":2} {"k":[1.50]} {"k":["\u001f"]} {"k":["\u00e9\u007f\b"]} {"k":null}
    119 -119 120 1999999999 -1999999999 8999999999999999999 19999999999 "\"\u005cu00011\""
    1.50 -1E+2 1e-07 123456789012345678901234567890 "x,2" "\"\\u00011\"" "\u00011" {"k":[1e2,"3",-0]} {"k":["\\",2.50]}
    "true" "-1.5" -Infinity {"k":[NaN,"NaN"]} 0.0 3.0 -2.5 1 false "N/A" "Y" "N" "INF" "-Infinity" "a'~[]/" "null"
"""


STRAYS = {"new one": '"x"', "deep": '{"k": [1]}', "NEW ONE": "1"}


@pytest.mark.parametrize("seed", range(12))
def test_the_fast_path_changes_no_row(tmp_path, monkeypatch, seed):
    rng, lines, usual = random.Random(seed), [], USUAL | (STRAYS if seed % 2 else {})
    for _ in range(1500):
        members = list((usual | {rng.choice(list(usual)): rng.choice(VALUES.split())}).items())
        if rng.random() < 0.5:
            members = rng.choices(members, k=3) if rng.random() < 0.3 else rng.sample(members, 9)
        lines.append("{" + ", ".join(f"{json.dumps(key)}: {value}" for key, value in members) + "}")
    # The first lines are the sample, which decides whether numbers are kept as written, or misfits are expected.
    lines[:100] = ["{" + ", ".join(f"{json.dumps(key)}: {value}" for key, value in usual.items()) + "}"] * 100
    lines[0] = '{"s": 1.10}' if 4 <= seed < 10 else lines[0]
    lines[1] = '{"i": "1", "t": "", "f": "1.5", "g": "-2", "b": "true"}' if seed >= 8 else lines[1]
    home = Home(tmp_path).arrange(write={"t.ddl": SCHEMA, "in/a.json": "\n".join(lines)})

    in_python, mended = [], json_files._odd_lines
    monkeypatch.setattr(json_files, "_odd_lines", lambda *given: (in_python.append(x) or x for x in mended(*given)))
    assert home.run().ok
    assert len(lines) - len(in_python) > 250
    quick = sorted(map(repr, home.records("b.t")))
    monkeypatch.setattr(json_proofs, "_matches", lambda patterns: "false")
    assert home.run(full_refresh=True).ok
    assert quick == sorted(map(repr, home.records("b.t")))
    assert len(quick) == len(lines)


COMPACT_SCHEMA = SCHEMA.replace("m MAP<STRING, INT>", "wide DECIMAL(20,16), whole DECIMAL(9,0)")
COMPACT = {key: value.replace(" ", "") for key, value in USUAL.items() if key != "m"}
COMPACT |= {"a.b": '"y"', "whole": "null", "wide": "null"}


def compact_lines():
    """Spelled as an engine would write them back, but for one value, or one stray field."""
    odd = [*VALUES.split(), "5.0", "0.3000000000000000", "Infinity", '"Infinity"', "1.0E10", '{"i":2.5,"s":"x"}']
    records = [COMPACT] * 100 + [COMPACT | {key: value} for key in [*COMPACT, "I", "x"] for value in odd]
    lines = ["{" + ",".join(f'"{key}":{value}' for key, value in record.items()) + "}" for record in records]
    return [*lines, "null", "[]", lines[0][:-1], lines[0] * 2, f"[{lines[0]}]", lines[0].replace('"t"', '"i"')]


def test_lines_that_are_written_back_the_same_have_lost_nothing(home, monkeypatch):
    home.write({"t.ddl": COMPACT_SCHEMA, "in/a.json": "\n".join(lines := compact_lines())})
    in_python, mended = [], json_files._odd_lines
    monkeypatch.setattr(json_files, "_odd_lines", lambda *given: (in_python.append(x) or x for x in mended(*given)))
    monkeypatch.setattr(json_proofs, "_matches", lambda patterns: "false")
    assert home.run().ok
    exact = sorted(map(repr, home.records("b.t")))
    assert len(in_python) == len(lines)
    in_python.clear()
    monkeypatch.setattr(json_files, "_WORTH_A_TRIAL", 0)
    assert home.run(full_refresh=True).ok
    assert len(lines) - len(in_python) > 200
    assert sorted(map(repr, home.records("b.t"))) == exact


@pytest.mark.parametrize("late", [{"n": 0.5, "none": None}, {"n": 1, "none": "x"}, {"n": 1, "none": None, "new": 2}])
def test_compact_lines_beyond_the_sample_still_widen_the_schema(home, monkeypatch, late):
    monkeypatch.setattr(json_files, "_WORTH_A_TRIAL", 0)
    options = {"cloudFiles.format": "json", "cloudFiles.inferColumnTypes": True}
    home.arrange(flow={"source_details": {"source_path_dev": "in"}, "bronze_reader_options": options})
    usual = {"n": 1, "none": None if late["none"] else "y"}
    home.write({"in/a.json": "\n".join(json.dumps(record, separators=(",", ":")) for record in [usual] * 200 + [late])})
    assert home.run()["b.t"].counts.rescued == 0
    assert late | {"_rescued_data": None} in home.records("b.t")


@pytest.mark.parametrize("threshold", [0, 10**9], ids=["written back", "by pattern"])
@pytest.mark.parametrize("where", [[], ["id > 0"], ["_rescued_data IS NOT NULL"]])
@pytest.mark.parametrize("odd", ['{"ID":7,"x":1}', '[{"id":7,"x":1},{"id":0}]', '{"id":7.5}', '{"id":7'])
def test_one_odd_line_at_the_end_of_clean_files_is_not_lost(home, monkeypatch, threshold, where, odd):
    monkeypatch.setattr(json_files, "_WORTH_A_TRIAL", threshold)
    source = {"source_format": "cloudFiles", "source_details": home.flow["source_details"], "name": "f"}
    source |= {
        "reader_options": {"cloudFiles.format": "json"},
        "select_exp": ["1 AS k", "1 AS n"],
        "where_clause": where,
    }
    merged = {"keys": ["k"], "sequence_by": "n", "scd_type": "1", "flows": [source]}
    home.arrange(flow={"bronze_cdc_apply_changes_flows": merged})
    home.write({"t.ddl": "id INT", "in/a.json": '{"id":0}\n' * 5000, "in/b.json": '{"id":0}\n' * 5000 + odd})
    counts = home.run()["b.t"].counts
    read = 10_000 + odd.count("{")
    passing = {"": read, "id > 0": int('"x"' in odd), "_rescued_data IS NOT NULL": 1}["".join(where)]
    assert (counts.read, counts.accepted) == (read, passing)


@pytest.mark.parametrize("threshold", [0, 10**9], ids=["written back", "by pattern"])
def test_clean_lines_are_judged_without_being_stored_first(home, monkeypatch, threshold):
    monkeypatch.setattr(json_files, "_WORTH_A_TRIAL", threshold)
    monkeypatch.delattr(Request, "table")
    lines = '{"id":1,"day":"2026-01-02"}\n' * 9 + '\n{"day": "soon", "id": 2}\n'
    home.write({"t.ddl": "id INT, day DATE", "in/a.json": lines})
    counts = home.run()["b.t"].counts
    assert (counts.accepted, counts.rescued_columns) == (10, {"day": 1})


def test_strays_keep_the_order_of_their_own_record(home):
    home.write({"in/a.json": [{"id": 1, "a": 1, "b": 2}, {"id": 2, "b": 2, "a": 1}, {"id": 3, "a": None, "b": None}]})
    home.write({"in/b.json": [{"id": 4, "c": {"x": [1, None]}}]})
    assert home.run().ok
    rescued = {row["id"]: (row["_rescued_data"] or "").partition('"_file')[0] for row in home.records("b.t")}
    assert rescued == {1: '{"a":1,"b":2,', 2: '{"b":2,"a":1,', 3: "", 4: '{"c":{"x":[1,null]},'}


@pytest.mark.parametrize("end", ["]", ""], ids=["whole", "cut short"])
def test_a_large_array_is_split_wherever_its_chunks_end(home, end):
    records = [{"id": n, "note": 'a "}" \\' * (n % 50), "deep": {"x": [n]}} for n in range(12_000)]
    home.write(
        {"t.ddl": "id INT, note STRING, deep STRUCT<x: ARRAY<INT>>", "in/a.json": json.dumps(records)[:-1] + end}
    )
    assert home.run().ok
    assert sorted(home.records("b.t"), key=lambda row: row["id"]) == [row | {"_rescued_data": None} for row in records]


def test_a_field_and_a_type_far_beyond_the_sample_are_inferred(home):
    options = {"cloudFiles.format": "json", "cloudFiles.inferColumnTypes": True}
    records = [*({"n": n, "late": None} for n in range(5000)), {"n": 0.5, "late": 1, "rare": True}]
    home.arrange(flow={"source_details": {"source_path_dev": "in"}, "bronze_reader_options": options})
    home.write({"in/a.json": records})
    assert home.run()["b.t"].counts.rescued == 0
    assert [row for row in home.records("b.t") if row["rare"]] == [records[-1] | {"_rescued_data": None}]


@pytest.mark.parametrize("length", [1_900_000, 5_000_000, 15_000_000])
def test_a_long_line_is_read_and_one_past_the_limit_is_refused(home, length):
    lengths = [1, 1_500_000, 1_600_000, 1_700_000, 1_800_000, length]
    home.write({"t.ddl": "note STRING", "in/a.json": [{"note": "x" * each} for each in [*lengths, 2]]})
    assert home.run().ok
    assert sorted(len(row["note"]) for row in home.records("b.t")) == sorted([*lengths, 2])
    home.write({"in/b.json": [{"note": "x" * (length + 17_000_000)}]})
    assert "limit" in home.run()["b.t"].message


@pytest.mark.parametrize("end", ["]", ",]"])
def test_an_array_of_objects_of_any_depth_is_split(home, end):
    notes = ['{"k":' * depth + "1" + "}" * depth for depth in range(1, 12)]
    home.write({"t.ddl": "note STRING", "in/a.json": "[" + ",\n".join(f'{{"note":\n{note}}}' for note in notes) + end})
    assert home.run().ok
    assert sorted(row["note"] for row in home.records("b.t")) == sorted(notes)


def test_what_is_no_object_in_an_array_is_rescued_from_its_own_file(home):
    home.write({"in/a.json": '[{"id": 1},\r\n{"id":\r\n2.5}]', "in/b.json": '[{"id": 3}, 4]', "in/c.json": "[]"})
    assert home.run().ok
    rescued = [json.loads(row["_rescued_data"]) for row in home.records("b.t") if not row["id"]]
    assert sorted((each.pop("_file_path")[-6:], each) for each in rescued) == [
        ("a.json", {"id": 2.5}),
        ("b.json", {"_corrupt_record": "4"}),
    ]
    assert sorted(row["id"] for row in home.records("b.t") if row["id"]) == [1, 3]


def test_numbers_that_are_read_as_text_stay_as_written_with_no_help_from_python(home, monkeypatch):
    home.arrange(flow={"source_details": {"source_path_dev": "in"}})
    home.write({"in/a.json": '{"a": 1.10, "b": {"x": [0.30000000000000004, 1E+2], "y": "2, 3"}, "c": "4"}\n' * 3})
    monkeypatch.delattr(json_files, "records")
    assert home.run().ok
    assert home.rows("b.t", "a, b, c") == [["1.10", '{"x":[0.30000000000000004,1E+2],"y":"2, 3"}', "4"]] * 3


@pytest.mark.parametrize(("number", "truth"), [("1", "true"), ("N/A", "Y"), (3.0, 1)])
def test_the_usual_misfits_are_rescued_with_no_help_from_python(home, monkeypatch, number, truth):
    home.write({"t.ddl": "id INT, ok BOOLEAN", "in/a.json": [{"id": number, "ok": True}, {"id": 2, "ok": truth}]})
    monkeypatch.delattr(json_files, "records")
    assert home.run().ok
    found = {(row["id"], row["ok"], row["_rescued_data"].partition('"_file')[0]) for row in home.records("b.t")}
    assert found == {(None, True, f'{{"id":{json.dumps(number)},'), (2, None, f'{{"ok":{json.dumps(truth)},')}
