"""CSV files as columns of text, one relation for each header."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from flowspec.dialects.duckdb import string_sql
from flowspec.engines.embedded.files.request import SOURCE, Request, as_field
from flowspec.engines.embedded.session import renamed_sql
from flowspec.engines.text.csv_headers import LOOKAHEAD, column_names
from flowspec.engines.text.csv_records import BACKSLASH_HINT, UNSPLIT, Dialect
from flowspec.plan.rescue import BROKEN
from flowspec.runner.engine import FlowFailed, Relation
from flowspec.spec.types import STRING


def read(request: Request) -> list[Relation]:
    options, dialect = request.options, Dialect(request.options)
    duckdb_can_split = (
        dialect.escape == dialect.quote != ""
        and not options.comment
        and options.multi_line is not False
        and len(dialect.separator.encode()) == 1
    )
    layouts: dict[tuple[str, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for index, file in enumerate(request.files):
        if head := list(islice(dialect.records(request.text(index).lines()), LOOKAHEAD)):
            direct, others = layouts[*column_names(file, head, options, request.schema if request.declared else None)]
            (direct if duckdb_can_split and head[0].line == 1 else others).append(index)
    return [_rows(request, dialect, names, *files) for names, files in layouts.items()]


def _rows(request: Request, dialect: Dialect, names: Sequence[str], direct: list[int], others: list[int]) -> Relation:
    session, options = request.session, request.options
    fields = [f"c{position}" for position in range(len(names))]
    values = renamed_sql((f"nullif({field}, {string_sql(options.null_value)})" for field in fields), names)
    quote = string_sql(dialect.quote)
    settings = (
        f"header = {bool(options.header)}, delim = {string_sql(dialect.separator)}, quote = {quote}, escape = {quote}"
    )

    def split(indexes: Sequence[int]) -> str:
        rows = request.csv_sql(indexes, fields, settings)
        return f"SELECT *, NULL::VARCHAR AS {BROKEN} FROM ({rows}) WHERE coalesce({', '.join(fields)}) IS NOT NULL"

    def named(rows: str) -> str:
        return f"SELECT {SOURCE}, {values}, {BROKEN} FROM {rows}"

    def load() -> str:
        table = request.table(dict.fromkeys([*fields, BROKEN], STRING))
        if refused := others + request.load(table, direct, split):
            records = (record for index in refused for record in _sieved(request, dialect, index, len(names)))
            request.insert(table, request.spilled_sql([*fields, BROKEN], records, dialect.usual_separator or ","))
        return named(table.name)

    shortcut = None if others else named(f"({split(direct)})")
    return session.deferred(load, dict.fromkeys([*names, BROKEN], STRING), shortcut=shortcut)


def _sieved(request: Request, dialect: Dialect, index: int, width: int) -> Iterator[tuple[int, str]]:
    """Each record's fields, or else its text in a last field of its own."""
    options, backslashed, separator = request.options, f"\\{dialect.quote}", dialect.usual_separator or ","
    records = dialect.records(request.text(index).lines(), unsplit_width=width)
    for text, fields, line in islice(records, bool(options.header), None):
        if fields is UNSPLIT:
            yield index, text + separator
        elif fields and len(fields) >= width and not any(fields[width:]):
            yield index, separator.join(map(as_field, fields[:width])) + separator
        elif options.escape is None and dialect.quote and backslashed in text:
            raise FlowFailed(
                f"{request.files[index].path} escapes a quote with a backslash on line {line}. {BACKSLASH_HINT}", text
            )
        else:
            yield index, separator * width + as_field(text)
