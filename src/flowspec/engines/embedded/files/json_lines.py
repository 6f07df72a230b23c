"""DuckDB's part in reading JSON: the lines that it provably parses exactly."""

import re
from collections.abc import Sequence

from flowspec.dialects.duckdb import string_sql
from flowspec.engines.embedded.files.lines import LINE
from flowspec.engines.embedded.files.request import SOURCE
from flowspec.engines.embedded.session import Session, list_sql, typed_json_sql
from flowspec.engines.text import json_patterns
from flowspec.engines.text.json_patterns import VERBATIM, needs_verbatim
from flowspec.engines.text.json_schema import can_write_back, usual_patterns
from flowspec.engines.text.json_values import Record, as_read
from flowspec.plan.rescue import MISFITS
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import STRING, Array, Columns, struct

ODD = "__odd"
"""The text of a line that is left to Python."""

_MAX_STRAYS = 100
_MARK = r"\u0001"
"""Starts a string that stands for a number. No pattern lets a line's own strings have it."""
_MAY_SPELL_THE_MARK = "u00(01|5[cC]|75|3[01])"
"""A string may hold JSON text, in which the mark is spelled out, or has its own characters escaped."""
_UP_TO_A_NUMBER = r'((?:"(?:[^"\\]|\\.)*"|[^"\d-])*)([\d-][\d.eE+-]*)'


def strays(sample: Sequence[Record], schema: Columns, options: FileOptions) -> list[str]:
    """Fields that the schema lacks. A new one is apt to be in every line, which must not send them all to Python."""
    known, keys = set(map(options.fold, schema)), dict.fromkeys(key for record in sample for key in record)
    return [key for key in keys if options.fold(key) not in known and re.fullmatch(r"[\w .@$-]+", key)][:_MAX_STRAYS]


class CompactParser:
    """For lines that are mostly spelled as DuckDB would write them."""

    def __init__(self, schema: Columns, sample: Sequence[Record]) -> None:
        self._schema, self._is_clean = schema, _is_clean(schema, sample)
        self.columns: Columns = {name: as_read(kind) for name, kind in schema.items()} | {MISFITS: STRING, ODD: STRING}

    def select(self, lines: str) -> str:
        odd = f"CASE WHEN is_same THEN NULL WHEN {self._is_clean} THEN NULL ELSE {LINE} END"
        return f"SELECT {SOURCE}, unnest(parsed), NULL, {odd} FROM ({_written_back(self._schema, lines)})"


class LineParser:
    def __init__(self, schema: Columns, sample: Sequence[Record], stray_keys: list[str]) -> None:
        self._strays = stray_keys
        texts = [*(name for name, kind in schema.items() if kind == STRING), *stray_keys]
        # Keeping numbers as they were written triples the time, so it is done only if the sample calls for it.
        self._marks = any(needs_verbatim(record.get(name)) for record in sample for name in texts)
        self._marked = {name: STRING for name in texts if self._marks and name in schema}
        self._typed = {name: as_read(kind) for name, kind in schema.items() if name not in self._marked}
        self.columns: Columns = {**self._typed, **self._marked, MISFITS: STRING, ODD: STRING}
        allowed = {**schema, **dict.fromkeys(texts, VERBATIM if self._marks else STRING)}
        self._is_clean = _is_clean(allowed, sample) if schema else "false"
        if self._marks:
            self._is_clean += f" AND NOT regexp_matches({LINE}, '{_MAY_SPELL_THE_MARK}')"

    def select(self, lines: str) -> str:
        """`SOURCE` and the `columns` of each `LINE`."""
        judged = f"SELECT *, CASE WHEN {self._is_clean} THEN {LINE} END AS clean FROM {lines}"
        texts, misfits = "", _members_sql("clean", self._strays)
        if self._marks:
            parsed = typed_json_sql("marked", struct(self._marked)) if self._marked else "NULL"
            judged = f"SELECT *, {parsed} AS texts FROM (SELECT *, {_marked_sql('clean')} AS marked FROM ({judged}))"
            texts = "".join(f"{_unmarked_sql(f'texts[{string_sql(name)}]')}, " for name in self._marked)
            misfits = _unmarked_sql(_members_sql("marked", self._strays))
        fields = fields_sql("clean", self._typed)
        return f"SELECT {SOURCE}, {fields}{texts}{misfits}, CASE WHEN clean IS NULL THEN {LINE} END FROM ({judged})"


def _written_back(schema: Columns, lines: str) -> str:
    parsed = typed_json_sql(f"CASE WHEN json_valid({LINE}) THEN {LINE} END", as_read(struct(schema)))
    return f"SELECT *, {LINE} = to_json(parsed)::VARCHAR AS is_same FROM (SELECT *, {parsed} AS parsed FROM {lines})"


def are_written_back(session: Session, schema: Columns, texts: list[str]) -> bool:
    """Whether enough of them are for that proof to pay. It fails on blanks between fields, and on fields left out."""
    lines = f"(SELECT unnest({list_sql(texts, Array(STRING))}) AS {LINE})"
    [(same,)] = session.connection.execute(f"SELECT count_if(is_same) FROM ({_written_back(schema, lines)})").fetchall()
    return can_write_back(struct(schema)) and (same or 0) > len(texts) * 2 / 3


def fields_sql(text: str, columns: Columns) -> str:
    return f"unnest({typed_json_sql(text, struct(columns))}), " if columns else ""


def _is_clean(schema: Columns, sample: Sequence[Record]) -> str:
    kind = struct(schema)
    is_usual, is_known = _matches(usual_patterns(sample, schema)), _matches([json_patterns.in_any_order(kind)])
    unique_keys = " AND ".join(map(_has_unique_keys, json_patterns.object_paths(kind)))
    return f"CASE WHEN {is_usual} THEN true WHEN {is_known} THEN {unique_keys} END"


def _matches(patterns: list[str]) -> str:
    return f"regexp_full_match({LINE}, {string_sql(json_patterns.whole_line(patterns))})"


def _has_unique_keys(path: str) -> str:
    keys = f"json_keys({LINE}, {string_sql(path)})"
    return f"len(list_filter({keys if '*' in path else f'[{keys}]'}, lambda k: list_unique(k) < len(k))) = 0"


def _members_sql(text: str, keys: list[str]) -> str:
    """A JSON object of those members that are not null, in the order of the text. NULL if there are none."""
    if not keys:
        return "NULL::VARCHAR"
    present = f"list_filter(json_keys({text}), lambda key: key IN {keys})" if len(keys) > 1 else keys
    member = f"""'"' || key || '":' || nullif(found[list_position({keys}, key)]::VARCHAR, 'null')"""
    members = f"array_to_string(list_transform({present}, lambda key: {member}), ',')"
    found = f"json_extract({text}, {[f'/{key}' for key in keys]})"
    return f"invoke(lambda found: '{{' || nullif({members}, '') || '}}', {found})"


def _marked_sql(text: str) -> str:
    """With a last number added and cut off again, each match starts where the one before ended: never in a string."""
    quoted = string_sql(rf'\1"\{_MARK}\2"')
    return f"left(regexp_replace({text} || '0', '{_UP_TO_A_NUMBER}', {quoted}, 'g'), -{len(_MARK) + 3})"


def _unmarked_sql(value: str) -> str:
    """Of a marked number, or of JSON text that may have some."""
    return rf"""ltrim(regexp_replace({value}, '"\{_MARK}([^"]*)"', '\1', 'g'), chr(1))"""
