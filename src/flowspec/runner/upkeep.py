"""Compacts, clusters and vacuums the tables of a plan."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from flowspec.plan.graph import Dataset, Plan
from flowspec.runner.applying import events_table
from flowspec.runner.engine import Engine, FlowFailed, TableState, Tidied
from flowspec.runner.inputs import progress_key
from flowspec.runner.ledger import Ledger, tables_with_ledgers
from flowspec.runner.publishing import publish
from flowspec.runner.report import RUN_LOG
from flowspec.runner.sources.tables import start_of
from flowspec.spec.model import Z_ORDER, Table


@dataclass(frozen=True)
class Upkeep:
    table: str
    done: Tidied
    kept_for: Sequence[str] = ()
    """The tables that have yet to read its old versions, so that it was not vacuumed."""
    error: str = ""


def maintain(engine: Engine, plan: Plan, keys: Sequence[str], lake: str, retain_hours: int | None) -> Iterator[Upkeep]:
    # The files of a recorded batch are in no table yet, and a vacuum would take them for litter.
    for last in filter(None, (Ledger(lake, key).last() for key in tables_with_ledgers(lake))):
        publish(engine, last)
    streams: dict[str, list[Dataset]] = defaultdict(list)
    for dataset in plan.datasets.values():
        for key in dataset.tables_read(streaming=True):
            streams[key].append(dataset)
    orders = {table.name.key: _order(table) for key in keys for table in _tables(plan.datasets[key])}
    if len(keys) == len(plan.datasets):
        orders[RUN_LOG] = []
    for key, order in orders.items():
        if table := engine.table(key):
            behind = [reader.key for reader in streams[key] if _is_behind(reader, table, lake)]
            try:
                yield Upkeep(key, engine.tidy(key, order, vacuum=not behind, retain_hours=retain_hours), behind)
            except FlowFailed as error:
                yield Upkeep(key, Tidied(), behind, str(error))


def _tables(dataset: Dataset) -> Iterator[Table]:
    dataflow = dataset.dataflow
    return filter(None, [dataflow.target, dataflow.quarantine, events_table(dataset) if dataflow.cdc else None])


def _order(table: Table) -> list[str]:
    listed = table.cluster_by or table.properties.get(Z_ORDER, "").split(",")
    return [name.strip(" `") for name in listed if name.strip()]


def _is_behind(reader: Dataset, table: TableState, lake: str) -> bool:
    last = Ledger(lake, reader.key).last()
    for flow in reader.flows:
        progress = last.flows.get(progress_key(flow)) if last else None
        if flow.stateful or (progress and progress.is_finished):
            continue
        for read in flow.reads.values():
            if read.streaming and read.origin == table.key:
                places = [at.at for at in progress.streams.values() if at.id == table.id] if progress else []
                after = places[0] if places else start_of(read, table)
                if after is not None and after < table.version:
                    return True
    return False
