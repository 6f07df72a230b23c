"""Where the embedded engine works one batch out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlglot import exp

from flowspec.dialects.duckdb import translate
from flowspec.engines.embedded import kafka, scans, staging
from flowspec.engines.embedded.files import read_files
from flowspec.engines.embedded.session import Session
from flowspec.engines.lake import reading
from flowspec.engines.lake.store import Lake, delta_errors
from flowspec.engines.lake.table import LakeTable
from flowspec.engines.lake.values import python_rows
from flowspec.plan.graph import CHANGE_FEED_COLUMNS
from flowspec.runner.engine import FlowFailed, InputFile, OffsetRange, Relation, Staged, TableState, Write
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import BIGINT, Columns


class EmbeddedWorkspace:
    def __init__(self, session: Session, lake: Lake) -> None:
        self.session = session
        self.lake = lake

    def read_files(
        self, files: Sequence[InputFile], options: FileOptions, schema: Columns, *, declared: bool, discover: bool
    ) -> list[Relation]:
        self.session.reach(files[0].path)
        return read_files(self.session, files, options, schema, declared=declared, discover=discover)

    def read_data(self, data: Any) -> Relation:
        if type(data).__name__ == "DuckDBPyRelation":
            return scans.spilled(self.session, data)
        return scans.arrow_table(self.session, data.toArrow() if hasattr(data, "sparkSession") else data)

    def read_kafka(self, options: Mapping[str, str], ranges: Sequence[OffsetRange]) -> Relation:
        return kafka.read(self.session, options, ranges)

    def send_kafka(self, options: Mapping[str, str], messages: Relation) -> None:
        kafka.send(self.session, options, messages)

    def transform(self, rows: Relation, function: Callable[[Any], Any]) -> Relation:
        try:
            return self.read_data(function(self.session.rows(f"SELECT * FROM {rows.name}")))
        except FlowFailed as error:
            raise FlowFailed(f"{error} (It is given a DuckDB relation. For PySpark, add --engine spark.)") from None

    def read_table(self, table: TableState) -> Relation:
        assert isinstance(table, LakeTable)
        self.session.reach(table.location)
        if not table.is_plain:
            return scans.arrow_view(self.session, table.delta.scan, table.columns)
        return self.session.view(scans.files_sql(table, table.files, table.columns), table.columns)

    def read_appended(self, table: TableState, after: int, *, skip_changes: bool) -> Relation:
        assert isinstance(table, LakeTable)
        self.session.reach(table.location)
        stored = reading.stored_columns(table.schema)
        rows = self.session.view(
            scans.files_sql(table, table.appended(after, skip_changes=skip_changes), stored), stored
        )
        return self.define(reading.unmapped(rows, table.columns)) if table.maps_columns else rows

    def read_change_feed(self, table: TableState, after: int | None) -> Relation:
        assert isinstance(table, LakeTable)
        reading.require_change_feed(table.key, table.properties)
        if after is not None and after < table.version:
            with delta_errors(table.key):
                table.delta.load_cdf(after + 1, table.version)
            columns = {**table.columns, **CHANGE_FEED_COLUMNS}
            return scans.arrow_view(self.session, lambda: table.delta.load_cdf(after + 1, table.version), columns)
        rows = self.read_table(table).name
        return self.define(reading.as_inserts(rows, table.version, table.committed_ms, wanted=after is None))

    def define(self, query: exp.Expr) -> Relation:
        translated = translate(query, self.session.columns)
        return self.session.view(translated.sql, translated.columns)

    def keep(self, query: exp.Expr, consumed: Sequence[Relation] = ()) -> Relation:
        translated = translate(query, self.session.columns)
        return self.session.table(translated.sql, translated.columns, consumed)

    def fetch(self, query: exp.Expr) -> list[tuple[Any, ...]]:
        translated = translate(query, self.session.columns)
        if set(translated.columns.values()) == {BIGINT}:
            # Counts need no Arrow, for which DuckDB would bind the query twice.
            return self.session.connection.execute(self.session.whole(translated.sql)).fetchall()
        return python_rows(self.session.rows(translated.sql).materialize(), translated.columns)

    def stage(self, write: Write, folder: str) -> Staged:
        return staging.stage(self.session, self.lake, write, folder)
