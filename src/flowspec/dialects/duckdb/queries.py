"""Whole queries: WITH, set operations, VALUES, and the tables and joins of a FROM clause."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from sqlglot import exp

from flowspec.dialects.duckdb.casts import cast, unified
from flowspec.dialects.duckdb.expressions import Expressions
from flowspec.dialects.duckdb.functions.generators import generated
from flowspec.dialects.duckdb.kinds import common, is_orderable, mixes_text, with_names_of
from flowspec.dialects.duckdb.nodes import excerpt, unwrapped
from flowspec.dialects.duckdb.pivots import pivoted
from flowspec.dialects.duckdb.registry import call
from flowspec.dialects.duckdb.scope import Field, Relation, Scope, column
from flowspec.dialects.duckdb.selects import is_generator, renamed, select
from flowspec.dialects.duckdb.spelling import name_sql
from flowspec.dialects.duckdb.values import Value, listed
from flowspec.dialects.errors import SqlError, Unsupported, suggestion
from flowspec.spec.types import BIGINT, Columns, Type

_ENDING = {"with_", "order", "limit", "offset"}
_SELECT = _ENDING | {"expressions", "distinct", "from_", "joins", "laterals", "where", "group", "having", "qualify"}
# Hints, and the clauses that only arrange rows in partitions, change no row.
_SELECT |= {"windows", "hint", "distribute", "sort", "cluster"}
_CLAUSE_NAMES = {
    "hints": "WATERMARK",
    "sample": "TABLESAMPLE",
    "version": "time travel",
    "when": "time travel",
}


class Source(NamedTuple):
    sql: str
    fields: list[Field]


class Queries:
    def __init__(self, tables: Mapping[str, Columns]) -> None:
        self._tables = tables
        self._with: dict[str, tuple[str, list[tuple[str, Type]]]] = {}
        self._numbers = count(1)

    def query(self, node: exp.Expr, outer: Scope | None = None) -> Relation:
        node = unwrapped(node)
        visible = self._with
        clause = self._with_clause(node.args["with_"], outer) if node.args.get("with_") else ""
        relation = self._body(node, outer)
        self._with = visible
        if clause and relation.before.startswith("WITH"):
            relation = self._all_of(self._derived(relation))
        return replace(relation, before=clause + relation.before) if clause else relation

    def _body(self, node: exp.Expr, outer: Scope | None) -> Relation:
        if isinstance(node, exp.Select):
            _only(node, _SELECT)
            source = self._from(node, outer)
        elif isinstance(node, exp.SetOperation):
            _only(node, _ENDING | {"this", "expression", "distinct"})
            source = self._set_operation(node, outer)
        elif isinstance(node, exp.Subquery):
            _only(node, _ENDING | {"this", "alias", "pivots", "joins"})
            inner = self.query(node.this, outer)
            if not any(node.args.get(key) for key in _ENDING - {"with_"}):
                return inner
            source = self._derived(inner)
        elif isinstance(node, exp.Values | exp.Table):
            source = self._source(node, outer, [])
        else:
            raise Unsupported(f'"{excerpt(node)}"')
        expressions = self._expressions(source.fields, outer, "SELECT")
        expressions.named_windows = {window.name.lower(): window for window in node.args.get("windows") or ()}
        return select(node, expressions, source.sql)

    def _expressions(self, fields: list[Field], outer: Scope | None, clause: str) -> Expressions:
        return Expressions(Scope(fields, outer), self.query, clause=clause)

    def _with_clause(self, clause: exp.Expr, outer: Scope | None) -> str:
        if clause.args.get("recursive"):
            raise Unsupported("WITH RECURSIVE")
        if len({cte.alias.lower() for cte in clause.expressions}) < len(clause.expressions):
            raise SqlError("A WITH clause defines one name twice.")
        definitions = []
        for cte in clause.expressions:
            relation = self.query(cte.this, outer)
            name = name_sql(f"with {next(self._numbers)}")
            definitions.append(f"{name} AS ({relation.sql})")
            self._with = self._with | {cte.alias.lower(): (name, _aliased(relation.columns, cte))}
        return f"WITH {listed(definitions)} "

    def _numbered(self, sql: str, columns: list[tuple[str, Type]], table: str = "") -> Source:
        alias = f"t{next(self._numbers)}"
        fields = [column(name, table, f"{alias}.c{place}", kind) for place, (name, kind) in enumerate(columns)]
        return Source(f"{sql} AS {alias}({listed(f'c{place}' for place in range(len(columns)))})", fields)

    def _derived(self, relation: Relation) -> Source:
        return self._numbered(f"({relation.sql})", relation.columns)

    def _all_of(self, source: Source, kinds: list[Type] | None = None) -> Relation:
        values = [field.value for field in source.fields]
        values = list(map(cast, values, kinds)) if kinds else values
        columns = [(field.name, value.type) for field, value in zip(source.fields, values, strict=True)]
        return Relation(columns, "SELECT", [value.sql for value in values], f" FROM {source.sql}")

    def _set_operation(self, node: exp.SetOperation, outer: Scope | None) -> Source:
        operator = node.key.upper() + ("" if node.args.get("distinct") else " ALL")
        operands = [node.expression]
        # A long UNION ALL leans left, and would nest deeper than Python and DuckDB allow.
        while operator == "UNION ALL" and _is_bare_union_all(node.this):
            node = node.this
            operands.append(node.expression)
        sides = [self.query(operand, outer) for operand in (node.this, *reversed(operands))]
        had = [[kind for _, kind in side.columns] for side in sides]
        if len(counts := {len(kinds) for kinds in had}) > 1:
            raise SqlError(f"The sides of {operator} have {min(counts)} and {max(counts)} columns.")
        kinds = [common((with_names_of(kind, down[0]) for kind in down), operator) for down in zip(*had, strict=True)]
        if operator != "UNION ALL" and not all(map(is_orderable, kinds)):
            raise SqlError(f"{operator} cannot compare maps.")
        sides = [
            side if own == kinds else self._all_of(self._derived(side), kinds)
            for side, own in zip(sides, had, strict=True)
        ]
        return self._numbered("(" + f" {operator} ".join(f"({side.sql})" for side in sides) + ")", sides[0].columns)

    def _from(self, node: exp.Expr, outer: Scope | None) -> Source:
        clause = node.args.get("from_")
        source = self._source(clause.this, outer, []) if clause else Source("", [])
        for join in node.args.get("joins") or ():
            source = self._join(source, join, outer)
        for view in node.args.get("laterals") or ():
            rows = self._source(view, outer, source.fields)
            source = Source(f"{source.sql or '(SELECT 1)'} CROSS JOIN {rows.sql}", source.fields + rows.fields)
        return source

    def _source(self, node: exp.Expr, outer: Scope | None, beside: list[Field]) -> Source:
        """One table of a FROM clause. Only a LATERAL one sees the fields `beside` it."""
        _only(node, _ENDING | {"this", "alias", "expressions", "joins", "view", "outer", "db", "catalog", "pivots"})
        inner, lateral = node.this, isinstance(node, exp.Lateral)
        outer = Scope(beside, outer) if lateral else outer
        if isinstance(node, exp.Values):
            sql, columns = self._values(node, outer)
        elif isinstance(inner, exp.Anonymous):
            sql, columns = self._table_function(inner, outer, bool(node.args.get("outer")))
        elif isinstance(node, exp.Table):
            return self._joined(self._table(node), node, outer)
        elif isinstance(inner, exp.Table) and not node.alias:
            nested = self._source(inner, outer, [])
            return Source(f"({nested.sql})", nested.fields) if inner.args.get("joins") else nested
        else:
            relation = self.query(inner if lateral else node, outer)
            sql, columns = f"({relation.sql})", relation.columns
        named = inner if lateral and not node.args.get("alias") else node
        source = self._numbered("LATERAL " * lateral + sql, _aliased(columns, named), named.alias)
        return self._joined(source, node, outer)

    def _joined(self, source: Source, node: exp.Expr, outer: Scope | None) -> Source:
        for pivot in node.args.get("pivots") or ():
            relation = pivoted(pivot, self._expressions(source.fields, outer, "SELECT"), source.sql)
            source = self._numbered(f"({relation.sql})", _aliased(relation.columns, pivot), pivot.alias)
        for join in node.args.get("joins") or ():
            source = self._join(source, join, outer)
        return source

    def _table(self, node: exp.Table) -> Source:
        name, table = node.name, node.alias_or_name
        if name.lower() in self._with and not node.db:
            sql, columns = self._with[name.lower()]
            return self._numbered(sql, _aliased(columns, node), table)
        known = name if name in self._tables else next((t for t in self._tables if t.lower() == name.lower()), None)
        if known is None or node.db:
            written = ".".join(part.name for part in node.parts)
            raise SqlError(f'There is no table "{written}"{suggestion(written, [*self._tables, *self._with])}')
        alias, stored = f"t{next(self._numbers)}", self._tables[known]
        pairs = zip(_aliased(list(stored.items()), node), stored, strict=True)
        fields = [column(shown, table, f"{alias}.{name_sql(real)}", kind) for (shown, kind), real in pairs]
        return Source(f"{name_sql(known)} AS {alias}", fields)

    def _values(self, node: exp.Values, outer: Scope | None) -> tuple[str, list[tuple[str, Type]]]:
        expressions = self._expressions([], outer, "VALUES")
        cells = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
        if len({len(row) for row in cells}) > 1:
            raise SqlError("The rows of VALUES differ in length.")
        given = [[expressions.value(cell.unalias()) for cell in down] for down in zip(*cells, strict=True)]
        if any(mixes_text(value.type for value in down) for down in given):
            raise SqlError("A column of VALUES cannot mix text and other types.")
        columns = [unified(down, "VALUES") for down in given]
        rows = listed(f"({listed(row)})" for row in zip(*columns, strict=True))
        names = [cell.alias if isinstance(cell, exp.Alias) else f"col{n}" for n, cell in enumerate(cells[0], 1)]
        return f"(VALUES {rows})", [(name, down[0].type) for name, down in zip(names, columns, strict=True)]

    def _table_function(self, node: exp.Expr, outer: Scope | None, keep: bool) -> tuple[str, list[tuple[str, Type]]]:
        name = node.name.lower()
        if not is_generator(node) and name != "range":
            raise Unsupported(f"the table function {name}")
        arguments = self._expressions([], outer, "FROM").arguments(node.expressions)
        if name == "range":
            if not 1 <= len(arguments) <= 4:
                raise SqlError("range takes an end, or a start, an end and a step.")
            return f"range({listed(cast(bound, BIGINT) for bound in arguments[:3])})", [("id", BIGINT)]
        values = generated(name, arguments, outer=keep)
        return f"(SELECT {listed(values)})", [(str(value.name), value.type) for value in values]

    def _join(self, left: Source, node: exp.Join, outer: Scope | None) -> Source:
        _only(node, {"this", "on", "using", "side", "kind", "method"})
        if node.method not in ("", "NATURAL"):
            raise Unsupported(f"{node.method} JOIN")
        if node.this.args.get("pivots"):
            raise Unsupported("PIVOT and UNPIVOT straight after a join")
        right = self._source(node.this, outer, left.fields)
        filters = node.kind in ("SEMI", "ANTI")
        if filters and node.side not in ("", "LEFT"):
            raise SqlError(f"Spark has no {node.side} {node.kind} JOIN.")
        fields = left.fields + right.fields
        shared = [name.name for name in node.args.get("using") or ()]
        if node.method:
            on_right = {field.name.lower() for field in right.fields if not field.hidden}
            shared = [field.name for field in left.fields if field.name.lower() in on_right and not field.hidden]
        if shared:
            condition, fields = _using(left.fields, right.fields, shared, node.side, filters)
        else:
            on = node.args.get("on")
            condition = self._expressions(fields, outer, "JOIN").condition(on) if on else "TRUE"
            fields = left.fields if filters else fields
        kind = node.kind if filters else node.side or "INNER"
        return Source(f"{left.sql} {kind} JOIN {right.sql} ON {condition}", fields)


def _is_bare_union_all(node: exp.Expr) -> bool:
    return isinstance(node, exp.Union) and {key for key, part in node.args.items() if part} == {"this", "expression"}


def _using(
    left: list[Field], right: list[Field], names: list[str], side: str, filters: bool
) -> tuple[str, list[Field]]:
    """The condition of a USING join, and its fields: the shared ones first, and once."""
    scopes = Scope(left), Scope(right)
    tests, shared, replaced = [], [], set()
    for name in names:
        pair = []
        for scope in scopes:
            if not (found := scope.find([name])):
                raise scope.unknown([name])
            pair.append(found[0])
        tests.append(call("=", *pair).sql)
        kept = call("coalesce", *pair) if side == "FULL" else pair[side == "RIGHT"]
        shown = str(pair[side == "RIGHT"].name)
        shared.append(Field(shown, "", replace(kept, name=shown, label=shown)))
        replaced |= {value.sql for value in pair}
    offered = left if filters else left + right
    hidden = [field._replace(hidden=True) for field in offered if field.value.sql in replaced]
    return " AND ".join(tests), shared + hidden + [field for field in offered if field.value.sql not in replaced]


def _aliased(columns: list[tuple[str, Type]], node: exp.Expr) -> list[tuple[str, Type]]:
    if not (names := node.alias_column_names):
        return columns
    values = renamed([Value("", kind) for _, kind in columns], names, f'"{node.alias}"')
    return [(str(value.name), value.type) for value in values]


def _only(node: exp.Expr, understood: set[str]) -> None:
    for key, part in node.args.items():
        if part and key not in understood:
            raise Unsupported(_CLAUSE_NAMES.get(key, f'the {key.strip("_").upper()} of "{excerpt(node)}"'))
