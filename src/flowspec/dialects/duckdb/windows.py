"""Calls of aggregate and window functions, with their DISTINCT, FILTER, IGNORE NULLS, WITHIN GROUP and OVER."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from flowspec.dialects.duckdb.casts import cast
from flowspec.dialects.duckdb.functions.aggregates import Aggregation, Ordering
from flowspec.dialects.duckdb.kinds import DAYS, is_day_time, is_numeric, is_orderable, is_year_month
from flowspec.dialects.duckdb.registry import call, role_of
from flowspec.dialects.duckdb.values import UNNAMED, Value, listed, literal
from flowspec.dialects.errors import SqlError, Unsupported
from flowspec.spec.types import BOOLEAN, DATE, INT, INTEGER_BITS, STRING, TIMESTAMP_NTZ

if TYPE_CHECKING:
    from flowspec.dialects.duckdb.expressions import Expressions

MODIFIERS = (exp.Window, exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)

_TAKE_IGNORE_NULLS = {"first", "first_value", "last", "last_value", "any_value", "lag", "lead", "nth_value"}
_TAKE_WITHIN_GROUP = {"percentile_cont", "percentile_disc", "listagg", "string_agg", "mode"}
_ROWS_SO_FAR = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
_ALL_ROWS = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
_FAILING_CAST = "invoke(lambda problem: CASE WHEN CAST('In a window: ' || problem AS BOOLEAN) THEN NULL END, "


def ordering(value: Value, node: exp.Expr) -> Ordering:
    return Ordering(comparable(value, "sort"), bool(node.args.get("desc")), bool(node.args.get("nulls_first")))


def comparable(value: Value, verb: str) -> Value:
    if not is_orderable(value.type):
        raise (
            SqlError(f"Spark cannot sort by {value.type}.") if verb == "sort" else Unsupported(f"{verb} {value.type}")
        )
    return value


def aggregate(expressions: "Expressions", node: exp.Expr) -> Value:
    modifiers: dict[type[exp.Expr], exp.Expr] = {}
    while isinstance(node, MODIFIERS):
        modifiers[type(node)], node = node, node.this
    name = node.name.lower()
    role = role_of(name) if isinstance(node, exp.Anonymous) else "scalar"
    window = modifiers.get(exp.Window)
    _check_place(expressions.clause, name, role, modifiers)
    over = Aggregation(ignore_nulls=exp.IgnoreNulls in modifiers, condition=expressions.only_where)
    clause, loose = expressions.clause, len(expressions.ungrouped)
    expressions.clause = "a window function" if window else "an aggregate function"
    barred_in = expressions.aliases_barred_in
    expressions.aliases_barred_in = "" if window and clause == "QUALIFY" else expressions.clause
    nodes = node.expressions
    if len(nodes) == 1 and isinstance(nodes[0], exp.Distinct):
        over.distinct, nodes = True, nodes[0].expressions
    counts_rows = name == "count" and len(nodes) == 1 and isinstance(nodes[0], exp.Star) and not over.distinct
    outer_reads = expressions.scope.outer_reads
    arguments = [literal(1)] if counts_rows else expressions.arguments(nodes)
    if outer_reads < expressions.scope.outer_reads:
        raise Unsupported(f"{name} of a column of the outer query")
    if not window and any(argument.is_random for argument in arguments):
        raise SqlError(f"{name} cannot take a random value. Select it in a subquery first.")
    if name in ("grouping", "grouping_id") and not expressions.has_totals:
        raise SqlError(f"{name} needs ROLLUP, CUBE or GROUPING SETS.")
    suffix = ""
    if within := modifiers.get(exp.WithinGroup):
        over.order = [ordering(expressions.value(key.this), key) for key in within.expression.expressions]
    if filtered := modifiers.get(exp.Filter):
        test = cast(expressions.value(filtered.expression.this), BOOLEAN)
        over.condition = f"{test} AND {over.condition}" if over.condition else test.sql
        suffix = f" FILTER (WHERE {test.label})"
        # DuckDB computes the arguments for the rows that the filter leaves out, too.
        arguments = [v if v.infallible else replace(v, sql=f"CASE WHEN {test} THEN {v} END") for v in arguments]
    if window:
        if over.distinct:
            raise SqlError("A window function cannot take DISTINCT.")
        over.window, shown = _window(expressions, window, name, role == "window")
        if (within or name == "median") and not shown.endswith(_ALL_ROWS):
            raise SqlError(f"{name} takes a window only of whole partitions, with no ORDER BY.")
        suffix += f" OVER ({shown})"
        expressions.windows += 1
    else:
        del expressions.ungrouped[loose:]
        expressions.aggregates += 1
    expressions.clause, expressions.aliases_barred_in = clause, barred_in
    result = call(name, *arguments, context=(over,))
    label = result.label.replace("(", "(DISTINCT ", 1) if over.distinct else result.label
    # A window is worked out before the expression that it stands in, so no AND or CASE can spare it a failure.
    return Value(result.sql, result.type, UNNAMED if within else label + suffix, infallible=name in ("lag", "lead"))


def _check_place(clause: str, name: str, role: str, modifiers: dict[type[exp.Expr], exp.Expr]) -> None:
    windowed = exp.Window in modifiers
    if role not in ("aggregate", "window"):
        raise SqlError(f"{name} is not an aggregate or window function.")
    if role == "window" and (not windowed or exp.Filter in modifiers):
        raise SqlError(f"{name} needs an OVER clause, and takes no FILTER.")
    allowed = ("SELECT", "QUALIFY") + (() if windowed else ("ORDER BY", "HAVING", "a window function"))
    if windowed and clause == "ORDER BY":
        raise Unsupported("a window function in ORDER BY (select it, and order by its alias)")
    if windowed and clause == "a window function":
        raise Unsupported("a window function inside another")
    if clause not in allowed:
        raise SqlError(f"The {'window' if windowed else 'aggregate'} function {name} cannot be used in {clause}.")
    if exp.IgnoreNulls in modifiers and name not in _TAKE_IGNORE_NULLS:
        raise Unsupported(f"{name} with IGNORE NULLS")
    if exp.RespectNulls in modifiers and name not in _TAKE_IGNORE_NULLS:
        raise Unsupported(f"{name} with RESPECT NULLS")
    if exp.WithinGroup in modifiers and name not in _TAKE_WITHIN_GROUP:
        raise SqlError(f"{name} does not take WITHIN GROUP.")


def _window(expressions: "Expressions", node: exp.Expr, name: str, needs_order: bool) -> tuple[str, str]:
    """The SQL inside OVER, and how Spark shows it."""
    followed = set()
    while base := node.args.get("alias"):
        if base.name.lower() not in expressions.named_windows or base.name in followed:
            raise SqlError(f'There is no window named "{base.name}".')
        if any(node.args.get(part) for part in ("partition_by", "order", "spec")):
            raise SqlError(f'The window "{base.name}" cannot be added to.')
        followed.add(base.name)
        node = expressions.named_windows[base.name.lower()]
    keys = [comparable(_steady(expressions, key), "a window over") for key in node.args.get("partition_by") or ()]
    sort = node.args.get("order")
    order = [ordering(_steady(expressions, key.this), key) for key in sort.expressions] if sort else []
    if needs_order and not order:
        raise SqlError(f"{name} needs an ORDER BY in its window.")
    sql = [f"PARTITION BY {listed(keys)}"] * bool(keys) + [f"ORDER BY {listed(order)}"] * bool(order)
    shown = [f"PARTITION BY {listed(key.label for key in keys)}"] * bool(keys)
    shown += [f"ORDER BY {listed(key.label for key in order)}"] * bool(order)
    if spec := node.args.get("spec"):
        frame = _frame(expressions, spec, order)
        if needs_order and name != "nth_value" and frame != _ROWS_SO_FAR:
            raise SqlError(f"{name} does not take a window frame.")
        sql.append(frame)
        shown.append(UNNAMED if "CAST" in frame else frame)
    elif name in ("lag", "lead", "cume_dist", "nth_value"):
        shown.append(UNNAMED)
    elif order:
        shown.append(_ROWS_SO_FAR if needs_order else _ROWS_SO_FAR.replace("ROWS", "RANGE"))
    else:
        shown.append(_ALL_ROWS)
    return " ".join(sql), " ".join(shown)


def _steady(expressions: "Expressions", key: exp.Expr) -> Value:
    """A key of a window. DuckDB takes no volatile function there, and counts error() as one."""
    value = expressions.value(key)
    if value.is_random:
        raise Unsupported("a random value in PARTITION BY or ORDER BY of a window (select it in a subquery first)")
    # A grouping key is already computed, and is known by its text.
    return value.replacing("error(", _FAILING_CAST, spared=expressions.groups)


def _frame(expressions: "Expressions", spec: exp.Expr, order: list[Ordering]) -> str:
    kind = spec.text("kind").upper()
    if kind not in ("ROWS", "RANGE") or spec.args.get("exclude"):
        raise SqlError("A window frame is ROWS or RANGE, and excludes nothing.")
    bounds, offsets = [], []
    for end in ("start", "end"):
        bound, side = spec.args.get(end) or "CURRENT ROW", spec.text(f"{end}_side").upper()
        if isinstance(bound, str):
            distance = math.inf if side else 0.0
        else:
            value = _product(expressions, bound)
            bound, distance = _distance(value, kind, order), float(value.constant or 0)
        bounds.append(f"{bound} {side}".strip())
        offsets.append(-distance if side == "PRECEDING" else distance)
    if kind == "RANGE" and not order and bounds != ["UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING"]:
        raise SqlError("A RANGE frame needs an ORDER BY.")
    if offsets[0] > offsets[1]:
        raise Unsupported("a window frame that ends before it starts")
    return f"{kind} BETWEEN {bounds[0]} AND {bounds[1]}"


def _product(expressions: "Expressions", node: exp.Expr) -> Value:
    """The value, as a constant if it is a product of whole numbers, such as the 7 * 86400 seconds of a week."""
    value, node = expressions.value(node), node.unnest()
    if isinstance(node, exp.Mul):
        left, right = (_product(expressions, side).constant for side in (node.this, node.expression))
        if isinstance(left, int) and isinstance(right, int) and value.type in INTEGER_BITS:
            return replace(value, constant=left * right)
    return value


def _distance(bound: Value, kind: str, order: list[Ordering]) -> str:
    if bound.constant is None or bound.type == STRING or str(bound.constant).startswith("-"):
        raise Unsupported("a window frame whose bound is negative or not a literal")
    if kind == "ROWS":
        if bound.type != INT:
            raise SqlError("A ROWS frame is bounded by whole numbers.")
        return f"CAST({bound} AS BIGINT)"
    if len(order) != 1:
        raise SqlError("A RANGE frame with a distance needs exactly one ORDER BY key.")
    key = order[0].value.type
    if is_numeric(key) and is_numeric(bound.type):
        return f"CAST({cast(bound, key)} AS {key})"
    if key == DATE and bound.type == INT:
        return f"to_days(CAST({bound} AS INTEGER))"
    if is_year_month(bound.type) and key in (DATE, TIMESTAMP_NTZ):
        return f"to_months(CAST({bound} AS INTEGER))"
    if is_day_time(bound.type) and (key != DATE or bound.type == DAYS) and not is_numeric(key):
        days, micros = divmod(int(bound.constant), 86_400_000_000)
        return f"(to_days({days}) + to_microseconds(CAST({micros} AS BIGINT)))"
    raise Unsupported(f"a RANGE frame of {bound.type} over {key}")
