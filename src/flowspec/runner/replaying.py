"""Judges quarantined rows again. Those that now pass leave the quarantine, and the others stay as they were."""

from sqlglot import exp

from flowspec.plan.graph import Dataset
from flowspec.plan.rules import QUARANTINE_COLUMNS, Judgement, is_true, negated
from flowspec.runner.applying import Applier
from flowspec.runner.constraining import Constrainer
from flowspec.runner.context import Context, Repair
from flowspec.runner.engine import FlowFailed, Relation, Workspace, Write
from flowspec.runner.judging import judge
from flowspec.runner.loading import LoadedBatch
from flowspec.runner.report import Counts
from flowspec.runner.sinks import Sinks
from flowspec.runner.sources.arrival import FlowRows
from flowspec.runner.writes import Writes
from flowspec.spec import sql
from flowspec.spec.problems import FlowspecError, suggest
from flowspec.spec.types import by_folded_name

REPLAY = "replay"
"""The flow under which its rows are counted."""
_HELD = "__held"


def check_replayable(dataset: Dataset, repair: Repair) -> None:
    dataflow, key = dataset.dataflow, dataset.key
    if not dataflow.quarantine:
        raise FlowspecError(f"{key} has no quarantine table.")
    if dataflow.quarantine_copies:
        raise FlowspecError(f"The quarantine of {key} holds copies, so the table has these rows already.")
    if dataset.is_recomputed or dataflow.by_snapshots or any(flow.stateful for flow in dataset.flows):
        raise FlowspecError(f"{key} judges its whole input each time. Mend the rule or the input, and run it.")
    if dataflow.merge_keys and dataflow.loading and not dataflow.loading.marker:
        raise FlowspecError(f"{key} is merged with no delta_column, so a replayed row could replace a newer one.")
    for name in by_folded_name(repair.values).keys() & by_folded_name(dataflow.target.encrypted):
        raise FlowspecError(f'"{name}" is encrypted, and a repair would store it in plain.')
    for text in filter(None, [*repair.values.values(), repair.where]):
        try:
            sql.expression(text)
        except sql.SqlSyntaxError as error:
            raise FlowspecError(f'"{text}" cannot be read as Spark SQL: {error}.') from None


class Replay:
    def __init__(self, dataset: Dataset, context: Context, workspace: Workspace) -> None:
        self._dataset, self._context, self._workspace = dataset, context, workspace
        self._writes = Writes(dataset, context.engine, workspace, restart=False)
        self.counts = Counts()
        self.sinks: Sinks | None = None

    def writes(self, held: Relation, repair: Repair) -> list[Write]:
        """None at all if no row passes."""
        dataflow, define = self._dataset.dataflow, self._workspace.define
        assert dataflow.quarantine
        is_chosen = is_true(sql.expression(repair.where or "true"))
        rows = define(self._repaired(held, repair).where(is_chosen.copy(), copy=False))
        own = {name: kind for name, kind in rows.columns.items() if name != _HELD}
        stored = self._writes.staying(Relation(rows.name, own))
        constrainer = Constrainer(dataflow, self._writes.parent, self._workspace, own, stored)
        judged = judge(self._workspace, constrainer, FlowRows(Relation(rows.name, own)), is_first_batch=False)
        read, passed = judged.counts.read, judged.counts.accepted
        self.counts = Counts(read=read, accepted=passed, quarantined=read - passed, violations=judged.counts.violations)
        if not passed:
            return []
        # A row that a repair sends against a drop rule stays too: a mistaken repair must lose nothing.
        as_held = (sql.named(sql.field(sql.column(_HELD), name), name) for name in held.columns)
        staying = sql.union_all(
            [
                sql.select(map(sql.column, held.columns), held.name, negated(is_chosen)),
                sql.select(as_held, judged.rows.name, negated(Judgement(dataflow).accepted())),
            ]
        )
        accepted = define(judged.accepted)
        self.sinks = Sinks(self._writes, self._context, accepted)
        quarantine = self._writes.plain(dataflow.quarantine, define(staying), replaces=True)
        return [*self._target(accepted), quarantine, *self.sinks.writes()]

    def _repaired(self, held: Relation, repair: Repair) -> exp.Select:
        """Each row with its repairs, and beside them all that it was."""
        names = [name for name in held.columns if name not in QUARANTINE_COLUMNS and not self._is_dropped(name)]
        spelling = by_folded_name(names)
        items: dict[str, exp.Expr] = {name: sql.column(name) for name in names}
        for written, text in repair.values.items():
            if not (name := spelling.get(written.lower())):
                raise FlowFailed(f'The quarantined rows have no column "{written}". {suggest(written, names)}')
            items[name] = sql.cast(sql.expression(text), held.columns[name])
        items[_HELD] = sql.named_struct((name, sql.column(name)) for name in held.columns)
        return sql.select((sql.named(value, name) for name, value in items.items()), held.name)

    def _is_dropped(self, name: str) -> bool:
        return not self._dataset.dataflow.cdc and self._context.may_drop(self._dataset, name)

    def _target(self, accepted: Relation) -> list[Write]:
        dataflow = self._dataset.dataflow
        if dataflow.cdc:
            return Applier(self._writes, dataflow.cdc, accepted).writes(settings_changed=False)
        return [
            (LoadedBatch(dataflow.loading, self._writes, {}) if dataflow.loading else self._writes).target(accepted)
        ]
