"""Users' SQL as the plan looks at it: parsed once, and never changed."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from sqlglot import exp

from flowspec.spec import sql
from flowspec.spec.problems import Problems

type Parser = Callable[[str], exp.Expr]

_DATE_UNIT_FIRST = {"date_add", "dateadd", "date_diff", "datediff", "timediff", "timestampadd", "timestampdiff"}
_WORDS_THAT_ARE_CALLS = {"current_user", "session_user", "user", "current_catalog", "current_schema"}
_CLOCKS = (exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentTime, exp.Localtimestamp, exp.TableSample)
_GENERATORS = ("explode", "posexplode", "inline", "stack", "json_tuple", "variant_explode")
_AGGREGATES = frozenset(
    """
    any any_value approx_count_distinct approx_percentile approx_top_k array_agg avg bit_and bit_or bit_xor bool_and
    bool_or collect_list collect_set corr count count_if count_min_sketch covar_pop covar_samp every first first_value
    histogram_numeric kurtosis last last_value listagg max max_by mean median min min_by mode percentile
    percentile_approx percentile_cont percentile_disc skewness some std stddev stddev_pop stddev_samp string_agg sum
    try_avg try_sum var_pop var_samp variance
    """.split()  # noqa: SIM905
)
_VOLATILE = """
    curdate current_date current_timestamp getdate localtimestamp now rand randn random randstr shuffle uniform uuid
"""


@lru_cache(maxsize=8192)
def _parsed(parser: Parser, text: str) -> exp.Expr | str:
    try:
        tree = parser(text)
    except sql.SqlSyntaxError as error:
        return str(error)
    if tree.find(exp.Placeholder, exp.Parameter):
        return "it has a placeholder that nothing fills (pass --var NAME=VALUE)"
    inner: exp.Expr = tree.this.this if isinstance(tree, exp.Paren) else tree.this
    return inner


def tree_of(parser: Parser, text: str, problems: Problems | None = None) -> exp.Expr | None:
    """The shared tree of a fragment, or None if it does not parse."""
    parsed = _parsed(parser, str(text))
    if not isinstance(parsed, str):
        return parsed
    if problems:
        shown = " ".join(text.split())
        shown = shown if len(shown) < 100 else f"{shown[:100]}..."
        problems.error(text, "bad-sql", f'"{shown}" cannot be read as Spark SQL: {parsed}.', "Mend the SQL.")
    return None


def mention(table: exp.Table) -> str:
    """How a query names one of its inputs."""
    return ("stream " if table.meta.get("stream") else "") + sql.dotted(table).lower()


def function_name(node: exp.Expr) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else ""


def is_generator(call: exp.Expr) -> bool:
    return function_name(call).startswith(_GENERATORS) or function_name(call) in ("window", "session_window")


def is_aggregate(node: exp.Expr) -> bool:
    name = function_name(node)
    return isinstance(node, exp.AggFunc) or name in _AGGREGATES or name.startswith("regr_")


def own_nodes(tree: exp.Expr) -> Iterator[exp.Expr]:
    """An expression's nodes, down to its subqueries but not into them."""
    return tree.walk(prune=lambda node: isinstance(node, exp.Query))


def references(tree: exp.Expr) -> Iterator[exp.Column]:
    """The names in an expression that can only be columns."""
    for node in own_nodes(tree):
        if isinstance(node, exp.Column) and not node.is_star:
            call = node.parent
            is_unit = (
                node.index == 0 and call and function_name(call) in _DATE_UNIT_FIRST and len(call.expressions) == 3
            )
            if not is_unit and not _is_lambda_parameter(node):
                yield node


def could_be_call(reference: exp.Column) -> bool:
    return not reference.table and reference.name.lower() in _WORDS_THAT_ARE_CALLS


def _is_lambda_parameter(reference: exp.Column) -> bool:
    name = reference.parts[0].name.lower()
    scope = reference.find_ancestor(exp.Lambda)
    while scope and all(parameter.name.lower() != name for parameter in scope.expressions):
        scope = scope.find_ancestor(exp.Lambda)
    return scope is not None


def columns_read(predicate: str) -> set[str]:
    """In lower case."""
    tree = tree_of(sql.expression, predicate)
    return {reference.parts[0].name.lower() for reference in references(tree)} if tree else set()


def is_volatile(parser: Parser, text: str) -> bool:
    """Whether the same input can give another result tomorrow."""
    tree = tree_of(parser, text)
    return tree is not None and any(
        isinstance(node, _CLOCKS)
        or function_name(node) in _VOLATILE.split()
        or (function_name(node) == "unix_timestamp" and not node.expressions)
        or (node.is_string and node.name.lower() in ("now", "today", "yesterday", "tomorrow"))
        for node in tree.walk()
    )
