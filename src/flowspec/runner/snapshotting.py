"""Applies a batch's snapshots, each as change events against the one before."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from flowspec.plan import cdc, snapshots
from flowspec.plan.evolution import extended
from flowspec.runner.applying import Applier, check_listed_columns
from flowspec.runner.engine import FlowFailed, Relation, Write
from flowspec.runner.flow_rows import count
from flowspec.runner.ledger import SnapshotVersion
from flowspec.runner.writes import Writes
from flowspec.spec import sql
from flowspec.spec.model import Cdc
from flowspec.spec.types import ATOMIC_BY_NAME, Columns


@dataclass(frozen=True)
class Snapshot:
    version: SnapshotVersion
    accepted: Relation
    judged: Relation
    rescued_column: str | None


def snapshot_writes(
    writes: Writes, settings: Cdc, arrived: Sequence[Snapshot], *, settings_changed: bool, force: bool
) -> list[Write]:
    workspace, define, keep = writes.workspace, writes.workspace.define, writes.workspace.keep
    columns: Columns = arrived[0].accepted.columns
    check_listed_columns(settings, columns)
    held = None
    if not writes.restart:
        state = writes.existing(writes.dataset.dataflow.target)
        columns = extended({n: kind for n, kind in state.columns.items() if n not in (cdc.START, cdc.END)}, columns)
        held = writes.fitted(define(snapshots.current(settings, workspace.read_table(state).name)), columns)
    keys, events = cdc.chosen(columns, settings.keys, ()), []
    for snapshot in arrived:
        _check_keys(writes, snapshot, keys)
        version = sql.cast(sql.string(snapshot.version.text), ATOMIC_BY_NAME[snapshot.version.type])
        rows = writes.fitted(snapshot.accepted, columns)
        new = snapshots.changed(rows.name, held.name, columns, keys, writes.dataset.provenance) if held else rows.name
        events.append(snapshots.as_events(new, columns, version))
        if held:
            gone = keep(snapshots.gone(settings, held.name, snapshot.judged.name, keys))
            if not (force or count(workspace, snapshot.judged)) and (many := count(workspace, gone)):
                raise FlowFailed(
                    f"Its input is empty, which would delete {many:,} rows. If that is right, add --force."
                )
            events.append(snapshots.as_events(gone.name, columns, version, deletes=True))
            if snapshot is not arrived[-1]:
                staying = sql.matching(sql.matching(held.name, gone.name, keys, anti=True), rows.name, keys, anti=True)
                rows = keep(sql.union_all([sql.select([exp.Star()], rows.name), staying]))
        held = rows
    applier = Applier(writes, snapshots.as_change_data(settings), keep(sql.union_all(events)))
    return applier.writes(settings_changed=settings_changed)


def _check_keys(writes: Writes, snapshot: Snapshot, keys: list[str]) -> None:
    workspace, what = writes.workspace, f"The snapshot {snapshot.version.text}"
    if (rescued := snapshot.rescued_column) in snapshot.accepted.columns and rescued:
        keyless = sql.any_of(sql.is_null(sql.column(key)) for key in keys)
        unread = sql.select(
            [sql.column(rescued)], snapshot.judged.name, sql.all_of([keyless, sql.is_not_null(sql.column(rescued))])
        )
        for (text,) in workspace.fetch(unread.limit(1, copy=False)):
            raise FlowFailed(f"{what} has a row whose key cannot be read, so that key would be deleted. Mend it.", text)
    repeated = workspace.define(snapshots.repeated_keys(snapshot.accepted.name, keys))
    if many := count(workspace, repeated):
        example = sql.call("to_json", sql.named_struct((key, sql.column(key)) for key in keys))
        [(text,)] = workspace.fetch(sql.select([example], repeated.name).limit(1, copy=False))
        raise FlowFailed(f"{what} has {many:,} keys more than once. Nothing of it was written.", text)
