"""Spark SQL as DuckDB SQL that gives the same rows, types and names, or is refused.

One bottom-up pass resolves names, applies Spark's ANSI coercion and looks each call up in a table of functions.
"""

__lazy_modules__ = ["flowspec.dialects.duckdb.queries"]

from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import exp

from flowspec.dialects.duckdb.kinds import is_storable
from flowspec.dialects.duckdb.queries import Queries
from flowspec.dialects.duckdb.spelling import name_sql, string_sql, type_sql
from flowspec.dialects.duckdb.values import UNNAMED
from flowspec.dialects.errors import SqlError, Unsupported
from flowspec.spec.types import Columns, Type

__all__ = ["Translation", "name_sql", "string_sql", "translate", "type_sql"]


@dataclass(frozen=True, slots=True)
class Translation:
    sql: str
    columns: dict[str, Type]


def translate(query: exp.Expr, tables: Mapping[str, Columns]) -> Translation:
    """
    >>> from flowspec.spec import sql, types
    >>> translate(sql.query("SELECT qty / 2, qty + 1L AS next FROM t"), {"t": {"qty": types.INT}}).columns
    {'(qty / 2)': Atomic(name='DOUBLE'), 'next': Atomic(name='BIGINT')}
    """
    try:
        relation = Queries(tables).query(query)
    except RecursionError:
        raise Unsupported("a query that is nested this deeply") from None
    seen = set()
    for position, (name, kind) in enumerate(relation.columns, 1):
        if UNNAMED in name:
            raise Unsupported(f"this query unless column {position} is given a name with AS")
        if not is_storable(kind):
            raise Unsupported(f'a query whose column "{name}" is of type {kind}')
        if name.lower() in seen:
            raise SqlError(f'The query has two columns named "{name}".')
        seen.add(name.lower())
    return Translation(relation.named([name for name, _ in relation.columns]), dict(relation.columns))
