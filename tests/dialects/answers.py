"""Asks the embedded engine a question in Spark SQL, and compares its answer with Spark's.

A question is a query, or an expression over the sample table. After `@ ` it is asked in New York's time zone.
An answer is plain JSON: the columns and the rows, or the stage at which the question failed. If an expression fails,
it is asked again for each row, so that one bad value does not hide the others.
"""

import datetime
import json
import math
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
from sqlglot import exp

from flowspec.dialects import duckdb as dialect
from flowspec.dialects.duckdb.values import REFUSAL
from flowspec.dialects.errors import SqlError, Unsupported
from flowspec.spec import sql, types
from tests.dialects import sample

Answer = dict[str, Any]
ERROR, REFUSED = "<error>", "<refused>"
BAD_CAST = "<bad cast>"
"""An error too, in the embedded engine's answers."""
UNREADABLE = "<unreadable>"
"""A value that Python cannot hold, such as a date in the year 300,000."""
UNNAMED = "<unnamed>"
CASES = sorted(Path(__file__).with_name("cases").glob("*.sql"))
RECORDED = Path(__file__).with_name("spark_answers.jsonl")
"""Spark's answer to each of the cases. The integration tests check it, and rewrite it if UPDATE_RECORDED is set."""


def questions(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line and not line.startswith("--")]


def recorded_answers() -> dict[str, Answer]:
    with RECORDED.open(encoding="utf-8") as lines:
        return dict(map(json.loads, lines))


def has_values(answer: Answer) -> bool:
    return isinstance(rows := answer.get("rows"), list) and not (rows and all(isinstance(row, str) for row in rows))


def zone_and_query(question: str) -> tuple[str, str, bool]:
    """Also whether the question is an expression."""
    text = question.removeprefix("@ ")
    zone = "UTC" if text == question else "America/New_York"
    whole = re.match(r"\(*(SELECT|WITH|VALUES|TABLE|FROM)\b", text, re.IGNORECASE)
    return zone, text if whole else f"SELECT {text} FROM t", not whole


def plain(value: Any, kind: types.Type) -> Any:
    match value, kind:
        case None, _:
            return None
        case _, types.Array(element):
            return [plain(item, element) for item in value]
        case _, types.Map(key, item):
            pairs = value.items() if isinstance(value, dict) else value
            return sorted(([plain(k, key), plain(v, item)] for k, v in pairs), key=str)
        case _, types.Struct(fields):
            items = value.values() if isinstance(value, dict) else value
            return [plain(item, member) for item, (_, member) in zip(items, fields, strict=True)]
        case datetime.datetime(), types.TIMESTAMP:
            return str(value.astimezone(datetime.UTC) if value.tzinfo else value.replace(tzinfo=datetime.UTC))
        case bytes() | bytearray(), _:
            return value.hex()
        case float(), _ if not math.isfinite(value):
            return str(value)
        case _, types.Decimal(_, scale):
            return f"{value:.{scale}f}"
    return value if isinstance(value, int | float | str) else str(value)


def gathered(columns: types.Columns, fetch: Callable[[int | None], Any], is_expression: bool) -> Answer:
    """`fetch` gives the rows for one row of the sample or for all of them, or else ERROR or REFUSED."""

    def rows(number: int | None) -> Any:
        try:
            found = fetch(number)
        except (OverflowError, ValueError, TypeError):
            return UNREADABLE
        return found if isinstance(found, str) else [list(map(plain, row, columns.values())) for row in found]

    found = rows(None)
    if isinstance(found, str) and is_expression:
        singly = (rows(number) for number in range(1, sample.ROWS + 1))
        found = [row for result in singly for row in ([result] if isinstance(result, str) else result)]
    return {"columns": [[name, str(kind)] for name, kind in columns.items()], "rows": found}


@cache
def _database() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"threads": 1})
    database.execute(f"CREATE TABLE sample AS {dialect.translate(sql.query(sample.query()), {}).sql}")
    database.execute("CREATE VIEW t AS FROM sample WHERE id = coalesce(getvariable('one_id'), id)")
    return database


def embedded_answer(question: str, *, with_rows: bool = True) -> Answer:
    zone, text, is_expression = zone_and_query(question)
    database = _database()
    try:
        translation = _translated(text)
    except Unsupported as refusal:
        return {"refused": str(refusal)}
    except (SqlError, sql.SqlSyntaxError) as error:
        return {"invalid": str(error)}
    database.execute(f"SET TimeZone = '{zone}'")

    def fetch(number: int | None) -> Any:
        database.execute(f"SET VARIABLE one_id = {number or 'NULL'}")
        try:
            result = database.sql(translation.sql)
            assert [database.sqltype(dialect.type_sql(kind)) for kind in translation.columns.values()] == result.types
            return [row.values() for row in result.to_arrow_table().to_pylist()] if with_rows else []
        except (duckdb.DataError, duckdb.InvalidInputException) as error:
            bad_cast = isinstance(error, duckdb.ConversionException) or "cannot be cast" in str(error)
            return REFUSED if REFUSAL in str(error) else BAD_CAST if bad_cast else ERROR

    return gathered(translation.columns, fetch, is_expression)


def _translated(text: str) -> dialect.Translation:
    query = sql.query(text)
    try:
        return dialect.translate(query, {"t": sample.COLUMNS})
    except Unsupported as refusal:
        if "a name with AS" not in str(refusal):
            raise
    for position, item in enumerate(list(query.this.selects)):
        if not isinstance(item, exp.Alias | exp.Aliases | exp.Column | exp.Star):
            item.replace(sql.named(item.copy(), f"{UNNAMED}{position}"))
    return dialect.translate(query, {"t": sample.COLUMNS})


def verdict(question: str, ours: Answer, sparks: Answer, *, nulls_may_hide_casts: bool = False) -> str:
    """One of "same", "refused" and "different".

    Once one argument is NULL, either engine may skip the cast of another, and so not fail on it.
    """
    if "refused" in ours:
        return "refused"
    if "invalid" in ours or "invalid" in sparks:
        return "same" if _never_answers(ours) and _never_answers(sparks) else "different"
    if not _equal(ours["columns"], sparks["columns"]):
        return "different"
    own, theirs = ours["rows"], sparks["rows"]
    if isinstance(own, list) and isinstance(theirs, list):
        if not zone_and_query(question)[2] and not re.search(r"ORDER BY [^)]*$", question):
            own, theirs = sorted(own, key=json.dumps), sorted(theirs, key=json.dumps)
        elif nulls_may_hide_casts:
            hidden = [(BAD_CAST, [None])] + [([None], ERROR)] * ("NULL" in question)
            own = [other if (row, other) in hidden else row for row, other in zip(own, theirs, strict=True)]
    return "different" if not _equal(own, theirs) else "refused" if REFUSED in own else "same"


def _never_answers(answer: Answer) -> bool:
    rows = answer.get("rows", ERROR)
    failures = (ERROR, BAD_CAST, REFUSED)
    return rows in failures or (
        any(row in failures for row in rows) and all(row in (*failures, [None]) for row in rows)
    )


def _equal(own: Any, theirs: Any) -> bool:
    if isinstance(own, list) and isinstance(theirs, list):
        return len(own) == len(theirs) and all(map(_equal, own, theirs))
    if isinstance(own, float) and isinstance(theirs, float):
        # The last digits of a sine or a variance depend on the machine and the order of the rows, in Spark too.
        return math.isclose(own, theirs, rel_tol=1e-13)
    return (
        own in (theirs, REFUSED)
        or theirs == UNREADABLE
        or str(own).startswith(UNNAMED)
        or (own, theirs) == (BAD_CAST, ERROR)
    )
