"""DuckDB reads clean files, and Python those with a broken row. Both must give the same rows."""

import csv
import io
import random

import pytest

from flowspec.engines.embedded.files.request import Request

VALUES = ["", " ", "x", " x ", "é", '"', '""', "a,b", "a;b", "a\tb", "a|b", "a\nb", "a\r\nb", "\\", "#"]


def reading(home, **options):
    return home.arrange(flow={"bronze_reader_options": {"cloudFiles.format": "csv", "header": True, **options}})


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t|:")
def test_a_broken_row_changes_no_other(home, separator, encoding):
    rng, text = random.Random(separator), io.StringIO()
    rows = [[str(n), *rng.choices(VALUES, k=2)] for n in range(300)]
    csv.writer(text, delimiter=separator).writerows([["id", "a", "b"], *rows])
    reading(home, sep=separator, encoding=encoding).write({"t.ddl": "id STRING, a STRING, b STRING"})
    (home.folder / "in").mkdir(exist_ok=True)
    for name, tail in ("clean", ""), ("broken", "Total\r\n"):
        (home.folder / f"in/{name}.csv").write_bytes((text.getvalue() + tail).encode(encoding))
    assert home.run()["b.t"].counts.rescued == 1
    found = [[row["id"], row["a"] or "", row["b"] or ""] for row in home.records("b.t") if row["id"]]
    assert sorted(found) == sorted(rows * 2)


def test_clean_files_are_judged_without_being_stored_first(home, monkeypatch):
    monkeypatch.delattr(Request, "table")
    reading(home).write({"t.ddl": "id INT, a STRING", "in/a.csv": "id,a\n1,x\n,\n2.5,y\n", "in/b.csv": "a,id\nz,3"})
    assert home.run()["b.t"].counts.rescued == 1
    assert {row["a"]: row["id"] for row in home.records("b.t")} == {"x": 1, "y": None, "z": 3}


def test_types_are_inferred_from_values_far_beyond_the_sample(home):
    lines = ["wide,real,text,late,empty", *["1,1,1,,"] * 5000, "9999999999,0.5,x,2026-01-02,"]
    reading(home, **{"cloudFiles.inferColumnTypes": True})
    home.arrange(flow={"source_details": {"source_path_dev": "in"}}).write({"in/a.csv": "\n".join(lines)})
    assert home.run()["b.t"].counts.rescued == 0
    kinds = [field.type.type for field in home.table("b.t").schema().fields]
    assert kinds == ["long", "double", "string", "date", "string", "string"]
