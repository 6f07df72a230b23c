"""Turns the rows that a batch accepted or quarantined into writes to tables."""

from dataclasses import dataclass, replace

from sqlglot import exp

from flowspec.plan import cdc, difference
from flowspec.plan.checks import EVENTS_PREFIX
from flowspec.plan.evolution import extended, fitted, storable
from flowspec.plan.graph import Dataset
from flowspec.plan.loads import CONTROL_COLUMNS
from flowspec.plan.rules import QUARANTINE_COLUMNS
from flowspec.runner.engine import Engine, FlowFailed, Relation, TableState, Workspace, Write
from flowspec.runner.flow_rows import count
from flowspec.spec import sql
from flowspec.spec.model import Cdc, Table, TableName
from flowspec.spec.problems import suggest
from flowspec.spec.types import Columns, by_folded_name


def events_table(dataset: Dataset, name: TableName | None = None) -> Table:
    """Where a CDC table's events are kept."""
    name = name or dataset.dataflow.target.name
    return Table(name=replace(name, table=EVENTS_PREFIX + name.table), comment=f"The change events of {name}.")


@dataclass
class Writes:
    dataset: Dataset
    engine: Engine
    workspace: Workspace
    restart: bool
    """The table's old content, if it has any, is let go."""
    ties: int = 0

    def target(self, accepted: Relation) -> Write:
        return self.plain(self.dataset.dataflow.target, accepted, replaces=self.restart or self.dataset.is_recomputed)

    def staying(self, like: Relation) -> Relation | None:
        """The table's rows, if any outlast this batch, with the columns that it will give them."""
        state = None if self.restart or self.dataset.is_recomputed else self.engine.table(self.dataset.key)
        return self.stored(state, extended(state.columns, like.columns)) if state and not state.is_empty else None

    def quarantine(self, rows: Relation, *, refresh: bool, again: bool = False) -> Write:
        """`again` says that the rows may have been quarantined before."""
        table = self.dataset.dataflow.quarantine
        assert table
        if table.resettable and (refresh or self.dataset.is_recomputed):
            return self.plain(table, rows, replaces=True)
        write = self.plain(table, rows, replaces=False)
        reads_again = self.restart or self.dataset.is_recomputed or any(flow.stateful for flow in self.dataset.flows)
        reads_again |= self.dataset.dataflow.by_snapshots
        if (again or reads_again) and (state := self.engine.table(table.name.key)) and not state.is_empty:
            incidental = {*QUARANTINE_COLUMNS, *(CONTROL_COLUMNS if self.dataset.dataflow.loading else ())}
            own = {name: kind for name, kind in write.rows.columns.items() if name not in incidental}
            held = self.stored(state, write.rows.columns)
            return replace(write, rows=self.workspace.define(difference.absent(write.rows.name, held.name, own)))
        return write

    def plain(self, table: Table, rows: Relation, *, replaces: bool) -> Write:
        state = None if replaces else self.engine.table(table.name.key)
        grown = extended(state.columns, rows.columns) if state else rows.columns
        columns = {name: storable(kind) for name, kind in grown.items()}
        return Write(table, "append" if state else "replace", self.fitted(rows, columns))

    def fitted(self, rows: Relation, columns: Columns) -> Relation:
        if list(rows.columns.items()) == list(columns.items()):
            return rows
        return self.workspace.define(sql.select(fitted(rows.columns, columns), rows.name))

    def stored(self, state: TableState, columns: Columns) -> Relation:
        return self.fitted(self.workspace.read_table(state), columns)

    def changes(self, settings: Cdc, accepted: Relation, *, settings_changed: bool) -> list[Write]:
        """Keeps the new events, and works the table's rows out again for the keys that they touch."""
        define, keep = self.workspace.define, self.workspace.keep
        check_listed_columns(settings, accepted.columns)
        kept = self.plain(events_table(self.dataset), define(cdc.events(settings, *accepted)), replaces=self.restart)
        history = cdc.History(settings, kept.rows.columns, self.dataset.provenance)
        new = events = kept.rows
        touched = None
        if not self.restart:
            old = self.stored(self.existing(kept.table), new.columns)
            if any(flow.stateful for flow in self.dataset.flows):
                new = keep(difference.absent(new.name, old.name, new.columns, history.keys))
                kept = replace(kept, rows=new)
            truncates = settings.apply_as_truncates and count(self.workspace, define(history.truncates(new.name)))
            if not (truncates or settings_changed):
                touched = keep(history.touched_keys(new.name))
                old = keep(history.of_keys(old.name, touched.name))
            events = define(sql.union_all(sql.select([exp.Star()], part.name) for part in (old, new)))
        rows = self._rows(history, events, new)
        target, closed_by = self.dataset.dataflow.target, cdc.END if settings.scd_type == 2 else None
        write = replace(self.plain(target, rows, replaces=self.restart), closed_by=closed_by)
        if self.restart:
            return [kept, write]
        before = self.stored(self.existing(target), write.rows.columns)
        if touched:
            before = keep(sql.matching(before.name, touched.name, history.keys))
        after = keep(sql.select([exp.Star()], write.rows.name))
        merged = keep(difference.changes(before.name, after.name, after.columns, history.row_identity))
        return [kept, replace(write, mode="merge", rows=merged, identity=history.row_identity)]

    def _rows(self, history: cdc.History, events: Relation, new: Relation) -> Relation:
        define = self.workspace.define
        if history.cdc.scd_type == 1 or history.filled:
            return define(history.rows(self._settled(history, events, new).name))
        keys = self.workspace.keep(history.irregular_keys(events.name))
        if not count(self.workspace, keys):
            return define(history.regular_rows(events.name))
        irregular, regular = (define(sql.matching(events.name, keys.name, history.keys, anti=a)) for a in (False, True))
        settled = self._settled(history, irregular, new)
        return define(sql.union_all([history.rows(settled.name), history.regular_rows(regular.name)]))

    def _settled(self, history: cdc.History, events: Relation, new: Relation) -> Relation:
        """Few events share a key and a sequence, so only those few are sorted by their whole content."""
        define, place = self.workspace.define, [*history.keys, cdc.SEQUENCE]
        repeats = self.workspace.keep(history.repeats(events.name))
        if not count(self.workspace, repeats):
            return events
        rivals = self.workspace.keep(sql.matching(events.name, repeats.name, place))
        self.ties = count(self.workspace, define(sql.matching(history.ties(rivals.name), new.name, place)))
        alone = sql.matching(events.name, repeats.name, place, anti=True)
        return define(sql.union_all([alone, history.settled(rivals.name)]))

    def parent(self, name: TableName) -> Relation:
        if not (table := self.engine.table(name.key)):
            raise FlowFailed(f"A foreign key refers to {name.key}, which does not exist.")
        return self.workspace.read_table(table)

    def existing(self, table: Table) -> TableState:
        state = self.engine.table(table.name.key)
        assert state, "a missing table stops the load before any write is planned"
        return state


def check_listed_columns(settings: Cdc, columns: Columns) -> None:
    """Validation cannot know an inferred schema. A column to leave out may be absent, and the others may not."""
    present = by_folded_name(columns)
    for name in (*settings.keys, *settings.column_list, *settings.track_history_column_list):
        if name.lower() not in present:
            raise FlowFailed(f'The change events have no column "{name}". {suggest(name, columns)}')
