"""Translates the expressions of one SELECT, from the leaves up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from flowspec.dialects.duckdb import literals, subqueries, windows
from flowspec.dialects.duckdb.casts import cast
from flowspec.dialects.duckdb.functions.lambdas import Lambda
from flowspec.dialects.duckdb.kinds import is_nested
from flowspec.dialects.duckdb.nodes import excerpt, is_star, unwrapped
from flowspec.dialects.duckdb.registry import call, role_of
from flowspec.dialects.duckdb.scope import Relation, Scope, field_of
from flowspec.dialects.duckdb.values import NULL, UNNAMED, Value, listed, literal, members
from flowspec.dialects.errors import SqlError, Unsupported
from flowspec.spec.grammar import Digest, Fragment
from flowspec.spec.types import BIGINT, BINARY, BOOLEAN, STRING, VOID, Array, Map, Struct

OPERATORS: dict[type[exp.Expr], str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.IntDiv: "div",
    exp.DPipe: "||",
    exp.EQ: "=",
    exp.NEQ: "!=",
    exp.NullSafeEQ: "<=>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.And: "and",
    exp.Or: "or",
    exp.BitwiseAnd: "&",
    exp.BitwiseOr: "|",
    exp.BitwiseXor: "^",
    exp.BitwiseLeftShift: "<<",
    exp.BitwiseRightShift: ">>",
    exp.RegexpLike: "rlike",
}
_NO_BRACKETS = {exp.CurrentDate: "current_date", exp.CurrentTimestamp: "current_timestamp"}
_MAX_ALIAS_SQL = 200_000


@dataclass(slots=True)
class Expressions:
    scope: Scope
    subquery: Callable[[exp.Expr, Scope], Relation]
    named_windows: Mapping[str, exp.Expr] = field(default_factory=dict)
    clause: str = "SELECT"
    aliases: dict[str, list[Value]] = field(default_factory=dict)
    """Items of the select list, which later items and clauses may use by name."""
    alias_uses: int = 0
    aliases_barred_in: str = ""
    """The kind of call being translated, if Spark does not look for aliases inside it."""
    variables: dict[str, Value] = field(default_factory=dict)
    """The parameters of the enclosing lambdas."""
    groups: set[str] = field(default_factory=set)
    has_totals: bool = False
    """Whether the groups are those of ROLLUP, CUBE or GROUPING SETS."""
    ungrouped: list[str] = field(default_factory=list)
    """The columns met outside any aggregate and any grouping expression."""
    only_where: str | None = None
    """In a PIVOT, the test for the rows that aggregates see."""
    time_window: str | None = None
    """The call of `window` that the query groups by."""
    aggregates: int = 0
    windows: int = 0

    def value(self, node: exp.Expr) -> Value:
        translate = _NODES.get(type(node))
        if translate is None:
            raise Unsupported(f'"{excerpt(node)}"')
        loose = len(self.ungrouped)
        value = translate(self, node)
        if value.sql in self.groups:
            del self.ungrouped[loose:]
        return value

    def condition(self, node: exp.Expr) -> str:
        """A WHERE or an ON. Its ANDs stay plain, so that DuckDB can push them down and join by hash."""
        pending = [node]
        terms: list[str] = []
        while pending:
            term = unwrapped(pending.pop())
            if isinstance(term, exp.And):
                pending += [term.expression, term.this]
                continue
            value = self.value(term)
            if value.type not in (BOOLEAN, VOID) and not (value.type == STRING and (terms or pending)):
                raise SqlError(f"A condition must be true or false, but {excerpt(term)} is of type {value.type}.")
            if self.clause == "JOIN" and value.is_random:
                raise Unsupported("a random value in ON")
            terms.append(cast(value, BOOLEAN).sql)
        return " AND ".join(terms)

    def arguments(self, nodes: Sequence[exp.Expr]) -> list[Value]:
        return [value for node in nodes for value in (self.star(node) if is_star(node) else [self.value(node)])]

    def star(self, node: exp.Expr) -> list[Value]:
        """`*`, `table.*` or `struct.*`, less what EXCEPT names."""
        star = node if isinstance(node, exp.Star) else node.this if isinstance(node, exp.Column) else node.expression
        if any(star.args.get(key) for key in star.args if key != "except_"):
            raise SqlError("A * may be followed by EXCEPT only.")
        path = [part.name for part in node.parts[:-1]] if isinstance(node, exp.Column) else []
        if node is star:
            values = [known.value for known in self.scope.fields if not known.hidden]
        else:
            values = [known.value for known in self.scope.fields if [known.table] == [part.lower() for part in path]]
        if node is not star and not values:
            struct = self._named(path) if path else self.value(node.this)
            if not isinstance(struct.type, Struct):
                raise SqlError(f'"{struct.label}" is of type {struct.type}, so ".*" cannot follow it.')
            values = [replace(value, label=UNNAMED) for value in members(struct)]
            values = self._except(values, star, lambda path: self._fields(struct, path))
        else:
            values = self._except(values, star, self._named)
            self.ungrouped += [value.label for value in values if value.sql not in self.groups]
        return values

    def _except(self, values: list[Value], star: exp.Expr, resolve: Callable[[list[str]], Value]) -> list[Value]:
        loose = len(self.ungrouped)
        dropped = {resolve([part.name for part in name.parts]).sql for name in star.args.get("except_") or ()}
        del self.ungrouped[loose:]
        if dropped - {value.sql for value in values}:
            raise Unsupported("* EXCEPT with a field of a struct")
        return [value for value in values if value.sql not in dropped]

    def _column(self, node: exp.Column) -> Value:
        if is_star(node):
            raise SqlError("A * cannot stand here.")
        return self._named([part.name for part in node.parts])

    def _named(self, path: list[str]) -> Value:
        first = path[0].lower()
        if first in self.variables:
            return self._fields(self.variables[first], path[1:])
        found = self.scope.find(path)
        if first in self.aliases and (not found or self._alias_wins(found)):
            return self._fields(self._alias(path[0]), path[1:])
        if found and found[0].sql not in self.groups:
            self.ungrouped.append(".".join(path))
        found = found or self.scope.find_outside(path)
        if not found:
            raise self.scope.unknown(path)
        value, used = found
        if value.name != path[used - 1]:
            value = replace(value, name=path[used - 1], label=path[used - 1])
        return self._fields(value, path[used:])

    def _alias_wins(self, found: tuple[Value, int]) -> bool:
        value, used = found
        return used == 1 and (self.clause == "ORDER BY" or (self.clause == "HAVING" and value.sql not in self.groups))

    def _alias(self, name: str) -> Value:
        if self.aliases_barred_in:
            raise SqlError(f'The alias "{name}" cannot be used in {self.aliases_barred_in} of the same SELECT.')
        self.alias_uses += 1
        value, *others = self.aliases[name.lower()]
        if any(other.sql != value.sql for other in others):
            raise SqlError(f'The name "{name}" fits more than one column.')
        # The expression is repeated in place of its name.
        repeatable = not (value.is_random or value.mentions(r"unnest\("))
        if self.clause != "ORDER BY" and (not repeatable or len(value.sql) > _MAX_ALIAS_SQL):
            raise Unsupported(f'a use of the alias "{name}" in the SELECT that defines it')
        return replace(value, name=name, label=f"lateralAliasReference({name})", constant=None)

    def _fields(self, value: Value, names: Sequence[str]) -> Value:
        for name in names:
            found = call("[]", value, literal(name)) if isinstance(value.type, Map) else field_of(value, name)
            label = found.label if isinstance(value.type, Map) else f"{value.label}.{name}"
            value = replace(found, name=name, label=label)
        return value

    def _dot(self, node: exp.Dot) -> Value:
        if not isinstance(node.expression, exp.Identifier):
            raise Unsupported(f'"{excerpt(node)}"')
        return replace(self._fields(self.value(node.this), [node.expression.name]), name=None)

    def _subscript(self, node: exp.Bracket) -> Value:
        if len(node.expressions) != 1:
            raise SqlError("Square brackets take one index or key.")
        value, key = self.value(node.this), self.value(node.expressions[0])
        if isinstance(key.constant, str) and not isinstance(value.type, Map):
            if isinstance(value.type.element if isinstance(value.type, Array) else value.type, Struct):
                return replace(self._fields(value, [key.constant]), name=None)
        return call("[]", value, key)

    def _negative(self, node: exp.Neg) -> Value:
        # The sign is part of the literal: -2147483648 is an INT.
        if isinstance(node.this, exp.Literal) and not node.this.is_string:
            return literals.number(f"-{node.this.this}")
        if isinstance(node.this, exp.Cast) and (written := node.this.meta.get("number")):
            return literals.number(f"-{written[0]}", written[1])
        return call("-", self.value(node.this))

    def _bytes(self, node: exp.HexString) -> Value:
        digits = node.name.upper().zfill(len(node.name) + len(node.name) % 2)
        return Value(f"unhex('{digits}')", BINARY, f"X'{digits}'", infallible=True)

    def _cast(self, node: exp.Cast) -> Value:
        if written := node.meta.get("number"):
            return literals.number(*written)
        value, kind, safe = self.value(node.this), literals.data_type(node.args["to"]), isinstance(node, exp.TryCast)
        result = cast(value, kind, safe=safe)
        if node.meta.get("literal"):
            return replace(result, label=literals.datetime_label(str(value.constant), kind))
        label = f"{'TRY_CAST' if safe else 'CAST'}({value.label} AS {literals.type_label(kind)})"
        name = value.name if value.name == value.label else None
        return Value(
            result.sql, kind, value.label if is_nested(kind) else label, result.constant, name, result.infallible
        )

    def _operator(self, node: exp.Expr) -> Value:
        # A long chain such as a + b + c leans left: a loop spares the stack.
        chain = [node]
        while type(chain[-1].this) in OPERATORS and not self.groups:
            chain.append(chain[-1].this)
        value = self.value(chain[-1].this)
        for link in reversed(chain):
            value = call(OPERATORS[type(link)], value, self.value(link.expression))
        return value

    def _not(self, node: exp.Not) -> Value:
        inner = node.this
        if isinstance(inner, exp.Is) and isinstance(inner.expression, exp.Null):
            return call("isnotnull", self.value(inner.this))
        return call("not", self.value(inner))

    def _is(self, node: exp.Is) -> Value:
        value, other = self.value(node.this), self.value(node.expression)
        if other.type == VOID:
            return call("isnotnull" if node.args.get("negate") else "isnull", value)
        if value.type not in (BOOLEAN, VOID, STRING) or other.type != BOOLEAN:
            raise SqlError(f"IS TRUE and IS FALSE do not take a value of type {value.type}.")
        return _negated_if(node, call("<=>", value, other))

    def _like(self, node: exp.Expr) -> Value:
        escape = [self.value(node.expression)] if isinstance(node, exp.Escape) else []
        node = node.this if escape else node
        value, patterns = self.value(node.this), node.expression
        if not isinstance(patterns, exp.Any | exp.All):
            return _negated_if(node, call(node.key, value, self.value(patterns), *escape))
        choices = patterns.this.expressions
        first, *tests = (_negated_if(node, call(node.key, value, self.value(choice))) for choice in choices)
        for test in tests:
            first = call("or" if isinstance(patterns, exp.Any) else "and", first, test)
        return replace(first, label=UNNAMED)

    def _in(self, node: exp.In) -> Value:
        if node.args.get("query"):
            return subqueries.membership(self, node)
        return call("in", self.value(node.this), *map(self.value, node.expressions))

    def _case(self, node: exp.Case) -> Value:
        subject = node.this and self.value(node.this)
        parts = []
        for branch in node.args["ifs"]:
            test = self.value(branch.this)
            parts += [call("=", subject, test) if subject else test, self.value(branch.args["true"])]
        default = node.args.get("default")
        return call("when", *parts, *([self.value(default)] if default else []))

    def _lambda(self, node: exp.Lambda) -> Value:
        names = [parameter.name.lower() for parameter in node.expressions]

        def body(*arguments: Value) -> Value:
            outside = self.variables
            given = (replace(value, label="namedlambdavariable()") for value in arguments)
            self.variables = outside | {
                name: replace(value, name=name) for name, value in zip(names, given, strict=True)
            }
            try:
                return self.value(node.this)
            finally:
                self.variables = outside

        # Named by nesting alone, so that equal expressions stay equal text wherever they stand.
        nesting, above = 0, node.find_ancestor(exp.Lambda)
        while above:
            nesting, above = nesting + 1, above.find_ancestor(exp.Lambda)
        return Lambda(len(names), f"x{nesting}", body)

    def _call(self, node: exp.Anonymous) -> Value:
        name = node.name.lower()
        role = role_of(name)
        if role == "generator":
            raise SqlError(f"{name} makes rows, so it must be a whole item of a select list.")
        if role != "scalar":
            return windows.aggregate(self, node)
        if name == "struct":
            return self._struct(node)
        value = call(node.meta.get("shown_as", name), *self.arguments(node.expressions))
        if name == "window" and value.sql != self.time_window:
            raise Unsupported("window, unless the query groups by it")
        return replace(self.variables[name], label=value.label) if name == "window" else value

    def _struct(self, node: exp.Expr) -> Value:
        fields = []
        for part in map(unwrapped, node.expressions):
            if isinstance(part, exp.Alias):
                value = self.value(part.this)
                fields.append(replace(value, name=part.alias, label=f"{value.label} AS {part.alias}"))
            elif isinstance(part, exp.Cast | exp.Dot) and not is_star(part):
                fields.append(replace(self.value(part), name=part.name if isinstance(part, exp.Dot) else None))
            else:
                fields += self.arguments([part])
        struct = call("struct", *fields)
        return struct if isinstance(node, exp.Anonymous) else replace(struct, label=UNNAMED)


def _negated_if(node: exp.Expr, value: Value) -> Value:
    return call("not", value) if node.args.get("negate") else value


_NODES: dict[type[exp.Expr], Callable[[Expressions, Any], Value]] = {
    **dict.fromkeys(OPERATORS, Expressions._operator),
    **dict.fromkeys((exp.Paren, Fragment), lambda self, node: self.value(node.this)),
    **dict.fromkeys((exp.Cast, exp.TryCast), Expressions._cast),
    **dict.fromkeys((exp.Like, exp.ILike, exp.Escape), Expressions._like),
    **dict.fromkeys((exp.Subquery, exp.Select, exp.Union), subqueries.scalar),
    **dict.fromkeys(windows.MODIFIERS, windows.aggregate),
    **dict.fromkeys(_NO_BRACKETS, lambda _, node: call(_NO_BRACKETS[type(node)])),
    exp.Column: Expressions._column,
    exp.Identifier: lambda self, node: self._named([node.name]),
    exp.Dot: Expressions._dot,
    exp.Bracket: Expressions._subscript,
    exp.Literal: lambda _, node: literal(node.this) if node.is_string else literals.number(str(node.this)),
    exp.RawString: lambda _, node: literal(node.name),
    exp.Var: lambda _, node: literal(node.name),
    exp.HexString: Expressions._bytes,
    exp.Boolean: lambda _, node: literal(bool(node.this)),
    exp.Null: lambda _, node: NULL,
    exp.Interval: lambda _, node: literals.interval_literal(node),
    exp.Concat: lambda _, node: literal("".join(part.name for part in node.expressions)),
    Digest: lambda self, node: Value(f"CAST(hash({listed(self.arguments(node.expressions))}) >> 1 AS BIGINT)", BIGINT),
    exp.Neg: Expressions._negative,
    exp.Pos: lambda self, node: call("+", self.value(node.this)),
    exp.BitwiseNot: lambda self, node: call("~", self.value(node.this)),
    exp.Not: Expressions._not,
    exp.Is: Expressions._is,
    exp.NullSafeNEQ: lambda self, node: call("not", call("<=>", self.value(node.this), self.value(node.expression))),
    exp.Between: lambda self, node: call("between", *self.arguments([node.this, node.args["low"], node.args["high"]])),
    exp.In: Expressions._in,
    exp.Case: Expressions._case,
    exp.Exists: subqueries.exists,
    exp.Tuple: Expressions._struct,
    exp.Lambda: Expressions._lambda,
    exp.Anonymous: Expressions._call,
}
