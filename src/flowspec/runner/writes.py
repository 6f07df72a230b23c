"""Turns the rows that a batch accepted or quarantined into writes to tables."""

from dataclasses import dataclass, replace

from flowspec.plan import difference
from flowspec.plan.evolution import extended, fitted, storable
from flowspec.plan.graph import Dataset
from flowspec.plan.loads import CONTROL_COLUMNS
from flowspec.plan.rules import QUARANTINE_COLUMNS
from flowspec.runner.engine import Engine, FlowFailed, Relation, TableState, Workspace, Write
from flowspec.spec import sql
from flowspec.spec.model import Table, TableName
from flowspec.spec.types import Columns


@dataclass
class Writes:
    dataset: Dataset
    engine: Engine
    workspace: Workspace
    restart: bool
    """The table's old content, if it has any, is let go."""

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

    def parent(self, name: TableName) -> Relation:
        if not (table := self.engine.table(name.key)):
            raise FlowFailed(f"A foreign key refers to {name.key}, which does not exist.")
        return self.workspace.read_table(table)

    def existing(self, table: Table) -> TableState:
        state = self.engine.table(table.name.key)
        assert state, "a missing table stops the load before any write is planned"
        return state
