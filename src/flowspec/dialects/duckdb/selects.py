"""One SELECT over a FROM clause that is already translated: its list, grouping, ordering and limits."""

from collections.abc import Sized
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from flowspec.dialects.duckdb.expressions import Expressions
from flowspec.dialects.duckdb.functions.generators import generated
from flowspec.dialects.duckdb.kinds import is_orderable
from flowspec.dialects.duckdb.nodes import excerpt, is_star, unwrapped
from flowspec.dialects.duckdb.registry import FUNCTIONS, call, role_of
from flowspec.dialects.duckdb.scope import COLUMN, Relation
from flowspec.dialects.duckdb.values import Value, listed
from flowspec.dialects.duckdb.windows import comparable, ordering
from flowspec.dialects.errors import SqlError, Unsupported
from flowspec.spec.types import INT, Array

_GROUPINGS: dict[type[exp.Expr], str] = {
    exp.Rollup: "ROLLUP",
    exp.Cube: "CUBE",
    exp.GroupingSets: "GROUPING SETS",
    exp.Tuple: "",
}


class Item(NamedTuple):
    """A column of the select list, and what it is made with."""

    value: Value
    has_aggregate: bool
    has_window: bool
    has_alias: bool


def select(node: exp.Expr, expressions: Expressions, source: str) -> Relation:
    """`node` may also be a set operation or a bracketed query, of which only ORDER BY and the limits count."""
    group = node.args.get("group")
    expressions.has_totals = bool(group and group.find(exp.Rollup, exp.Cube, exp.GroupingSets))
    windows, in_window = _time_window(group, expressions)
    after = f" FROM {source}{windows}" * bool(source) + _filter("where", node, expressions, in_window)
    nodes = node.expressions if isinstance(node, exp.Select) else [exp.Star()]
    selected = _items(nodes, expressions)
    if group:
        after += _group_by(group, expressions, selected)
        # Once more, now that the groups are known, to find the columns that are outside them.
        selected = _items(nodes, expressions)
    if node.args.get("having") and expressions.windows and any(item.has_alias for item in selected):
        raise SqlError("With HAVING and a window function, the select list cannot use its own aliases.")
    items = [item.value for item in selected]
    # Spark has no row for the grand total of no rows.
    totals = ["count(*) > 0"] if expressions.has_totals else []
    after += _filter("having", node, expressions, totals) + _qualify(node, expressions)
    distinct = node.args.get("distinct") if isinstance(node, exp.Select) else None
    if distinct and distinct.args.get("on"):
        raise SqlError("Spark has no DISTINCT ON.")
    if distinct and not all(is_orderable(item.type) for item in items):
        raise SqlError("DISTINCT cannot compare maps.")
    if order := node.args.get("order"):
        after += _order_by(order, expressions, items, bool(distinct))
    if expressions.windows and any(item.mentions(r"^struct_extract\(unnest\(") for item in items):
        raise Unsupported("a generator and a window function in one SELECT")
    if (group or expressions.aggregates or node.args.get("having")) and expressions.ungrouped:
        raise SqlError(f'The column "{expressions.ungrouped[0]}" is neither in GROUP BY nor inside an aggregate.')
    after += "".join(_limit(node.args[key], expressions) for key in ("limit", "offset") if node.args.get(key))
    columns = [(item.label if item.name is None else item.name, item.type) for item in items]
    return Relation(columns, "SELECT DISTINCT" if distinct else "SELECT", [item.sql for item in items], after)


def _filter(key: str, node: exp.Expr, expressions: Expressions, tests: list[str]) -> str:
    if clause := node.args.get(key):
        expressions.clause = key.upper()
        tests = [*tests, expressions.condition(clause.this)]
    return f" {key.upper()} {' AND '.join(tests)}" if tests else ""


def _qualify(node: exp.Expr, expressions: Expressions) -> str:
    if not (clause := node.args.get("qualify")):
        return ""
    # A column outranks an alias here, but not once the select list has a window or an aggregate.
    for column in clause.find_all(exp.Column) if expressions.windows or expressions.aggregates else ():
        name = column.parts[0].name
        found, aliases = expressions.scope.find([name]), expressions.aliases.get(name.lower(), ())
        if found and any(alias.sql != found[0].sql for alias in aliases):
            raise Unsupported(f'QUALIFY on "{name}", which is both a column and an alias (rename the alias)')
    sql = _filter("qualify", node, expressions, [])
    if not expressions.windows:
        raise SqlError("QUALIFY needs a window function, in itself or in the select list.")
    return sql


def is_generator(node: exp.Expr) -> bool:
    name = node.name.lower() if isinstance(node, exp.Anonymous) else ""
    return name in FUNCTIONS and role_of(name) == "generator"


def renamed(values: list[Value], names: list[str], of: str) -> list[Value]:
    if names and len(names) != len(values):
        raise SqlError(f"{of} has {len(values)} columns, but is given {len(names)} names.")
    return [replace(value, name=name) for value, name in zip(values, names, strict=True)] if names else values


def _items(nodes: list[exp.Expr], expressions: Expressions) -> list[Item]:
    expressions.clause, expressions.aliases, expressions.ungrouped = "SELECT", {}, []
    items: list[Item] = []
    generators = 0
    for node in map(unwrapped, nodes):
        names = [name.name for name in node.expressions] if isinstance(node, exp.Aliases) else []
        names = [node.alias] if isinstance(node, exp.Alias) else names
        node = unwrapped(node.this) if names else node
        aggregates, windows, aliases = expressions.aggregates, expressions.windows, expressions.alias_uses
        if is_generator(node):
            generators += 1
            values = generated(node.name.lower(), expressions.arguments(node.expressions))
            if aliases < expressions.alias_uses:
                raise Unsupported("a generator over an alias of the same SELECT")
        else:
            values = expressions.star(node) if is_star(node) else [expressions.value(node)]
        values = renamed(values, names, "An item of the select list")
        for name, value in zip(names, values, strict=False):
            expressions.aliases.setdefault(name.lower(), []).append(value)
        made_with = aggregates < expressions.aggregates, windows < expressions.windows, aliases < expressions.alias_uses
        items += [Item(value, *made_with) for value in values]
    if generators > 1:
        raise Unsupported("two generators in one select list")
    if not items:
        raise Unsupported("a query with no columns")
    return items


def _time_window(group: exp.Expr | None, expressions: Expressions) -> tuple[str, list[str]]:
    """GROUP BY window(...) adds the column `window`: the join that makes it, and the test for rows that have one."""
    for key in group.expressions if group else ():
        if isinstance(key, exp.Anonymous) and key.name.lower() in ("window", "session_window"):
            role_of(key.name.lower())
            span = call("window", *expressions.arguments(key.expressions))
            expressions.time_window, join = span.sql, ""
            if isinstance(span.type, Array):
                join, span = f" CROSS JOIN unnest({span}) AS t0(span)", Value("t0.span", span.type.element)
            expressions.variables["window"] = replace(span, name="window", label="window")
            return join, [f"{span} IS NOT NULL"]
    return "", []


def _position(node: exp.Expr, items: Sized, clause: str) -> int | None:
    if not (isinstance(node, exp.Literal) and node.is_int):
        return None
    if not 1 <= int(node.name) <= len(items):
        raise SqlError(f"{clause} {node.name} is not a position in a select list of {len(items)}.")
    return int(node.name) - 1


def _group_by(group: exp.Expr, expressions: Expressions, items: list[Item]) -> str:
    expressions.clause = "GROUP BY"
    keys: set[str] = set()

    def key(value: Value) -> str:
        same = [item for item in items if item.value.sql == value.sql]
        if any(item.has_aggregate or item.has_window for item in same):
            raise SqlError("GROUP BY cannot refer to an aggregate or window function.")
        if same and all(item.has_alias for item in same):
            raise Unsupported("GROUP BY on an item that uses another item's alias")
        if expressions.has_totals and not value.mentions(COLUMN):
            raise Unsupported("a constant in ROLLUP, CUBE or GROUPING SETS")
        keys.add(comparable(value, "GROUP BY on").sql)
        return f"CAST({value} AS INTEGER)" if value.sql.isdecimal() else value.sql

    def entry(node: exp.Expr) -> str:
        if type(node) in _GROUPINGS:
            return f"{_GROUPINGS[type(node)]}({listed(map(entry, node.expressions))})"
        position = _position(node, items, "GROUP BY")
        return key(expressions.value(node) if position is None else items[position].value)

    if group.args.get("all"):
        entries = [key(item.value) for item in items if not item.has_aggregate]
    else:
        nodes = [
            *group.expressions,
            *(n for part in ("rollup", "cube", "grouping_sets") for n in group.args.get(part) or ()),
        ]
        # `a, b WITH ROLLUP` is parsed as the keys and an empty ROLLUP.
        trailing = [node for node in nodes if isinstance(node, exp.Rollup | exp.Cube) and not node.expressions]
        entries = [entry(node) for node in nodes if node not in trailing]
        if trailing:
            entries = [f"{_GROUPINGS[type(trailing[0])]}({listed(entries)})"]
        elif group.args.get("grouping_sets"):
            entries = entries[-1:]
    expressions.groups = keys
    return f" GROUP BY {listed(entries) or '()'}"


def _order_by(order: exp.Expr, expressions: Expressions, items: list[Value], distinct: bool) -> str:
    expressions.clause, expressions.aliases = "ORDER BY", {}
    for item in items:
        expressions.aliases.setdefault((item.name or item.label).lower(), []).append(item)
    positions = {item.sql: position for position, item in enumerate(items, 1)}
    loose = len(expressions.ungrouped)
    if distinct:
        expressions.groups = expressions.groups | {item.sql for item in items if item.is_plain}
    keys = []
    for key in order.expressions:
        if isinstance(key.this, exp.Var) and key.name.upper() == "ALL":
            values = items
        else:
            position = _position(key.this, items, "ORDER BY")
            values = [expressions.value(key.this) if position is None else items[position]]
        for value in values:
            by = ordering(value, key)
            if by.key in positions:
                keys.append(f"{positions[by.key]} {by.direction}")
            elif value.constant is None and value.sql != "NULL":
                keys.append(str(by))
    if distinct and expressions.ungrouped[loose:]:
        raise SqlError(f'With DISTINCT, ORDER BY cannot use "{expressions.ungrouped[loose]}", which is not selected.')
    return f" ORDER BY {listed(keys)}" if keys else ""


def _limit(node: exp.Expr, expressions: Expressions) -> str:
    if not isinstance(node, exp.Limit | exp.Offset) or node.args.get("offset") or node.args.get("limit_options"):
        raise SqlError(f'Spark has no "{excerpt(node)}".')
    if node.expression.name.upper() == "ALL":
        return ""
    count = expressions.value(node.expression)
    if count.type != INT or count.mentions(COLUMN) or str(count.constant).startswith("-"):
        raise SqlError(f"{node.key.upper()} takes a constant INT that is not negative.")
    return f" {node.key.upper()} {count}"
