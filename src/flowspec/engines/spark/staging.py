"""Has the executors write a batch's rows as Parquet files, where no reader sees them yet."""

from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from pyarrow import parquet
from pyspark.sql import DataFrame

from flowspec.engines.lake.layout import CURRENT, Bounds, file_stats
from flowspec.engines.lake.staging import Staging, Store
from flowspec.engines.lake.table import LakeTable, partition_text
from flowspec.engines.spark.clients import observed
from flowspec.engines.spark.session import Views, collected, file_system_options, is_storable, uri
from flowspec.engines.spark.tables import PATH, files_frame
from flowspec.plan.difference import DELETED
from flowspec.runner.engine import FlowFailed, Staged, StagedFile, Write
from flowspec.spec import sql
from flowspec.spec.places import path_to, remove_folder
from flowspec.spec.types import DATE, INTEGER_BITS, STRING, TIMESTAMP, TIMESTAMP_NTZ, Columns, quoted

_BROADCAST_ROWS = 500_000
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def stage(views: Views, store: Store, write: Write, folder: str) -> Staged:
    for name, kind in write.rows.columns.items():
        if not is_storable(kind):
            raise FlowFailed(f'{write.table.name} cannot hold the column "{name}", which is {kind}. Cast it.')
    staging, rows = Staging(store, write, folder), views.spark.table(write.rows.name)
    replaced: list[StagedFile] = []
    if staging.rewrites_files:
        table = store.table(staging.key)
        assert isinstance(table, LakeTable)
        rows, replaced = _merged(views, table, write, staging.columns)
    if staging.closed_by:
        rows = rows.selectExpr("*", f"{quoted(staging.closed_by)} IS NULL AS {CURRENT}")
    count, files = _written(rows, f"{store.location(staging.key)}/{folder}", staging.split_by, staging.columns)
    return staging.done(count, files, replaced)


def _merged(views: Views, table: LakeTable, write: Write, columns: Columns) -> tuple[DataFrame, list[StagedFile]]:
    """Only the files that hold a changed row are written again."""
    identities = views.spark.table(write.rows.name).selectExpr(*map(quoted, write.identity))
    # Spark cannot tell that the changes are few, and would shuffle the whole table to meet them.
    changes = views.named(identities.hint("broadcast") if identities.count() <= _BROADCAST_ROWS else identities)

    def held(files: list[StagedFile], *, changed: bool) -> DataFrame:
        rows = views.named(files_frame(views.spark, table.location, files, columns))
        return views.spark.sql(sql.to_spark(sql.matching(rows.name, changes.name, write.identity, anti=not changed)))

    hits = {path for (path,) in collected(held(table.files, changed=True).select(PATH).distinct())}
    replaced = [file for file in table.files if f"{table.location}/{file.path}" in hits]
    assert len(replaced) == len(hits), "Spark names a file as it was given"
    new = views.spark.table(write.rows.name).where(f"NOT {DELETED}").drop(DELETED)
    return held(replaced, changed=False).drop(PATH).union(new) if replaced else new, replaced


def _written(rows: DataFrame, location: str, split_by: list[str], columns: Columns) -> tuple[int, list[StagedFile]]:
    rows, tally = observed(rows, "count(*) AS rows")
    # The time zone is that in which a timestamp names its partition.
    writer = rows.write.options(**file_system_options(location), timeZone="UTC")
    writer.partitionBy(*split_by).parquet(uri(location))
    count, files, place = 0, [], path_to(location)
    for path in sorted(place.rglob("part-*.parquet")):
        with path.open("rb") as content:
            footer = parquet.read_metadata(content)
        if not footer.num_rows:
            path.unlink()
            continue
        count += footer.num_rows
        parts = path.parts[len(place.parts) - 1 :]
        values = (unquote(part.partition("=")[2]) for part in parts[1:-1])
        partition = {
            name: _partition(text, is_time=columns[name] in (TIMESTAMP, TIMESTAMP_NTZ))
            for name, text in zip(split_by, values, strict=True)
            if name in columns
        }
        stats = file_stats(footer.num_rows, columns, _bounds(footer, columns))
        files.append(StagedFile(path="/".join(parts), size=path.stat().st_size, partition=partition, stats=stats))
    if count != (expected := tally.get.get("rows", 0)):
        raise FlowFailed(
            f"Spark wrote {expected:,} rows to {place}, and this machine sees {count:,} there. "
            "The lake must be one folder that the driver and every executor have at the same path."
        )
    (place / "_SUCCESS").unlink(missing_ok=True)
    if not files:
        remove_folder(place)
    return count, files


def _partition(text: str, *, is_time: bool) -> str | None:
    return None if text == _NULL_PARTITION else partition_text(datetime.fromisoformat(text) if is_time else text)


def _bounds(footer: Any, columns: Columns) -> dict[str, Bounds]:
    found = {}
    for position in range(footer.num_columns):
        column = footer.schema.column(position)
        groups = [footer.row_group(group).column(position).statistics for group in range(footer.num_row_groups)]
        # A member of a struct has a longer path than name.
        if column.path == column.name and column.name in columns and all(g and g.has_null_count for g in groups):
            nulls, filled = sum(group.null_count for group in groups), [group for group in groups if group.num_values]
            found[column.name] = Bounds(nulls)
            if columns[column.name] in (*INTEGER_BITS, STRING, DATE) and filled and all(g.has_min_max for g in filled):
                # A date may be beyond Python's, and text may have been cut short inside a character.
                with suppress(ValueError, OverflowError):
                    low, high = min(group.min for group in filled), max(group.max for group in filled)
                    found[column.name] = Bounds(nulls, str(low), str(high))
    return found
