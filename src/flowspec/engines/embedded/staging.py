"""Writes a batch's rows as Parquet files in their table's folder, where no reader sees them yet."""

import shutil
import threading
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from flowspec.dialects.duckdb import name_sql, string_sql
from flowspec.engines.embedded.scans import FILE_INDEX, files_sql
from flowspec.engines.embedded.session import Session
from flowspec.engines.lake.layout import CURRENT, Bounds, file_stats
from flowspec.engines.lake.staging import Staging
from flowspec.engines.lake.store import Lake
from flowspec.engines.lake.table import LakeTable, partition_text
from flowspec.plan.difference import DELETED
from flowspec.runner.engine import Staged, StagedFile, Write
from flowspec.spec.places import flush, is_url
from flowspec.spec.types import TIMESTAMP, Columns

FILE_SIZE = "128MB"
# By default, DuckDB spends a third of a write on dictionaries for columns that turn out to have too many values.
_DICTIONARY_SIZE = 8192
_FLUSH_SECONDS = 0.25


def stage(session: Session, lake: Lake, write: Write, folder: str) -> Staged:
    staging, rows = Staging(lake, write, folder), f"SELECT * FROM {write.rows.name}"
    key, columns, split_by = staging.key, staging.columns, staging.split_by
    replaced: list[StagedFile] = []
    if staging.rewrites_files:
        rows, replaced = _merged(session, lake.existing(key), write, columns)
    if staging.closed_by:
        rows = f"SELECT *, {name_sql(staging.closed_by)} IS NULL AS {CURRENT} FROM ({rows})"

    # DuckDB cannot make partitions in an object store, so there the files are written here first.
    is_remote = is_url(lake.location(key))
    place = (session.scratch / uuid.uuid4().hex if is_remote else lake.folder(key)) / folder
    place.parent.mkdir(parents=True, exist_ok=True)
    split = f", PARTITION_BY ({', '.join(map(name_sql, split_by))})" if split_by else ""
    options = f"FORMAT parquet, RETURN_STATS, FILE_SIZE_BYTES '{FILE_SIZE}', FILENAME_PATTERN 'part-{{i}}'{split}"
    options += f", DICTIONARY_SIZE_LIMIT {_DICTIONARY_SIZE}"
    with (
        _in_small_steps(session) if split_by == [CURRENT] else nullcontext(),
        nullcontext() if is_remote else _flushing(place),
    ):
        copy = f"COPY ({session.whole(rows)}) TO {string_sql(str(place))} ({options})"
        written = session.connection.execute(copy).fetchall()
    files = [
        StagedFile(
            path=Path(path).relative_to(place.parent).as_posix(),
            size=size,
            partition={
                name: _partition(keys[name], columns[name] == TIMESTAMP) for name in split_by if name in columns
            },
            stats=file_stats(count, columns, {name: _bounds(statistics.get(name_sql(name), {})) for name in columns}),
        )
        for path, count, size, _, statistics, keys, *_ in written
        if count or not staging.linked
    ]
    for file in files if is_remote else ():
        target: Any = lake.folder(key) / file.path
        target.fs.put_file(str(place.parent / file.path), target.path)
    if is_remote or not files:
        shutil.rmtree(place, ignore_errors=True)
    return staging.done(sum(file[1] for file in written), files, replaced)


@contextmanager
def _in_small_steps(session: Session) -> Iterator[None]:
    """Quicker, since the rows stay in the cache. But with many partitions, each step may start new files."""
    session.connection.execute("SET SESSION partitioned_write_flush_threshold = 65536")
    yield
    session.connection.execute("RESET SESSION partitioned_write_flush_threshold")


@contextmanager
def _flushing(folder: Path) -> Iterator[None]:
    """Keeps the disk busy during a long write, so that little is left to flush before the batch is recorded."""
    written = threading.Event()

    def follow() -> None:
        while not written.wait(_FLUSH_SECONDS):
            with suppress(FileNotFoundError):
                flush(folder.glob("**/*.parquet"))

    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(follow)
        try:
            yield
        finally:
            written.set()
    # The system may report a failed write only once.
    following.result()


def _merged(session: Session, table: LakeTable, write: Write, columns: Columns) -> tuple[str, list[StagedFile]]:
    """Only the files that hold a changed row are written again."""
    changes = write.rows.name
    same_row = " AND ".join(f"held.{name} IS NOT DISTINCT FROM change.{name}" for name in map(name_sql, write.identity))
    identities = files_sql(table, table.files, {name: columns[name] for name in write.identity}, with_index=True)
    hits = session.rows(
        f"SELECT DISTINCT {FILE_INDEX} FROM ({identities}) held SEMI JOIN {changes} change ON {same_row}"
    )
    replaced = [table.files[index] for (index,) in sorted(hits.fetchall())]
    staying = f"SELECT * FROM ({files_sql(table, replaced, columns)}) held ANTI JOIN {changes} change ON {same_row}"
    return f"{staying} UNION ALL SELECT * EXCLUDE ({DELETED}) FROM {changes} WHERE NOT {DELETED}", replaced


def _partition(text: str | None, is_timestamp: bool) -> str | None:
    return partition_text(datetime.fromisoformat(text) if text and is_timestamp else text)


def _bounds(found: Mapping[str, str]) -> Bounds:
    nulls = int(found["null_count"]) if "null_count" in found else None
    is_exact = found.get("min_is_exact") == found.get("max_is_exact") == "true"
    return Bounds(nulls, found["min"], found["max"]) if is_exact else Bounds(nulls)
