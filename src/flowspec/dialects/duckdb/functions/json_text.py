"""JSON."""

import re

from flowspec.dialects.duckdb import java_time
from flowspec.dialects.duckdb.casts import cast
from flowspec.dialects.duckdb.functions.strings import joined
from flowspec.dialects.duckdb.kinds import FLOATING, is_nested
from flowspec.dialects.duckdb.registry import function, refuse
from flowspec.dialects.duckdb.spelling import string_sql
from flowspec.dialects.duckdb.values import (
    Value,
    constant_of,
    each,
    entries,
    fill,
    let,
    listed,
    literal,
    members,
    refusal,
    typed,
    unless_null,
)
from flowspec.dialects.errors import SqlError, Unsupported
from flowspec.spec.types import (
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    INT,
    INTEGER_BITS,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    Array,
    Decimal,
    Map,
    Struct,
    Type,
)

_PATTERNS: dict[Type, str] = {
    DATE: "yyyy-MM-dd",
    TIMESTAMP: "yyyy-MM-dd'T'HH:mm:ss.SSSZZZZZ",
    TIMESTAMP_NTZ: "yyyy-MM-dd'T'HH:mm:ss.SSS",
}
_STEP = re.compile(r"\.([^.\[*]+)|\['([^'?*]+)'\]|\[(\d{1,9})\]")
_STRING = r'"(?:[^"\\]|\\.)*"'

# In an array or an object, Spark writes a character beyond 16 bits as two escapes.
_ESCAPED = (
    r"if(regexp_matches($0, '[^\x00-\x{FFFF}]'), list_aggr(list_transform(string_split($0, ''), lambda c: "
    r"if(unicode(c) < 65536, c, printf('\u%X\u%X', 55232 + unicode(c) // 1024, 56320 + unicode(c) % 1024))), "
    "'string_agg', ''), $0)"
)


def _quoted(text: object) -> str:
    return f"CAST(to_json({text}) AS VARCHAR)"


def _written(value: Value) -> Value:
    """The JSON text of a value; NULL for NULL."""
    passes_null_on = value.type in (STRING, BOOLEAN, *INTEGER_BITS)
    return Value(_json_of(value) if passes_null_on else unless_null(value, _json_of), STRING)


def _or_null(value: Value) -> Value:
    return Value(f"coalesce({_written(value)}, 'null')", STRING)


def _json_of(value: Value) -> str:
    kind = value.type
    if isinstance(kind, Struct):
        fields = (f"{_quoted(literal(str(field.name)))} || ':' || {_written(field)}" for field in members(value))
        return f"'{{' || concat_ws(',', {listed(fields)}) || '}}'"
    if isinstance(kind, Array):
        return f"'[' || {joined(each(value, _or_null), literal(','))} || ']'"
    if isinstance(kind, Map):
        if kind.key != STRING and kind.key not in INTEGER_BITS:
            raise Unsupported(f"to_json of a {kind}")
        return f"'{{' || {joined(each(entries(value), _json_entry), literal(','))} || '}}'"
    if kind in _PATTERNS:
        return _quoted(java_time.formatted(value, _PATTERNS[kind]))
    if kind in FLOATING:
        return let(lambda text: f"if(isfinite({value}), {text}, {_quoted(text)})", cast(value, STRING))
    if isinstance(kind, Decimal) and kind.scale > 6:
        # Java writes a decimal below a millionth with an exponent.
        digits = f"coalesce(nullif(ltrim(CAST(abs({value}) AS VARCHAR), '0.'), ''), '0')"
        mantissa = f"if({value} < 0, '-', '') || d[1] || if(length(d) > 1, '.' || d[2:], '')"
        small = f"{mantissa} || 'E' || (length(d) - {kind.scale + 1})"
        return f"if(abs({value}) < 0.000001, invoke(lambda d: {small}, {digits}), {cast(value, STRING)})"
    if kind in (STRING, BINARY):
        return _quoted(value if kind == STRING else f"to_base64({value})")
    return cast(value, STRING).sql


def _json_entry(entry: Value) -> Value:
    key, value = members(entry)
    return Value(f"{_quoted(cast(key, STRING))} || ':' || {_or_null(value)}", STRING)


refuse("to_json", "void")


@function("to_json", "any")
def _to_json(value: Value) -> Value:
    if not is_nested(value.type):
        raise SqlError(f"to_json takes a struct, an array or a map, not {value.type}.")
    return _written(value)


def document(text: Value) -> Value:
    """The text if it is JSON, else NULL. DuckDB takes a comma too many; Spark takes single quotes and trailing text."""
    bare = f"regexp_replace($0, '{_STRING}', '0', 'g')"
    lenient = refusal("JSON functions on single quotes, NaN, raw control characters or text after the value")

    def has(pattern: str) -> str:
        return f"regexp_matches($0, '{pattern}') AND regexp_matches({bare}, '{pattern}')"

    spare_comma, not_a_number = has(r",\s*[\]}]"), has(r"(?i)(^|[\[:,])\s*-?(nan|inf)")
    odd = r"(?s)^\s*([\[{].*[\]}]\s*[^\s\]},].*|([\[{](.*[\[{:,])?\s*)?''.*)$"
    template = (
        "CASE WHEN json_valid($0) "
        f"THEN CASE WHEN {spare_comma} THEN NULL WHEN {not_a_number} THEN {lenient} ELSE $0 END "
        f"WHEN regexp_matches({bare}, '{odd}') "
        rf"OR json_valid(regexp_replace($0, '[\x00-\x1f]', ' ', 'g')) THEN {lenient} END"
    )
    return Value(fill(template, text), STRING)


def as_text(node: Value) -> str:
    """A JSON value as Spark shows it: a string without its quotes, anything else written afresh."""
    double = cast(typed(node.sql, DOUBLE), STRING)
    # Inside an array or an object, a number that Java writes with an exponent is not rewritten.
    far = rf"regexp_matches(regexp_replace({node}, '{_STRING}', '', 'g'), '\d{{8}}\.|\b0\.000|\de')"
    odd = refusal("JSON functions that return an array or object with a very large or small fraction")
    nested = fill(_ESCAPED, Value(f"CAST({node} AS VARCHAR)", STRING))
    return (
        f"CASE WHEN json_type({node}) = 'DOUBLE' AND regexp_matches({node}, '[.eE]') THEN {double} "
        f"WHEN json_type({node}) IN ('ARRAY', 'OBJECT') THEN if({far}, {odd}, {nested}) "
        f"ELSE json_extract_string({node}, '$') END"
    )


def path_sql(steps: list[str | int]) -> str:
    path = "".join(
        f"[{step}]" if isinstance(step, int) else '."' + re.sub(r'(["\\])', r"\\\1", step) + '"' for step in steps
    )
    return string_sql("$" + path)


@function("get_json_object", "text, text")
def _get_json_object(text: Value, path: Value) -> Value:
    written = constant_of(path, "a JSON path")
    if not written.startswith("$") or _STEP.sub("", written[1:]) or " " in re.sub(r"\['.*?'\]|(?<=\w) ", "", written):
        raise Unsupported(f'the JSON path "{written}"')
    steps = [int(index) if index else name or quoted for name, quoted, index in _STEP.findall(written[1:])]
    node = Value(f"json_extract({document(text)}, {path_sql(steps)})", STRING)
    if steps and isinstance(steps[-1], str):
        return Value(let(as_text, node), STRING)
    return Value(let(lambda found: f"if(json_type({found}) = 'NULL', 'null', {as_text(found)})", node), STRING)


@function("json_object_keys", "text")
def _keys(text: Value) -> Value:
    return Value(fill("CASE WHEN json_type($0) = 'OBJECT' THEN json_keys($0) END", document(text)), Array(STRING))


@function("json_array_length", "text")
def _length(text: Value) -> Value:
    return typed(fill("CASE WHEN json_type($0) = 'ARRAY' THEN json_array_length($0) END", document(text)), INT)
