"""One DuckDB connection, and the relations that have been named on it."""

import json
import re
import tempfile
import threading
import uuid
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from flowspec.dialects.duckdb import name_sql, string_sql, type_sql
from flowspec.runner.engine import Relation
from flowspec.spec.places import is_url, path_to
from flowspec.spec.types import Array, Columns, Type, struct

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

# Relations are found in a query's text, which also has the names of users' files and columns.
_SUFFIX = uuid.uuid4().hex[:8]
_RELATION_NAME = re.compile(rf"__r[0-9]+_{_SUFFIX}")
_registering = threading.Lock()


class Session:
    def __init__(self, connection: "DuckDBPyConnection", scratch: Path) -> None:
        self.connection = connection
        self.scratch = scratch
        self.columns: dict[str, Columns] = {}
        self._views: dict[str, str] = {}
        self._loaders: dict[str, Callable[[], str]] = {}
        self._spills: list[Path] = []

    def reach(self, place: str) -> None:
        """DuckDB's own way to an object store is an extension, which would have to be downloaded."""
        scheme = place.partition("://")[0]
        with _registering:
            if is_url(place) and not self.connection.filesystem_is_registered(scheme):
                store = cast(Any, path_to(place)).fs
                store.protocol = (scheme,)
                self.connection.register_filesystem(store)

    def named(self, columns: Columns) -> Relation:
        relation = Relation(f"__r{len(self.columns)}_{_SUFFIX}", columns)
        self.columns[relation.name] = columns
        return relation

    def view(self, query: str, columns: Columns) -> Relation:
        # Kept as text: DuckDB would bind a real view, and all below it, once more for each that is stacked on top.
        relation = self.named(columns)
        self._views[relation.name] = query
        return relation

    def deferred(self, load: Callable[[], str], columns: Columns, *, shortcut: str | None) -> Relation:
        """A view of the query that `load` returns, which stores the rows first.

        A `shortcut` gives the same rows straight from their files, or else an error. It saves that copy if the first
        query to read the view is also the last.
        """
        if not shortcut:
            return self.view(load(), columns)
        relation = self.view(shortcut, columns)
        self._loaders[relation.name] = load
        return relation

    def table(self, query: str, columns: Columns, consumed: Sequence[Relation] = ()) -> Relation:
        from duckdb import DataError, InvalidInputException, IOException, NotImplementedException

        relation = self.named(columns)
        create = f"CREATE TEMP TABLE {relation.name} AS "
        shortcuts = self._loaders.keys() & self._reached(" ".join(rows.name for rows in consumed))
        try:
            self.connection.execute(create + self.whole(query, shortcuts))
        # The query may also have failed on a row that was split wrongly, before the reader found that out.
        except (DataError, InvalidInputException, IOException, NotImplementedException):
            if not shortcuts:
                raise
            self.connection.execute(create + self.whole(query))
        for rows in consumed:
            self.drop(rows)
        return relation

    def whole(self, query: str, shortcuts: Collection[str] = ()) -> str:
        """A query with the views that it reads in front of it. Deferred ones are loaded now, but for `shortcuts`."""
        for name in self._reached(query):
            if name in self._loaders and name not in shortcuts:
                self._views[name] = self._loaders.pop(name)()
        needed = [name for name in self._reached(query) if name in self._views]
        views = ", ".join(f"{name} AS NOT MATERIALIZED ({self._views[name]})" for name in needed)
        return f"WITH {views} SELECT * FROM ({query})" if views else query

    def _reached(self, query: str) -> list[str]:
        reached = set(_RELATION_NAME.findall(query))
        for name in reversed(self._views):
            if name in reached:
                reached.update(_RELATION_NAME.findall(self._views[name]))
        return [name for name in self.columns if name in reached]

    def drop(self, relation: Relation) -> None:
        """Frees the tables that a relation stands on."""
        for name in self._reached(relation.name):
            if name not in self._views:
                self.connection.execute(f"DROP TABLE IF EXISTS {name}")

    def rows(self, query: str) -> "DuckDBPyRelation":
        return self.connection.sql(self.whole(query))

    def spill_file(self) -> Path:
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as file:
            self._spills.append(Path(file.name))
        return self._spills[-1]

    def close(self) -> None:
        self.connection.close()
        for path in self._spills:
            path.unlink()


def paths_sql(paths: Iterable[str | Path]) -> str:
    """DuckDB takes each path for a glob."""
    return "[" + ", ".join(string_sql(re.sub(r"[*?\[]", r"[\g<0>]", str(path))) for path in paths) + "]"


def typed_json_sql(text: str, kind: Type) -> str:
    return f"from_json({text}, {string_sql(json.dumps(type_sql(kind)))})"


def list_sql(values: list[Any], kind: Type) -> str:
    """Any number of values as one literal, which DuckDB parses far faster than a list of them."""
    return typed_json_sql(string_sql(json.dumps(values, default=str)), kind)


def rows_sql(rows: list[dict[str, Any]], columns: Columns) -> str:
    return f"SELECT unnest(r) FROM (SELECT unnest({list_sql(rows, Array(struct(columns)))}) AS r)"


def renamed_sql(values: Iterable[str], names: Iterable[str]) -> str:
    return ", ".join(f"{value} AS {name_sql(name)}" for value, name in zip(values, names, strict=True))
