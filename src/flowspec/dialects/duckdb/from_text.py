"""Text as another type, by the rules of Spark's ANSI cast. What does not parse is NULL.

DuckDB's own casts take too much (`2.7` and `0x1F` as integers) and too little (`2026` as a date), so they see only
text that has the ordinary shape. Everything else takes a slower path.
"""

from flowspec.dialects.duckdb import zones
from flowspec.dialects.duckdb.kinds import DATETIMES, FLOATING
from flowspec.dialects.duckdb.spelling import type_sql
from flowspec.dialects.duckdb.values import Value, fill, let, refusal
from flowspec.dialects.errors import Unsupported
from flowspec.spec.types import BINARY, BOOLEAN, DATE, INTEGER_BITS, STRING, TIMESTAMP, TIMESTAMP_NTZ, Decimal, Type

_BLANK = r"[\x00-\x20\x7f]*"
_SPACE = r"[\x00-\x20]*"
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_NAMED_DAYS = ("epoch", "now", "today", "tomorrow", "yesterday")
_DAY = r"\d{4}-\d\d-\d\d"
_TIME = rf"{_DAY}(?:[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{{1,6}})?)"

_ANY_DATE = rf"^{_BLANK}([+-]?\d{{4,7}})(?:-(\d\d?)(?:-(\d\d?)(?:[ T](?s:.*))?)?)?{_BLANK}$"
_ANY_TIMESTAMP = (
    rf"^{_BLANK}([+-]?\d{{4,6}})(?:-(\d\d?)(?:-(\d\d?)(?:[ T]([01]?\d|2[0-3])(?::([0-5]?\d)"
    rf"(?::([0-5]?\d)(?:\.(\d*))?{_SPACE}([A-Z+-][!-~]*)?)?)?)?)?)?{_BLANK}$"
)
_BARE_TIME = rf"^(?:T(\d)|{_BLANK}(\d\d?:))"
_MADE_DATE = (
    "try(make_date(CAST(p['y'] AS INTEGER), CAST(coalesce(nullif(p['m'], ''), '1') AS INTEGER), "
    "CAST(coalesce(nullif(p['d'], ''), '1') AS INTEGER)))"
)
_MADE_TIMESTAMP = (
    f"try({_MADE_DATE} + to_microseconds(CAST('0' || p['h'] AS BIGINT) * 3600000000 "
    "+ CAST('0' || p['mi'] AS BIGINT) * 60000000 + CAST('0' || p['s'] || rpad(p['f'], 6, '0') AS BIGINT)))"
)


def from_text(text: Value, kind: Type) -> str | None:
    """None if there is no such cast."""
    if kind in INTEGER_BITS:
        return _number(text, kind, r"-?\d+", rf"^{_BLANK}([+-]?\d+){_BLANK}$")
    if isinstance(kind, Decimal):
        return _number(text, kind, r"-?\d+\.?\d*", rf"^{_SPACE}({_NUMBER}){_SPACE}$")
    if kind in FLOATING:
        special = "(?i:[+-]?inf(?:inity)?|nan)|[+-]NaN"
        return _number(text, kind, r"-?\d+\.?\d*", rf"^{_SPACE}(?:({_NUMBER})[dDfF]?|({special})){_SPACE}$")
    if kind == BOOLEAN:
        template = (
            "CASE WHEN $0 = 'true' THEN TRUE WHEN $0 = 'false' THEN FALSE "
            f"WHEN regexp_full_match($0, '{_BLANK}([tT]([rR][uU][eE])?|[yY]([eE][sS])?|1){_BLANK}') THEN TRUE "
            f"WHEN regexp_full_match($0, '{_BLANK}([fF]([aA][lL][sS][eE])?|[nN][oO]?|0){_BLANK}') THEN FALSE END"
        )
        return fill(template, text)
    if kind in DATETIMES and str(text.constant).strip().lower().partition(" ")[0] in _NAMED_DAYS:
        raise Unsupported(f'a cast of "{text.constant}" to {kind}')
    if kind == DATE:
        slow = f"invoke(lambda p: {_MADE_DATE}, regexp_extract($0, '{_ANY_DATE}', ['y', 'm', 'd']))"
        return fill(f"CASE WHEN regexp_full_match($0, '{_DAY}') THEN TRY_CAST($0 AS DATE) ELSE {slow} END", text)
    if kind in (TIMESTAMP, TIMESTAMP_NTZ):
        return let(_timestamp if kind == TIMESTAMP else _timestamp_ntz, text)
    return f"encode({text})" if kind == BINARY else None


def _number(text: Value, kind: Type, ordinary: str, lenient: str) -> str:
    core = f"regexp_extract($0, '{lenient}', 1)"
    if kind in FLOATING:
        odd = refusal("a cast of hexadecimal text to a floating-point number")
        core = f"if(regexp_matches($0, '0[xX][0-9a-fA-F.]+[pP]'), {odd}, {core} || regexp_extract($0, '{lenient}', 2))"
    if isinstance(kind, Decimal):
        # DuckDB checks the digits before an exponent against the precision.
        core = f"CAST(TRY_CAST({core} AS DECIMAL(38,{kind.scale})) AS VARCHAR)"
    return fill(f"TRY_CAST(if(regexp_full_match($0, '{ordinary}'), $0, {core}) AS {type_sql(kind)})", text)


def _with_parts(text: str, body: object) -> str:
    parts = f"regexp_extract({text}, '{_ANY_TIMESTAMP}', ['y', 'm', 'd', 'h', 'mi', 's', 'f', 'zone'])"
    return f"invoke(lambda p: invoke(lambda clock: {body}, {_MADE_TIMESTAMP}), {parts})"


_CLOCK, _ZONE = Value("clock", TIMESTAMP_NTZ), Value("p['zone']", STRING)


def _timestamp(text: Value) -> str:
    today = rf"regexp_replace({text}, '{_BARE_TIME}', CAST(current_date AS VARCHAR) || ' \1\2')"
    zone = Value(f"coalesce(nullif(p['zone'], ''), {zones.SESSION})", STRING)
    in_utc = f"if({zones.SESSION} = 'UTC', '{_TIME}?|', '') || '{_TIME}Z'"
    return (
        f"CASE WHEN regexp_full_match({text}, {in_utc}) THEN make_timestamptz(epoch_us(TRY_CAST({text} AS TIMESTAMP))) "
        f"WHEN regexp_full_match({text}, '{_TIME}[+-](0\\d|1[0-7]):[0-5]\\d') "
        f"THEN make_timestamptz(epoch_us(TRY_CAST({text} AS TIMESTAMPTZ))) "
        f"ELSE {_with_parts(today, zones.instant_in(_CLOCK, zone))} END"
    )


def _timestamp_ntz(text: Value) -> str:
    known_zone = f"CASE WHEN p['zone'] = '' OR {zones.instant_in(_CLOCK, _ZONE)} IS NOT NULL THEN clock END"
    return (
        f"CASE WHEN regexp_full_match({text}, '{_TIME}?') THEN TRY_CAST({text} AS TIMESTAMP) "
        f"ELSE {_with_parts(text.sql, known_zone)} END"
    )
