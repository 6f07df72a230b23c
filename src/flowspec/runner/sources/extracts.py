"""Databases and JSON APIs. Their rows are streamed as text, which the table's declared columns then cast."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

from flowspec.dialects.warehouse import filter_sql
from flowspec.runner.engine import FlowFailed, Workspace
from flowspec.runner.sources.arrival import Arrival, FlowRows, Inquiry
from flowspec.spec import outside
from flowspec.spec.exact_json import Number, dump
from flowspec.spec.problems import Problems
from flowspec.spec.types import BINARY
from flowspec.spec.windows import CUTOFF, lookback_for

_CHUNK = 20_000
_PLAIN = {str, Number, int, float, Decimal, date, datetime}
"""`_text` gives these as `str` does, which is several times quicker."""

Chunks = Iterator[tuple[list[str], Sequence[Sequence[Any]]]]


def extract_arrival(inquiry: Inquiry) -> Arrival:
    loading = inquiry.dataset.dataflow.loading
    binary = {column.source for column in loading.columns if column.type == BINARY} if loading else set()

    def rows(workspace: Workspace) -> FlowRows:
        chunks = _of_api(inquiry) if inquiry.read.source.format == "api" else _of_database(inquiry)
        failures: list[Exception] = []
        try:
            return FlowRows(workspace.read_data(_stream(chunks, binary, failures)))
        finally:
            # The engine would report it as a broken stream, with a traceback for its text.
            for failure in failures:
                raise failure

    # Nothing tells whether it has changed.
    return Arrival(rows, inquiry.context.started_at, has_news=inquiry.context.follows_clock)


def _of_database(inquiry: Inquiry) -> Chunks:
    context, details = inquiry.context, inquiry.read.source.details
    with outside.database(details["connection"], context.timezone, keeps_digits=True) as connection:
        import sqlalchemy

        table = sqlalchemy.table(str(details["source_table"]), schema=str(details.get("source_database", "")) or None)
        query = sqlalchemy.select(
            *[sqlalchemy.column(str(name)) for name in inquiry.read.required] or ["*"]
        ).select_from(table)
        # A table that merges the window must have had all the rows once.
        is_first = inquiry.abandoned or not all(map(context.is_loaded, inquiry.dataset.window_partners))
        for predicate in filter(None, [details.get("filter"), None if is_first else details.get("incremental_filter")]):
            text = filter_sql(predicate.replace(CUTOFF, "__cutoff"), connection.engine.name).replace(":", r"\:")
            condition = sqlalchemy.text(f"({text.replace('__cutoff', ':cutoff')})")
            if CUTOFF in predicate and (lookback := lookback_for(predicate, details.get("lookback"), Problems())):
                # From the start of the run and not the database's clock, so that it is before any later step's.
                now = context.started_at.astimezone(ZoneInfo(context.timezone)).replace(tzinfo=None)
                condition = condition.bindparams(
                    sqlalchemy.bindparam("cutoff", lookback.before(now), sqlalchemy.DateTime)
                )
            query = query.where(condition)
        result = connection.execution_options(stream_results=True).execute(query)
        for chunk in chain([[]], result.partitions(_CHUNK)):
            yield list(result.keys()), chunk


def _of_api(inquiry: Inquiry) -> Chunks:
    source, names = inquiry.read.source, list(inquiry.read.required)
    if not names:
        raise FlowFailed("An API's table must declare its columns.")
    yield names, []
    for records in outside.api_pages(source.details, source.options):
        yield names, [[record.get(name) if isinstance(record, dict) else None for name in names] for record in records]


def _stream(chunks: Chunks, binary: set[str], failures: list[Exception]) -> Any:
    try:
        import pyarrow
    except ImportError:
        raise FlowFailed("This source needs a library. Install it: pip install 'flowspec[sources]'") from None

    names, _ = next(chunks)
    schema = pyarrow.schema((str(name), pyarrow.binary() if name in binary else pyarrow.string()) for name in names)

    def column(values: Sequence[Any], kind: Any) -> Any:
        kinds = set(map(type, values)) - {type(None)}
        if kind == pyarrow.binary() or kinds <= {str, Number}:
            return pyarrow.array(values, kind)
        if kinds <= _PLAIN:
            return pyarrow.array([None if value is None else str(value) for value in values], kind)
        return pyarrow.array(map(_text, values), kind, size=len(values))

    def batches() -> Iterable[Any]:
        try:
            for _, rows in chunks:
                if rows:
                    yield pyarrow.record_batch(list(map(column, zip(*rows, strict=True), schema.types)), schema=schema)
        except Exception as error:
            failures.append(error)
            raise

    return pyarrow.RecordBatchReader.from_batches(schema, batches())


def _text(value: Any) -> str | None:
    if isinstance(value, dict | list | bool):
        return dump(value)
    return None if value is None else value.hex() if isinstance(value, bytes | memoryview) else str(value)
