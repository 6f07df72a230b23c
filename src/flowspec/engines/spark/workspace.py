"""Where the Spark engine works one batch out."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import pyarrow
from pyarrow import parquet
from pyspark.sql import DataFrame
from sqlglot import exp

from flowspec.engines.lake import reading
from flowspec.engines.lake.staging import Store
from flowspec.engines.lake.table import LakeTable
from flowspec.engines.spark import kafka, staging
from flowspec.engines.spark.clients import free
from flowspec.engines.spark.files import read_files
from flowspec.engines.spark.files.request import Request
from flowspec.engines.spark.session import Views, collected, exact_reader, uri
from flowspec.engines.spark.tables import PATH, DeltaState, delta_frame, files_frame
from flowspec.plan.checks import OWN_SCHEMA
from flowspec.runner.engine import FlowFailed, InputFile, OffsetRange, Relation, Staged, StagedFile, TableState, Write
from flowspec.spec import sql
from flowspec.spec.file_options import FileOptions
from flowspec.spec.places import path_to
from flowspec.spec.types import TIMESTAMP, Columns


class SparkWorkspace:
    def __init__(self, views: Views, store: Store) -> None:
        self.views = views
        self.spark = views.spark
        self.store = store
        self._held: dict[str, list[DataFrame]] = {}

    def read_files(
        self, files: Sequence[InputFile], options: FileOptions, schema: Columns, *, declared: bool, discover: bool
    ) -> list[Relation]:
        request = Request(self.views, files, options, options.without_own_columns(schema), declared, discover)
        layouts = [self.views.named(rows) for rows in read_files(request)]
        self._held |= {layout.name: request.held for layout in layouts}
        return layouts

    def read_data(self, data: Any) -> Relation:
        if not hasattr(data, "sparkSession"):
            return self._through_the_lake(pyarrow.RecordBatchReader.from_stream(data))
        # The frame belongs to the caller's session, and only a global view reaches from there into this one.
        name = f"flowspec_{uuid.uuid4().hex}"
        data.createGlobalTempView(name)
        try:
            return self.views.named(self.views.kept(self.spark.table(f"global_temp.{name}")))
        finally:
            self.spark.catalog.dropGlobalTempView(name)

    def _through_the_lake(self, stream: pyarrow.RecordBatchReader) -> Relation:
        """The executors can read a file there, and the driver need not hold all of the rows."""
        place = f"{self.store.location(OWN_SCHEMA)}/incoming-{uuid.uuid4().hex}.parquet"
        file = path_to(place)
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with (
                file.open("wb") as content,
                parquet.ParquetWriter(content, stream.schema, coerce_timestamps="us") as writer,
            ):
                for batch in stream:
                    writer.write_batch(batch)
            return self.views.named(self.views.kept(exact_reader(self.spark, place).parquet(uri(place))))
        finally:
            file.unlink(missing_ok=True)

    def read_kafka(self, options: Mapping[str, str], ranges: Sequence[OffsetRange]) -> Relation:
        return self.views.named(self.views.kept(kafka.read(self.spark, options, ranges), eager=False))

    def send_kafka(self, options: Mapping[str, str], messages: Relation) -> None:
        kafka.send(self.spark.table(messages.name), options)

    def transform(self, rows: Relation, function: Callable[[Any], Any]) -> Relation:
        if not hasattr(result := function(self.spark.table(rows.name)), "sparkSession"):
            raise FlowFailed(f"A transform must return a DataFrame, and not a {type(result).__name__}.")
        return self.views.named(result)

    def read_table(self, table: TableState) -> Relation:
        # Replaying the log again costs Spark a second or so, which pays only if it can pass over partitions.
        if isinstance(table, LakeTable) and table.is_plain:
            # Spark would also take a time that delta-rs has given a partition for one in the session's zone.
            if not table.partition_by or TIMESTAMP in map(table.columns.get, table.partition_by):
                return self._files(table, table.files, table.columns)
        return self.views.named(delta_frame(self.spark, cast(DeltaState, table), versionAsOf=table.version))

    def read_appended(self, table: TableState, after: int, *, skip_changes: bool) -> Relation:
        state = cast(DeltaState, table)
        stored = reading.stored_columns(state.schema)
        rows = self._files(state, state.appended(after, skip_changes=skip_changes), stored)
        return rows if stored == table.columns else self.define(reading.unmapped(rows, table.columns))

    def read_change_feed(self, table: TableState, after: int | None) -> Relation:
        state = cast(DeltaState, table)
        reading.require_change_feed(table.key, state.properties)
        if after is None or after >= table.version:
            rows = self.read_table(table).name
            return self.define(reading.as_inserts(rows, table.version, state.committed_ms, wanted=after is None))
        versions = {"startingVersion": after + 1, "endingVersion": table.version}
        return self.views.named(delta_frame(self.spark, state, readChangeFeed=True, **versions))

    def _files(self, table: DeltaState, files: Sequence[StagedFile], columns: Columns) -> Relation:
        return self.views.named(files_frame(self.spark, table.location, files, columns).drop(PATH))

    def define(self, query: exp.Expr) -> Relation:
        return self.views.named(self.spark.sql(sql.to_spark(query)))

    def keep(self, query: exp.Expr, consumed: Sequence[Relation] = ()) -> Relation:
        kept = self.views.named(self.views.kept(self.spark.sql(sql.to_spark(query))))
        for relation in consumed:
            for frame in self._held.pop(relation.name, ()):
                free(frame)
        return kept

    def fetch(self, query: exp.Expr) -> list[tuple[Any, ...]]:
        return collected(self.spark.sql(sql.to_spark(query)))

    def stage(self, write: Write, folder: str) -> Staged:
        return staging.stage(self.views, self.store, write, folder)
