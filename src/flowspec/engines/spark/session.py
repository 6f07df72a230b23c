"""A private copy of a Spark session, so that the caller's own keeps its settings and views."""

import itertools
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql import types as spark_types

from flowspec.engines.lake.values import python_rows
from flowspec.engines.spark.clients import checkpointed, free
from flowspec.engines.spark.errors import SPARK_ERRORS
from flowspec.runner.engine import FlowFailed, Relation
from flowspec.spec import sql
from flowspec.spec.places import is_url
from flowspec.spec.types import (
    ATOMIC_BY_NAME,
    VARIANT,
    Array,
    Atomic,
    Columns,
    Map,
    Struct,
    Type,
    from_json,
    quoted,
    struct,
)

# What the rows depend on, whatever the cluster's defaults are.
SETTINGS = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.caseSensitive": "false",
    "spark.sql.variable.substitute": "false",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.legacy.javaCharsets": "true",
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    "spark.sql.jsonGenerator.ignoreNullFields": "true",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.sources.partitionOverwriteMode": "STATIC",
}
RETIRED_SETTINGS = {"spark.sql.parser.escapedStringLiterals": "false"}
"""Spark warns when one is set, so they are set only in a session that has them."""
_PLAIN_FILES = {"fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem", "fs.file.impl.disable.cache": "true"}
SOURCE = "__source"
"""Spark's `_metadata` of a row's file."""
# Spark percent-encodes these. They are worked out for every row, so they do without regular expressions.
_PATH, SOURCE_NAME = (
    f"if(contains({text}, '%'), url_decode(replace({text}, '+', '%2B')), {text})"
    for text in (f"{SOURCE}.file_path", f"{SOURCE}.file_name")
)
SOURCE_PATH = f"""CASE
    WHEN startswith({SOURCE}.file_path, 'file:///') THEN substr({_PATH}, 8)
    WHEN startswith({SOURCE}.file_path, 'file:') THEN substr({_PATH}, 6)
    WHEN startswith({SOURCE}.file_path, 's3a:') THEN concat('s3', substr({_PATH}, 4)) ELSE {_PATH} END"""
"""The path of a row's file as it was given."""

_numbers = itertools.count()


def literal(text: str) -> str:
    return sql.to_spark(sql.string(text))


def uri(path: str | Path) -> str:
    """A bare path would be looked for on the cluster's default file system."""
    return re.sub("^s3:", "s3a:", str(path)) if is_url(str(path)) else f"file:{path}"


def file_system_options(place: str | Path) -> dict[str, str]:
    """Hadoop's usual local file system leaves a checksum beside each file, and fails on a colon in a name.

    But the connector of an object store needs the usual one for its buffers.
    """
    return {} if is_url(str(place)) else _PLAIN_FILES


def exact_reader(spark: SparkSession, place: str | Path) -> DataFrameReader:
    """For files at or beside a place. Takes no path for a glob, and no folder for a partition."""
    return spark.read.options(**file_system_options(place), __globPaths__="false", recursiveFileLookup="true")


def with_source(rows: DataFrame) -> DataFrame:
    return rows.select("*", rows.metadataColumn("_metadata").alias(SOURCE))


def rows_frame(spark: SparkSession, rows: list[dict[str, Any]], columns: Columns) -> DataFrame:
    """A few rows as one literal, which needs no Python on the executors."""
    text, kind = literal(json.dumps(rows, default=str)), literal(str(Array(struct(columns))))
    return spark.sql(f"SELECT inline(from_json({text}, {kind}, map('mode', 'FAILFAST')))")


def collected(frame: DataFrame) -> list[tuple[Any, ...]]:
    """A value of a type that no table can hold, such as an interval, comes as text."""
    frame = frame.toDF(*(f"c{position}" for position in range(len(frame.columns))))
    columns = columns_of(frame)
    if not all(map(is_storable, columns.values())):
        texts = (name if is_storable(kind) else f"CAST({name} AS STRING) AS {name}" for name, kind in columns.items())
        return collected(frame.selectExpr(*texts))
    return python_rows(frame.toArrow(), columns)


def columns_of(frame: DataFrame) -> Columns:
    seen = set()
    for name in frame.schema.names:
        if name.lower() in seen:
            raise FlowFailed(f'The query gives the column "{name}" twice. Rename one of them with AS.')
        seen.add(name.lower())
    return {field.name: _type(field.dataType) for field in frame.schema}


def _type(kind: spark_types.DataType) -> Type:
    if isinstance(kind, spark_types.StructType):
        return Struct(tuple((field.name, _type(field.dataType)) for field in kind))
    if isinstance(kind, spark_types.ArrayType):
        return Array(_type(kind.elementType))
    if isinstance(kind, spark_types.MapType):
        return Map(_type(kind.keyType), _type(kind.valueType))
    try:
        return from_json(kind.jsonValue())
    except ValueError:
        return Atomic(kind.simpleString().upper())


def is_storable(kind: Type) -> bool:
    match kind:
        case Struct(fields):
            return all(is_storable(member) for _, member in fields)
        case Array(element):
            return is_storable(element)
        case Map(key, value):
            return is_storable(key) and is_storable(value)
    return not isinstance(kind, Atomic) or (kind.name in ATOMIC_BY_NAME and kind != VARIANT)


class Views:
    """The relations of one batch. Their names are unique in the process, since batches share a session."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        self._names: list[str] = []
        self._kept: list[DataFrame] = []

    def named(self, frame: DataFrame) -> Relation:
        relation = Relation(f"__r{next(_numbers)}", columns_of(frame))
        frame.createTempView(relation.name)
        self._names.append(relation.name)
        return relation

    def kept(self, frame: DataFrame, *, eager: bool = True) -> DataFrame:
        """Held by the executors. Unlike a cache it is never worked out again, so no two readers see different rows."""
        self._kept.append(checkpointed(frame, eager=eager))
        return self._kept[-1]

    def close(self) -> None:
        # A session that has died holds nothing, and its first error is the one to report.
        with suppress(*SPARK_ERRORS, ConnectionError):
            for name in self._names:
                self.spark.catalog.dropTempView(name)
            while self._kept:
                free(self._kept.pop())


def select_list(values: Mapping[str, str]) -> list[str]:
    return [f"{value} AS {quoted(name)}" for name, value in values.items()]
