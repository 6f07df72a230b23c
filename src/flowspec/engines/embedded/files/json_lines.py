"""DuckDB's part in reading JSON: the lines that it provably parses exactly."""

import re
from collections.abc import Mapping, Sequence

from flowspec.dialects.duckdb import string_sql, type_sql
from flowspec.engines.embedded.files.json_proofs import matches_sql, written_back_sql
from flowspec.engines.embedded.files.lines import LINE
from flowspec.engines.embedded.files.request import SOURCE
from flowspec.engines.embedded.session import typed_json_sql
from flowspec.engines.text.json_patterns import MISFITS_OF, VERBATIM, OrMisfit, needs_verbatim
from flowspec.engines.text.json_values import Record, as_read
from flowspec.plan.rescue import MISFITS
from flowspec.spec.exact_json import dump
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import STRING, Columns, struct

ODD = "__odd"
"""The text of a line that is left to Python."""

_MAX_STRAYS = 100
_PLAIN_KEY = re.compile(r"[\w .@$-]+")
_MARK = r"\u0001"
"""Starts a string that stands for a number. No pattern lets a line's own strings have it."""
_MAY_SPELL_THE_MARK = "u00(01|5[cC]|75|3[01])"
"""A string may hold JSON text, in which the mark is spelled out, or has its own characters escaped."""
_UP_TO_A_NUMBER = r'((?:"(?:[^"\\]|\\.)*"|[^"\d-])*)([\d-][\d.eE+-]*)'


def strays(sample: Sequence[Record], schema: Columns, options: FileOptions) -> list[str]:
    """Fields that the schema lacks. A new one is apt to be in every line, which must not send them all to Python."""
    known, keys = set(map(options.fold, schema)), dict.fromkeys(key for record in sample for key in record)
    return [key for key in keys if options.fold(key) not in known and _PLAIN_KEY.fullmatch(key)][:_MAX_STRAYS]


def _doubtful(sample: Sequence[Record], schema: Columns) -> Columns:
    """Columns with values of a wrong type. Like a stray field, those are apt to be in every line."""

    def has_misfit(name: str, pattern: re.Pattern[str]) -> bool:
        return any(pattern.fullmatch(dump(value)) for record in sample if (value := record.get(name)) is not None)

    return {
        name: kind
        for name, kind in schema.items()
        if kind in MISFITS_OF and _PLAIN_KEY.fullmatch(name) and has_misfit(name, re.compile(MISFITS_OF[kind]))
    }


class CompactParser:
    """For lines that are mostly spelled as DuckDB would write them. It is quicker if it `may_fail` on broken JSON."""

    def __init__(self, schema: Columns, sample: Sequence[Record], *, may_fail: bool) -> None:
        self._schema, self._is_clean, self._may_fail = schema, matches_sql(schema, sample), may_fail
        self.columns: Columns = {name: as_read(kind) for name, kind in schema.items()} | {MISFITS: STRING, ODD: STRING}

    def select(self, lines: str) -> str:
        odd = f"CASE WHEN is_same THEN NULL WHEN {self._is_clean} THEN NULL ELSE {LINE} END"
        parsed = written_back_sql(self._schema, lines, may_fail=self._may_fail)
        return f"SELECT {SOURCE}, unnest(parsed), NULL::VARCHAR, {odd} FROM ({parsed})"


class LineParser:
    """For lines in any spelling, which a pattern must prove before they are parsed."""

    def __init__(self, schema: Columns, sample: Sequence[Record], stray_keys: list[str]) -> None:
        self._strays, self._doubtful = stray_keys, _doubtful(sample, schema)
        texts = [*(name for name, kind in schema.items() if kind == STRING), *stray_keys]
        # Keeping numbers as they were written triples the time, so it is done only if the sample calls for it.
        self._marks = any(needs_verbatim(record.get(name)) for record in sample for name in texts)
        self._marked = {name: STRING for name in texts if self._marks and name in schema}
        apart = {**self._doubtful, **self._marked}
        self._typed = {name: as_read(kind) for name, kind in schema.items() if name not in apart}
        self.columns: Columns = {**self._typed, **apart, MISFITS: STRING, ODD: STRING}
        allowed = {**schema, **dict.fromkeys(texts, VERBATIM if self._marks else STRING)}
        allowed |= {name: OrMisfit(str(kind)) for name, kind in self._doubtful.items()}
        self._is_clean = matches_sql(allowed, sample) if schema else "false"
        if self._marks:
            self._is_clean += f" AND NOT regexp_matches({LINE}, '{_MAY_SPELL_THE_MARK}')"

    def select(self, lines: str) -> str:
        """`SOURCE` and the `columns` of each `LINE`."""
        judged = f"SELECT *, CASE WHEN {self._is_clean} THEN {LINE} END AS clean FROM {lines}"
        fields, is_misfit = fields_sql("clean", self._typed), {}
        if self._doubtful:
            paths = [f"/{name}" for name in self._doubtful]
            judged = f"SELECT *, json_extract(clean, {paths})::VARCHAR[] AS doubtful FROM ({judged})"
        for position, (name, kind) in enumerate(self._doubtful.items(), 1):
            is_misfit[name] = f"regexp_full_match(doubtful[{position}], {string_sql(MISFITS_OF[kind])})"
            fields += f"CASE WHEN NOT {is_misfit[name]} THEN TRY_CAST(doubtful[{position}] AS {type_sql(kind)}) END, "
        texts, misfits = "", _members_sql("clean", self._strays, is_misfit)
        if self._marks:
            parsed = typed_json_sql("marked", struct(self._marked)) if self._marked else "NULL"
            judged = f"SELECT *, {parsed} AS texts FROM (SELECT *, {_marked_sql('clean')} AS marked FROM ({judged}))"
            texts = "".join(f"{_unmarked_sql(f'texts[{string_sql(name)}]')}, " for name in self._marked)
            misfits = _unmarked_sql(_members_sql("marked", self._strays, is_misfit))
        return f"SELECT {SOURCE}, {fields}{texts}{misfits}, CASE WHEN clean IS NULL THEN {LINE} END FROM ({judged})"


def fields_sql(text: str, columns: Columns) -> str:
    return f"unnest({typed_json_sql(text, struct(columns))}), " if columns else ""


def _members_sql(text: str, stray_keys: list[str], is_misfit: Mapping[str, str]) -> str:
    """A JSON object of the members that are set aside, in the order of the text. NULL if there are none."""
    if not (keys := [*stray_keys, *is_misfit]):
        return "NULL::VARCHAR"
    present = f"list_filter(json_keys({text}), lambda key: key IN {keys})" if len(keys) > 1 else keys
    value = f"nullif(found[list_position({keys}, key)]::VARCHAR, 'null')"
    if is_misfit:
        cases = " ".join(f"WHEN '{name}' THEN {test}" for name, test in is_misfit.items())
        value = f"CASE WHEN CASE key {cases} ELSE true END THEN {value} END"
    member = f"""'"' || key || '":' || {value}"""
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
