"""JSON files as the columns of a schema, which grows here if it may."""

from functools import reduce

from pyspark.sql import DataFrame

from flowspec.engines.spark.files import json_syntax
from flowspec.engines.spark.files.json_syntax import Fitting, let
from flowspec.engines.spark.files.request import LINE, Request
from flowspec.engines.spark.session import SOURCE, collected, literal, select_list
from flowspec.engines.text import json_patterns
from flowspec.engines.text.json_documents import layout
from flowspec.engines.text.json_schema import Discovery, can_write_back, in_usual_order, sampled, usual_patterns
from flowspec.engines.text.json_values import Record, as_read, records
from flowspec.plan.rescue import BROKEN, MISFITS
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import VOID, Columns, Struct, quoted, struct


def read(request: Request) -> list[DataFrame]:
    options = request.options
    (texts, sample), lines = sampled([request.text(file) for file in request.files]), _lines(request)
    discovery = Discovery(request.schema, options, reserved=(SOURCE,), discover=request.discover)
    discovery.take(sample)
    if request.discover or options.mode != "PERMISSIVE":
        lines = request.once(lines)
    if request.discover:
        # A field or a type that the sample lacked makes its line an odd one, so only those need a look.
        discovery.take(_shapes(lines.where(f"NOT {_is_clean(sample, discovery.schema())}"), options))
    schema = discovery.schema()
    # Spark has no struct without fields.
    kind = struct(in_usual_order(sample, schema) or {SOURCE: VOID})
    lines = lines.selectExpr("*", f"from_json({LINE}, {literal(str(as_read(kind)))}) AS parsed")
    is_exact = _is_clean(sample, schema)
    if can_write_back(kind) and _are_compact(texts):
        is_exact = f"to_json(parsed) = {LINE} OR {is_exact}"
    rows = f"inline(CASE WHEN {is_exact} THEN array({_row('parsed')}) ELSE {_exact_rows(kind, options)} END)"
    values = select_list({name: f"fields.{quoted(name)}" for name in schema})
    return [lines.selectExpr(SOURCE, rows).selectExpr(SOURCE, *values, MISFITS, BROKEN)]


def _lines(request: Request) -> DataFrame:
    plain = {file.path: file for file in request.files if layout(request.text(file)) == "lines"}
    parts = [request.lines(list(plain.values()))] if plain else []
    if documents := [file for file in request.files if file.path not in plain]:
        objects = f"explode({json_syntax.outer_objects(LINE)}) AS {LINE}"
        parts.append(request.whole_texts(documents).selectExpr(SOURCE, objects))
    return reduce(lambda one, other: one.union(other), parts)


def _are_compact(texts: list[str]) -> bool:
    """Whether most look as Spark would write them. On the others, trying that proof would cost a tenth more."""
    return sum('": ' in text or '":null' in text for text in texts) < len(texts) / 3


def _is_clean(sample: list[Record], schema: Columns) -> str:
    """Whether Spark's own parser reads the line exactly, which is several times quicker."""
    pattern = json_patterns.for_spark(json_patterns.whole_line(usual_patterns(sample, schema)))
    return f"({LINE} RLIKE {literal(pattern)})"


def _shapes(lines: DataFrame, options: FileOptions) -> list[Record]:
    """Each field with each shape that it has. These are all that reaches the driver: none holds a value."""
    shapes = (
        lines.selectExpr(f"explode({json_syntax.marked_records(LINE, options)}) AS record")
        .selectExpr(f"explode({json_syntax.members(json_syntax.skeleton('record'))})")
        .distinct()
        .selectExpr(json_syntax.member_json("key", "coalesce(value, 'null|')"))
    )
    return [record for (member,) in sorted(collected(shapes)) for record in records(f"{{{member}}}", options) or ()]


def _row(fields: str = "NULL", misfits: str = "NULL", broken: str = "NULL") -> str:
    return f"named_struct('fields', {fields}, '{MISFITS}', string({misfits}), '{BROKEN}', string({broken}))"


def _exact_rows(kind: Struct, options: FileOptions) -> str:
    fitting = Fitting(options)
    member = json_syntax.member_json("entry.key", "entry.value")
    members = f"array_join(transform(map_entries({fitting.misfits('spelled', kind)}), entry -> {member}), ',')"
    misfits = f"nullif(concat('{{', {members}, '}}'), '{{}}')"
    row = let("spelled", fitting.spelled("record", kind), _row(fitting.fields("spelled", kind), misfits))
    rows = f"transform({json_syntax.marked_records(LINE, options)}, record -> {row})"
    return rf"CASE WHEN {LINE} RLIKE '(?U)\\S' THEN coalesce({rows}, array({_row(broken=LINE)})) END"
