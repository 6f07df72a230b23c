"""Regular expressions for the JSON lines that an engine's own parser reads into a schema exactly.

Such a parser rounds 2.7 into an INT, drops unknown fields and sends numbers through a double on their way to text. A
line that matches gives it no chance to. They need not match every good line: the others are read more slowly.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from flowspec.spec.exact_json import Number
from flowspec.spec.types import (
    BOOLEAN,
    DOUBLE,
    FLOAT,
    INTEGER_BITS,
    STRING,
    VOID,
    Array,
    Atomic,
    Decimal,
    Map,
    Struct,
    Type,
)

_GAP = r"[ \t]*"
_HEX = "[0-9a-fA-F]"
# Not half of a surrogate pair, and not a control character, which each parser writes out again in its own way.
_CODE = f"(?:00[2-9a-fA-F]|(?:0[1-9a-fA-F]|[1-9a-cA-Ce-fE-F]{_HEX}|[dD][0-7]){_HEX}){_HEX}"
_STRING = rf'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u{_CODE})*"'
_SAFE_DIGITS = {8: 2, 16: 4, 32: 9, 64: 18}
_SAFE_STARTS = {8: "1[01]", 16: r"[12]\d", 32: r"1\d", 64: r"[1-8]\d"}
"""Of numbers with one digit more, such as the seconds since 1970 in an INT."""
# What comes back from a double as it was written: at most 15 digits, and no zero at the end.
_FRACTION = r"-?[1-9]\d{0,7}\.(?:\d{0,6}[1-9]|0)|-?0\.0{0,2}[1-9](?:\d{0,6}[1-9])?"
_LITERAL = rf"{_STRING}|true|false|0|-?[1-9]\d{{0,17}}|{_FRACTION}"
_NUMBER = r"-?(?:0|[1-9]\d{0,29})(?:\.\d+)?(?:[eE][+-]?\d\d?)?"
VERBATIM = Atomic("VERBATIM")
"""In place of STRING, where the engine takes the trouble to keep each number as it was written."""
MISFITS_OF: dict[Type, str] = {
    **dict.fromkeys(INTEGER_BITS, rf"{_STRING}|true|false|0\.0|{_FRACTION}"),
    # NaN, Infinity and INF fit, and are told by their last letters.
    **dict.fromkeys([FLOAT, DOUBLE], r'"(?:[^"\\\x00-\x1f]*[^"\\\x00-\x1fNyF])?"|true|false'),
    BOOLEAN: f"{_STRING}|0|1",
}
"""The usual values of a wrong type. Each comes back from a parser as it was written."""
_MAX_DEPTH = 4
"""A list repeats its members' pattern, so a pattern doubles with each level."""


class OrMisfit(Atomic):
    """In place of a type, where the engine sets its `MISFITS_OF` aside itself."""


def _integer(digits: int) -> str:
    return rf"-?(?:0|[1-9]\d{{0,{digits - 1}}})" if digits else "-?0"


def _list(opening: str, member: str, closing: str) -> str:
    return rf"\{opening}{_GAP}(?:{member}(?:{_GAP},{_GAP}{member})*{_GAP})?\{closing}"


def _key(name: str) -> str:
    return re.sub(r"[^\w\s\x80-\U0010ffff]", r"\\\g<0>", json.dumps(name, ensure_ascii=False))


def _scalar(kind: Type) -> str:
    if isinstance(kind, OrMisfit):
        return f"{_scalar(Atomic(kind.name))}|{MISFITS_OF[Atomic(kind.name)]}"
    if bits := INTEGER_BITS.get(kind):
        return rf"-?{_SAFE_STARTS[bits]}\d{{{_SAFE_DIGITS[bits] - 1}}}|{_integer(_SAFE_DIGITS[bits])}"
    if isinstance(kind, Decimal):
        number = _integer(kind.precision - kind.scale) + (rf"(?:\.\d{{1,{kind.scale}}})?" if kind.scale else "")
        return f'{number}|"{number}"'
    patterns: dict[Type, str] = {
        STRING: _LITERAL,
        VERBATIM: f"{_STRING}|true|false|{_NUMBER}",
        BOOLEAN: "true|false",
        DOUBLE: rf"{_integer(18)}(?:\.\d+)?(?:[eE][+-]?\d\d?)?",
        FLOAT: rf"{_integer(18)}(?:\.\d+)?",
        VOID: "null",
    }
    return patterns.get(kind, _STRING)


def needs_verbatim(value: Any) -> bool:
    """Whether it has a number that would come back from a double written in another way, or might."""
    if isinstance(value, dict | list):
        return any(map(needs_verbatim, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Number) and not re.fullmatch(_LITERAL, value)


def like(sample: Any, kind: Type, depth: int = 0) -> str:
    """Values that have the same keys in the same order as a sample, and so no key twice."""
    if isinstance(kind, Struct):
        fields = dict(kind.fields)
        keys = [key for key in sample if key in fields] if isinstance(sample, dict) else list(fields)
        values = sample if isinstance(sample, dict) else {}
        members = [f"{_key(key)}{_GAP}:{_GAP}(?:{like(values.get(key), fields[key], depth + 1)}|null)" for key in keys]
        return rf"\{{{_GAP}{f'{_GAP},{_GAP}'.join(members)}{_GAP}\}}"
    if isinstance(kind, Array) and depth <= _MAX_DEPTH:
        first = sample[0] if isinstance(sample, list) and sample else None
        return _list("[", f"(?:{like(first, kind.element, depth + 1)}|null)", "]")
    if kind in (STRING, VERBATIM) and isinstance(sample, dict | list) and depth < _MAX_DEPTH:
        shape = Array(kind) if isinstance(sample, list) else Struct(tuple((key, kind) for key in sample))
        return f"{_scalar(kind)}|{like(sample, shape, depth)}"
    return "null" if isinstance(kind, Array | Map) else _scalar(kind)


def in_any_order(kind: Type, depth: int = 0) -> str:
    """Values with any of the keys in any order. These could repeat a key: see `object_paths`."""
    if isinstance(kind, Struct | Array | Map) and depth > _MAX_DEPTH:
        return "null"
    if isinstance(kind, Array):
        return _list("[", f"(?:{in_any_order(kind.element, depth + 1)}|null)", "]")
    if isinstance(kind, Map):
        member = f"{_STRING}{_GAP}:{_GAP}(?:{in_any_order(kind.value, depth + 1)}|null)"
        return _list("{", member, "}") if kind.key == STRING else "null"
    if not isinstance(kind, Struct):
        return _scalar(kind)
    keys_by_value: dict[str, list[str]] = {}
    for name, member_kind in kind.fields:
        is_addressable = not isinstance(member_kind, Struct | Array | Map) or re.fullmatch(r"[\w -]+", name)
        keys_by_value.setdefault(in_any_order(member_kind, depth + 1) if is_addressable else "null", []).append(
            _key(name)
        )
    members = "|".join(f"(?:{'|'.join(keys)}){_GAP}:{_GAP}(?:{value}|null)" for value, keys in keys_by_value.items())
    return _list("{", f"(?:{members})", "}")


def object_paths(kind: Type, path: str = "$") -> Iterator[str]:
    """The JSON path of each object that `in_any_order` lets through."""
    if isinstance(kind, Struct | Map):
        yield path
    match kind:
        case Struct(fields):
            for name, member in fields:
                if re.fullmatch(r"[\w -]+", name):
                    yield from object_paths(member, f'{path}."{name}"')
        case Array(element):
            yield from object_paths(element, f"{path}[*]")
        case Map(_, value):
            yield from object_paths(value, f"{path}.*")


def whole_line(patterns: list[str]) -> str:
    return f"{_GAP}(?:{'|'.join(patterns)}){_GAP}"


def for_spark(pattern: str) -> str:
    """Java recurses for each repetition that is not possessive, and does not print every fraction as it was written."""
    possessive = pattern.replace(")*", ")*+").replace(_GAP, f"{_GAP}+").replace(r"\x1f]|", r"\x1f]++|")
    # Java looks single characters up in a table, which is a third quicker than testing a range.
    listed = possessive.replace(r"\x00-\x1f", "".join(rf"\x{code:02x}" for code in range(32)))
    return rf"\A{listed.replace(f'|{_FRACTION}', '')}\z"
