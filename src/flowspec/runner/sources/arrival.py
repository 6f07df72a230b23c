"""What a source is asked, and what it answers."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace

from flowspec.onboarding.row_format import spec_columns
from flowspec.onboarding.to_row import callback_view, to_row
from flowspec.plan.graph import Dataset, Flow, Read
from flowspec.runner.context import Context
from flowspec.runner.engine import Relation, Workspace
from flowspec.runner.ledger import FlowProgress, Position, SnapshotVersion
from flowspec.spec.types import Columns


@dataclass(frozen=True)
class Inquiry:
    context: Context
    dataset: Dataset
    flow: Flow
    read: Read
    before: FlowProgress
    """Where the flow goes on from."""
    abandoned: FlowProgress | None
    """Where it had got to, if it now starts again."""

    @property
    def streams(self) -> bool:
        return self.read.streaming and not self.flow.stateful

    @property
    def takes_all(self) -> bool:
        """A refresh and a flow that runs once have only the one batch."""
        return self.abandoned is not None or self.flow.once


@dataclass
class FlowRows:
    rows: Relation
    unfiltered: Relation | None = None
    """As many rows as there were before a filter, if there is one."""
    left_out: int = 0
    """Rows that were read, and are in neither relation."""
    files: int = 0
    raw: Sequence[Relation] = field(default_factory=list)
    rescued_column: str | None = None
    inferred_columns: Columns | None = None
    stored: Relation | None = None
    """Rows that are in a table's files, and so are the same whenever they are read."""


@dataclass
class Arrival:
    open: Callable[[Workspace], FlowRows | None]
    """None while there is neither a schema nor a file."""
    identity: object = None
    """The same whenever the same data is read."""
    has_news: bool = False
    has_more: bool = False
    """A limit on the size of a batch has left something for the next."""
    positions: dict[str, Position] = field(default_factory=dict)
    snapshot: SnapshotVersion | None = None
    lost: str = ""
    """What the table has that starting again would not bring back."""


def fingerprint(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()[:32]


def spec_of(dataset: Dataset, context: Context) -> SimpleNamespace:
    """For the user's functions, with the source's path as this machine has it."""
    dataflow = dataset.dataflow
    row = to_row(dataflow, spec_columns(dataflow.layer, ""), "")
    if path := (row.get("sourceDetails") or {}).get("path"):
        row["sourceDetails"]["path"] = context.places.locate(path)
    return callback_view(dataflow.layer, row)
