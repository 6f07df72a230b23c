"""Whether a flow's SQL can work on new rows alone."""

from collections.abc import Mapping
from dataclasses import replace

from sqlglot import exp

from flowspec.plan.fragments import is_aggregate, mention, own_nodes, tree_of
from flowspec.plan.graph import Flow, Query, Select
from flowspec.spec import sql
from flowspec.spec.problems import Problems


def with_state(flow: Flow, problems: Problems) -> Flow:
    streamed = {name for name, read in flow.reads.items() if read.streaming}
    stateful = False
    for step in flow.steps:
        if isinstance(step, Query):
            walk = _Walk({text: name in streamed for text, name in step.inputs.items()}, step.sql, problems)
            tree = tree_of(sql.query, step.sql)
            if tree and walk.streams(tree):
                streamed.add(step.name)
            stateful |= walk.stateful
        elif step.input in streamed:
            streamed.add(step.name)
            for item in step.items if isinstance(step, Select) else ():
                walk = _Walk({}, item, problems)
                if tree := tree_of(sql.select_item, item):
                    walk.over_stream(tree)
                stateful |= walk.stateful
    return replace(flow, stateful=True) if stateful else flow


class _Walk:
    def __init__(self, streamed: Mapping[str, bool], text: str, problems: Problems) -> None:
        self.streamed = dict(streamed)
        self.text = text
        self.problems = problems
        self.stateful = False

    def streams(self, node: exp.Expr) -> bool:
        for cte in node.args["with_"].expressions if node.args.get("with_") else ():
            self.streamed[cte.alias.lower()] = self.streams(cte.this)
        if isinstance(node, exp.Table):
            streams = self.joined(node, self.streamed.get(mention(node), False))
        elif isinstance(node, exp.Subquery):
            streams = self.joined(node, self.streams(node.this))
        elif isinstance(node, exp.SetOperation):
            sides = [self.streams(node.this), self.streams(node.expression)]
            streams = any(sides)
            self.stateful |= streams and not (all(sides) and isinstance(node, exp.Union) and not node.args["distinct"])
        elif isinstance(node, exp.Select):
            streams = self.selected(node)
        else:
            return False
        if streams and node.args.get("limit"):
            self.refuse("LIMIT")
        self.stateful |= streams and bool(node.args.get("pivots"))
        return streams

    def joined(self, node: exp.Expr, streams: bool) -> bool:
        for join in node.args.get("joins") or ():
            right = self.streams(join.this)
            keeps_right, needs_all_right = join.side in ("RIGHT", "FULL"), join.side in ("LEFT", "FULL")
            needs_all_right |= join.kind in ("SEMI", "ANTI")
            self.stateful |= (streams and (right or keeps_right)) or (right and needs_all_right)
            streams |= right
        return streams

    def selected(self, node: exp.Select) -> bool:
        source = node.args.get("from_")
        streams = self.joined(node, source is not None and self.streams(source.this))
        clauses = [*node.expressions, *filter(None, map(node.args.get, ("where", "having", "qualify")))]
        for clause in clauses:
            if streams:
                self.over_stream(clause)
            if any([self.streams(inner) for inner in own_nodes(clause) if isinstance(inner, exp.Query)]):
                streams = self.stateful = True
        self.stateful |= streams and bool(node.args.get("group") or node.args.get("distinct"))
        return streams

    def over_stream(self, expression: exp.Expr) -> None:
        for node in own_nodes(expression):
            if isinstance(node, exp.Window):
                self.refuse("A window function")
            self.stateful |= is_aggregate(node)

    def refuse(self, what: str) -> None:
        message = f"{what} cannot be applied to a stream, which never has all of its rows."
        self.problems.error(self.text, "not-streamable", message, "Use it in a gold materialized view.")
