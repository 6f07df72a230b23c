"""From what an engine found in files to typed rows, with every value that does not fit kept as rescued data.

An engine hands over the files' columns with nothing lost (CSV as text, Parquet as it is), and the reserved columns
below. What is a date, an INT or a misfit is then decided here, in the same way for every engine.
"""

from collections import defaultdict
from dataclasses import dataclass

from sqlglot import exp

from flowspec.plan.evolution import holds
from flowspec.spec import sql
from flowspec.spec.file_options import CORRUPT, FileOptions
from flowspec.spec.model import FileMetadata
from flowspec.spec.types import (
    BIGINT,
    BINARY,
    BOOLEAN,
    DATE,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    Array,
    Atomic,
    Columns,
    Decimal,
    Map,
    Struct,
    Type,
    by_folded_name,
    is_number,
    struct,
)

FILE = "__file"
"""A `FILE_METADATA` struct."""
FOLDERS = "__folders"
"""A struct of the file's `key=value` folders, as text. Absent if there are none."""
BROKEN = "__broken"
"""The text of a record that could not be parsed. Optional."""
MISFITS = "__misfits"
"""A JSON object of the fields that the engine has set aside already. Optional."""
RESERVED = (FILE, FOLDERS, BROKEN, MISFITS)

METADATA = "_metadata"
FILE_METADATA = struct(
    {
        "file_path": STRING,
        "file_name": STRING,
        "file_size": BIGINT,
        "file_block_start": BIGINT,
        "file_block_length": BIGINT,
        "file_modification_time": TIMESTAMP,
    }
)


@dataclass(frozen=True)
class _Fit:
    value: exp.Expr
    may_fail: bool = False
    """It is NULL where the file's value is not of the type."""
    loses_part: exp.Expr | None = None
    """When a nested value is not all there."""

    def loses(self, original: exp.Expr, fitted: exp.Expr) -> exp.Expr | None:
        if self.may_fail:
            return exp.And(this=sql.is_not_null(original), expression=sql.is_null(fitted))
        return self.loses_part


def typed_rows(raw: str, found: Columns, schema: Columns, options: FileOptions) -> exp.Select:
    """The schema's columns, the rescued data, `BROKEN` and `FILE`."""
    unclaimed = {options.fold(name): name for name in found if name not in RESERVED}
    folders = found.get(FOLDERS)
    in_folders = by_folded_name(dict(folders.fields) if isinstance(folders, Struct) else ())
    broken = sql.column(BROKEN) if BROKEN in found else sql.cast(exp.null(), STRING)
    conversions: list[exp.Expr] = []
    items: dict[str, exp.Expr] = {}
    lost: dict[str, list[exp.If]] = defaultdict(list)

    def convert(name: str, original: exp.Expr, present: Type) -> exp.Expr:
        fit = _fit(original.copy(), present, schema[name], options, 0)
        if fit.value == original:
            return original
        fitted = sql.column(f"__typed_{len(conversions)}")
        conversions.append(sql.named(fit.value, fitted.name))
        if loses := fit.loses(original, fitted):
            if fit.loses_part and MISFITS in found:
                condition = f":loses AND NOT coalesce(array_contains(json_object_keys({MISFITS}), :name), false)"
                loses = sql.template(condition, loses=loses, name=sql.string(name))
            lost[name].append(exp.If(this=loses, true=original.copy()))
        return fitted

    for name, kind in schema.items():
        values = []
        if name != options.rescued_column and (own := unclaimed.pop(options.fold(name), None)):
            values.append(convert(name, cell(own, options), found[own]))
        if folder := in_folders.get(name.lower()):
            values.append(convert(name, sql.field(sql.column(FOLDERS), folder), STRING))
        if name == options.corrupt_column and kind == STRING:
            values.append(broken.copy())
        items[name] = sql.call("coalesce", *values) if len(values) > 1 else [*values, sql.cast(exp.null(), kind)][0]

    if options.rescued_column:
        strays = [(name, cell(name, options)) for name in unclaimed.values()]
        for name, value in [*strays, (CORRUPT, broken)] if BROKEN in found else strays:
            lost[name].append(exp.If(this=sql.is_not_null(value), true=value.copy()))
        items[options.rescued_column] = _rescued(lost, with_misfits=MISFITS in found)
    rows = sql.select([exp.Star(), *conversions], raw) if conversions else raw
    named = [sql.named(value, name) for name, value in items.items()]
    return sql.select([*named, sql.named(broken.copy(), BROKEN), sql.column(FILE)], rows)


def with_file_metadata(typed: str, columns: Columns, metadata: FileMetadata | None) -> exp.Select:
    """The rows as the user's steps see them."""
    added: dict[str, exp.Expr] = {}
    rows: str | exp.Select = typed
    if metadata:
        added = {metadata.struct_column: sql.column(FILE)} if metadata.struct_column else {}
        added |= {name: sql.expression(path) for name, path in metadata.columns.items()}
        # As in Spark, a file's own column of this name hides the metadata.
        if METADATA not in by_folded_name(columns):
            rows = sql.select([exp.Star(), sql.named(sql.column(FILE), METADATA)], typed)
    own = [sql.column(name) for name in columns if name not in RESERVED]
    return sql.select([*own, *(sql.named(value, name) for name, value in added.items())], rows)


def with_binary_columns(contents: str) -> exp.Select:
    """Those that Spark's `binaryFile` format has beside the content."""
    own = {"path": "file_path", "modificationTime": "file_modification_time", "length": "file_size"}
    items = (sql.named(sql.field(sql.column(FILE), field), name) for name, field in own.items())
    return sql.select([*items, exp.Star()], contents)


def cell(name: str, options: FileOptions) -> exp.Expr:
    if options.format != "csv" or not (options.trim_leading or options.trim_trailing):
        return sql.column(name)
    blanks = "|".join([r"^\s+"] * options.trim_leading + [r"\s+$"] * options.trim_trailing)
    return sql.template(
        "nullif(nullif(regexp_replace(:text, :blanks, ''), ''), :null_value)",
        text=sql.column(name),
        blanks=sql.string(blanks),
        null_value=sql.string(options.null_value),
    )


def _rescued(lost: dict[str, list[exp.If]], *, with_misfits: bool) -> exp.Expr:
    conditions = [case.this.copy() for cases in lost.values() for case in cases]
    members = {name: exp.Case(ifs=cases) for name, cases in lost.items()}
    path = {} if "_file_path" in members else {"_file_path": sql.field(sql.column(FILE), "file_path")}
    # to_json leaves out the fields that are NULL.
    document = sql.call("to_json", sql.named_struct((members | path).items()))
    if with_misfits:
        conditions.append(sql.is_not_null(sql.column(MISFITS)))
        start = f"coalesce(concat(substring({MISFITS}, 1, length({MISFITS}) - 1), ','), '{{')"
        document = sql.template(f"concat({start}, substring(:document, 2))", document=document)
    if not conditions:
        return sql.cast(exp.null(), STRING)
    return exp.Case(ifs=[exp.If(this=sql.any_of(conditions), true=document)])


def _fit(value: exp.Expr, present: Type, wanted: Type, options: FileOptions, depth: int) -> _Fit:
    if present == wanted:
        return _Fit(value)
    match present, wanted:
        case Struct(own), Struct(fields):
            return _fit_struct(value, dict(own), dict(fields), options, depth)
        case Array(own_element), Array(element):
            return _fit_members(value, own_element, element, options, depth, "transform")
        case Map(own_key, own_value), Map(key, member) if own_key == key:
            return _fit_members(value, own_value, member, options, depth, "transform_values")
        case Atomic() | Decimal(), Atomic() | Decimal():
            if holds(wanted, present) or {present, wanted} == {TIMESTAMP, TIMESTAMP_NTZ}:
                return _Fit(sql.cast(value, wanted))
            if wanted == STRING and present != BINARY:
                return _Fit(sql.cast(value, wanted))
            if present == STRING:
                return _Fit(from_text(value, wanted, options), may_fail=True)
            if is_number(present) and is_number(wanted):
                narrowed = sql.cast(value.copy(), wanted, safe=True)
                back = sql.cast(narrowed.copy(), present, safe=True)
                exact = sql.template(
                    "CASE WHEN :back = :value THEN :narrowed END", back=back, value=value, narrowed=narrowed
                )
                return _Fit(exact, may_fail=True)
    return _Fit(sql.cast(exp.null(), wanted), may_fail=True)


def _fit_struct(value: exp.Expr, own: Columns, fields: Columns, options: FileOptions, depth: int) -> _Fit:
    unclaimed = {options.fold(name): name for name in own}
    members, losses = {}, []
    for name, kind in fields.items():
        members[name] = sql.cast(exp.null(), kind)
        if spelled := unclaimed.pop(options.fold(name), None):
            original = sql.field(value, spelled)
            fit = _fit(original.copy(), own[spelled], kind, options, depth)
            members[name] = fit.value
            losses.append(fit.loses(original, fit.value))
    losses += [sql.is_not_null(sql.field(value, name)) for name in unclaimed.values()]
    possible = [loss for loss in losses if loss]
    return _Fit(sql.rebuilt(value, members.items()), loses_part=sql.any_of(possible) if possible else None)


def _fit_members(value: exp.Expr, present: Type, wanted: Type, options: FileOptions, depth: int, how: str) -> _Fit:
    fit = _fit(sql.member(depth), present, wanted, options, depth + 1)
    converted = sql.each(how, value, depth, fit.value)
    if not (loses := fit.loses(sql.member(depth), fit.value)):
        return _Fit(converted)
    members = value if how == "transform" else sql.call("map_values", value)
    return _Fit(converted, loses_part=sql.call("coalesce", sql.each("exists", members, depth, loses), exp.false()))


def from_text(text: exp.Expr, wanted: Type, options: FileOptions) -> exp.Expr:
    """NULL unless the text is a value of the type, with no digit to spare."""
    formats: dict[Type, str | None] = {
        DATE: options.date_format,
        TIMESTAMP: options.timestamp_format,
        TIMESTAMP_NTZ: options.timestamp_ntz_format,
    }
    if pattern := formats.get(wanted):
        return sql.cast(sql.call("try_to_timestamp", text, sql.string(pattern)), wanted)
    if wanted == BOOLEAN:
        return sql.template("CASE lower(trim(:text)) WHEN 'true' THEN true WHEN 'false' THEN false END", text=text)
    if wanted == BINARY and options.format == "json":
        return sql.template("try_to_binary(:text, 'base64')", text=text)
    value = sql.cast(text.copy(), wanted, safe=True)
    if wanted in formats:
        # A cast would take a spreadsheet's day number, such as 46054, for a year. The first test only saves time.
        is_no_number = "substring(:text, 5, 1) = '-' OR NOT :text RLIKE '^ *[0-9]{5}'"
        return sql.template(f"CASE WHEN {is_no_number} THEN :value END", text=text, value=value)
    if not isinstance(wanted, Decimal):
        return value
    return sql.template(
        """CASE WHEN NOT :text RLIKE :unusual THEN :value
                WHEN :text RLIKE '[eE]' AND CAST(:value AS DOUBLE) = try_cast(:text AS DOUBLE) THEN :value END""",
        text=text,
        value=value,
        unusual=sql.string(rf"[.][0-9]{{{wanted.scale},}}[1-9]|[eE]"),
    )
