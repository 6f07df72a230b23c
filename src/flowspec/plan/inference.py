"""The schema of a source that declares none: the types that its text fits, and the user's hints on top."""

from collections.abc import Iterable, Sequence

from sqlglot import exp

from flowspec.plan.rescue import from_text
from flowspec.spec import sql
from flowspec.spec.ddl import Declared
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOUBLE,
    INT,
    TIMESTAMP,
    Array,
    Columns,
    Decimal,
    Map,
    Struct,
    Type,
    by_folded_name,
    struct,
)

_CANDIDATES: tuple[Type, ...] = (INT, BIGINT, Decimal(38, 0), DOUBLE, DATE, TIMESTAMP, BOOLEAN)
"""In order of preference."""


def candidates(options: FileOptions) -> list[Type]:
    return [kind for kind in _CANDIDATES if kind != DATE or options.prefer_date]


def misfit_count(text: exp.Expr, kind: Type, options: FileOptions) -> exp.Expr:
    """An aggregate: how many of the values speak against a candidate."""
    # CAST takes `2026` for a date and `1d` for a double, which is right when a type is asked for and not as a guess.
    shapes: dict[Type, str | None] = {
        Decimal(38, 0): r"^\s*[+-]?[0-9]+\s*$",
        DOUBLE: r"(?i)([0-9.]|nan|inf|infinity)\s*$",
        DATE: None if options.date_format else r"^\s*[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}\s*$",
        TIMESTAMP: None if options.timestamp_format else r"^\s*[0-9]{4}-[0-9]{1,2}-[0-9]",
    }
    value = from_text(text.copy(), kind, options)
    if shape := shapes.get(kind):
        value = sql.template("CASE WHEN :t RLIKE :shape THEN :value END", t=text, shape=sql.string(shape), value=value)
    return sql.template("count(:text) - count(:value)", text=text, value=value)


def with_hints(columns: Columns, hints: Iterable[Declared]) -> dict[str, Type]:
    """A hint sets a column's type and spelling, or adds it."""
    hinted: Type = struct(columns)
    for hint in hints:
        hinted = _hinted(hinted, hint.path, hint.type)
    assert isinstance(hinted, Struct)
    return dict(hinted.fields)


def _hinted(kind: Type | None, path: Sequence[str], hint: Type) -> Type:
    if not path:
        return hint
    step, rest = path[0], path[1:]
    if step == "element" and not isinstance(kind, Struct):
        return Array(_hinted(kind.element if isinstance(kind, Array) else None, rest, hint))
    if isinstance(kind, Map) and step in ("key", "value"):
        return Map(hint, kind.value) if step == "key" else Map(kind.key, _hinted(kind.value, rest, hint))
    fields = dict(kind.fields) if isinstance(kind, Struct) else {}
    old = by_folded_name(fields).get(step.lower(), step)
    fields[old] = _hinted(fields.get(old), rest, hint)
    return Struct(tuple((step if name == old else name, member) for name, member in fields.items()))
