"""Splits JSON records into what a schema can hold exactly, and the rest.

What to do with each type is worked out once, and not for every value.
"""

import decimal
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from flowspec.engines.text.json_values import LAST_SECOND, Record
from flowspec.spec.exact_json import NOT_FINITE, Integer, Number, dump
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import (
    BOOLEAN,
    DOUBLE,
    FLOAT,
    INTEGER_BITS,
    STRING,
    TIMESTAMP,
    VOID,
    Array,
    Columns,
    Decimal,
    Map,
    Struct,
    Type,
)

type Fit = Callable[[Any], tuple[Any, bool]]
"""Gives as much of a value as fits, and whether that is all of it."""

_LARGEST: dict[Type, float] = {DOUBLE: math.inf, FLOAT: 3.4028235e38}
_EXACT = decimal.Context(prec=100, traps=[decimal.Inexact, decimal.InvalidOperation])
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")


class Fitter:
    def __init__(self, schema: Columns, options: FileOptions) -> None:
        self._fold = options.fold
        self._fields = {options.fold(name): (name, _fit(kind, options)) for name, kind in schema.items()}

    def split(self, record: Record) -> tuple[Record, Record]:
        fitting, misfits = {}, {}
        for key, value in record.items():
            if value is None:
                continue
            name, fit = self._fields.get(self._fold(key)) or (key, None)
            # Of two spellings, the schema's own is the column.
            if fit is None or name in fitting or (key != name and record.get(name) is not None):
                misfits[key] = value
                continue
            fitting[name], is_whole = fit(value)
            if not is_whole:
                misfits[name] = value
        return fitting, misfits


def _fit(kind: Type, options: FileOptions) -> Fit:
    match kind:
        case Struct(fields):
            return partial(_struct, Fitter(dict(fields), options))
        case Array(element):
            return partial(_array, _fit(element, options))
        case Map(key, member):
            return partial(_map, _fit(member, options)) if key == STRING else _fit(VOID, options)
    as_text = _scalar(kind, options)
    return lambda value: (None, True) if value is None else (text := as_text(value), text is not None)


def _struct(fitter: Fitter, value: Any) -> tuple[Any, bool]:
    if not isinstance(value, dict):
        return None, value is None
    fitting, misfits = fitter.split(value)
    return fitting, not misfits


def _array(fit: Fit, value: Any) -> tuple[Any, bool]:
    if not isinstance(value, list):
        return None, value is None
    items = list(map(fit, value))
    return [item for item, _ in items], all(is_whole for _, is_whole in items)


def _map(fit: Fit, value: Any) -> tuple[Any, bool]:
    if not isinstance(value, dict):
        return None, value is None
    members, is_whole = _array(fit, list(value.values()))
    return dict(zip(value, members, strict=True)), is_whole


def _scalar(kind: Type, options: FileOptions) -> Callable[[Any], str | None]:
    """To text that DuckDB casts exactly. Dates, times and binary stay text, for `plan.rescue` to parse."""
    if kind == STRING:
        return lambda value: value if isinstance(value, str) else dump(value)
    if kind == BOOLEAN:
        return lambda value: dump(value) if isinstance(value, bool) else None
    if bits := INTEGER_BITS.get(kind):
        return partial(_integer, range(-(1 << bits - 1), 1 << bits - 1))
    if kind in _LARGEST:
        return partial(_floating, _LARGEST[kind])
    if isinstance(kind, Decimal):
        return partial(_decimal, decimal.Decimal(1).scaleb(-kind.scale), 10 ** (kind.precision - kind.scale))
    if kind == TIMESTAMP and not options.timestamp_format:
        return _timestamp
    return _string if kind != VOID else lambda value: None


def _integer(allowed: range, value: Any) -> str | None:
    return value if isinstance(value, Integer) and len(value) < 40 and int(value) in allowed else None


def _floating(largest: float, value: Any) -> str | None:
    if isinstance(value, Integer) and len(value) < 40:
        value = Number(int(value))
    if isinstance(value, Number) and abs(float(value)) < largest:
        return value
    return NOT_FINITE.get(value) if isinstance(value, str) else None


def _decimal(step: decimal.Decimal, limit: int, value: Any) -> str | None:
    if not (isinstance(value, str) and _DECIMAL.fullmatch(value)):
        return None
    try:
        number = _EXACT.quantize(decimal.Decimal(value), step)
    except ArithmeticError:
        return None
    return f"{number:f}" if number.copy_abs() < limit else None


def _timestamp(value: Any) -> str | None:
    seconds = _integer(range(LAST_SECOND + 1), value)
    return datetime.fromtimestamp(int(seconds), UTC).isoformat() if seconds else _string(value)


def _string(value: Any) -> str | None:
    return value if type(value) is str else None
