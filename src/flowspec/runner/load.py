"""Brings one table up to date. Each batch is staged, recorded and published, so a crash can fall anywhere."""

__lazy_modules__ = ["flowspec.runner.batch", "flowspec.runner.replaying"]

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from flowspec.plan import cdc
from flowspec.plan.evolution import TypeConflict
from flowspec.plan.features import where_to_run
from flowspec.plan.graph import Dataset
from flowspec.plan.steps import depends_on_time
from flowspec.runner.applying import events_table
from flowspec.runner.batch import Batch
from flowspec.runner.context import Context, Repair
from flowspec.runner.engine import FlowFailed, Relation, SourceChanged, Staged, Workspace
from flowspec.runner.inputs import Inputs
from flowspec.runner.ledger import Entry, Ledger, Rewrite
from flowspec.runner.migrating import follow_rename, migration_steps
from flowspec.runner.publishing import folder_prefix, publish, tidy
from flowspec.runner.replaying import REPLAY, Replay
from flowspec.runner.report import Counts, Outcome
from flowspec.runner.sources.arrival import fingerprint
from flowspec.spec.model import Table
from flowspec.spec.problems import listed

RECOMPUTED, INCREMENTAL = "recomputed", "incremental"


def how_to_feed(dataset: Dataset) -> str:
    return f"Name one with --source {dataset.dataflow.target.name.table}=PATH, or call flowspec.ingest."


class Load:
    def __init__(self, outcome: Outcome, context: Context) -> None:
        self.outcome = outcome
        self.dataset = outcome.dataset
        self.context = context
        self.engine = context.engine
        self.ledger = Ledger(context.places.lake, self.dataset.key)
        self.events = events_table(self.dataset).name.key

    def run(self, *, refresh: bool) -> None:
        self.outcome.notes += follow_rename(self.dataset, self.context)
        last = self.ledger.last()
        if last and not refresh and self._publish(last):
            self.outcome.notes.append(f"Finished batch {last.batch}, which an earlier run had recorded.")
        if self.context.stop.is_set():
            return
        if lacking := self.engine.abilities.lacks(self.dataset):
            advice = where_to_run(self.dataset, self.context.alternatives)
            raise FlowFailed(f"The {self.engine.abilities.name} engine cannot do {listed(lacking)}. {advice}")
        if self.dataset.has_no_source and not self.context.given:
            if not self.engine.table(self.dataset.key):
                self.outcome.status, self.outcome.message = "waiting", f"It has no source. {how_to_feed(self.dataset)}"
            return
        try:
            while self._next_batch(last, refresh=refresh) and not self.context.stop.is_set():
                last, refresh = self.ledger.last(), False
        except (SourceChanged, TypeConflict) as error:
            raise FlowFailed(f"{error} {self._how_to_refresh()}") from None

    def _publish(self, entry: Entry) -> bool:
        if published := publish(self.engine, entry):
            self.outcome.status = "built"
            self.outcome.add(entry.counts)
        return published

    def _next_batch(self, last: Entry | None, *, refresh: bool) -> bool:
        """Whether there is more to load."""
        dataset = self.dataset
        restart = refresh or self._must_start(last)
        inputs = Inputs(dataset, last, self.context, restart=restart)
        if restart and not (self.context.force or self.context.given) and (lost := inputs.lost()):
            raise FlowFailed(f"It has {lost}. To let go of what would be lost, add --force.")
        definition = self._definition()
        is_stale = self.context.follows_clock and dataset.is_recomputed and depends_on_time(dataset)
        if last and not (restart or inputs.has_news or is_stale or definition != last.definition):
            return False

        settings = fingerprint((dataset.dataflow.cdc, sorted(dataset.provenance.columns), dataset.dataflow.merge_keys))
        batch = Batch(inputs, refresh, settings_changed=not last or settings != last.history_settings)
        with self.engine.workspace() as workspace:
            rows = batch.open(workspace)
            if rows and last and not restart and (dataset.dataflow.loading or not dataset.is_recomputed):
                last = self._migrated(last, rows, workspace)
            kept = None if restart else last
            rewrites = self._rewrites(kept) if kept else ()
            with self._staging(last) as (ledger_id, number, folder):
                batch.stage(workspace, folder)
                if not batch.staged and self._is_waiting(last, inputs):
                    return False
                entry = Entry(
                    ledger=ledger_id,
                    batch=number,
                    generation=kept.generation if kept else uuid.uuid4().hex,
                    definition=definition,
                    basis=self._basis(),
                    history_settings=settings,
                    table_ids=(kept.table_ids if kept else {}) | self._prepared(batch.staged),
                    flows=batch.progress,
                    roots=inputs.record.roots,
                    files=inputs.record.files,
                    watermarks=batch.loaded.watermarks if batch.loaded else {},
                    rewrites=rewrites,
                    writes=tuple(staged for _, staged in batch.staged),
                    counts=batch.counts,
                )
                self.ledger.record(entry, last)
        self._publish(entry)
        self._note_layout(batch)
        self.outcome.warnings = list(dict.fromkeys([*self.outcome.warnings, *batch.warnings]))
        if loaded := batch.loaded:
            self.outcome.batch_id, self.outcome.ingestion_id = loaded.attempt.batch_id, loaded.attempt.ingestion_id
            if dataset.is_recomputed and not self.outcome.counts.read:
                self.outcome.warnings.append("The input was empty, and so the table is too.")
        return inputs.has_more

    @contextmanager
    def _staging(self, last: Entry | None) -> Iterator[tuple[str, int, str]]:
        """Gives the ledger's id, the next batch's number and a folder, which is cleared away unless it is recorded."""
        if last:
            tidy(self.engine, last)
        ledger_id, number = (last.ledger, last.batch + 1) if last else (self.ledger.identity(), 1)
        folder = folder_prefix(ledger_id, number) + uuid.uuid4().hex[:8]
        try:
            yield ledger_id, number, folder
        except Exception:
            tables = [*self.dataset.tables_written(), *self.dataset.sink_tables(), self.events]
            for table in () if self.ledger.holds(number, folder) else tables:
                self.engine.discard(table, folder)
            raise

    def _prepared(self, staged: list[tuple[Table, Staged]]) -> dict[str, str]:
        return {write.table: self.engine.prepare(table, write).id for table, write in staged}

    def _migrated(self, last: Entry, rows: Relation, workspace: Workspace) -> Entry:
        if not (steps := list(migration_steps(self.dataset, rows, workspace, self.context))):
            return last
        rewrites = [Rewrite.of(step.state, step.migration.renamed) for step in steps]
        with self._staging(last) as (_, number, folder):
            staged = [(step.table, workspace.stage(step.write(workspace), folder)) for step in steps]
            entry = self._record_rewrite(last, number, staged, rewrites, {})
        self._publish(entry)
        self.outcome.notes.append(f"Migrated: {steps[0].migration}.")
        return entry

    def replay(self, repair: Repair) -> None:
        last, quarantine = self.ledger.last(), self.dataset.dataflow.quarantine
        held = self.engine.table(quarantine.name.key) if quarantine else None
        if not last or not held or held.is_empty:
            self.outcome.notes.append("Its quarantine is empty.")
            return
        with self.engine.workspace() as workspace:
            replay = Replay(self.dataset, self.context, workspace)
            if not (writes := replay.writes(workspace.read_table(held), repair)):
                self.outcome.add({REPLAY: replay.counts})
                return
            with self._staging(last) as (_, number, folder):
                staged = [(write.table, workspace.stage(write, folder)) for write in writes]
                if replay.sinks:
                    replay.sinks.send()
                entry = self._record_rewrite(last, number, staged, [Rewrite.of(held, {})], {REPLAY: replay.counts})
        self._publish(entry)

    def _record_rewrite(
        self,
        last: Entry,
        number: int,
        staged: list[tuple[Table, Staged]],
        rewrites: list[Rewrite],
        counts: dict[str, Counts],
    ) -> Entry:
        """A migration or a replay is a batch that reads nothing new, and so is as safe from a crash as any other."""
        changes = {
            "batch": number,
            "rewrites": (*self._rewrites(last), *rewrites),
            "table_ids": last.table_ids | self._prepared(staged),
            "writes": tuple(write for _, write in staged),
            "counts": counts,
        }
        self.ledger.record(entry := last.model_copy(update=changes), last)
        return entry

    def _rewrites(self, last: Entry) -> tuple[Rewrite, ...]:
        """Nothing has followed one that is still open, so its table's version is the one that it made."""
        keys = {table_id: key for key, table_id in last.table_ids.items()}
        return tuple(
            rewrite.model_copy(update={"after": table.version})
            if rewrite.after is None and (table := self.engine.table(keys.get(rewrite.table_id, self.dataset.key)))
            else rewrite
            for rewrite in last.rewrites
        )

    def _is_waiting(self, last: Entry | None, inputs: Inputs) -> bool:
        """After a batch with nothing to write: whether there is nothing to record either."""
        if last and self.dataset.key in last.table_ids and self.engine.table(self.dataset.key):
            if inputs.restart or self.dataset.is_recomputed:
                raise FlowFailed("Its source has no file to take a schema from, so it cannot be built again.")
            return True
        self.outcome.status, self.outcome.message = "waiting", "Its source has no schema, and no file to take one from."
        # The files that includeExistingFiles passes over are those of the first start, so that must be remembered.
        return all(read.files.include_existing for read in self.dataset.reads() if read.files)

    def _must_start(self, last: Entry | None) -> bool:
        """Whether the table is built from nothing. Raises if it can only go on after a full refresh."""
        key = self.dataset.key
        table = self.engine.table(key)
        if not last or not table or table.id != last.table_ids.get(key):
            # Rows that are handed in are not read a second time, so they can join a table that another job began.
            if table and not table.is_empty and not self.context.given:
                raise SourceChanged("The table holds rows that flowspec has no record of loading.")
            return not table or table.is_empty
        basis = self._basis()
        if last.basis["kind"] == RECOMPUTED:
            return basis != last.basis and not self.context.given
        if last.basis["kind"] == INCREMENTAL and self.dataset.dataflow.loading:
            return False
        for name, before in last.basis.items():
            if basis.get(name) not in (before, cdc.renamed_basis(last.basis, self.dataset.renames)[name]):
                raise SourceChanged(f"Its {name} changed from {before} to {basis.get(name)}.")
        if self.dataset.dataflow.cdc:
            events = self.engine.table(self.events)
            if not events or events.id != last.table_ids.get(events.key):
                raise SourceChanged(f"The table of its change events, {self.events}, has been deleted.")
        return False

    def _basis(self) -> dict[str, str]:
        changes = self.dataset.dataflow.cdc
        return cdc.basis(changes) if changes else {"kind": RECOMPUTED if self.dataset.is_recomputed else INCREMENTAL}

    def _definition(self) -> str:
        dataflow = self.dataset.dataflow
        steps = [flow.steps for flow in self.dataset.flows]
        return fingerprint(([value for name, value in dataflow if name != "labels"], steps, self.context.timezone))

    def _note_layout(self, batch: Batch) -> None:
        notes: list[str] = []
        for table, staged in batch.staged:
            notes += self.engine.layout_notes(table)
            if list(map(str.lower, table.partition_by)) != list(map(str.lower, staged.partition_by)):
                notes.append(f"The new partitioning of {table.name} takes effect with its next full refresh.")
        self.outcome.notes += [note for note in notes if note not in self.outcome.notes]

    def _how_to_refresh(self) -> str:
        return (
            f"To build it again from its source: flowspec run --full-refresh --select {self.dataset.key} --target-only"
        )
