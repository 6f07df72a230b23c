"""What is in files or behind a JSON API, found by loading a sample into a lake of its own."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from flowspec.api.project import Project
from flowspec.onboarding.importing.found import FoundColumn, FoundDataset
from flowspec.spec import outside, types
from flowspec.spec.exact_json import dump
from flowspec.spec.file_options import RESCUED
from flowspec.spec.landing import Landing, format_of
from flowspec.spec.problems import FlowspecError
from flowspec.spec.types import Array, Columns, Map, Struct, Type, quoted

FILES = 20
"""A sample is the first files, whole."""

_KEY_NAME = re.compile(r"(?i)(.*_)?(id|uuid|key)")


@dataclass(frozen=True)
class Sample:
    format: str
    columns: Columns
    filled: list[str]
    """The columns that are never NULL in it."""
    key: list[str]


def folders_of(place: str) -> dict[str, str]:
    """A folder of folders is a dataset for each, unless those are partitions."""
    landing = Landing.at(place)
    inner = {file.relative.partition("/")[0] if "/" in file.relative else "" for file in landing.files()}
    if not inner:
        raise FlowspecError(f"There is no file in {place}.")
    if "" in inner or any("=" in name for name in inner):
        return {Path(place).name.partition(".")[0]: place}
    return {name: f"{landing.root}/{name}" for name in sorted(inner)}


def sample_files(place: str, options: Mapping[str, str]) -> Sample:
    files = list(islice(Landing.at(place).files(), FILES))
    if (kind := options.get("cloudFiles.format") or format_of(file.path for file in files)) is None:
        raise FlowspecError(f"The files in {place} are not all of one known type.")
    names = ",".join(re.sub(r"[][{},*?\\]", "?", file.name) for file in files)
    options = {**options, "cloudFiles.format": kind, "pathGlobFilter": f"{{{names}}}"}
    with tempfile.TemporaryDirectory(prefix="flowspec-") as scratch:
        tables = [
            {
                "source_format": "cloudFiles",
                "source_details": {"source_path": place},
                "bronze_reader_options": options | {"cloudFiles.inferColumnTypes": table == "typed"},
                "target_details": {"database": "sample", "table": table},
            }
            for table in (["typed", "text"] if kind == "csv" else ["typed"])
        ]
        (flows := Path(scratch, "flows.json")).write_text(json.dumps({"tables": tables}))
        project = Project(lake=Path(scratch, "lake"), engine="embedded")
        for outcome in project.run(flows).outcomes:
            if outcome.status != "built":
                raise FlowspecError(outcome.message)
        return _measured(project, kind)


def _measured(project: Project, kind: str) -> Sample:
    columns = dict(project.query("SELECT * FROM sample.typed LIMIT 0").columns)
    del columns[RESCUED]

    def for_each(names: list[str], aggregate: str, table: str = "typed") -> dict[str, int]:
        items = ["count(*) AS total", *(f"{aggregate.format(quoted(name))} AS n{n}" for n, name in enumerate(names))]
        [numbers] = project.query(f"SELECT {', '.join(items)} FROM sample.{table}").rows
        return dict(zip(["", *names], numbers, strict=True))

    if kind == "csv":
        # A code such as 007 is no number.
        padded = for_each(list(columns), "count_if({} RLIKE '^ *[+0][0-9]')", "text")
        columns |= {name: types.STRING for name in columns if padded[name] and types.is_number(columns[name])}
    columns |= {name: types.BIGINT for name in columns if columns[name] == types.INT and kind != "parquet"}
    filled = for_each(list(columns), "count({})")
    candidates = [
        name for name in columns if _KEY_NAME.fullmatch(name) and not isinstance(columns[name], Array | Map | Struct)
    ]
    distinct, total = for_each(candidates, "count(DISTINCT {})"), filled[""]
    keys = [name for name in candidates if filled[name] >= 0.95 * total > 0 and distinct[name] >= 0.99 * filled[name]]
    return Sample(kind, columns, [name for name in columns if filled[name] == total], sorted(keys, key=len)[:1])


def sample_api(details: Mapping[str, str], headers: Mapping[str, str]) -> Sample:
    with tempfile.TemporaryDirectory(prefix="flowspec-") as scratch:
        records = next(outside.api_pages(details, headers))
        Path(scratch, "page.json").write_text(dump(records), "utf-8", "backslashreplace")
        return sample_files(scratch, {})


def as_found(sample: Sample, place: dict[str, Any]) -> FoundDataset:
    """JSON's nested fields become columns, and its arrays stay JSON text."""

    def leaves(path: list[str], kind: Type) -> Iterator[tuple[str, FoundColumn]]:
        if sample.format == "json" and isinstance(kind, Struct):
            for name, member in kind.fields:
                yield from leaves([*path, name], member)
        else:
            is_text = sample.format == "json" and isinstance(kind, Array | Map)
            yield (
                ".".join(path),
                FoundColumn(types.STRING if is_text else kind, json_path=".".join(path) if path[1:] else None),
            )

    return FoundDataset(
        place, dict(leaf for name, kind in sample.columns.items() for leaf in leaves([name], kind)), sample.key
    )
