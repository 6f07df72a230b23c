"""Reads and checks one batch of a table, and stages its writes."""

from dataclasses import dataclass, field

from sqlglot import exp

from flowspec.plan.evolution import extended, fitted
from flowspec.plan.loads import no_rows
from flowspec.runner.applying import Applier
from flowspec.runner.constraining import Constrainer
from flowspec.runner.engine import Relation, Staged, Workspace, Write
from flowspec.runner.flow_rows import count, flow_rows
from flowspec.runner.inputs import FlowInput, Inputs, progress_key
from flowspec.runner.judging import Judged, judge
from flowspec.runner.ledger import FlowProgress
from flowspec.runner.loading import LoadedBatch
from flowspec.runner.report import Counts
from flowspec.runner.sinks import Sinks
from flowspec.runner.snapshotting import Snapshot, snapshot_writes
from flowspec.runner.sources.arrival import FlowRows, fingerprint
from flowspec.runner.writes import Writes
from flowspec.spec import sql
from flowspec.spec.model import Loading, Table
from flowspec.spec.types import Type, columns_from_json, struct, to_json


@dataclass
class Batch:
    inputs: Inputs
    refresh: bool
    settings_changed: bool
    staged: list[tuple[Table, Staged]] = field(default_factory=list)
    """Empty while no source has a schema or a file."""
    counts: dict[str, Counts] = field(default_factory=dict)
    progress: dict[str, FlowProgress] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    loaded: LoadedBatch | None = None
    _sinks: Sinks | None = None

    def __post_init__(self) -> None:
        self.dataset, self.context = self.inputs.dataset, self.inputs.context

    def open(self, workspace: Workspace) -> Relation | None:
        """Gives all flows the same columns, so that the same rules can judge them, and returns one flow's rows."""
        self._found = [(source, self._rows(workspace, source)) for source in self.inputs.flows]
        flows = [rows for _, rows in self._found if rows]
        _align(workspace, flows)
        return flows[0].rows if flows else None

    def stage(self, workspace: Workspace, folder: str) -> None:
        if flows := [(source, rows) for source, rows in self._found if rows]:
            for write in self._writes(workspace, flows):
                self.staged.append((write.table, workspace.stage(write, folder)))
        if self._sinks:
            self._sinks.send()
        if flows and not self.counts:
            [(source, only)], written = flows, self.staged[0][1].rows
            read = only.left_out + (count(workspace, only.unfiltered) if only.unfiltered else written)
            self.counts[self.dataset.flow_name(source.flow)] = Counts(read, filtered=read - written, accepted=written)
        self.progress = dict(self.inputs.progress)
        for source, rows in self._found:
            self.progress[progress_key(source.flow)] = self._progress(source, rows)

    def _rows(self, workspace: Workspace, source: FlowInput) -> FlowRows | None:
        rows, loading = flow_rows(workspace, source, self.dataset, self.context), self.dataset.dataflow.loading
        if not rows and loading and loading.columns and not self.dataset.dataflow.target.encrypted:
            stored = source.before.inferred_columns
            return FlowRows(workspace.define(no_rows(loading)), inferred_columns=stored and columns_from_json(stored))
        return rows

    def _writes(self, workspace: Workspace, flows: list[tuple[FlowInput, FlowRows]]) -> list[Write]:
        dataflow, first = self.dataset.dataflow, flows[0][1]
        writes = Writes(self.dataset, self.context.engine, workspace, self.inputs.restart)
        if dataflow.loading:
            self.loaded = self._loaded(dataflow.loading, writes, *flows[0])
        elif len(flows) == 1 and not (dataflow.quality.rules or dataflow.cdc or dataflow.sinks or first.raw):
            # There is nothing to judge, so the rows go straight from the query to the files.
            return [writes.target(first.rows)]
        verdicts = self._judged(writes, flows)

        def together(parts: list[exp.Query]) -> Relation:
            return workspace.define(sql.union_all(parts))

        accepted = together([verdict.accepted.copy() for verdict in verdicts])
        if dataflow.cdc and dataflow.by_snapshots:
            snapshots = [
                Snapshot(source.snapshot, workspace.define(verdict.accepted), verdict.rows, rows.rescued_column)
                for (source, rows), verdict in zip(flows, verdicts, strict=True)
                if source.snapshot
            ]
            planned = snapshot_writes(
                writes, dataflow.cdc, snapshots, settings_changed=self.settings_changed, force=self.context.force
            )
        elif dataflow.cdc:
            applier = Applier(writes, dataflow.cdc, accepted)
            planned = applier.writes(settings_changed=self.settings_changed)
            self.counts[self.dataset.flow_name(flows[0][0].flow)].ties = applier.ties
        else:
            planned = [(self.loaded or writes).target(accepted)]
        if quarantined := [verdict.quarantined for verdict in verdicts if verdict.quarantined]:
            planned.insert(0, (self.loaded or writes).quarantine(together(quarantined), refresh=self.refresh))
        self._sinks = Sinks(writes, self.context, accepted)
        return planned + self._sinks.writes()

    def _judged(self, writes: Writes, flows: list[tuple[FlowInput, FlowRows]]) -> list[Judged]:
        dataflow, first, stored = self.dataset.dataflow, flows[0][1].rows, None
        if dataflow.merge_keys or any(rule.constraint for rule in dataflow.quality.rules):
            stored = self.loaded.stored(first) if self.loaded else writes.staying(first)
        if self.loaded and stored and self.settings_changed:
            self.loaded.check_merge_keys(stored)
        constrainer = Constrainer(dataflow, writes.parent, writes.workspace, first.columns, stored)
        verdicts = []
        for source, rows in flows:
            verdicts.append(judge(writes.workspace, constrainer, rows, is_first_batch=not source.before.has_had_rows))
            self.counts.setdefault(self.dataset.flow_name(source.flow), Counts()).add(verdicts[-1].counts)
            self.warnings += verdicts[-1].causes
        return verdicts

    def _loaded(self, loading: Loading, writes: Writes, source: FlowInput, rows: FlowRows) -> LoadedBatch:
        last, given = self.inputs.last, self.context.given
        loaded = LoadedBatch(loading, writes, last.watermarks if last and not writes.restart else {})
        own_id = fingerprint((self.dataset.key, source.identity)) if source.identity else None
        loaded.prepare(rows, (given and given.batch_id) or own_id, self.context.started_at)
        return loaded

    def _progress(self, source: FlowInput, rows: FlowRows | None) -> FlowProgress:
        counts = self.counts.get(self.dataset.flow_name(source.flow), Counts())
        has_had_rows = source.before.has_had_rows or counts.read > counts.filtered
        earlier = self.progress.get(progress_key(source.flow), source.before).snapshots
        return FlowProgress(
            streams=source.positions,
            inputs=source.whole,
            snapshots=(*earlier[:1], source.snapshot) if source.snapshot else (),
            inferred_columns=to_json(struct(rows.inferred_columns)) if rows and rows.inferred_columns else None,
            has_had_rows=has_had_rows,
            is_finished=source.flow.once and has_had_rows,
        )


def _align(workspace: Workspace, flows: list[FlowRows]) -> None:
    columns: dict[str, Type] = {}
    for flow in flows:
        columns = extended(columns, flow.rows.columns, widen=True)
    for flow in flows:
        if list(flow.rows.columns.items()) != list(columns.items()):
            flow.rows = workspace.define(sql.select(fitted(flow.rows.columns, columns), flow.rows.name))
