"""The schema that JSON files have, and the shapes that their lines usually take."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from flowspec.engines.text import json_patterns
from flowspec.engines.text.json_documents import record_texts
from flowspec.engines.text.json_values import Record, records, widened
from flowspec.engines.text.text_file import TextFile
from flowspec.plan.evolution import extended
from flowspec.plan.rescue import RESERVED
from flowspec.spec.file_options import FileOptions
from flowspec.spec.types import VOID, Array, Columns, Map, Struct, Type, struct

_SAMPLED_FILES, _SAMPLED_LINES, _USUAL_SHAPES = 8, 100, 4


class Sample(NamedTuple):
    texts: list[str]
    records: list[Record]


def sampled(files: Sequence[TextFile]) -> Sample:
    some = files[:: -(-len(files) // _SAMPLED_FILES)]
    texts = [text for file in some for text in islice(record_texts(file), _SAMPLED_LINES)]
    return Sample(texts, [record for text in texts for record in records(text, files[0].options) or ()])


def in_usual_order(sample: Sequence[Record], schema: Columns) -> Columns:
    [(usual, _)] = Counter(map(tuple, sample)).most_common(1) or [((), 0)]
    return {name: schema[name] for name in (*usual, *schema) if name in schema}


def can_write_back(kind: Type) -> bool:
    """Whether a line has lost nothing if what was parsed, written as JSON again, is the same line.

    Where that holds, it is a far quicker proof than a pattern. But a map may repeat a key, and VOID is read as text.
    """
    match kind:
        case Struct(fields):
            return bool(fields) and all(can_write_back(member) for _, member in fields)
        case Array(element):
            return can_write_back(element)
    return kind != VOID and not isinstance(kind, Map)


def usual_patterns(sample: Sequence[Record], schema: Columns) -> list[str]:
    by_keys = {tuple(record): record for record in reversed(sample)}
    usual = [by_keys[keys] for keys, _ in Counter(map(tuple, sample)).most_common(_USUAL_SHAPES)]
    return [json_patterns.like(record, struct(schema)) for record in usual or [dict.fromkeys(schema)]]


class Discovery:
    """A schema that grows with the records that it is given, if it may. A `reserved` name never joins it."""

    def __init__(self, known: Columns, options: FileOptions, *, reserved: Collection[str], discover: bool) -> None:
        self.known = known
        self.options = options
        self.reserved = (*RESERVED, *reserved)
        self.discover = discover
        self.found: Type = VOID
        self.patience = 1000

    def schema(self) -> Columns:
        fields = self.found.fields if isinstance(self.found, Struct) else ()
        found = self.options.without_own_columns({name: kind for name, kind in fields if name not in self.reserved})
        return extended(self.known, found, strict=False)

    def take(self, found: Iterable[Record]) -> None:
        known = struct(self.known)
        for record in found if self.discover else ():
            self.found = widened(self.found, record, known, self.options)

    def take_until_changed(self, found: Iterator[Record]) -> bool:
        """Reading again with a wider schema is far quicker than going on in Python, unless it happens too often."""
        before = self.schema()
        while self.discover and (some := list(islice(found, self.patience))):
            self.take(some)
            if self.schema() != before:
                self.patience *= 4
                return True
        return False
