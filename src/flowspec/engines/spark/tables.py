"""Delta tables, and some of their files, as data frames."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from flowspec.engines.spark.session import SOURCE_PATH, exact_reader, rows_frame, select_list, uri, with_source
from flowspec.runner.engine import StagedFile, TableState
from flowspec.spec.types import STRING, TIMESTAMP, Columns, Type, quoted, struct, to_json

PATH = "__path"


class DeltaState(TableState, Protocol):
    """What Spark needs of a table, whether it is in a lake or in a catalog."""

    @property
    def location(self) -> str: ...
    @property
    def properties(self) -> Mapping[str, str]: ...
    @property
    def committed_ms(self) -> int: ...

    def appended(self, after: int, *, skip_changes: bool) -> list[StagedFile]: ...


def by_path(table: DeltaState) -> str:
    return f"delta.{quoted(uri(table.location))}"


def delta_frame(spark: SparkSession, table: DeltaState, **options: int | bool) -> DataFrame:
    return spark.read.format("delta").options(**options).load(uri(table.location))


def files_frame(spark: SparkSession, folder: str, files: Sequence[StagedFile], columns: Columns) -> DataFrame:
    """The rows of some files under a folder, and the `PATH` of each. A column that a file lacks is NULL."""
    if not files:
        return rows_frame(spark, [], {**columns, PATH: STRING})
    partitions = files[0].partition
    stored = {name: kind for name, kind in columns.items() if name not in partitions}
    rows = exact_reader(spark, folder).schema(StructType.fromJson(to_json(struct(stored or {PATH: STRING}))))
    frame = rows.parquet(*(uri(f"{folder}/{file.path}") for file in files))
    frame = with_source(frame).selectExpr(*map(quoted, stored), f"{SOURCE_PATH} AS {PATH}")
    values = {name: quoted(name) for name in [*columns, PATH]}
    if wanted := [name for name in partitions if name in columns]:
        described = [{PATH: f"{folder}/{file.path}", "__partition": file.partition} for file in files]
        texts = rows_frame(spark, described, {PATH: STRING, "__partition": struct(dict.fromkeys(wanted, STRING))})
        frame = frame.join(texts.hint("broadcast"), PATH, "left")
        values |= {name: _partition_value(f"__partition.{quoted(name)}", columns[name]) for name in wanted}
    return frame.selectExpr(*select_list(values))


def _partition_value(text: str, kind: Type) -> str:
    return (
        f"CAST(concat(trim(TRAILING 'Z' FROM {text}), 'Z') AS {kind})"
        if kind == TIMESTAMP
        else f"CAST({text} AS {kind})"
    )
