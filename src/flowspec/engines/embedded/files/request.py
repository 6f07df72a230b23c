"""What every file reader is given, and the plumbing that they share."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from flowspec.dialects.duckdb import name_sql, string_sql, type_sql
from flowspec.engines.embedded.session import Session, list_sql, paths_sql
from flowspec.engines.text.text_file import TextFile
from flowspec.runner.engine import InputFile, Relation
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import INT, Array, Columns

SOURCE = "__source"
"""Beside a reader's columns: the position of the row's file in the request."""
_LEAST_SPILL_BUFFER = 1 << 23


@dataclass(frozen=True)
class Request:
    session: Session
    files: Sequence[InputFile]
    options: FileOptions
    schema: Columns
    declared: bool
    discover: bool
    _copies: dict[int, Path] = field(default_factory=dict)

    def text(self, index: int) -> TextFile:
        return TextFile(self.files[index].path, self.options)

    def texts(self) -> list[TextFile]:
        return list(map(self.text, range(len(self.files))))

    def _for_duckdb(self, index: int) -> str | Path:
        """The file, or a copy in UTF-8 if DuckDB cannot open it."""
        if self.options.encoding == "utf-8" and not self.files[index].path.endswith(".bz2"):
            return self.files[index].path
        if index not in self._copies:
            self._copies[index] = self.session.spill_file()
            with self.text(index).opened() as text, self._copies[index].open("w", encoding="utf-8", newline="") as copy:
                shutil.copyfileobj(text, copy)
        return self._copies[index]

    def csv_sql(self, indexes: Sequence[int], names: Sequence[str], dialect: str) -> str:
        """Strict, so that any record which it could get wrong is an error."""
        files = _read_csv(map(self._for_duckdb, indexes), names, dialect)
        return f"SELECT {_source_sql(indexes)}, * FROM {files}"

    def elements_sql(self, indexes: Sequence[int], name: str) -> str:
        """The objects of JSON arrays, each as it was written but on one line. Anything else is an error."""
        text = "replace(replace(json::VARCHAR, chr(13), ' '), chr(10), ' ')"
        element = f"CASE WHEN starts_with(json::VARCHAR, '{{') THEN {text} ELSE error('not an object') END"
        paths = paths_sql(map(self._for_duckdb, indexes))
        files = f"read_json_objects({paths}, format = 'array', hive_partitioning = false)"
        return f"SELECT {_source_sql(indexes)}, {element} AS {name} FROM {files}"

    def table(self, columns: Columns) -> Relation:
        """An empty one, with `SOURCE` before these columns."""
        table = self.session.named(columns)
        definitions = ", ".join(f"{name_sql(name)} {type_sql(kind)}" for name, kind in columns.items())
        self.session.connection.execute(f"CREATE TEMP TABLE {table.name} ({SOURCE} INT, {definitions})")
        return table

    def insert(self, table: Relation, rows: str) -> None:
        self.session.connection.execute(f"INSERT INTO {table.name} {rows}")

    def load(self, table: Relation, indexes: Sequence[int], select: Callable[[Sequence[int]], str]) -> list[int]:
        """Inserts what is selected from as many of the files as DuckDB takes, and returns the others."""
        from duckdb import InvalidInputException, IOException, NotImplementedException

        if not indexes:
            return []
        try:
            self.insert(table, select(indexes))
        # The last is for a line that is longer than a buffer.
        except (InvalidInputException, IOException, NotImplementedException):
            if not (half := len(indexes) // 2):
                return list(indexes)
            return self.load(table, indexes[:half], select) + self.load(table, indexes[half:], select)
        return []

    def spilled_sql(self, names: Sequence[str], records: Iterable[tuple[int, str]], separator: str = ",") -> str:
        """What Python has read, for DuckDB. Each record is its file's position and its fields as standard CSV."""
        path, longest = self.session.spill_file(), _LEAST_SPILL_BUFFER
        with path.open("w", encoding="utf-8", newline="") as spill:
            for index, fields in records:
                longest = max(longest, 8 * spill.write(f"{index}{separator}{fields}\n"))
        dialect = f"header = false, delim = {string_sql(separator)}, quote = '\"', escape = '\"', new_line = '\\n'"
        rows = _read_csv([path], [SOURCE, *names], f"{dialect}, max_line_size = {longest}, buffer_size = {longest}")
        return f"SELECT * REPLACE (CAST({SOURCE} AS INT) AS {SOURCE}) FROM {rows}"


def as_field(text: str | None) -> str:
    return "" if text is None else '"' + text.replace('"', '""') + '"'


def _source_sql(indexes: Sequence[int]) -> str:
    return f"{list_sql(list(indexes), Array(INT))}[CAST(file_index AS BIGINT) + 1] AS {SOURCE}"


def _read_csv(paths: Iterable[str | Path], names: Sequence[str], dialect: str) -> str:
    columns = ", ".join(f"{string_sql(name)}: 'VARCHAR'" for name in names)
    fixed = "auto_detect = false, strict_mode = true, hive_partitioning = false, allow_quoted_nulls = false"
    return f"read_csv({paths_sql(paths)}, columns = {{{columns}}}, {fixed}, {dialect})"
