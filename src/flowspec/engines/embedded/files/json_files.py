"""JSON files as the columns of a schema, which grows here if it may."""

import json
import re
from collections.abc import Iterator, Sequence

from flowspec.dialects.duckdb import name_sql, string_sql
from flowspec.engines.embedded.files.lines import LINE, load_lines
from flowspec.engines.embedded.files.request import SOURCE, Request, as_field
from flowspec.engines.embedded.session import typed_json_sql
from flowspec.engines.text import json_patterns
from flowspec.engines.text.json_documents import layout, record_texts
from flowspec.engines.text.json_schema import Discovery, sampled, usual_patterns
from flowspec.engines.text.json_values import Fitter, Record, as_read, dump, records
from flowspec.plan.rescue import BROKEN, MISFITS
from flowspec.runner.engine import Relation
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import STRING, Columns, struct

_ODD = "__odd"
_MAX_STRAYS = 100


def read(request: Request) -> list[Relation]:
    layouts = [layout(request.text(index)) for index in range(len(request.files))]
    sample = sampled([request.text(index) for index in range(len(request.files))])
    discovery = Discovery(request.schema, request.options, reserved=(SOURCE, LINE, _ODD), discover=request.discover)
    discovery.take(sample)
    while True:
        schema = discovery.schema()
        loaded = _load(request, schema, sample, layouts)
        # A field or a type that the sample lacked makes its line an odd one, so only those need another look.
        if not discovery.take_until_changed(
            record for _, _, found in _odd_lines(request, loaded) for record in found or ()
        ):
            break
        request.session.drop(loaded)

    columns = {name: as_read(kind) for name, kind in schema.items()}
    fields = ", ".join([SOURCE, *map(name_sql, columns)])
    clean = f"SELECT {fields}, {MISFITS}, NULL AS {BROKEN} FROM {loaded.name} WHERE {_ODD} IS NULL"
    mended = request.spilled_sql([LINE, MISFITS, BROKEN], _mended(request, loaded, schema))
    mended = f"SELECT {SOURCE}, {_fields_sql(LINE, columns)}{MISFITS}, {BROKEN} FROM ({mended})"
    return [request.session.view(f"{clean} UNION ALL {mended}", {**columns, MISFITS: STRING, BROKEN: STRING})]


def _load(request: Request, schema: Columns, sample: list[Record], layouts: Sequence[str]) -> Relation:
    columns = {name: as_read(member) for name, member in schema.items()}
    strays = [] if request.discover else _strays(sample, schema, request.options)
    allowed = {**schema, **dict.fromkeys(strays, STRING)}
    kind, is_usual = struct(allowed), _matches(usual_patterns(sample, allowed))
    unique_keys = " AND ".join(map(_has_unique_keys, json_patterns.object_paths(kind)))
    is_clean = (
        f"CASE WHEN {is_usual} THEN true WHEN {_matches([json_patterns.in_any_order(kind)])} THEN {unique_keys} END"
    )

    def select(lines: str) -> str:
        clean = f"CASE WHEN is_clean THEN {LINE} END"
        fields = _fields_sql(clean, columns) + _members_sql(clean, strays)
        judged = f"SELECT *, {is_clean if schema else 'false'} AS is_clean FROM {lines}"
        return f"SELECT {SOURCE}, {fields}, CASE WHEN is_clean IS NOT TRUE THEN {LINE} END FROM ({judged})"

    loaded = {**columns, MISFITS: STRING, _ODD: STRING}
    plain, arrays = ([index for index, own in enumerate(layouts) if own == name] for name in ("lines", "array"))
    return load_lines(
        request, loaded, select, plain=plain, arrays=arrays, texts=lambda i: record_texts(request.text(i))
    )


def _strays(sample: list[Record], schema: Columns, options: FileOptions) -> list[str]:
    """Fields that the schema lacks. A new one is apt to be in every line, which must not send them all to Python."""
    known, keys = set(map(options.fold, schema)), dict.fromkeys(key for record in sample for key in record)
    return [key for key in keys if options.fold(key) not in known and re.fullmatch(r"[\w .@$-]+", key)][:_MAX_STRAYS]


def _members_sql(text: str, keys: list[str]) -> str:
    """A JSON object of those members that are not null, in the order of the text. NULL if there are none."""
    if not keys:
        return "NULL"
    present = f"list_filter(json_keys({text}), lambda key: key IN {keys})" if len(keys) > 1 else keys
    member = f"""'"' || key || '":' || nullif(found[list_position({keys}, key)]::VARCHAR, 'null')"""
    members = f"array_to_string(list_transform({present}, lambda key: {member}), ',')"
    found = f"json_extract({text}, {[f'/{key}' for key in keys]})"
    return f"invoke(lambda found: '{{' || nullif({members}, '') || '}}', {found})"


def _matches(patterns: list[str]) -> str:
    return f"regexp_full_match({LINE}, {string_sql(json_patterns.whole_line(patterns))})"


def _has_unique_keys(path: str) -> str:
    keys = f"json_keys({LINE}, {string_sql(path)})"
    return f"len(list_filter({keys if '*' in path else f'[{keys}]'}, lambda k: list_unique(k) < len(k))) = 0"


def _fields_sql(text: str, columns: Columns) -> str:
    return f"unnest({typed_json_sql(text, struct(columns))}), " if columns else ""


def _odd_lines(request: Request, loaded: Relation) -> Iterator[tuple[int, str, list[Record] | None]]:
    result = request.session.connection.execute(f"SELECT {SOURCE}, {_ODD} FROM {loaded.name} WHERE {_ODD} IS NOT NULL")
    while rows := result.fetchmany(2048):
        yield from ((index, line, records(line, request.options)) for index, line in rows if line.strip())


def _mended(request: Request, loaded: Relation, schema: Columns) -> Iterator[tuple[int, str]]:
    fitter = Fitter(schema, request.options)
    for index, line, found in _odd_lines(request, loaded):
        if found is None:
            yield index, f",,{as_field(line)}"
        for record in found or ():
            fitting, misfits = fitter.split(record)
            yield index, f"{as_field(json.dumps(fitting))},{as_field(dump(misfits) if misfits else None)},"
