"""The exact JSON of `text.json_values`, as Spark SQL. Each function takes SQL and gives SQL.

Spark's parser sends numbers through a double and cannot say whether a value was quoted. So each scalar is first
*marked*: the string `"abc"` becomes `"|abc"`, and the literal `1.10` becomes `"1.10|"`. Read as text, a marked value
then shows its kind by its first character, and has every digit that it was written with.
"""

from collections import defaultdict
from collections.abc import Iterable

from sqlglot import exp

from flowspec.engines.spark.session import literal
from flowspec.engines.text.json_values import LAST_SECOND, as_read
from flowspec.plan.rescue import from_text
from flowspec.spec import sql
from flowspec.spec.exact_json import NOT_FINITE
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
    Decimal,
    Map,
    Struct,
    Type,
)

_BODY = r'(?:[^"\\]++|\\.)*+'
_NOT_FINITE = "NaN|-?Infinity"
"""These are read bare, but JSON can have them only in quotes."""
_LITERAL = rf"-?(?:0|[1-9]\d*+)(?:\.\d++)?+(?:[eE][+-]?\d++)?+|true|false|{_NOT_FINITE}"
_WHOLE_CHARACTERS = r"\A(?:[^\\]++|\\[^u]|\\u(?![dD][89a-fA-F])|\\u[dD][89abAB]..\\u[dD][c-fC-F])*+\z"
_DEEPEST = 64


def _replaced(text: str, pattern: str, replacement: str) -> str:
    return f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)})"


def _matches(text: str, pattern: str) -> str:
    return f"({text} RLIKE {literal(pattern)})"


def let(name: str, value: str, body: str) -> str:
    """Spark would work a repeated expression out each time."""
    return f"transform(array({value}), {name} -> {body})[0]"


def outer_objects(document: str) -> str:
    """As `text.json_documents` splits a file that is not lines."""
    string, nested = r'"(?:[^"\\\n]++|\\.)*+"', ""
    for _ in range(_DEEPEST):
        nested = rf'\{{(?:[^"{{}}]++|{string}|"{nested and "|"}{nested})*+\}}'
    pattern = rf'{nested}|\{{(?s:.*)|(?:[^"{{]++|{string}|")++'
    piece = r"CASE WHEN startswith(piece, '{') THEN translate(piece, '\r\n', '  ') ELSE btrim(piece, ' \t\r\n[],') END"
    return f"transform(regexp_extract_all({document}, {literal(pattern)}, 0), piece -> {piece})"


def marked_records(line: str, options: FileOptions) -> str:
    """An array of marked objects. NULL unless the line is an object, or an array of them."""
    text = _double_quoted(line) if options.single_quotes else line
    marked = _replaced(text, rf'"({_BODY})"|((?>{_LITERAL}))(?!\s*+:)', '"$2|$1"')
    # The variant parser refuses a repeated key, but stops at the first value's end. Only our own 0 is unmarked.
    is_valid = "try_variant_get(try_parse_json(concat('[', marked, ',0]')), '$[1]', 'string') = '0'"
    is_text = f"(NOT contains(marked, {literal(chr(92) + 'u')}) OR {_matches('marked', _WHOLE_CHARACTERS)})"
    objects = let(
        "items", _items("marked"), "CASE WHEN forall(items, item -> startswith(item, '{') <=> true) THEN items END"
    )
    is_object = _matches("marked", r"^\s*+\{")
    records = f"CASE WHEN {is_object} THEN array(marked) ELSE {objects} END"
    return let("marked", marked, f"CASE WHEN {is_valid} AND {is_text} THEN {records} END")


def _double_quoted(line: str) -> str:
    tokens = rf"""(?s)"{_BODY}"|'(?:[^'\\]++|\\.)*+'|[^"']++|."""
    body = "substr(token, 2, length(token) - 2)"
    body = _replaced(_replaced(body, r"\\(')|(\\.)", "$1$2"), rf'\G({_BODY})"', r'$1\\"')
    token = f"""CASE WHEN {_matches("token", "(?s)^'.")} THEN concat('"', {body}, '"') ELSE token END"""
    converted = f"array_join(transform(regexp_extract_all({line}, {literal(tokens)}, 0), token -> {token}), '')"
    has_any = _matches(line, rf"""\A(?:[^"']++|"{_BODY}")*+'""")
    return f"CASE WHEN {has_any} THEN {converted} ELSE {line} END"


def skeleton(record: str) -> str:
    """A marked record with one stand-in for all the values of each type."""
    record = _replaced(record, rf'("\|{_BODY}"\s*+:)|("\|){_BODY}(")', "$1$2$3")
    fraction = rf"\d++[.eE][^|]*+|{_NOT_FINITE}"
    for digits, stand_in in {r"\d{1,18}|[1-8]\d{18}": "0", r"\d{20,37}": "9" * 20, fraction: "0.5"}.items():
        record = _replaced(record, rf'"-?(?:{digits})\|"(?!\s*+:)', f'"{stand_in}|"')
    return record


def members(value: str) -> str:
    return f"from_json({value}, 'MAP<STRING, STRING>')"


def _items(value: str) -> str:
    return f"from_json({value}, 'ARRAY<STRING>')"


def _text(value: str) -> str:
    nested = _replaced(value, rf'(")\|({_BODY}")|("(?:{_NOT_FINITE}))\|(")|"([^"|]++)\|"', "$1$2$3$4$5")
    return f"""CASE WHEN startswith({value}, '|') THEN substr({value}, 2)
                    WHEN endswith({value}, '|') THEN trim(TRAILING '|' FROM {value}) ELSE {nested} END"""


def member_json(key: str, value: str) -> str:
    """`"key":value` as it was written, without its blanks."""

    def string(text: str) -> str:
        return f"btrim(to_json(array({text})), '[]')"

    needs_quotes, text = _matches(value, rf"^(?:{_NOT_FINITE})?\|"), _text(value)
    return f"concat({string(f'substr({key}, 2)')}, ':', CASE WHEN {needs_quotes} THEN {string(text)} ELSE {text} END)"


class Fitting:
    """Splits marked values into what a type can hold exactly, and the rest. `depth` keeps nested lambdas apart."""

    def __init__(self, options: FileOptions) -> None:
        self.options = options

    def spelled(self, record: str, kind: Struct, depth: int = 0) -> str:
        """An object's members that are not null, under the schema's spelling. Of two, its own is the column."""
        present = f"map_filter({members(record)}, (key, member) -> member IS NOT NULL)"
        if self.options.case_sensitive or not kind.fields:
            return present

        def folded(key: str) -> str:
            return rf"lower(btrim(substr({key}, 2), ' \t\r\n'))"

        names = {self.options.fold(name): f"|{name}" for name, _ in kind.fields}
        own = f"try_element_at({_map(names.items())}, {folded('key')})"
        held = f"held{depth}"
        first = f"filter(map_keys({held}), other -> {folded('other')} = {folded('key')})[0]"
        key = f"CASE WHEN NOT map_contains_key({held}, {own}) AND key = {first} THEN {own} ELSE key END"
        return let(held, present, f"transform_keys({held}, (key, member) -> {key})")

    def fields(self, spelled: str, kind: Struct, depth: int = 0) -> str:
        values = {name: f"try_element_at({spelled}, {literal('|' + name)})" for name, _ in kind.fields}
        pairs = (f"{literal(name)}, {self._value(values[name], member, depth + 1)}" for name, member in kind.fields)
        return f"named_struct({', '.join(pairs)})"

    def misfits(self, spelled: str, kind: Struct, depth: int = 0) -> str:
        """The members that the fields do not wholly hold."""
        keys = defaultdict(list)
        for name, member in kind.fields:
            keys[member].append(literal(f"|{name}"))
        cases = " ".join(
            f"WHEN key{depth} IN ({', '.join(names)}) THEN NOT {self._is_whole(f'value{depth}', member, depth + 1)}"
            for member, names in keys.items()
        )
        return f"map_filter({spelled}, (key{depth}, value{depth}) -> CASE {cases} ELSE true END)" if cases else spelled

    def _value(self, value: str, kind: Type, depth: int) -> str:
        inner = f"value{depth}"
        match kind:
            case Struct():
                fitted = let(inner, self.spelled(value, kind, depth), self.fields(inner, kind, depth))
            case Array(element):
                fitted = f"transform({_items(value)}, {inner} -> {self._value(inner, element, depth + 1)})"
            case Map(key, member) if key == STRING:
                keyed = f"transform_keys({members(value)}, (key, member) -> substr(key, 2))"
                fitted = f"transform_values({keyed}, (key, {inner}) -> {self._value(inner, member, depth + 1)})"
            case _:
                return f"try_cast({self._scalar(value, kind)} AS {as_read(kind)})"
        return f"CASE WHEN {_has_shape(value, kind)} THEN {fitted} END"

    def _is_whole(self, value: str, kind: Type, depth: int) -> str:
        inner = f"value{depth}"
        match kind:
            case Struct():
                whole = f"size({self.misfits(self.spelled(value, kind, depth), kind, depth)}) = 0"
            case Array(member) | Map(_, member) if not isinstance(kind, Map) or kind.key == STRING:
                values = _items(value) if isinstance(kind, Array) else f"map_values({members(value)})"
                whole = f"forall({values}, {inner} -> {inner} IS NULL OR {self._is_whole(inner, member, depth + 1)})"
            case _:
                return "true" if kind == STRING else f"({self._value(value, kind, depth)} IS NOT NULL)"
        return f"({_has_shape(value, kind)} AND {whole})"

    def _scalar(self, value: str, kind: Type) -> str:
        """Dates, times and binary stay text, for `plan.rescue` to parse."""
        bare, is_integer = f"btrim({value}, '|')", _matches(value, r"^-?\d++\|")
        if kind == STRING:
            return _text(value)
        if kind == BOOLEAN:
            return f"CASE {value} WHEN 'true|' THEN true WHEN 'false|' THEN false END"
        if kind in INTEGER_BITS:
            return f"CASE WHEN {is_integer} THEN {bare} END"
        if kind in (DOUBLE, FLOAT):
            fits = f"{_matches(value, '^-?[0-9]')} AND abs(try_cast({bare} AS {kind})) < double('inf')"
            return f"CASE WHEN {fits} THEN {bare} ELSE try_element_at({_map(NOT_FINITE.items())}, {bare}) END"
        if isinstance(kind, Decimal):
            is_number = _matches(value, r"^\|?[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?\|?\z")
            return f"CASE WHEN {is_number} THEN {sql.to_spark(from_text(exp.Var(this=bare), kind, self.options))} END"
        if kind == VOID or isinstance(kind, Map):
            return "NULL"
        seconds = ""
        if kind == TIMESTAMP and not self.options.timestamp_format:
            moment = f"TIMESTAMP_NTZ '1970-01-01 00:00:00' + INTERVAL '1' SECOND * CAST({bare} AS BIGINT)"
            is_moment = f"{is_integer} AND try_cast({bare} AS BIGINT) BETWEEN 0 AND {LAST_SECOND}"
            seconds = f"WHEN {is_moment} THEN concat(CAST({moment} AS STRING), 'Z')"
        return f"CASE WHEN startswith({value}, '|') THEN substr({value}, 2) {seconds} END"


def _has_shape(value: str, kind: Type) -> str:
    return f"startswith({value}, '{'[' if isinstance(kind, Array) else '{'}')"


def _map(pairs: Iterable[tuple[str, str]]) -> str:
    return f"map({', '.join(literal(text) for pair in pairs for text in pair)})"
