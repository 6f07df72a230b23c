"""Applies a batch's change events: works out again the rows of the keys that they touch."""

from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from flowspec.plan import cdc, difference
from flowspec.plan.checks import EVENTS_PREFIX
from flowspec.plan.graph import Dataset
from flowspec.runner.engine import FlowFailed, Relation, Write
from flowspec.runner.flow_rows import count
from flowspec.runner.writes import Writes
from flowspec.spec import sql
from flowspec.spec.model import Cdc, Table, TableName
from flowspec.spec.problems import suggest
from flowspec.spec.types import Columns, by_folded_name


def events_table(dataset: Dataset, name: TableName | None = None) -> Table:
    """For the events that cannot be read back from a CDC table's own rows."""
    name = name or dataset.dataflow.target.name
    return Table(name=replace(name, table=EVENTS_PREFIX + name.table), comment=f"The change events of {name}.")


class _Outcome(NamedTuple):
    rows: Relation
    unshown: Relation
    """The events that cannot be read back from these rows."""


class Applier:
    def __init__(self, writes: Writes, settings: Cdc, accepted: Relation) -> None:
        check_listed_columns(settings, accepted.columns)
        self._writes, self._workspace, self._target = writes, writes.workspace, writes.dataset.dataflow.target
        arrived = self._workspace.define(cdc.events(settings, *accepted))
        self._to_keep = writes.plain(events_table(writes.dataset), arrived, replaces=writes.restart)
        self._history = cdc.History(settings, self._to_keep.rows.columns, writes.dataset.provenance)
        self.ties = 0

    def writes(self, *, settings_changed: bool) -> list[Write]:
        """To the events table, and to the target."""
        writes, history, new = self._writes, self._history, self._to_keep.rows
        define, keep = self._workspace.define, self._workspace.keep
        if writes.restart:
            outcome = self._outcome(new, new)
            return [replace(self._to_keep, rows=outcome.unshown), self._to_target(outcome.rows)]

        kept = writes.stored(writes.existing(self._to_keep.table), new.columns)
        before = self._workspace.read_table(writes.existing(self._target))
        if any(flow.stateful for flow in writes.dataset.flows):
            new = keep(difference.absent(new.name, self._recalled(kept, before).name, new.columns, history.keys))
        truncates = history.cdc.apply_as_truncates and count(self._workspace, define(history.truncates(new.name)))
        if not (truncates or settings_changed):
            touched = keep(history.touched_keys(new.name))
            kept = keep(history.of_keys(kept.name, touched.name))
            before = keep(sql.matching(before.name, touched.name, history.keys))
        outcome = self._outcome(self._together(self._recalled(kept, before), new), new)
        if history.cdc.scd_type == 2:
            # Among them may be old events, which a row has shown until now.
            new = define(difference.absent(outcome.unshown.name, kept.name, new.columns, history.keys))
        write = self._to_target(outcome.rows)
        after = keep(sql.select([exp.Star()], write.rows.name))
        before = writes.fitted(before, after.columns)
        merged = keep(difference.changes(before.name, after.name, after.columns, history.row_identity))
        return [
            replace(self._to_keep, rows=new),
            replace(write, mode="merge", rows=merged, identity=history.row_identity),
        ]

    def _to_target(self, rows: Relation) -> Write:
        write = self._writes.plain(self._target, rows, replaces=self._writes.restart)
        return replace(write, closed_by=cdc.END if self._history.cdc.scd_type == 2 else None)

    def _together(self, *parts: Relation) -> Relation:
        return self._workspace.define(sql.union_all(sql.select([exp.Star()], part.name) for part in parts))

    def _recalled(self, kept: Relation, rows: Relation) -> Relation:
        """All earlier events."""
        if self._history.cdc.scd_type == 1:
            return kept
        versions = self._writes.fitted(self._workspace.define(cdc.as_upserts(*rows)), kept.columns)
        shown = sql.matching(versions.name, kept.name, self._history.place, anti=True)
        return self._together(kept, self._workspace.define(shown))

    def _outcome(self, events: Relation, new: Relation) -> _Outcome:
        history, define, keep = self._history, self._workspace.define, self._workspace.keep
        if history.cdc.scd_type == 1 or history.filled:
            return _Outcome(define(history.rows(self._settled(events, new).name)), events)
        keys = keep(history.irregular_keys(events.name))
        if not count(self._workspace, keys):
            return self._regular(events)
        irregular = keep(sql.matching(events.name, keys.name, history.keys))
        regular = self._regular(define(sql.matching(events.name, keys.name, history.keys, anti=True)))
        rows = define(history.rows(self._settled(irregular, new).name))
        return _Outcome(self._together(rows, regular.rows), self._together(irregular, regular.unshown))

    def _regular(self, events: Relation) -> _Outcome:
        define = self._workspace.define
        layout = self._target if self._writes.restart else self._writes.existing(self._target)
        # A partition does not give back every value: an empty string becomes NULL.
        unshown = events if layout.partition_by else define(self._history.deletes(events.name))
        return _Outcome(define(self._history.regular_rows(events.name)), unshown)

    def _settled(self, events: Relation, new: Relation) -> Relation:
        """Few events share a key and a sequence, so only those few are sorted by their whole content."""
        history, define, keep = self._history, self._workspace.define, self._workspace.keep
        repeats = keep(history.repeats(events.name))
        if not count(self._workspace, repeats):
            return events
        rivals = keep(sql.matching(events.name, repeats.name, history.place))
        self.ties = count(self._workspace, define(sql.matching(history.ties(rivals.name), new.name, history.place)))
        alone = sql.matching(events.name, repeats.name, history.place, anti=True)
        return define(sql.union_all([alone, history.settled(rivals.name)]))


def check_listed_columns(settings: Cdc, columns: Columns) -> None:
    """Validation cannot know an inferred schema. A column to leave out may be absent, and the others may not."""
    present = by_folded_name(columns)
    for name in (*settings.keys, *settings.column_list, *settings.track_history_column_list):
        if name.lower() not in present:
            raise FlowFailed(f'The change events have no column "{name}". {suggest(name, columns)}')
