"""Which columns a query has and which it reads, worked out from names alone.

It errs on the side of silence: what it cannot follow has "any columns", and nothing that reads those is reported.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sqlglot import exp

from flowspec.plan.fragments import could_be_call, is_generator, mention, own_nodes, references
from flowspec.spec.types import Array, Struct, Type


@dataclass(frozen=True)
class Column:
    name: str
    type: Type | None = None
    """Known only while the column is passed on as it is."""
    role: Literal["file", "rescued"] | None = None
    made_from: frozenset[str] = frozenset()
    """Its own and its ancestors' names, in lower case."""
    sources: frozenset[tuple[str, str]] = frozenset()
    """The columns of the flow's inputs that it is made of, each with its table or source."""
    is_derived: bool = False


@dataclass(frozen=True)
class Shape:
    columns: Mapping[str, Column] = field(default_factory=dict)
    """By lower-case name."""
    is_open: bool = False
    """It may have other columns too."""
    open_to: frozenset[str] = frozenset()
    """The inputs whose unknown columns it passes on."""
    unnamed: frozenset[tuple[str, str]] = frozenset()
    """What its columns with no name are made of."""

    @staticmethod
    def of(columns: Iterable[Column], *, is_open: bool = False) -> "Shape":
        return Shape({column.name.lower(): column for column in columns}, is_open)

    def __or__(self, other: "Shape") -> "Shape":
        return Shape({**self.columns, **other.columns}, self.is_open or other.is_open, self.open_to | other.open_to)

    def read_from(self, origin: str) -> "Shape":
        """As a flow sees its input."""
        columns = {
            key: replace(column, sources=frozenset({(origin, column.name)}), is_derived=False)
            for key, column in self.columns.items()
        }
        return Shape(columns, self.is_open, frozenset([origin] * self.is_open))

    def column(self, name: str) -> Column:
        return self.columns.get(name.lower()) or Column(name, sources=frozenset((each, name) for each in self.open_to))

    def also_from(self, columns: Iterable[tuple[str, Column]]) -> "Shape":
        """With rows from another flow or branch. Each of its columns comes with the name that it has here."""
        return self | Shape.of(
            replace(own, sources=own.sources | other.sources, is_derived=own.is_derived or other.is_derived)
            for name, other in columns
            for own in [self.columns.get(name.lower(), other)]
        )

    def untyped(self, names: Iterable[str] | None = None) -> "Shape":
        changed = self.columns.keys() & map(str.lower, self.columns if names is None else names)
        return self | Shape.of(replace(self.columns[name], type=None) for name in changed)

    def lacks(self, name: str) -> bool:
        return not self.is_open and name.lower() not in self.columns

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns.values()]


ANY = Shape(is_open=True)
Scope = Sequence[tuple[str, Shape]]
"""What a name can refer to: each relation in sight under its alias, nearest first."""


class Resolver:
    def __init__(self, tables: Mapping[str, Shape], on_unknown: Callable[[str, list[str]], None]) -> None:
        self.tables = dict(tables)
        self.on_unknown = on_unknown
        self.repeated: list[str] = []
        """The names that the last select list gave more than once."""

    def query(self, node: exp.Expr, outer: Scope = ()) -> Shape:
        visible = dict(self.tables)
        for cte in node.args["with_"].expressions if node.args.get("with_") else ():
            if node.args["with_"].args.get("recursive"):
                self.tables[cte.alias.lower()] = ANY
            self.tables[cte.alias.lower()] = _renamed(self.query(cte.this, outer), cte)
        if isinstance(node, exp.Select):
            shape = self._select(node, outer)
        elif isinstance(node, exp.SetOperation):
            other, shape = self.query(node.expression, outer), self.query(node.this, outer).untyped()
            shape = shape.also_from(zip(shape.names, other.columns.values(), strict=False))
            shape = replace(shape, open_to=shape.open_to | other.open_to)
        elif isinstance(node, exp.Subquery) and isinstance(node.this, exp.Query):
            shape = self.query(node.this, outer)
        else:
            shape = ANY
        self.tables = visible
        return shape

    def _select(self, node: exp.Select, outer: Scope) -> Shape:
        sources: list[tuple[str, Shape]] = []
        joins = node.args.get("joins") or []
        first = [node.args["from_"].this] if node.args.get("from_") else []
        for relation in [*first, *(join.this for join in joins), *(node.args.get("laterals") or [])]:
            sources.append((relation.alias_or_name.lower(), self._relation(relation, [*sources, *outer])))
        for join, (_, right) in zip(joins, sources[1:], strict=False):
            self.value(join.args.get("on"), [*sources, *outer])
            for name in join.args.get("using") or ():
                if right.lacks(name.name):
                    self.on_unknown(name.name, right.names)
        self.value(node.args.get("where"), [*sources, *outer])
        shape = self.select_list(node.expressions, sources, outer)
        repeated = self.repeated
        for clause in ("having", "qualify", "order", "group"):
            if (tree := node.args.get(clause)) and tree.sql().upper().split()[2:3] != ["ALL"]:
                self.value(tree, [("", shape), *sources, *outer])
        self.repeated = repeated
        return shape

    def _relation(self, node: exp.Expr, scope: Scope) -> Shape:
        if node.args.get("pivots") or node.args.get("joins"):
            return ANY
        if isinstance(node, exp.Lateral) and not isinstance(node.this, exp.Query) and node.alias_column_names:
            generated = Resolver(self.tables, lambda name, known: None).value(node.this, scope)
            return Shape.of(replace(generated, name=name) for name in node.alias_column_names)
        if isinstance(node, exp.Table):
            return _renamed(self.tables.get(mention(node), ANY), node)
        return _renamed(self.query(node, scope), node)

    def select_list(self, items: Iterable[exp.Expr], sources: Scope, outer: Scope = ()) -> Shape:
        columns: dict[str, Column] = {}
        is_open, open_to, repeated, unnamed = False, frozenset[str](), [], frozenset[tuple[str, str]]()
        # A select list may read the aliases to its left.
        scope = [*sources, ("", Shape(columns)), *outer]
        for item in items:
            if isinstance(item, exp.Star) or (isinstance(item, exp.Column | exp.Dot) and item.is_star):
                shape = self._star(item, sources)
                made, is_open = list(shape.columns.values()), is_open or shape.is_open
                open_to |= shape.open_to
            elif isinstance(item, exp.Aliases):
                generated = self.value(item.this, scope)
                made = [replace(generated, name=alias.name) for alias in item.expressions]
            elif isinstance(item, exp.Alias | exp.Column):
                made = [replace(self.value(item.unalias(), scope), name=item.alias_or_name)]
            else:
                unnamed |= self.value(item, scope).sources
                # Spark names such a column after its text, or after the field or the generator.
                made, is_open = [], is_open or not isinstance(item, exp.Anonymous) or is_generator(item)
            repeated += [column.name for column in made if column.name.lower() in columns]
            columns |= {column.name.lower(): column for column in made}
        self.repeated = repeated
        return Shape(columns, is_open, open_to, unnamed)

    def _star(self, item: exp.Expr, sources: Scope) -> Shape:
        qualifier = item.table.lower() if isinstance(item, exp.Column) else ""
        chosen = [shape for alias, shape in sources if qualifier in ("", alias)]
        if not chosen or isinstance(item, exp.Dot):
            return ANY
        whole = Shape()
        for shape in chosen:
            whole |= shape
        star = item if isinstance(item, exp.Star) else item.this
        columns = dict(whole.columns)
        for left_out in star.args.get("except_") or ():
            self.value(left_out, sources)
            if not left_out.args.get("table"):
                columns.pop(left_out.name.lower(), None)
        return replace(whole, columns=columns)

    def value(self, tree: exp.Expr | None, scope: Scope) -> Column:
        """Reports what an expression reads that is not there, and describes its result."""
        if tree is None:
            return Column("")
        inner = [self.query(node, scope) for node in own_nodes(tree) if isinstance(node, exp.Query)]
        read = [self._resolve(reference, scope) for reference in references(tree)]
        made_from = frozenset(name for column in read for name in (column.name.lower(), *column.made_from))
        if isinstance(tree, exp.Column) and read:
            return replace(read[0], made_from=made_from)
        about_file = bool(read) and all(column.role == "file" for column in read)
        used = [*read, *(column for shape in inner for column in shape.columns.values())]
        sources = frozenset[tuple[str, str]]().union(*(c.sources for c in used), *(shape.unnamed for shape in inner))
        return Column("", None, "file" if about_file else None, made_from, sources, is_derived=True)

    def _resolve(self, reference: exp.Column, scope: Scope) -> Column:
        path = [part.name for part in reference.parts]
        for start in range(len(path) - 1, -1, -1):
            shapes = [shape for alias, shape in scope if start == 0 or alias == path[start - 1].lower()]
            for shape in shapes:
                if column := shape.columns.get(path[start].lower()):
                    return self._field(column, path[start + 1 :])
        if not any(shape.is_open for _, shape in scope) and not could_be_call(reference) and path[0] != "_metadata":
            named = [shape for alias, shape in scope if len(path) > 1 and alias == path[-2].lower()]
            known = [name for shape in named or [shape for _, shape in scope] for name in shape.names]
            self.on_unknown(path[-1] if named else path[0], known)
        named = [shape for alias, shape in scope if len(path) > 1 and alias == path[0].lower()]
        name, inputs = path[1 if named else 0], (shape.open_to for shape in named or [shape for _, shape in scope])
        return Column(path[-1], sources=frozenset((each, name) for open_to in inputs for each in open_to))

    def _field(self, column: Column, path: list[str]) -> Column:
        kind = column.type
        for name in path:
            while isinstance(kind, Array):
                kind = kind.element
            fields = {key.lower(): member for key, member in kind.fields} if isinstance(kind, Struct) else {}
            if isinstance(kind, Struct) and name.lower() not in fields:
                self.on_unknown(name, [key for key, _ in kind.fields])
            kind = fields.get(name.lower())
        return replace(column, type=kind, is_derived=True) if path else column


def _renamed(shape: Shape, relation: exp.Expr) -> Shape:
    names = relation.alias_column_names
    known = [] if shape.is_open else list(shape.columns.values())
    columns = (
        replace(known[n], name=name, type=None) if n < len(known) else Column(name) for n, name in enumerate(names)
    )
    return Shape.of(columns) if names else shape
