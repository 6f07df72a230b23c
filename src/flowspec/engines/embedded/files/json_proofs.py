"""Two ways to prove, in SQL, that DuckDB parses a `LINE` of JSON exactly."""

from collections.abc import Sequence

from flowspec.dialects.duckdb import string_sql
from flowspec.engines.embedded.files.lines import LINE
from flowspec.engines.embedded.session import Session, list_sql, typed_json_sql
from flowspec.engines.text import json_patterns
from flowspec.engines.text.json_schema import can_write_back, usual_patterns
from flowspec.engines.text.json_values import Record, as_read
from flowspec.spec.types import STRING, Array, Columns, struct


def matches_sql(schema: Columns, sample: Sequence[Record]) -> str:
    kind = struct(schema)
    is_usual, is_known = _matches(usual_patterns(sample, schema)), _matches([json_patterns.in_any_order(kind)])
    unique_keys = " AND ".join(map(_has_unique_keys, json_patterns.object_paths(kind)))
    return f"CASE WHEN {is_usual} THEN true WHEN {is_known} THEN {unique_keys} END"


def _matches(patterns: list[str]) -> str:
    return f"regexp_full_match({LINE}, {string_sql(json_patterns.whole_line(patterns))})"


def _has_unique_keys(path: str) -> str:
    keys = f"json_keys({LINE}, {string_sql(path)})"
    return f"len(list_filter({keys if '*' in path else f'[{keys}]'}, lambda k: list_unique(k) < len(k))) = 0"


def written_back_sql(schema: Columns, lines: str, *, may_fail: bool = False) -> str:
    """The lines, each `parsed`, and whether that `is_same` when it is written as JSON again."""
    text = LINE if may_fail else f"CASE WHEN json_valid({LINE}) THEN {LINE} END"
    parsed = typed_json_sql(text, as_read(struct(schema)))
    return f"SELECT *, {LINE} = to_json(parsed)::VARCHAR AS is_same FROM (SELECT *, {parsed} AS parsed FROM {lines})"


def are_written_back(session: Session, schema: Columns, texts: list[str]) -> bool:
    """Whether enough of them are for that proof to pay. It fails on blanks between fields, and on fields left out."""
    lines = f"(SELECT unnest({list_sql(texts, Array(STRING))}) AS {LINE})"
    same = f"SELECT 1 FROM ({written_back_sql(schema, lines)}) WHERE is_same"
    return can_write_back(struct(schema)) and len(session.connection.execute(same).fetchall()) > len(texts) * 2 / 3
