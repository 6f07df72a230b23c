"""JSON and YAML as objects, lists and text that know their file and line.

Every scalar is kept as the text that was typed, so `007` stays `007` and `no` stays `no`.
"""

__lazy_modules__ = ["yaml"]

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import yaml

from flowspec.spec.problems import NOWHERE, Located, Origin, Problems

MAX_NESTING = 100
MAX_VALUES = 5_000_000
"""Counted with YAML aliases expanded, since a few lines of them can stand for billions."""

_VARIABLE = re.compile(r"\$?\{([A-Za-z_][\w.]*)\}")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]+|\\.)*+"|[^\s,:\[\]{}"]+|[\[{\n]')
# `database: {name}` would be an object to YAML, so a placeholder's braces are hidden while it parses.
_HIDE, _SHOW = str.maketrans("{}", "\ue000\ue001"), str.maketrans("\ue000\ue001", "{}")


class Object(dict[str, "Node"]):
    """Its keys are `Located` too."""

    origin: Origin = NOWHERE


class Items(list["Node"]):
    origin: Origin = NOWHERE


type Node = Object | Items | Located | None


class Unreadable(Exception):
    def __init__(self, line: int, message: str, hint: str = "") -> None:
        self.line, self.message, self.hint = line, message, hint


def fill(text: str, variables: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda token: variables.get(token[1], token[0]), text) if variables and "{" in text else text


def parse(text: str, file: str, problems: Problems, *, as_json: bool, variables: Mapping[str, str]) -> Node:
    """None, with a problem, if the text cannot be read."""
    builder = _Builder(file, problems, variables)
    try:
        document = builder.read_json(text) if as_json else builder.read_yaml(text)
        if document is None:
            raise Unreadable(1, "The file is empty.")
    except Unreadable as fault:
        problems.error(Origin(file, fault.line), "syntax", fault.message, fault.hint)
        return None
    return document


def from_values(value: Any, origin: Origin) -> Node:
    """The same nodes for values that were never a file, such as a spec row."""
    if isinstance(value, Mapping):
        members = Object({Located(key, origin): from_values(member, origin) for key, member in value.items()})
        members.origin = origin
        return members
    if isinstance(value, list | tuple):
        items = Items(from_values(item, origin) for item in value)
        items.origin = origin
        return items
    if value is None:
        return None
    return Located(str(value).lower() if isinstance(value, bool) else str(value), origin)


def plain(node: Node) -> Any:
    if isinstance(node, Object):
        return {str(key): plain(value) for key, value in node.items()}
    if isinstance(node, Items):
        return [plain(item) for item in node]
    return None if node is None else str(node)


class _Pairs(list[tuple[str, Any]]):
    """A JSON object with its repeated keys still in it."""


class _Builder:
    def __init__(self, file: str, problems: Problems, variables: Mapping[str, str]) -> None:
        self.file = file
        self.problems = problems
        self.variables = variables
        self.values = 0
        self.built: dict[int, tuple[Node, int]] = {}

    def read_json(self, text: str) -> Node:
        if not text.strip():
            return None
        try:
            value = json.loads(text, object_pairs_hook=_Pairs, parse_int=str, parse_float=str, parse_constant=str)
        except json.JSONDecodeError as error:
            raise _json_fault(error) from None
        except RecursionError:
            raise self.too_deep(1) from None
        return self.json_node(value, _lines_of_tokens(text).__next__, 0)

    def json_node(self, value: Any, next_line: Callable[[], int], depth: int) -> Node:
        origin = self.enter(next_line(), depth)
        if isinstance(value, _Pairs):
            members = Object()
            members.origin = origin
            for key, member in value:
                name = self.text(key, Origin(self.file, next_line()))
                self.add(members, name, self.json_node(member, next_line, depth + 1))
            return members
        if isinstance(value, list):
            items = Items(self.json_node(item, next_line, depth + 1) for item in value)
            items.origin = origin
            return items
        return self.text(value, origin) if isinstance(value, str) else from_values(value, origin)

    def read_yaml(self, text: str) -> Node:
        text = _VARIABLE.sub(lambda token: token[0].translate(_HIDE), text)
        try:
            # The composer recurses in C, where too deep a document would end the process.
            depth = 0
            for event in yaml.parse(text, yaml.CSafeLoader):
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                if depth > MAX_NESTING:
                    raise self.too_deep(event.start_mark.line + 1 if event.start_mark else 1)
            root = yaml.compose(text, yaml.CSafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line if error.problem_mark else 0
            has_tab = "\t" in "".join(text.split("\n")[line : line + 1])
            hint = "YAML is indented with spaces, not tabs." if has_tab else "Text with : # * or ` in it needs quotes."
            raise Unreadable(line + 1, f"This is not valid YAML: {error.problem}.", hint) from None
        except yaml.YAMLError as error:
            raise Unreadable(1, f"This is not valid YAML: {str(error).splitlines()[0]}.") from None
        return self.yaml_node(root, 0) if root else None

    def yaml_node(self, node: yaml.Node, depth: int) -> Node:
        """An alias is built once, but counts in full each time."""
        if known := self.built.get(id(node)):
            self.values += known[1]
            self.enter(node.start_mark.line + 1, depth)
            return known[0]
        before, built = self.values, self.new_yaml_node(node, depth)
        self.built[id(node)] = built, self.values - before
        return built

    def new_yaml_node(self, node: yaml.Node, depth: int) -> Node:
        origin = self.enter(node.start_mark.line + 1, depth)
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else self.text(node.value.translate(_SHOW), origin)
        if isinstance(node, yaml.SequenceNode):
            items = Items(self.yaml_node(item, depth + 1) for item in node.value)
            items.origin = origin
            return items
        members, merged = Object(), list[Node]()
        members.origin = origin
        for key, value in node.value:
            line, member = key.start_mark.line + 1, self.yaml_node(value, depth + 1)
            if key.tag.endswith(":merge"):
                merged += member if isinstance(member, Items) else [member]
            elif isinstance(key, yaml.ScalarNode):
                self.add(members, self.text(key.value.translate(_SHOW), Origin(self.file, line)), member)
            else:
                raise Unreadable(line, "A key must be text.")
        for defaults in merged:
            if not isinstance(defaults, Object):
                raise Unreadable(origin.line, "Only objects can be merged with <<.")
            members.update({key: value for key, value in defaults.items() if key not in members})
        return members

    def enter(self, line: int, depth: int) -> Origin:
        self.values += 1
        if depth > MAX_NESTING:
            raise self.too_deep(line)
        if self.values > MAX_VALUES:
            raise Unreadable(
                line, f"The file holds more than {MAX_VALUES:,} values.", "Split it, or use fewer aliases."
            )
        return Origin(self.file, line)

    def too_deep(self, line: int) -> Unreadable:
        return Unreadable(line, f"The file is nested more than {MAX_NESTING} levels deep.")

    def text(self, value: str, origin: Origin) -> Located:
        return Located(fill(value, self.variables), origin)

    def add(self, members: Object, key: Located, value: Node) -> None:
        if key in members:
            self.problems.error(key, "duplicate-key", f'"{key}" is given twice in one object.', "Remove one of them.")
        members[key] = value


def _lines_of_tokens(text: str) -> Iterator[int]:
    """The line of each key and value of valid JSON, in the order in which they were written."""
    line = 1
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        else:
            yield line


def _json_fault(error: json.JSONDecodeError) -> Unreadable:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if (before.endswith(",") and after[:1] in ("]", "}")) or "trailing comma" in error.msg:
        line = error.lineno if after.startswith(",") else before.count("\n") + 1
        return Unreadable(line, "JSON does not allow a trailing comma.", "Remove the last comma of the list or object.")
    if after.startswith(("//", "/*", "#")):
        return Unreadable(error.lineno, "JSON does not allow comments.", "Remove it, or write the file as YAML.")
    if after.startswith(("True", "False", "None")):
        return Unreadable(error.lineno, "JSON spells these values true, false and null.")
    hint = "Keys and text go in double quotes, with commas between entries; a backslash is written twice."
    return Unreadable(error.lineno, f"This is not valid JSON: {error.msg.lower()} (column {error.colno}).", hint)
