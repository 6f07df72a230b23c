"""One version of a Delta table, and the files that hold its rows."""

import json
import re
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from deltalake import DeltaTable

from flowspec.engines.lake.reading import appended_files
from flowspec.runner.engine import Mark, StagedFile
from flowspec.spec.places import path_to
from flowspec.spec.types import Columns, columns_from_json

COLUMN_MAPPING = "delta.columnMapping.mode"


def commit_file(folder: Path, version: int) -> Path:
    return folder / "_delta_log" / f"{version:020}.json"


def partition_text(value: object) -> str | None:
    """A partition's value as the Delta log spells it."""
    if isinstance(value, datetime):
        return (value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value).isoformat(" ", "microseconds")
    if isinstance(value, bool):
        return str(value).lower()
    return None if value in (None, "") else str(value)


class LakeTable:
    def __init__(self, key: str, location: str, delta: DeltaTable) -> None:
        self.key = key
        self.location = location
        self.folder = path_to(location)
        self.delta = delta
        self.version = self.delta.version()
        metadata = self.delta.metadata()
        self.id = str(metadata.id)
        self.comment: str | None = metadata.description
        self.properties: dict[str, str] = metadata.configuration
        self.partition_by = tuple(metadata.partition_columns)

    @cached_property
    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = json.loads(self.delta.schema().to_json())
        return schema

    @cached_property
    def columns(self) -> Columns:
        return columns_from_json(self.schema)

    @cached_property
    def _is_just_created(self) -> bool:
        """Every table's first load asks what it holds, and one small file tells that far sooner than delta-rs."""
        return self.version == 0 and not re.search(rb'"(add|txn)"', commit_file(self.folder, 0).read_bytes())

    @property
    def is_empty(self) -> bool:
        return self._is_just_created or not self.files

    @cached_property
    def row_count(self) -> int | None:
        """From the log, if that tells."""
        counts = self._added.column("num_records").to_pylist()
        return sum(counts) if self.is_plain and None not in counts else None

    def has(self, mark: Mark) -> bool:
        return not self._is_just_created and (self.delta.transaction_version(mark.application) or 0) >= mark.batch

    @property
    def maps_columns(self) -> bool:
        return self.properties.get(COLUMN_MAPPING, "none") != "none"

    @cached_property
    def is_plain(self) -> bool:
        """Its Parquet files hold just its rows, under the columns' own names."""
        may_have_vectors = "deletionVectors" in (self.delta.protocol().reader_features or ())
        return not self.maps_columns and not (may_have_vectors and self.delta.deletion_vectors().read_all().num_rows)

    @cached_property
    def _added(self) -> Any:
        return self.delta.get_add_actions()

    @cached_property
    def files(self) -> list[StagedFile]:
        actions = self._added
        paths, sizes = (actions.column(name).to_pylist() for name in ("path", "size_bytes"))
        partitions: Any = actions.column("partition").to_pylist() if self.partition_by and paths else [{}] * len(paths)
        return [
            StagedFile(path=unquote(path), size=size, partition={k: partition_text(v) for k, v in values.items()})
            for path, size, values in zip(paths, sizes, partitions, strict=True)
        ]

    @property
    def committed_ms(self) -> int:
        return int(next(self.delta.history(1))["timestamp"])

    def appended(self, after: int, *, skip_changes: bool) -> list[StagedFile]:
        return appended_files(self.key, range(after + 1, self.version + 1), self._commit, skip_changes=skip_changes)

    def _commit(self, version: int) -> list[bytes] | None:
        path = commit_file(self.folder, version)
        return path.read_bytes().splitlines() if path.exists() else None
