"""The warehouse engine. The spec tables and the run log stay in the lake."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from sqlglot import exp

from flowspec.dialects.errors import SqlError
from flowspec.dialects.warehouse import Dialect
from flowspec.engines.abilities import WAREHOUSE
from flowspec.engines.embedded.engine import EmbeddedEngine
from flowspec.engines.warehouse import statements
from flowspec.engines.warehouse.connection import Warehouse
from flowspec.engines.warehouse.evolving import evolve, follow_rename
from flowspec.engines.warehouse.loads import LoadWriter, Statements, reads_only_tables
from flowspec.engines.warehouse.script import Script
from flowspec.plan.graph import Dataset
from flowspec.plan.rules import Judgement
from flowspec.runner.context import Context
from flowspec.runner.engine import FlowFailed
from flowspec.runner.load import Load
from flowspec.runner.report import Counts, Outcome
from flowspec.runner.schedule import LoadsItself
from flowspec.spec import outside, secrets, sql
from flowspec.spec.grammar import Fragment
from flowspec.spec.model import TableName
from flowspec.spec.names import table_name
from flowspec.spec.places import Places
from flowspec.spec.problems import FlowspecError, Problems, listed
from flowspec.spec.types import Columns


class WarehouseEngine(EmbeddedEngine, LoadsItself):
    abilities = WAREHOUSE

    def __init__(self, places: Places, address: str, dialect: Dialect | None, *, timezone: str) -> None:
        super().__init__(places, timezone=timezone, workers=1)
        self._address, self._dialect = address, dialect

    @contextmanager
    def warehouse(self) -> Iterator[Warehouse]:
        """One transaction, which is rolled back unless it is committed."""
        with outside.database(self._address, self._timezone) as connection:
            yield Warehouse(connection, self._dialect)

    def load(self, outcome: Outcome, context: Context) -> None:
        dataset = outcome.dataset
        if lacking := self.abilities.lacks(dataset):
            raise FlowFailed(f"The warehouse engine cannot do {listed(lacking)}.")
        if reads_only_tables(dataset):
            self._transform(outcome, context)
        elif dataset.is_recomputed and not dataset.tables_read():
            self._extract(outcome, context)
        else:
            raise FlowFailed("A warehouse keeps no record of what has been read, so it can only take a source whole.")
        outcome.status = "built" if outcome.status == "unchanged" else outcome.status

    def query(self, query: Fragment) -> tuple[Columns, list[tuple[Any, ...]]]:
        with self.warehouse() as warehouse:
            script = Script(warehouse.dialect, partial(existing_columns, warehouse))

            def relation(table: exp.Table) -> str:
                problems = Problems()
                name = table_name(problems, sql.dotted(table))
                problems.raise_errors()
                assert name
                return script.read_table(name).name

            try:
                rows = script.define(sql.with_tables(query, relation))
            except SqlError as error:
                raise FlowspecError(str(error)) from None
            return rows.columns, warehouse.execute(warehouse.dialect.sql(script.whole(rows)))

    def _transform(self, outcome: Outcome, context: Context) -> None:
        dataset = outcome.dataset
        with self.warehouse() as warehouse:
            writer = LoadWriter(
                dataset,
                warehouse.dialect,
                partial(existing_columns, warehouse),
                context.ciphers,
                secrets.from_environment,
            )
            load = writer.written()
            _define(warehouse, load, outcome, context)
            if dataset.key in context.refresh and not load.view:
                _check_refresh(dataset, context)
                warehouse.execute(statements.empty(warehouse.dialect, dataset.dataflow.target.name))
            for check in (check for check in load.checks if not (check.can_be_forced and context.force)):
                try:
                    warehouse.execute(check.sql)
                except Exception as error:
                    if check.message[:20] in str(getattr(error, "orig", "")):
                        raise FlowFailed(f"{check.message} Nothing was written.") from None
                    raise
            counted = warehouse.execute(load.counting) if load.counting else []
            for statement in load.changes:
                warehouse.execute(statement)
            warehouse.commit()
        for numbers in counted:
            outcome.add({str(dataset.dataflow.target.name): _counts(dataset, *numbers)})

    def _extract(self, outcome: Outcome, context: Context) -> None:
        """The table is built in a lake of its own, and then copied."""
        dataset = outcome.dataset
        with tempfile.TemporaryDirectory(prefix="flowspec-") as scratch, self.warehouse() as warehouse:

            def is_loaded(key: str) -> bool:
                return dataset.key not in context.refresh and warehouse.has_rows(TableName(*key.split(".")))

            places = replace(context.places, lake=scratch, relative_to=context.places.lake)
            with closing(EmbeddedEngine(places, timezone=self._timezone)) as engine:
                Load(outcome, replace(context, engine=engine, places=places, loaded_elsewhere=is_loaded)).run(
                    refresh=False
                )
                outcome.notes.clear()
                for table in filter(None, [dataset.dataflow.target, dataset.quarantine]):
                    if state := engine.table(table.name.key):
                        _define(warehouse, Statements({table.name: state.columns}), outcome, context)
                        warehouse.execute(statements.empty(warehouse.dialect, table.name))
                        warehouse.insert(table.name, state.columns, state.delta.scan())
            warehouse.commit()


def existing_columns(warehouse: Warehouse, name: TableName) -> Columns:
    if not (columns := warehouse.columns(name)):
        raise FlowFailed(f"It reads {name}, which the warehouse does not have. Build that first, or mend the name.")
    return columns


def _define(warehouse: Warehouse, load: Statements, outcome: Outcome, context: Context) -> None:
    outcome.notes += follow_rename(warehouse, outcome.dataset)
    for statement in load.definitions(warehouse.dialect):
        warehouse.execute(statement)
    outcome.columns = load.tables.get(outcome.dataset.dataflow.target.name, outcome.columns)
    for name, columns in () if load.view else load.tables.items():
        outcome.notes += evolve(warehouse, outcome.dataset, name, columns, context)


def _check_refresh(dataset: Dataset, context: Context) -> None:
    cdc = dataset.dataflow.cdc
    is_windowed = not set(dataset.window_partners) <= set(context.refresh)
    if cdc and dataset.dataflow.by_snapshots and (cdc.scd_type == 2 or is_windowed) and not context.force:
        raise FlowFailed("It has rows that its input no longer has. To let go of what would be lost, add --force.")


def _counts(dataset: Dataset, total: int, superseded: int, dropped: int, held: int, *broken: int) -> Counts:
    rules = Judgement(dataset.dataflow)
    moved = 0 if rules.copies else held
    violations = dict(zip(rules.by_name(), broken, strict=True))
    return Counts(
        total, superseded, dropped, moved, total - superseded - dropped - moved, held - moved, violations=violations
    )
