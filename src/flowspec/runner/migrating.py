"""Renames a table, and rewrites its rows for columns that were renamed, widened or dropped."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from flowspec.plan import cdc
from flowspec.plan.evolution import Migration
from flowspec.plan.graph import Dataset
from flowspec.runner.applying import events_table
from flowspec.runner.context import Context
from flowspec.runner.engine import Relation, TableState, Workspace, Write
from flowspec.runner.ledger import Ledger
from flowspec.runner.publishing import publish
from flowspec.spec import sql
from flowspec.spec.model import Table
from flowspec.spec.places import remove_folder
from flowspec.spec.types import Columns


class Step(NamedTuple):
    table: Table
    state: TableState
    migration: Migration

    def write(self, workspace: Workspace) -> Write:
        rows = workspace.read_table(self.state)
        return Write(
            self.table, "replace", workspace.define(sql.select(self.migration.select_list(rows.columns), rows.name))
        )


def migration_steps(dataset: Dataset, rows: Relation, workspace: Workspace, context: Context) -> Iterator[Step]:
    """For the tables of a dataset that is about to take these rows."""
    dataflow, columns = dataset.dataflow, rows.columns
    own: list[tuple[Table, Columns]] = [(dataflow.target, columns)]
    if dataflow.cdc and not dataflow.by_snapshots:
        columns = workspace.define(cdc.events(dataflow.cdc, *rows)).columns
        own = [(dataflow.target, cdc.table_columns(dataflow.cdc, columns))]
    own += [(events_table(dataset), columns)] if dataflow.cdc else []
    for table, incoming in [*own, *([(dataset.quarantine, rows.columns)] if dataset.quarantine else [])]:

        def may_drop(name: str, table: Table = table) -> bool:
            is_ours = name in (cdc.SEQUENCE, cdc.OPERATION) or table is dataset.quarantine
            return not is_ours and context.may_drop(dataset, name)

        if state := context.engine.table(table.name.key):
            if migration := Migration.between(state.columns, incoming, dataset.renames, may_drop):
                yield Step(table, state, migration)


def follow_rename(dataset: Dataset, context: Context) -> Iterator[str]:
    """Yields what there is to say. Each step can be repeated, and the old ledger goes last."""
    engine, target = context.engine, dataset.dataflow.target
    ledger = Ledger(context.places.lake, dataset.key)
    for key in dataset.former_keys:
        former = Ledger(context.places.lake, key)
        if not (last := former.last()):
            continue
        taken_over, table = ledger.last(), engine.table(dataset.key)
        if (taken_over and taken_over.generation != last.generation) or (table and engine.table(key)):
            yield f"Both it and its former table {key} exist, so neither was changed."
            continue
        old = replace(target.name, table=key.rpartition(".")[2])
        moves = {key: dataset.key, events_table(dataset, old).name.key: events_table(dataset).name.key}
        publish(engine, last)
        for source, destination in moves.items():
            if engine.table(source):
                engine.rename(source, destination)
        if not taken_over:
            ids = {moves.get(name, name): table_id for name, table_id in last.table_ids.items()}
            ledger.record(last.model_copy(update={"table_ids": ids, "writes": ()}), None)
        remove_folder(former.folder)
        yield f"Renamed from {key}."
