"""What the next batch of a table would read, found without reading any of it."""

__lazy_modules__ = ["flowspec.runner.sources.extracts", "flowspec.runner.sources.kafka"]

from dataclasses import dataclass, field
from functools import partial

from flowspec.plan.graph import Dataset, Flow
from flowspec.runner.context import Context
from flowspec.runner.engine import SourceChanged, Workspace
from flowspec.runner.ledger import Entry, FlowProgress, Position, SnapshotVersion
from flowspec.runner.sources.arrival import Arrival, FlowRows, Inquiry, fingerprint
from flowspec.runner.sources.extracts import extract_arrival
from flowspec.runner.sources.file_rows import check_required
from flowspec.runner.sources.files import FileRecord, file_arrival
from flowspec.runner.sources.kafka import kafka_arrival
from flowspec.runner.sources.listing import Listing
from flowspec.runner.sources.snapshots import snapshot_arrivals
from flowspec.runner.sources.tables import table_arrival
from flowspec.spec.model import EXTRACTS
from flowspec.spec.problems import listed

INGEST = "ingest()"
"""The name of the flow that rows come by when a caller hands them in."""


@dataclass
class FlowInput:
    flow: Flow
    before: FlowProgress
    arrivals: dict[str, Arrival]
    """By the name of the read."""
    whole: dict[str, str] = field(default_factory=dict)
    """A fingerprint of each input that is not streamed."""

    @property
    def positions(self) -> dict[str, Position]:
        return {key: position for arrival in self.arrivals.values() for key, position in arrival.positions.items()}

    @property
    def snapshot(self) -> SnapshotVersion | None:
        return next((arrival.snapshot for arrival in self.arrivals.values()), None)

    @property
    def identity(self) -> list[object]:
        return [arrival.identity for arrival in self.arrivals.values() if arrival.identity is not None]


def progress_key(flow: Flow) -> str:
    return str(flow.feed.name) if flow.feed else ""


class Inputs:
    def __init__(self, dataset: Dataset, last: Entry | None, context: Context, *, restart: bool) -> None:
        self.dataset = dataset
        self.context = context
        self.last = last
        self.restart = restart
        self.flows: list[FlowInput] = []
        """One for each flow, or for each snapshot."""
        self.has_news = context.given is not None
        self.progress = dict(last.flows) if last and not restart else {}
        pending = [flow for flow in dataset.flows if not self._before(flow).is_finished]
        self._listings = {
            id(read): Listing(read, context.places) for flow in pending for read in flow.reads.values() if read.files
        }
        roots = [listing.root for listing in self._listings.values() if not context.given]
        self.record = FileRecord(last, roots, restart=restart)
        for flow in pending:
            self._add(flow)
        self._arrivals = [arrival for found in self.flows for arrival in found.arrivals.values()]
        self.has_news |= any(arrival.has_news for arrival in self._arrivals)
        self.has_more = any(arrival.has_more for arrival in self._arrivals)

    def _before(self, flow: Flow) -> FlowProgress:
        """A table that has been renamed is known by its id."""
        before = self.progress.get(progress_key(flow)) or FlowProgress()
        names = {name.key for read in flow.reads.values() if (name := read.source.delta_table)}
        tables = map(self.context.engine.table, names - before.streams.keys()) if before.streams else ()
        if not (keys := {table.id: table.key for table in tables if table}):
            return before
        return before.model_copy(update={"streams": {keys.get(at.id, key): at for key, at in before.streams.items()}})

    def _add(self, flow: Flow) -> None:
        before = self._before(flow)
        abandoned = self.last.flows.get(progress_key(flow), before) if self.last and self.restart else None
        inquiries = {
            name: Inquiry(self.context, self.dataset, flow, read, before, abandoned)
            for name, read in flow.reads.items()
        }
        if self.dataset.dataflow.by_snapshots:
            [(name, inquiry)] = inquiries.items()
            for arrival in snapshot_arrivals(inquiry, self._listings.get(id(inquiry.read)), self.record):
                self.flows.append(FlowInput(flow, before, {name: arrival}, {name: fingerprint(arrival.identity)}))
            return
        found = FlowInput(flow, before, {name: self._arrival(inquiry) for name, inquiry in inquiries.items()})
        found.whole = {
            name: fingerprint(found.arrivals[name].identity)
            for name, i in inquiries.items()
            if not (i.streams or i.read.source.format in EXTRACTS)
        }
        for key in sorted(self.dataset.parents()) if self.dataset.is_recomputed else ():
            parent = self.context.engine.table(key)
            found.whole |= {f"parent {key}": f"{parent.id}@{parent.version}"} if parent else {}
        left, started = before.streams.keys() - found.positions.keys(), found.positions.keys() - before.streams
        if left and (started or any(read.files for read in flow.reads.values())):
            raise SourceChanged(f"It was built from {listed(sorted(left))}, and now reads another source.")
        if not any(inquiry.streams for inquiry in inquiries.values()):
            self.has_news |= found.whole != before.inputs
        self.flows.append(found)

    def _arrival(self, inquiry: Inquiry) -> Arrival:
        read = inquiry.read
        if read.files:
            is_first_start = not (self.last and progress_key(inquiry.flow) in self.last.flows)
            return file_arrival(inquiry, self._listings[id(read)], self.record, is_first_start=is_first_start)
        if read.source.format in EXTRACTS:
            return extract_arrival(inquiry)
        if read.kafka:
            return kafka_arrival(inquiry)
        return table_arrival(inquiry) if read.source.delta_table else Arrival(partial(_given_rows, inquiry))

    def lost(self) -> str:
        """What the table has that starting again would not bring back."""
        if files := self.record.lost():
            return f"rows from files that its source no longer has ({listed(files, 3)})"
        handed_in = self.last.flows.get(INGEST) if self.last else None
        if handed_in and handed_in.has_had_rows and not self.dataset.is_recomputed:
            if self.context.engine.table(self.dataset.key):
                return f"rows from {INGEST}, which its source cannot give again"
        is_whole = set(self.dataset.window_partners) <= set(self.context.refresh)
        if self.dataset.dataflow.by_snapshots and not is_whole and self.context.is_loaded(self.dataset.key):
            return (
                f"rows from before the window of {listed(self.dataset.window_partners)}, which is not being refreshed"
            )
        return next((arrival.lost for arrival in self._arrivals if arrival.lost), "")


def _given_rows(inquiry: Inquiry, workspace: Workspace) -> FlowRows:
    assert inquiry.context.given
    rows = workspace.read_data(inquiry.context.given.data)
    check_required(inquiry.read, list(rows.columns), "The data")
    return FlowRows(rows)
