"""JSON files as the columns of a schema, which grows here if it may."""

import json
from collections.abc import Iterator, Sequence

from flowspec.dialects.duckdb import name_sql
from flowspec.engines.embedded.files.json_lines import ODD, CompactParser, LineParser, fields_sql, strays
from flowspec.engines.embedded.files.json_proofs import are_written_back
from flowspec.engines.embedded.files.lines import LINE, load_lines, split_sql
from flowspec.engines.embedded.files.request import SOURCE, Request, as_field
from flowspec.engines.text.json_documents import layout, record_texts
from flowspec.engines.text.json_fitting import Fitter
from flowspec.engines.text.json_schema import Discovery, Sample, in_usual_order, sampled
from flowspec.engines.text.json_values import Record, as_read, records
from flowspec.plan.rescue import BROKEN, MISFITS
from flowspec.runner.engine import Relation
from flowspec.spec.exact_json import dump
from flowspec.spec.types import STRING, Columns

_WORTH_A_TRIAL = 10_000_000


def read(request: Request) -> list[Relation]:
    layouts, sample = list(map(layout, request.texts())), sampled(request.texts())
    if request.discover:
        schema, loaded = _discovered(request, sample, layouts)
        return [request.session.view(_all_rows_sql(request, loaded, schema), _columns(schema))]

    def load() -> str:
        return _all_rows_sql(request, _load(request, request.schema, sample, layouts), request.schema)

    shortcut = _proven_rows_sql(request, sample) if set(layouts) == {"lines"} else None
    return [request.session.deferred(load, _columns(request.schema), shortcut=shortcut)]


def _columns(schema: Columns) -> Columns:
    return {name: as_read(kind) for name, kind in schema.items()} | {MISFITS: STRING, BROKEN: STRING}


def _discovered(request: Request, sample: Sample, layouts: Sequence[str]) -> tuple[Columns, Relation]:
    discovery = Discovery(request.schema, request.options, reserved=(SOURCE, LINE, ODD), discover=True)
    discovery.take(sample.records)
    while True:
        schema = discovery.schema()
        loaded = _load(request, schema, sample, layouts)
        # A field or a type that the sample lacked makes its line an odd one, so only those need another look.
        if not discovery.take_until_changed(
            record for _, _, found in _odd_lines(request, loaded) for record in found or ()
        ):
            return schema, loaded
        request.session.drop(loaded)


def _proven_rows_sql(request: Request, sample: Sample) -> str:
    """The rows straight from the files, or else an error at the first odd line."""
    parser = _parser(request, request.schema, sample, may_fail=True)
    rows = parser.select(split_sql(request, range(len(request.files))))
    parsed = f"({rows}) AS parsed({', '.join([SOURCE, *map(name_sql, parser.columns)])})"
    return _rows_sql(parsed, request.schema, f"CASE WHEN {ODD} IS NULL THEN true ELSE error('an odd line') END")


def _all_rows_sql(request: Request, loaded: Relation, schema: Columns) -> str:
    lines = request.spilled_sql([LINE, MISFITS, BROKEN], _mended(request, loaded, schema))
    fields = fields_sql(LINE, {name: as_read(kind) for name, kind in schema.items()})
    mended = f"SELECT {SOURCE}, {fields}{MISFITS}, {BROKEN} FROM ({lines})"
    return f"{_rows_sql(loaded.name, schema, f'{ODD} IS NULL')} UNION ALL {mended}"


def _rows_sql(parsed: str, schema: Columns, condition: str) -> str:
    fields = ", ".join([SOURCE, *map(name_sql, schema)])
    return f"SELECT {fields}, {MISFITS}, NULL::VARCHAR AS {BROKEN} FROM {parsed} WHERE {condition}"


def _load(request: Request, schema: Columns, sample: Sample, layouts: Sequence[str]) -> Relation:
    parser = _parser(request, schema, sample, may_fail=False)
    plain, arrays = ([index for index, own in enumerate(layouts) if own == name] for name in ("lines", "array"))
    return load_lines(
        request,
        parser.columns,
        parser.select,
        plain=plain,
        arrays=arrays,
        texts=lambda i: record_texts(request.text(i)),
    )


def _parser(request: Request, schema: Columns, sample: Sample, *, may_fail: bool) -> LineParser | CompactParser:
    if schema and sum(file.size for file in request.files) > _WORTH_A_TRIAL:
        ordered = in_usual_order(sample.records, schema)
        if are_written_back(request.session, ordered, sample.texts):
            return CompactParser(ordered, sample.records, may_fail=may_fail)
    stray_keys = [] if request.discover else strays(sample.records, schema, request.options)
    return LineParser(schema, sample.records, stray_keys)


def _odd_lines(request: Request, loaded: Relation) -> Iterator[tuple[int, str, list[Record] | None]]:
    result = request.session.connection.execute(f"SELECT {SOURCE}, {ODD} FROM {loaded.name} WHERE {ODD} IS NOT NULL")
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
