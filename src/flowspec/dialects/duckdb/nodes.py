"""Questions about a node of Spark SQL that need no scope."""

from sqlglot import exp

from flowspec.spec.grammar import Fragment
from flowspec.spec.sql import SPARK


def unwrapped(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren | Fragment):
        node = node.this
    return node


def is_star(node: exp.Expr) -> bool:
    last = node.this if isinstance(node, exp.Column) else node.expression if isinstance(node, exp.Dot) else node
    return isinstance(last, exp.Star)


def excerpt(node: exp.Expr) -> str:
    text = " ".join(SPARK.generate(node).split())
    return text if len(text) <= 60 else text[:57] + "..."
