"""A JSON file may be lines, an array, or pretty-printed objects. This turns the last two into the first."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from flowspec.engines.text.json_values import records
from flowspec.engines.text.text_file import TextFile
from flowspec.runner.engine import FlowFailed

_CHUNK = 1 << 20
# A string cannot hold a line break, so an unclosed one does not swallow the lines after it.
_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_TOKEN = re.compile(rf'{_STRING}|[{{}}"]')


def _object(depth: int) -> str:
    inner = f"|{_object(depth - 1)}" if depth else ""
    return rf'\{{[^"{{}}]*+(?:(?:{_STRING}{inner})[^"{{}}]*+)*+\}}'


_NEXT_OBJECT = re.compile(rf"[ \t\r\n\[\],]*+({_object(6)})")
"""Takes at once what would otherwise be followed token by token."""


def layout(source: TextFile) -> Literal["lines", "array", "objects"]:
    with source.opened() as file:
        start = file.read(1 << 16)
    if "\0" in start[:4]:
        raise FlowFailed(f'{source.path} seems to be UTF-16: set the reader option "encoding".')
    first, *others = islice((line for line in [*start.splitlines(), "x"] if line.strip()), 3)
    if first.lstrip().startswith("["):
        return "array"
    if not first.lstrip().startswith("{") or records(first, source.options) is not None:
        return "lines"
    # The first line is broken, or the start of an object that goes on below.
    goes_on = first.rstrip().endswith(("{", "[", ",", ":")) or others[0].lstrip().startswith((",", "}"))
    has_whole = any(line.startswith("{") and records(line, source.options) for line in others)
    return "objects" if goes_on and not has_whole else "lines"


def record_texts(source: TextFile) -> Iterator[str]:
    return source.bare_lines() if layout(source) == "lines" else _outer_objects(source)


def _outer_objects(source: TextFile) -> Iterator[str]:
    """Each outermost object on one line. Any other text but an array's own signs comes too, and will not parse."""
    with source.opened() as file:
        text, position, start, depth = "", 0, 0, 0
        is_complete = False
        while True:
            while position == start and (whole := _NEXT_OBJECT.match(text, position)):
                yield _on_one_line(whole[1])
                start = position = whole.end()
            token = _TOKEN.search(text, position)
            if not is_complete and (not token or (token[0] == '"' and "\n" not in text[token.start() :])):
                more = file.read(max(_CHUNK, len(text) - start))
                text, position, start, is_complete = text[start:] + more, position - start, 0, not more
                continue
            if not token:
                yield from _leftover(text[start:], is_object=depth > 0)
                return
            sign, position = token[0], token.end()
            if sign == "{":
                if depth == 0:
                    yield from _leftover(text[start : token.start()], is_object=False)
                    start = token.start()
                depth += 1
            if depth and sign == "}":
                depth -= 1
                if depth == 0:
                    yield _on_one_line(text[start:position])
                    start = position


def _on_one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")


def _leftover(text: str, *, is_object: bool) -> Iterator[str]:
    if rest := text.strip() if is_object else text.strip(" \t\r\n[],"):
        yield rest
