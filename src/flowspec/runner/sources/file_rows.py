"""A batch of files as typed rows, with the schema that they declare, or the one that they grow."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sqlglot import exp

from flowspec.plan import inference, rescue
from flowspec.plan.evolution import extended
from flowspec.plan.graph import Read
from flowspec.runner.engine import FlowFailed, InputFile, Relation, Workspace
from flowspec.runner.sources.arrival import FlowRows
from flowspec.runner.sources.text_types import Texts, inferred_types
from flowspec.spec import sql
from flowspec.spec.file_options import FileOptions
from flowspec.spec.landing import format_of
from flowspec.spec.model import FileMetadata
from flowspec.spec.problems import listed, suggest
from flowspec.spec.types import STRING, Columns, Struct, Type, by_folded_name

_UNDECODED_BYTE = re.compile(r"[\udc80-\udcff]")


def read_files(
    workspace: Workspace, read: Read, files: Sequence[InputFile], inferred: Columns | None
) -> FlowRows | None:
    """None while there is neither a schema nor a file to take one from."""
    options, declared = read.files, read.source.columns
    assert options
    if garbled := [ascii(file.path) for file in files if _UNDECODED_BYTE.search(file.path)]:
        raise FlowFailed(f"A name in the path {garbled[0]} is not in UTF-8. Rename that file or folder.")
    if not options.format and files:
        options = replace(options, format=_format_of(files))
    is_first = declared is None and inferred is None
    known = declared or inferred or {}
    schema = inference.with_hints(known, options.hints)
    discover = is_first or options.adds_columns or options.evolution == "failOnNewColumns"
    # Hints alone are not yet a schema that a file must match.
    raw = workspace.read_files(files, options, schema, declared=not is_first, discover=discover) if files else []
    if options.format == "binaryFile":
        raw = [workspace.define(rescue.with_binary_columns(layout.name)) for layout in raw]
    for layout in raw if options.format != "json" else ():
        _check_layout(workspace, read, layout)
    if discover:
        grown = extended(known, _found_columns(workspace, raw, schema, options, is_first=is_first), strict=False)
        grown = inference.with_hints(grown, options.hints)
        if options.evolution == "failOnNewColumns" and not is_first and grown != schema:
            new = listed(name for name, kind in grown.items() if schema.get(name) != kind)
            raise FlowFailed(f"The new files add to the schema ({new}), and schemaEvolutionMode is failOnNewColumns.")
        schema = grown
    if not schema or (is_first and not raw):
        return None
    if options.format == "json" and raw:
        check_required(read, [*schema, *_added_columns(read)], "The source")
    schema = extended(schema, dict.fromkeys(options.partition_columns or (), STRING), strict=False)
    raw = raw or [workspace.define(_no_files())]
    typed = workspace.define(sql.union_all(rescue.typed_rows(*layout, schema, options) for layout in raw))
    typed, malformed = _without_malformed(workspace, typed, options)
    rows = workspace.define(rescue.with_file_metadata(*typed, read.source.file_metadata))
    # Declared columns need no lasting schema, except that a JSON record may leave a known field out.
    lasts = declared is None and (options.format == "json" or not read.required)
    return FlowRows(rows, None, malformed, len(files), raw, options.rescued_column, schema if lasts else None)


def _format_of(files: Sequence[InputFile]) -> str:
    if (kind := format_of(file.path for file in files)) not in ("csv", "json", "parquet", "text"):
        names = listed({Path(file.path).suffix: Path(file.path).name for file in files}.values(), 3)
        raise FlowFailed(f'The type of the source\'s files is unclear ({names}). Set "format" in its "source" block.')
    return kind


def _check_layout(workspace: Workspace, read: Read, layout: Relation) -> None:
    """Each file must have the required columns. Otherwise its rows would get NULLs where other files have values."""
    folders = layout.columns.get(rescue.FOLDERS)
    own = [name for name in layout.columns if name not in rescue.RESERVED]
    present = [*own, *(dict(folders.fields) if isinstance(folders, Struct) else ()), *_added_columns(read)]
    if lacking(read, present):
        path = sql.select([sql.field(sql.column(rescue.FILE), "file_path")], layout.name).limit(1, copy=False)
        check_required(read, present, next((row[0] for row in workspace.fetch(path)), "A file"))


def _added_columns(read: Read) -> list[str]:
    metadata = read.source.file_metadata or FileMetadata()
    return list(
        filter(None, [read.files.rescued_column if read.files else None, metadata.struct_column, *metadata.columns])
    )


def lacking(read: Read, present: Iterable[str]) -> list[str]:
    folded = by_folded_name(present)
    return [name for name in read.required if name.lower() not in folded]


def check_required(read: Read, present: Sequence[str], what: str) -> None:
    if absent := lacking(read, present):
        own = [name for name in present if name not in _added_columns(read)]
        raise FlowFailed(f'{what} has no column "{absent[0]}", which the table is made from. {suggest(absent[0], own)}')


def _no_files() -> exp.Select:
    nothing = sql.named(sql.cast(exp.null(), rescue.FILE_METADATA), rescue.FILE)
    return exp.Select(expressions=[nothing]).limit(0, copy=False)


def _found_columns(
    workspace: Workspace, raw: Sequence[Relation], schema: Columns, options: FileOptions, *, is_first: bool
) -> Columns:
    found: dict[str, Type] = {}
    texts: dict[str, Texts] = {}
    for layout in raw:
        own = {
            name: kind
            for name, kind in layout.columns.items()
            if name not in (*rescue.RESERVED, options.rescued_column)
        }
        found = extended(found, own, widen=True, strict=False)
        for name in own if options.format == "csv" else ():
            texts.setdefault(name.lower(), []).append((layout.name, rescue.cell(name, options)))
    for layout in raw if is_first else ():
        folders = layout.columns.get(rescue.FOLDERS)
        for name, _ in folders.fields if isinstance(folders, Struct) else ():
            if name.lower() in texts or name.lower() not in by_folded_name(found):
                found = extended(found, {name: STRING})
                texts.setdefault(name.lower(), []).append((layout.name, sql.field(sql.column(rescue.FOLDERS), name)))
    known = by_folded_name(schema)
    untyped = [name for name in found if name.lower() in texts and name.lower() not in known]
    if options.infer_types and untyped:
        found |= inferred_types(workspace, {name: texts[name.lower()] for name in untyped}, options)
    return found


def _without_malformed(workspace: Workspace, typed: Relation, options: FileOptions) -> tuple[Relation, int]:
    if options.mode == "PERMISSIVE":
        return typed, 0
    broken, path = sql.column(rescue.BROKEN), sql.field(sql.column(rescue.FILE), "file_path")
    is_broken = sql.is_not_null(broken)
    if options.mode == "FAILFAST":
        for file, text in workspace.fetch(sql.select([path, broken], typed.name, is_broken).limit(1, copy=False)):
            raise FlowFailed(f"{file} has a record that cannot be parsed, and the reader's mode is FAILFAST.", text)
        return typed, 0
    [(count,)] = workspace.fetch(sql.select([sql.template("count(*)")], typed.name, is_broken))
    return workspace.define(sql.select([exp.Star()], typed.name, sql.is_null(broken))), count
