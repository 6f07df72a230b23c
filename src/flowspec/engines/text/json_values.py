"""JSON records in Python, exactly: every digit of a number is kept, and nothing is coerced."""

import json
import re
from typing import Any

from flowspec.plan.evolution import storable
from flowspec.spec.exact_json import Integer, Number, dump
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import (
    BIGINT,
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    VOID,
    Array,
    Decimal,
    Map,
    Struct,
    Type,
)

type Record = dict[str, Any]

_SINGLE_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'""")
LAST_SECOND = 253402300799


def _object(pairs: list[tuple[str, Any]]) -> Record:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is repeated")
    return members


DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=Integer, parse_float=Number, parse_constant=Number)


def records(line: str, options: FileOptions) -> list[Record] | None:
    """None unless the line is an object, or an array of them."""
    try:
        value = DECODER.decode(line)
        if "\\u" in line:
            # Half of a surrogate pair is valid JSON, but not text.
            dump(value).encode()
    except (ValueError, RecursionError):
        standard = _SINGLE_QUOTED.sub(_double_quoted, line) if options.single_quotes and "'" in line else line
        return None if standard == line else records(standard, FileOptions(single_quotes=False))
    found = value if isinstance(value, list) else [value]
    return found if all(isinstance(record, dict) for record in found) else None


def _double_quoted(string: re.Match[str]) -> str:
    if string[1] is None:
        return string[0]
    return '"' + re.sub(r'\\.|"', lambda sign: {"\\'": "'", '"': '\\"'}.get(sign[0], sign[0]), string[1]) + '"'


def as_read(kind: Type) -> Type:
    """JSON has these only as text."""
    match kind:
        case Struct(fields):
            return Struct(tuple((name, as_read(member)) for name, member in fields))
        case Array(element):
            return Array(as_read(element))
        case Map(key, value):
            return Map(key, as_read(value))
    return STRING if kind in (DATE, TIMESTAMP, TIMESTAMP_NTZ, BINARY) else storable(kind)


def widened(kind: Type, value: Any, hinted: Type | None, options: FileOptions) -> Type:
    """The narrowest type for a value and for all that gave `kind`. VOID stands for nothing but NULLs so far."""
    if value is None:
        return kind
    if isinstance(value, dict) and (options.infer_types or isinstance(hinted, Struct)):
        if kind != VOID and not isinstance(kind, Struct):
            return STRING
        fields = {name.lower(): (name, member) for name, member in kind.fields} if isinstance(kind, Struct) else {}
        hints = {name.lower(): member for name, member in hinted.fields} if isinstance(hinted, Struct) else {}
        for key, member in value.items():
            if name := key.strip():
                spelled, before = fields.get(name.lower(), (name, VOID))
                fields[name.lower()] = spelled, widened(before, member, hints.get(name.lower()), options)
        return Struct(tuple(sorted(fields.values(), key=lambda field: field[0]))) if fields else VOID
    if isinstance(value, list) and (options.infer_types or isinstance(hinted, Array)):
        if kind != VOID and not isinstance(kind, Array):
            return STRING
        element = kind.element if isinstance(kind, Array) else VOID
        for item in value:
            element = widened(element, item, hinted.element if isinstance(hinted, Array) else None, options)
        return Array(element)
    own = _scalar_type(value) if options.infer_types and not options.primitives_as_string else STRING
    if kind in (VOID, own):
        return own
    numbers: list[Type] = [BIGINT, Decimal(38, 0), DOUBLE]
    return max(kind, own, key=numbers.index) if kind in numbers and own in numbers else STRING


def _scalar_type(value: Any) -> Type:
    if isinstance(value, Integer) and len(value) <= 38:
        return BIGINT if -(1 << 63) <= int(value) < 1 << 63 else Decimal(38, 0)
    return DOUBLE if isinstance(value, Number) else BOOLEAN if isinstance(value, bool) else STRING
