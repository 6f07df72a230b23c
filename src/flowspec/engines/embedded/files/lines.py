"""Files line by line, and the `text` format."""

from collections.abc import Callable, Iterator, Sequence

from flowspec.engines.embedded.files.request import Request, as_field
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
    table = request.table(columns)
    refused = request.load(table, plain, lambda indexes: select(split_sql(request, indexes)))
    refused += request.load(table, arrays, lambda indexes: select(f"({request.elements_sql(indexes, LINE)})"))
    if others := sorted(set(range(len(request.files))).difference(plain, arrays).union(refused)):
        spilled = request.spilled_sql([LINE], ((i, as_field(text)) for i in others for text in texts(i) if text))
        request.insert(table, select(f"({spilled})"))
    return table


def split_sql(request: Request, indexes: Sequence[int]) -> str:
    lines = request.csv_sql(indexes, [LINE], "header = false, delim = '', quote = '', escape = ''")
    return f"(SELECT * FROM ({lines}) WHERE {LINE} IS NOT NULL)"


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
