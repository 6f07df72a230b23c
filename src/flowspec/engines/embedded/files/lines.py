"""Files line by line, and the `text` format."""

from collections.abc import Callable, Iterator, Sequence

from flowspec.dialects.duckdb import name_sql, type_sql
from flowspec.engines.embedded.files.request import SOURCE, Request, as_field
from flowspec.engines.text.text_file import text_column
from flowspec.runner.engine import Relation
from flowspec.spec.types import STRING, Columns

LINE = "__line"


def load_lines(
    request: Request,
    columns: Columns,
    select: Callable[[str], str],
    *,
    plain: Sequence[int],
    arrays: Sequence[int] = (),
    texts: Callable[[int], Iterator[str]],
) -> Relation:
    """A table of what `select` makes of each `LINE`.

    DuckDB splits the `plain` files and the JSON `arrays` if it can. For all others, `texts` gives their lines.
    """
    table, execute = request.session.named(columns), request.session.connection.execute
    definitions = ", ".join(f"{name_sql(name)} {type_sql(kind)}" for name, kind in columns.items())
    execute(f"CREATE TEMP TABLE {table.name} ({SOURCE} INT, {definitions})")

    def insert(rows: str) -> str:
        return f"INSERT INTO {table.name} {select(f'(SELECT * FROM ({rows}) WHERE {LINE} IS NOT NULL)')}"

    one_column = "header = false, delim = '', quote = '', escape = ''"
    refused = request.load(plain, lambda indexes: insert(request.csv_sql(indexes, [LINE], one_column)))
    refused += request.load(arrays, lambda indexes: insert(request.elements_sql(indexes, LINE)))
    if others := sorted(set(range(len(request.files))).difference(plain, arrays).union(refused)):
        execute(insert(request.spilled_sql([LINE], ((i, as_field(text)) for i in others for text in texts(i) if text))))
    return table


def read_text(request: Request) -> list[Relation]:
    name = text_column(request.files, request.schema if request.declared else ())

    def texts(index: int) -> Iterator[str]:
        return (
            iter(["".join(request.text(index).lines())])
            if request.options.whole_text
            else request.text(index).bare_lines()
        )

    def select(lines: str) -> str:
        return f"SELECT * FROM {lines} WHERE trim({LINE}, E' \\t\\r\\n') <> ''"

    plain = [] if request.options.whole_text else range(len(request.files))
    return [load_lines(request, {name: STRING}, select, plain=plain, texts=texts)]
