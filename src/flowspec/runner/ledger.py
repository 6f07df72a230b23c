"""Each table's batches: what they read and what they staged. Recording one is its commit point."""

import json
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from flowspec.runner.engine import FlowFailed, Mark, Staged, TableState
from flowspec.runner.report import Counts
from flowspec.spec.model import Frozen
from flowspec.spec.places import create, path_to

FORMAT_VERSION = 2
"""In 1, the events table also has the events that an SCD 2 table shows, which does no harm."""
_CHECKPOINT_EVERY = 32


class Stamp(NamedTuple):
    size: int
    modified_ns: int
    digest: int
    """Of the file's first bytes, to know it again when its folder has moved."""


class Position(NamedTuple):
    """How far a stream has got: a table's version, or the next offset of a topic's partition."""

    id: str
    at: int
    first: int = 0
    """The offset that it began at."""


class SnapshotVersion(NamedTuple):
    type: str
    text: str


class FlowProgress(Frozen):
    streams: dict[str, Position] = {}
    inputs: dict[str, str] = {}
    """A fingerprint of each input that is read whole."""
    snapshots: tuple[SnapshotVersion, ...] = ()
    """The first and the last that were applied."""
    inferred_columns: dict[str, Any] | None = None
    has_had_rows: bool = False
    is_finished: bool = False


class Rewrite(Frozen):
    """A migration or a replay, which replaced a table's files and so would stop a stream that did not know of it."""

    table_id: str
    before: int
    """The last version that has the old columns."""
    after: int | None = None
    """The first that has the new ones. None until the next batch is recorded."""
    stored_schema: dict[str, Any]
    renamed: dict[str, str]

    @staticmethod
    def of(table: TableState, renamed: Mapping[str, str]) -> "Rewrite":
        return Rewrite(table_id=table.id, before=table.version, stored_schema=table.schema, renamed=dict(renamed))


class Entry(Frozen):
    format: int = FORMAT_VERSION
    ledger: str
    batch: int
    generation: str
    """New with each full refresh."""
    definition: str
    basis: dict[str, str]
    """What cannot change without a full refresh."""
    history_settings: str
    table_ids: dict[str, str]
    flows: dict[str, FlowProgress]
    """By the name of the append flow or CDC source. The main flow's is empty."""
    roots: tuple[str, ...]
    """Every folder that files have been read from."""
    files: dict[str, Stamp | None]
    """None for a file that was passed over. On disk, only this batch's files unless `is_checkpoint`."""
    is_checkpoint: bool = False
    watermarks: dict[str, str | None] = {}
    """Of a table with a write mode: each batch's id, and the marker that its rows had to be above."""
    rewrites: tuple[Rewrite, ...] = ()
    writes: tuple[Staged, ...]
    counts: dict[str, Counts]

    @property
    def mark(self) -> Mark:
        return Mark(f"flowspec/{self.generation}", self.batch)


def state_folder(lake: str) -> Path:
    return path_to(lake) / ".flowspec"


def tables_with_ledgers(lake: str) -> list[str]:
    return sorted({".".join(file.parts[-4:-1]) for file in (state_folder(lake) / "ledger").glob("*/*/*/*.id")})


class Ledger:
    def __init__(self, lake: str, table: str) -> None:
        self.folder = state_folder(lake).joinpath("ledger", *table.split("."))

    def identity(self) -> str:
        """Made before the first batch is staged, so that a later attempt can clear away what this one leaves."""
        if known := sorted(self.folder.glob("*.id")):
            return known[0].stem
        create(self.folder / f"{uuid.uuid4().hex[:8]}.id", b"")
        return self.identity()

    def _batches(self) -> list[int]:
        return sorted(int(file.stem) for file in self.folder.glob("*.json") if file.stem.isdigit())

    def _path(self, batch: int) -> Path:
        return self.folder / f"{batch:010}.json"

    def last(self) -> Entry | None:
        """With all the files of its generation."""
        if not (batches := self._batches()):
            return None
        entries = [self._read(batches[-1])]
        while not entries[-1].is_checkpoint:
            entries.append(self._read(entries[-1].batch - 1))
        files = {path: stamp for entry in reversed(entries) for path, stamp in entry.files.items()}
        return entries[0].model_copy(update={"files": files})

    def _read(self, batch: int) -> Entry:
        path = self._path(batch)
        try:
            document = json.loads(path.read_bytes())
            if document["format"] > FORMAT_VERSION:
                raise FlowFailed(f"{path} is in format {document['format']}, which is newer. Upgrade flowspec.")
            return Entry.model_validate(document)
        except (OSError, ValueError, LookupError, TypeError, ValidationError):
            raise FlowFailed(
                f"The ledger entry {path} is missing or damaged. Restore it, or delete its folder and "
                "run with --full-refresh."
            ) from None

    def record(self, entry: Entry, previous: Entry | None) -> None:
        known = previous.files if previous and previous.generation == entry.generation else None
        entry = entry.model_copy(update={"format": FORMAT_VERSION, "is_checkpoint": False})
        if known is None or entry.batch % _CHECKPOINT_EVERY == 0:
            entry = entry.model_copy(update={"is_checkpoint": True})
        else:
            new = {path: stamp for path, stamp in entry.files.items() if path not in known or known[path] != stamp}
            entry = entry.model_copy(update={"files": new})
        try:
            create(self._path(entry.batch), json.dumps(entry.model_dump()).encode())
        except FileExistsError:
            raise FlowFailed("Another run has loaded this table meanwhile. Run again when it has ended.") from None
        for batch in self._batches() if entry.is_checkpoint else ():
            if batch < entry.batch:
                self._path(batch).unlink()

    def holds(self, entry_batch: int, folder: str) -> bool:
        """Whether the batch that was staged in a folder has been recorded."""
        return self._path(entry_batch).exists() and any(w.folder == folder for w in self._read(entry_batch).writes)
