"""Source files as raw rows, with nothing lost.

Spark's own CSV and JSON readers round numbers, drop fields and garble quotes without a word. So the executors read
lines and take them apart in SQL. The driver looks only at how each file starts.
"""

from collections.abc import Sequence

from pyspark.sql import DataFrame

from flowspec.engines.spark.files import csv_files, json_files, other_files, parquet_files, text_files
from flowspec.engines.spark.files.request import Request
from flowspec.engines.spark.session import SOURCE, SOURCE_NAME, SOURCE_PATH, rows_frame
from flowspec.plan.rescue import FILE, FOLDERS
from flowspec.runner.engine import InputFile
from flowspec.spec.types import STRING, by_folded_name, struct

_READERS = {
    "csv": csv_files.read,
    "json": json_files.read,
    "parquet": parquet_files.read,
    "text": text_files.read,
    "avro": other_files.read_typed,
    "orc": other_files.read_typed,
    "xml": other_files.read_xml,
    "binaryFile": other_files.read_binary,
}
_FILE_METADATA = f"""named_struct(
    'file_path', {SOURCE_PATH},
    'file_name', {SOURCE_NAME},
    'file_size', {SOURCE}.file_size,
    'file_block_start', 0L,
    'file_block_length', {SOURCE}.file_size,
    'file_modification_time', {SOURCE}.file_modification_time)"""


def read_files(request: Request) -> list[DataFrame]:
    return [
        _with_folders(rows.selectExpr("*", f"{_FILE_METADATA} AS {FILE}").drop(SOURCE), request.files)
        for rows in _READERS[request.options.format](request)
    ]


def _with_folders(rows: DataFrame, files: Sequence[InputFile]) -> DataFrame:
    if not (names := by_folded_name(name for file in files for name in file.folders)):
        return rows
    described = rows_frame(
        rows.sparkSession,
        [
            {SOURCE: file.path, FOLDERS: {names[n.lower()]: value for n, value in file.folders.items()}}
            for file in files
        ],
        {SOURCE: STRING, FOLDERS: struct(dict.fromkeys(names.values(), STRING))},
    )
    return rows.join(described.hint("broadcast"), rows[FILE]["file_path"] == described[SOURCE], "left").drop(SOURCE)
