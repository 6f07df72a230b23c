"""A flow's reads and steps as one relation."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlglot import exp

from flowspec.plan import steps
from flowspec.plan.graph import Cipher, Dataset, Flatten, Flow, Query, Select, Transform
from flowspec.plan.reshaping import Ciphers, select_lists
from flowspec.runner.context import Context
from flowspec.runner.engine import FlowFailed, Relation, Workspace
from flowspec.runner.inputs import FlowInput
from flowspec.runner.sources.arrival import FlowRows, spec_of
from flowspec.runner.user_code import call
from flowspec.spec import secrets, sql


@dataclass(frozen=True)
class Stepper:
    """Lowers steps to relations, which need have no rows."""

    define: Callable[[exp.Expr], Relation]
    ciphers: Ciphers
    reveal: secrets.Reveal = secrets.from_environment

    def apply(
        self, flow: Flow, reads: dict[str, Relation], transform: Callable[[Transform, Relation], Relation]
    ) -> tuple[dict[str, Relation], tuple[Relation, Relation] | None]:
        """Each step's relation. With them, what to count before and after the filters, unless a query follows those."""
        relations, around_filter = dict(reads), None
        for step in flow.steps:
            if isinstance(step, Query):
                names = {name: relation.name for name, relation in relations.items()}
                query = steps.query(replace(step, sql=secrets.in_sql(step.sql, self.reveal)), names)
                relations[step.name], around_filter = self._defined(query), None
            elif isinstance(step, Select):
                before, relations[step.name] = self.select(step, relations[step.input])
                if step.where:
                    around_filter = (around_filter or [before])[0], relations[step.name]
            elif isinstance(step, Transform):
                relations[step.name] = transform(step, relations[step.input])
            else:
                relations[step.name] = self._reshaped(step, relations[step.input])
        return relations, around_filter

    def select(self, step: Select, rows: Relation) -> tuple[Relation, Relation]:
        """As many rows as there are before its filters, and the rows after them."""
        items, where = (tuple(secrets.in_sql(text, self.reveal) for text in part) for part in (step.items, step.where))
        revealed = replace(step, items=items, where=where)
        selected = self._defined(steps.selected(revealed, rows.name)) if items not in ((), ("*",)) else rows
        if not where:
            return selected, selected
        filtered = self.define(steps.filtered(revealed, rows.name, rows.columns, selected.columns))
        return rows if steps.keeps_row_count(step) else selected, filtered

    def _reshaped(self, step: Flatten | Cipher, rows: Relation) -> Relation:
        for items in select_lists(step, rows.columns, self.ciphers):
            _, rows = self.select(Select(step.name, step.input, tuple(items)), rows)
        return rows

    def _defined(self, query: exp.Expr) -> Relation:
        rows = self.define(query)
        for name in rows.columns:
            shown = secrets.redacted(name)
            if shown != name and ("(" in name or shown == secrets.HIDDEN):
                raise FlowFailed(f'The column "{shown}" would have a secret in its name. Name it with AS.')
        return rows


def flow_rows(workspace: Workspace, found: FlowInput, dataset: Dataset, context: Context) -> FlowRows | None:
    """None while a source has no schema and no file."""
    opened = {}
    for name, arrival in found.arrivals.items():
        if not (rows := arrival.open(workspace)):
            return None
        opened[name] = rows

    def transform(step: Transform, rows: Relation) -> Relation:
        return workspace.transform(rows, lambda frame: call(step.function, frame, spec_of(dataset, context)))

    flow, result = found.flow, next(iter(opened.values()), FlowRows(Relation("", {})))
    reads = {name: rows.rows for name, rows in opened.items()}
    relations, around_filter = Stepper(workspace.define, context.ciphers).apply(flow, reads, transform)
    result.rows = relations[flow.result]
    if around_filter and any(isinstance(step, Flatten | Transform) for step in flow.steps):
        # These steps make rows of their own, so what the filter took is counted before them.
        result.left_out += count(workspace, around_filter[0]) - count(workspace, around_filter[1])
    elif around_filter:
        result.unfiltered = around_filter[0]
    return result


def count(workspace: Workspace, relation: Relation) -> int:
    [(rows,)] = workspace.fetch(sql.select([sql.template("count(*)")], relation.name))
    return int(rows)
