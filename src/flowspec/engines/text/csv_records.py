"""CSV records, read in Python.

Not with the `csv` module, which cannot tell `""` from an empty field, drops every backslash when one is the escape,
and loses the good lines that follow an unclosed quote.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from flowspec.spec.file_options import FileOptions

MAX_QUOTED_LINES = 10_000
BACKSLASH_HINT = 'Set the reader option "escape" to a backslash, or to a quote if that line is simply broken.'
UNSPLIT: list[str | None] = []
"""In place of the fields of a record that any reader of standard CSV gets right."""


class Record(NamedTuple):
    text: str
    fields: list[str | None] | None
    """None if its quotes make no sense. An empty field is None, unless it is quoted."""
    line: int


class Dialect:
    def __init__(self, options: FileOptions) -> None:
        self.options = options
        self.separator = options.separator or ","
        self.quote = options.quote
        self.escape = options.escape or options.quote
        is_usual = self.quote == self.escape == '"' and self.separator in (",", ";", "|", "\t")
        self.usual_separator = self.separator if is_usual else None
        quote, escape, separator = map(re.escape, (self.quote or "\0", self.escape or "\0", self.separator))
        self._escaped = re.compile(f"{quote}{quote}" if escape == quote else f"{escape}[{quote}{escape}]")
        inside = f"(?:[^{quote}{escape}]+|{self._escaped.pattern}|[^{quote}])*+"
        padding = "" if self.separator == " " else " *"
        self._field = re.compile(
            rf"(?:{padding}{quote}({inside}){quote}{padding}|(?!{padding}{quote})([^\r\n]*?))({separator}|\Z)"
        )
        self._unclosed = re.compile(rf"{padding}{quote}{inside}\Z")

    def records(self, lines: Iterator[str], *, unsplit_width: int = 0) -> Iterator[Record]:
        """Without blank lines, rows of empty fields and comments. Standard lines of `unsplit_width` are `UNSPLIT`."""
        options, separator = self.options, re.escape(self.separator)
        field = f'(?:"[^"]*+(?:""[^"]*+)*+"|[^"{separator}]*+)'
        standard = re.compile(f"(?:{field}{separator}){{{max(unsplit_width - 1, 0)}}}{field}")
        is_standard = standard.fullmatch if unsplit_width and self.usual_separator else None
        numbered = islice(enumerate(lines, 1), options.skip_rows, None)
        ahead: deque[tuple[int, str]] = deque()
        while entry := ahead.popleft() if ahead else next(numbered, None):
            number, line = entry
            text = line.rstrip("\r\n")
            if not text.replace(self.separator, "").strip() or (options.comment and text.startswith(options.comment)):
                continue
            if is_standard and is_standard(text):
                yield Record(text, UNSPLIT, number)
                continue
            if not self.quote or self.quote not in text:
                yield Record(text, [field or None for field in text.split(self.separator)], number)
                continue
            fields, is_open = self._split(text)
            taken = [line]
            while is_open and options.multi_line is not False and len(taken) < MAX_QUOTED_LINES:
                if len(ahead) < len(taken):
                    if not (entry := next(numbered, None)):
                        break
                    ahead.append(entry)
                taken.append(ahead[len(taken) - 1][1])
                if self.quote in taken[-1]:
                    fields, is_open = self._split("".join(taken).rstrip("\r\n"))
            # If the quote never closes properly, only its own line is broken.
            for _ in taken[1:] if fields else ():
                ahead.popleft()
            yield Record("".join(taken).rstrip("\r\n") if fields else text, fields, number)

    def _split(self, text: str) -> tuple[list[str | None] | None, bool]:
        """The fields, or None and whether the text ends inside a quote."""
        fields: list[str | None] = []
        position = 0
        while field := self._field.match(text, position):
            quoted, bare, separator = field.groups()
            fields.append(bare or None if quoted is None else self._escaped.sub(lambda pair: pair[0][1], quoted))
            if not separator:
                return fields, False
            position = field.end()
        return None, bool(self._unclosed.match(text, position))
