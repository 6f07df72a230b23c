"""Queries inside expressions: IN, EXISTS, and those that stand for a value."""

from typing import TYPE_CHECKING

from sqlglot import exp

from flowspec.dialects.duckdb.functions import predicates
from flowspec.dialects.duckdb.nodes import excerpt
from flowspec.dialects.duckdb.scope import Relation
from flowspec.dialects.duckdb.values import UNNAMED, Value, literal
from flowspec.dialects.errors import SqlError, Unsupported
from flowspec.spec.grammar import Fragment
from flowspec.spec.types import BOOLEAN

if TYPE_CHECKING:
    from flowspec.dialects.duckdb.expressions import Expressions


def membership(expressions: "Expressions", node: exp.Expr) -> Value:
    left = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
    test = predicates.in_query(expressions.arguments(left), _inner(expressions, node.args["query"])[0])
    negated, above = False, node.parent
    while isinstance(above, exp.And | exp.Or | exp.Not | exp.Paren | Fragment):
        negated, above = negated != isinstance(above, exp.Not), above.parent
    if isinstance(above, exp.Where | exp.Having | exp.Qualify | exp.Join):
        return Value(f"({test})", BOOLEAN)
    if isinstance(above, exp.EQ | exp.NEQ):
        raise Unsupported("a comparison with the result of IN on a subquery")
    # Spark moves each NOT inwards, and then both IN and NOT IN give false where SQL has NULL.
    return Value(f"coalesce({test}, {literal(negated)})", BOOLEAN)


def _inner(expressions: "Expressions", node: exp.Expr) -> tuple[Relation, bool]:
    """A subquery, and whether it reads this query's columns."""
    reads = expressions.scope.reads_from_inside
    relation = expressions.subquery(node, expressions.scope)
    correlated = reads < expressions.scope.reads_from_inside
    if correlated and expressions.clause == "JOIN":
        raise Unsupported("a subquery in ON that reads the joined tables")
    return relation, correlated


def scalar(expressions: "Expressions", node: exp.Expr) -> Value:
    relation, correlated = _inner(expressions, node)
    if len(relation.columns) != 1:
        raise SqlError(f"A subquery that stands for a value must have one column, not {len(relation.columns)}.")
    if correlated and expressions.clause == "SELECT":
        expressions.ungrouped.append(excerpt(node))
    # Spark's name for it lists the outer columns that it reads.
    return Value(f"({relation.sql})", relation.columns[0][1], UNNAMED if correlated else "scalarsubquery()")


def exists(expressions: "Expressions", node: exp.Exists) -> Value:
    return Value(f"(EXISTS ({_inner(expressions, node.this)[0].sql}))", BOOLEAN)
