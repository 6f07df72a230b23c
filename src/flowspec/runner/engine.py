"""What the runner asks of an engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from sqlglot import exp

from flowspec.onboarding.spec_tables import RowStore
from flowspec.plan.features import Abilities
from flowspec.spec.file_options import FileOptions
from flowspec.spec.model import Frozen, Table
from flowspec.spec.problems import FlowspecError
from flowspec.spec.types import Columns

Mode = Literal["append", "replace", "merge"]


class FlowFailed(FlowspecError):
    """Stops one table's batch. `example` is a row of data, which is shown but never stored."""

    def __init__(self, message: str, example: str = "") -> None:
        super().__init__(message)
        self.example = example


class SourceChanged(FlowFailed):
    """A streamed table was changed in a way that a stream cannot follow."""


class Relation(NamedTuple):
    """Rows that queries can name for as long as their workspace is open."""

    name: str
    columns: Columns


class InputFile(NamedTuple):
    path: str
    size: int
    modified_ns: int
    folders: Mapping[str, str | None]


class OffsetRange(NamedTuple):
    topic: str
    partition: int
    start: int
    end: int
    """The first offset that is not read."""


class Mark(NamedTuple):
    """Committed together with a batch's rows, so that a table can tell whether it has that batch."""

    application: str
    batch: int


class Tidied(NamedTuple):
    files_merged: int = 0
    files_written: int = 0
    files_deleted: int | None = 0
    """None if the engine does not tell."""


class TableState(Protocol):
    """One version of a table."""

    @property
    def key(self) -> str: ...
    @property
    def id(self) -> str: ...
    @property
    def version(self) -> int: ...
    @property
    def columns(self) -> Columns: ...
    @property
    def schema(self) -> dict[str, Any]: ...
    @property
    def partition_by(self) -> tuple[str, ...]: ...

    @property
    def is_empty(self) -> bool: ...

    def has(self, mark: Mark) -> bool: ...


@dataclass(frozen=True)
class Write:
    table: Table
    mode: Mode
    rows: Relation
    """With all the columns that the table is to have. For a merge, `DELETED` follows them."""
    identity: Sequence[str] = ()
    """The columns on which a merge matches rows."""
    closed_by: str | None = None
    """A hint: rows in which this column is set seldom change again."""


class StagedFile(Frozen):
    path: str
    """Under its table's folder."""
    size: int
    partition: dict[str, str | None] = {}
    stats: str = ""


class Staged(Frozen):
    """A write that is on disk and in no table yet. The ledger stores it, and any engine can publish it."""

    table: str
    mode: Mode
    columns: dict[str, Any]
    """In Spark's JSON form."""
    partition_by: tuple[str, ...]
    folder: str
    rows: int
    files: tuple[StagedFile, ...]
    replaces: tuple[StagedFile, ...] = ()
    identity: tuple[str, ...] = ()
    linked: bool = True
    """The files join the table as they are, in place of `replaces`. Otherwise their rows are copied into it."""


class Workspace(Protocol):
    """Where one batch is worked out. Queries are Spark SQL trees whose tables are this workspace's relations."""

    def read_files(
        self, files: Sequence[InputFile], options: FileOptions, schema: Columns, *, declared: bool, discover: bool
    ) -> list[Relation]:
        """As `plan.rescue` wants them: one relation for each layout of file.

        With `discover`, fields that `schema` lacks are given as columns even where they could be set aside.
        """

    def read_data(self, data: Any) -> Relation:
        """A Spark DataFrame or an Arrow stream, read once."""

    def read_kafka(self, options: Mapping[str, str], ranges: Sequence[OffsetRange]) -> Relation:
        """With the columns of Spark's connector, and read once."""

    def send_kafka(self, options: Mapping[str, str], messages: Relation) -> None:
        """`messages` has a key, a value, a topic, a partition and headers."""

    def transform(self, rows: Relation, function: Callable[[Any], Any]) -> Relation:
        """`function` gets the engine's own kind of data frame, and returns one."""

    def read_table(self, table: TableState) -> Relation: ...

    def read_appended(self, table: TableState, after: int, *, skip_changes: bool) -> Relation:
        """The rows that were added after a version. Raises `SourceChanged`."""

    def read_change_feed(self, table: TableState, after: int | None) -> Relation:
        """With no version, the current rows as inserts."""

    def define(self, query: exp.Expr) -> Relation:
        """Evaluated whenever it is read."""

    def keep(self, query: exp.Expr, consumed: Sequence[Relation] = ()) -> Relation:
        """Evaluated now, once.

        `consumed` came from `read_files`, and will not be read again. If no other query has read them, this one must
        not filter them.
        """

    def fetch(self, query: exp.Expr) -> list[tuple[Any, ...]]:
        """For counts and single rows."""

    def stage(self, write: Write, folder: str) -> Staged: ...


class Engine(RowStore, Protocol):
    abilities: Abilities
    workers: int

    def layout_notes(self, table: Table) -> Iterator[str]:
        """The table's layout settings that it does not apply."""

    def table(self, key: str) -> TableState | None: ...

    def table_keys(self) -> list[str]: ...

    def workspace(self) -> AbstractContextManager[Workspace]:
        """Turns the engine's own errors into `FlowFailed`, as `prepare` and `publish` do."""

    def prepare(self, table: Table, staged: Staged) -> TableState:
        """Creates the table or adds to its description: all that could be refused, before the batch is recorded."""

    def publish(self, staged: Staged, mark: Mark) -> None:
        """One commit, with the mark even if no row changes."""

    def discard(self, table: str, prefix: str, *, keep: str | None = None) -> None:
        """Deletes the staged folders whose names start with a prefix."""

    def rename(self, old: str, new: str) -> None:
        """In one step, after which the table has the same id and history."""

    def tidy(self, key: str, order: Sequence[str], *, vacuum: bool, retain_hours: int | None) -> Tidied:
        """Compacts, sorting by `order`. Unless it may vacuum, it deletes no file."""

    def interrupt(self) -> None: ...

    def close(self) -> None: ...
