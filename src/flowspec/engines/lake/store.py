"""Opens, describes and commits to the tables of a lake."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import pydantic_core
from arro3.io import read_json
from deltalake import CommitProperties, DeltaTable, Schema, Transaction, write_deltalake
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, RemoveAction

from flowspec.engines.lake.layout import check_changeable, new_partitioning
from flowspec.engines.lake.reading import CHANGE_FEED
from flowspec.engines.lake.table import COLUMN_MAPPING, LakeTable, commit_file
from flowspec.engines.lake.upkeep import tidied
from flowspec.engines.lake.values import python_rows
from flowspec.onboarding.spec_tables import Row, StoredRows
from flowspec.plan.difference import DELETED
from flowspec.runner.engine import FlowFailed, Mark, Staged, Tidied, Write
from flowspec.spec.model import BY_PATH, Z_ORDER, Table
from flowspec.spec.places import Places, flush, is_url, path_to, remove_folder
from flowspec.spec.problems import FlowspecError, listed
from flowspec.spec.types import TIMESTAMP, Columns, Struct, Type, columns_from_json, quoted, struct, to_json

# Each of these raises the table's protocol to one that delta-rs cannot write, or tunes what it does not do.
_NOT_APPLIED = re.compile(
    r"delta\.(feature\.|min(Reader|Writer)Version|universalFormat|checkpointPolicy"
    r"|enable(DeletionVectors|RowTracking|TypeWidening|IcebergCompat|InCommitTimestamps|Variant))",
    re.IGNORECASE,
)


@contextmanager
def delta_errors(table: str) -> Iterator[None]:
    try:
        yield
    except (DeltaError, ValueError) as error:
        reason = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        raise FlowFailed(f"Delta refuses {table}: {' '.join(reason.split())}") from None


class Lake:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._root = places.locate(places.lake) if is_url(places.lake) else os.path.abspath(places.lake)  # noqa: PTH100
        path_to(self._root)
        if sign := re.search(r"[\[\]|^\\]|%[0-9A-Fa-f]{2}", Path(self._root).as_posix()):
            raise FlowspecError(f'delta-rs cannot keep tables under {self._root}, because of the "{sign[0]}" in it.')
        self._open: dict[str, tuple[LakeTable, float]] = {}

    def location(self, key: str) -> str:
        if key.startswith(BY_PATH):
            return self._places.locate(key.removeprefix(BY_PATH))
        return "/".join([self._root, *key.split(".")])

    def folder(self, key: str) -> Path:
        return path_to(self.location(key))

    def table_keys(self) -> list[str]:
        return sorted(".".join(log.parts[-4:-1]) for log in path_to(self._root).glob("*/*/*/_delta_log"))

    def table(self, key: str) -> LakeTable | None:
        folder = self.folder(key)
        with suppress(KeyError, FileNotFoundError):
            table, committed = self._open[key]
            is_same = commit_file(folder, table.version).stat().st_mtime == committed
            if is_same and not commit_file(folder, table.version + 1).exists():
                return table
        if not any((folder / "_delta_log").glob("*.json")):
            return None
        with delta_errors(key):
            return self._opened(key, DeltaTable(self.location(key)))

    def _opened(self, key: str, delta: DeltaTable) -> LakeTable:
        table = LakeTable(key, self.location(key), delta)
        self._open[key] = table, commit_file(table.folder, table.version).stat().st_mtime
        return table

    def existing(self, key: str) -> LakeTable:
        if not (table := self.table(key)):
            raise FlowFailed(f"{key} has been deleted during the run.")
        return table

    def layout_notes(self, table: Table) -> Iterator[str]:
        if table.cluster_by or Z_ORDER in table.properties:
            yield f"{table.name} is not clustered by a run. flowspec maintain does that."
        elif table.cluster_by_auto:
            yield f"{table.name} is not clustered in a lake."
        if table.path:
            yield f"{table.name} has its fixed place in the lake, not the path {table.path}."
        if left_out := [name for name in table.properties if _NOT_APPLIED.match(name)]:
            yield f"{table.name} does not get {listed(left_out)} in a lake."

    def partitioning(self, write: Write) -> tuple[str, ...]:
        """A table keeps its partitioning until its content is replaced."""
        state = self.table(write.table.name.key)
        return state.partition_by if state and write.mode != "replace" else new_partitioning(write)

    def can_link(self, write: Write) -> bool:
        """Whether ready-made files can join the table. Otherwise delta-rs must see the rows, and write them itself."""
        table = self.table(write.table.name.key)
        properties = (table.properties if table else {}) | write.table.properties
        if properties.get(COLUMN_MAPPING, "none") != "none" or any(
            p.startswith("delta.constraints.") for p in properties
        ):
            return False
        if not table or write.mode == "append":
            return True
        if write.mode == "merge":
            return table.is_plain and properties.get(CHANGE_FEED, "").lower() != "true"
        needs_upgrade = (
            "TIMESTAMP_NTZ" in str(struct(write.rows.columns)) and table.delta.protocol().min_reader_version < 3
        )
        return table.partition_by == self.partitioning(write) and not needs_upgrade

    def prepare(self, table: Table, staged: Staged) -> LakeTable:
        properties = {str(key): str(value) for key, value in table.properties.items() if not _NOT_APPLIED.match(key)}
        with delta_errors(staged.table):
            if state := self.table(staged.table):
                self._alter(state, table, staged, properties)
            else:
                created = DeltaTable.create(
                    self.location(staged.table),
                    _schema(staged.columns),
                    mode="ignore",
                    partition_by=list(staged.partition_by),
                    description=table.comment and str(table.comment),
                    configuration=properties,
                    raise_if_key_not_exists=False,
                    commit_properties=CommitProperties(max_commit_retries=0),
                )
                self._opened(staged.table, created)
        state = self.existing(staged.table)
        check_changeable(staged, state, state.properties)
        # Once the batch is recorded, its source is never read again.
        own = {part for file in staged.files for part in (PurePosixPath(file.path), *PurePosixPath(file.path).parents)}
        flush(state.folder / part for part in own)
        return state

    def _alter(self, state: LakeTable, table: Table, staged: Staged, properties: Mapping[str, str]) -> None:
        def alter() -> Any:
            return DeltaTable(state.location).alter

        if changed := {key: value for key, value in properties.items() if state.properties.get(key) != value}:
            alter().set_table_properties(changed, raise_if_not_exists=False)
        if table.comment and table.comment != state.comment:
            alter().set_table_description(str(table.comment))
        if staged.mode == "replace":
            return
        columns = columns_from_json(staged.columns)
        if grown := [
            field for field in staged.columns["fields"] if state.columns.get(field["name"]) != columns[field["name"]]
        ]:
            alter().add_columns(_schema({"type": "struct", "fields": grown}).fields)
        for held, wanted in zip(state.schema["fields"], staged.columns["fields"], strict=False):
            if not wanted["metadata"].items() <= held["metadata"].items():
                alter().set_column_metadata(held["name"], wanted["metadata"])

    def link(self, staged: Staged, mark: Mark) -> None:
        table, now = self.existing(staged.table), int(time.time() * 1000)
        # delta-rs would commit a mark twice. Looking and committing through one object leaves no gap between the two.
        if table.has(mark):
            return
        lost = [file.path for file in staged.files if not (table.folder / file.path).exists()]
        if staged.replaces:
            lost += {file.path for file in staged.replaces} - {file.path for file in table.files}
        if lost:
            raise FlowFailed(
                f"{staged.table} was compacted or vacuumed before batch {mark.batch} had reached it, and no longer has "
                f"{listed(lost, 1)}. Build it again with --full-refresh."
            )
        columns = columns_from_json(staged.columns)
        actions: list[AddAction | RemoveAction] = [
            *(AddAction(f.path, f.size, _logged(f.partition, columns), now, True, f.stats) for f in staged.files),
            *(RemoveAction(f.path, True, now, size=f.size, partition_values=f.partition) for f in staged.replaces),
        ]
        is_unchanged = table.is_empty and table.schema == staged.columns if staged.mode == "replace" else True
        with delta_errors(staged.table):
            table.delta.create_write_transaction(
                actions,
                "append" if is_unchanged else "overwrite",
                _schema(staged.columns),
                list(staged.partition_by),
                commit_properties=_marked(mark),
            )

    def copy(self, staged: Staged, rows: Any, mark: Mark) -> None:
        """`rows` is an Arrow stream of the staged files."""
        if self.existing(staged.table).has(mark):
            return
        delta = DeltaTable(self.location(staged.table))
        with delta_errors(staged.table):
            if staged.mode == "append":
                write_deltalake(delta, rows, mode="append", commit_properties=_marked(mark))
            elif staged.mode == "replace":
                self._replace(delta, staged, rows, mark)
            else:
                _merge(delta, staged, rows, mark)
        # A merge that changes nothing commits nothing.
        self.link(staged.model_copy(update={"mode": "append", "files": ()}), mark)

    def _replace(self, delta: DeltaTable, staged: Staged, rows: Any, mark: Mark) -> None:
        table = self.existing(staged.table)
        is_same = (table.partition_by, list(table.columns.items())) == (
            staged.partition_by,
            list(columns_from_json(staged.columns).items()),
        )
        write_deltalake(
            delta,
            rows,
            mode="overwrite",
            schema_mode=None if is_same else "overwrite",
            partition_by=list(staged.partition_by),
            commit_properties=_marked(mark),
        )

    def rename(self, old: str, new: str) -> None:
        if is_url(self._root):
            raise FlowFailed(f"An object store cannot rename {old} in one step. Keep the name, or build {new} afresh.")
        self.folder(old).rename(self.folder(new))

    def tidy(self, key: str, order: Sequence[str], *, vacuum: bool, retain_hours: int | None) -> Tidied:
        with delta_errors(key):
            return tidied(self.existing(key), order, vacuum=vacuum, retain_hours=retain_hours)

    def discard(self, table: str, prefix: str, *, keep: str | None = None) -> None:
        for folder in self.folder(table).glob(f"{prefix}*"):
            if folder.name != keep:
                remove_folder(folder)
        with suppress(OSError):
            os.rmdir(self.location(table))  # noqa: PTH106  Only if it is empty, and on this machine.

    def read_rows(self, table: str) -> StoredRows | None:
        if not (state := self.table(table)):
            return None
        with delta_errors(table):
            rows = [
                dict(zip(state.columns, row, strict=True)) for row in python_rows(state.delta.scan(), state.columns)
            ]
        return StoredRows(state.columns, rows, state.properties, state.version)

    def write_rows(self, table: str, columns: Columns, rows: list[Row], *, append: bool = False) -> None:
        try:
            lines = (pydantic_core.to_json(row, bytes_mode="hex", inf_nan_mode="strings") for row in rows)
            stream = read_json(BytesIO(b"\n".join(lines)), arrow_schema(columns)).read_all()
        except Exception as error:  # arro3 raises nothing narrower.
            reason = str(error).rpartition("whilst decoding field ")[2]
            raise FlowFailed(f"A value does not fit its column in {table}: {reason}") from None
        with delta_errors(table):
            if append:
                write_deltalake(self.location(table), stream, mode="append", schema_mode="merge")
            else:
                write_deltalake(self.location(table), stream, mode="overwrite", schema_mode="overwrite")

    def set_property(self, table: str, key: str, value: str) -> None:
        with delta_errors(table):
            DeltaTable(self.location(table)).alter.set_table_properties({key: value}, raise_if_not_exists=False)


def arrow_schema(columns: Columns) -> Any:
    return _schema(to_json(struct(columns))).to_arrow()


def _schema(document: Mapping[str, Any]) -> Schema:
    return Schema.from_json(json.dumps(document))


def _logged(partition: Mapping[str, str | None], columns: Columns) -> dict[str, str | None]:
    """Spark takes a timestamp with no zone for one in its session's."""
    return {
        name: f"{text.replace(' ', 'T')}Z" if text and columns[name] == TIMESTAMP else text
        for name, text in partition.items()
    }


def _marked(mark: Mark) -> CommitProperties:
    return CommitProperties(app_transactions=[Transaction(mark.application, mark.batch)])


def _merge(delta: DeltaTable, staged: Staged, changes: Any, mark: Mark) -> None:
    columns = columns_from_json(staged.columns)
    paths = [path for name in staged.identity for path in _leaves(quoted(name), columns[name])]
    same_row = " AND ".join(f"(held.{path} IS NOT DISTINCT FROM change.{path})" for path in paths)
    values = {quoted(name): f"change.{quoted(name)}" for name in columns}
    merge = delta.merge(changes, same_row, "change", "held", streamed_exec=False, commit_properties=_marked(mark))
    merge.when_matched_delete(f"change.{DELETED}").when_matched_update(values).when_not_matched_insert(
        values, f"NOT change.{DELETED}"
    ).execute()


def _leaves(path: str, kind: Type) -> list[str]:
    if not isinstance(kind, Struct):
        return [path]
    return [leaf for name, member in kind.fields for leaf in _leaves(f"{path}.{quoted(name)}", member)]
