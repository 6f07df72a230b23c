"""Spark SQL as a sqlglot dialect that changes nothing of what it reads."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.generator import Generator as PlainGenerator
from sqlglot.generators.spark import SparkGenerator
from sqlglot.parsers.spark import SparkParser
from sqlglot.tokenizer_core import Token, TokenType

Item = TypeVar("Item")

_TYPE_WORDS = {
    *("ARRAY", "MAP", "STRUCT", "VARIANT", "BOOLEAN", "BINARY", "STRING", "CHAR", "CHARACTER", "VARCHAR"),
    *("TINYINT", "BYTE", "SMALLINT", "SHORT", "INT", "INTEGER", "BIGINT", "LONG", "FLOAT", "REAL", "DOUBLE"),
    *("DEC", "DECIMAL", "NUMERIC", "DATE", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "INTERVAL"),
    *("GEOGRAPHY", "GEOMETRY", "NULL", "RANGE", "UNION", "UNKNOWN"),
}
# Operators and reserved words of other databases. To Spark the words are ordinary names.
_FOREIGN_WORDS = {
    *("&<", "&>", ":=", "->>", "#>", "#>>", "<->", "<<->>", "&&", "??", "~~~", "~~", "~~*", "~*", "-|-"),
    *("ASOF", "APPLY", "CONNECT BY", "GLOB", "ISNULL", "NOTNULL", "KEEP", "LOCK", "OPERATOR", "OVERLAPS", "XOR"),
    *("GRANT", "REVOKE", "ROLLBACK", "UNCACHE", "PARTITIONED_BY"),
    *("RETURNING", "SIMILAR TO", "STRAIGHT_JOIN", "UNNEST", "LOCALTIMESTAMP"),
}
_ALSO_NAMES = (TokenType.WINDOW, TokenType.LIMIT, TokenType.OFFSET)
# The first of three arguments is a unit such as DAY, and not a column.
_UNIT_FIRST = {"timestampadd", "timestampdiff", "timediff", "dateadd", "date_add", "datediff", "date_diff"}
_INTERVAL_UNITS = {
    unit + plural
    for unit in ("YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND")
    for plural in ("", "S")
}
_BITWISE_LEVELS = ((TokenType.PIPE, exp.BitwiseOr), (TokenType.CARET, exp.BitwiseXor), (TokenType.AMP, exp.BitwiseAnd))


class Fragment(exp.Expression):
    """A user's SQL. Spark gets the `text`; analysis and translation use the tree in `this`."""

    arg_types: ClassVar[dict[str, bool]] = {"this": True, "text": True}


class Digest(exp.Expression):
    """A number that is equal for equal values, by whichever hash the engine is quickest at. It is never stored."""

    arg_types: ClassVar[dict[str, bool]] = {"expressions": True}


def _typed_literal(_: Any, text: Any, kind: Any, /) -> exp.Expr:
    node = exp.Cast(this=text, to=kind)
    node.meta["literal"] = True
    return node


class _Parser(SparkParser):
    STRICT_CAST = True
    NORMALIZE_DECIMAL_LITERALS = False
    COLON_IS_VARIANT_EXTRACT = True
    FUNCTIONS: ClassVar = {}
    FUNCTION_PARSERS: ClassVar = {
        "CAST": SparkParser.FUNCTION_PARSERS["CAST"],
        "TRY_CAST": SparkParser.FUNCTION_PARSERS["TRY_CAST"],
        "EXTRACT": lambda self: self._parse_extract_call(),
        "TRIM": lambda self: self._parse_trim_call(),
        "POSITION": lambda self: self._parse_worded_call("position", "IN"),
        "SUBSTR": lambda self: self._parse_worded_call("substr", "FROM", "FOR"),
        "SUBSTRING": lambda self: self._parse_worded_call("substring", "FROM", "FOR"),
        "OVERLAY": lambda self: self._parse_worded_call("overlay", "PLACING", "FROM", "FOR"),
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar = {"CASE": SparkParser.NO_PAREN_FUNCTION_PARSERS["CASE"]}
    NO_PAREN_FUNCTIONS: ClassVar = {
        **SparkParser.NO_PAREN_FUNCTIONS,
        TokenType.CURRENT_TIME: exp.CurrentTime,
        TokenType.LOCALTIME: exp.Localtime,
    }
    FUNC_TOKENS: ClassVar = {*SparkParser.FUNC_TOKENS, TokenType.ANY, TokenType.IN, TokenType.DIV, TokenType.AND}
    TERM: ClassVar = {**SparkParser.TERM, TokenType.DPIPE: exp.DPipe}
    UNARY_PARSERS: ClassVar = {
        **{token: SparkParser.UNARY_PARSERS[token] for token in (TokenType.NOT, TokenType.TILDE, TokenType.DASH)},
        TokenType.PLUS: lambda self: self.expression(exp.Pos(this=self._parse_unary())),
    }
    COLUMN_OPERATORS: ClassVar = {
        **{token: SparkParser.COLUMN_OPERATORS[token] for token in (TokenType.DOT, TokenType.DCOLON)},
        TokenType.QDCOLON: lambda self, value, kind: self.build_cast(False, this=value, to=kind),
    }
    CAST_COLUMN_OPERATORS: ClassVar = {TokenType.DCOLON, TokenType.QDCOLON}
    TYPE_LITERAL_PARSERS: ClassVar = dict.fromkeys(
        (exp.DType.DATE, exp.DType.TIMESTAMPTZ, exp.DType.TIMESTAMPLTZ, exp.DType.TIMESTAMPNTZ), _typed_literal
    )

    def build_cast(self, strict: bool, **kwargs: Any) -> exp.Expr:
        # The tokenizer reads 1L as 1::BIGINT.
        suffix, number = self._prev.text.upper(), kwargs["this"]
        written = number.name if suffix in SparkSql.Tokenizer.NUMERIC_LITERALS else None
        node = super().build_cast(strict, **kwargs)
        if written:
            node.meta["number"] = (written, suffix)
        return node

    def _warn_unsupported(self) -> None:
        self.raise_error("Expected a query")

    def _parse_csv(self, parse_method: Callable[[], Item | None], sep: TokenType = TokenType.COMMA) -> list[Item]:
        """Unlike sqlglot's, takes no comma too many."""
        items = [parse_method()]
        while self._match(sep):
            items.append(parse_method())
            if items[-1] is None or items[0] is None:
                self.raise_error("Expected an item on both sides of the comma", self._curr or self._prev)
        return [item for item in items if item is not None]

    def _parse_type(self, parse_interval: bool = True, fallback_to_identifier: bool = False) -> exp.Expr | None:
        if (
            self._curr.text in "xX"
            and self._curr.token_type == TokenType.VAR
            and self._next.token_type == TokenType.STRING
        ):
            self._advance(2)
            return exp.HexString(this=self._prev.text)
        # In an expression `struct(` or `date(` starts a call, never a type.
        token = self._curr.token_type
        if token in self.TYPE_TOKENS and token != TokenType.INTERVAL and self._next.token_type == TokenType.L_PAREN:
            return self._parse_column()
        return super()._parse_type(parse_interval, fallback_to_identifier)

    def _parse_interval(self, require_interval: bool = True, parse_function_unit: bool = True) -> exp.Interval | None:
        """One node for a literal with several units, where sqlglot makes a sum."""
        start, parts = self._index, []
        if not self._match(TokenType.INTERVAL):
            return None
        while True:
            before = self._index
            negative = self._match_set((TokenType.PLUS, TokenType.DASH)) and self._prev.token_type == TokenType.DASH
            if not (self._match_set((TokenType.NUMBER, TokenType.STRING)) and self._match_texts(_INTERVAL_UNITS)):
                self._retreat(before)
                break
            amount, unit = (token.text for token in self._tokens[self._index - 2 : self._index])
            parts.append((f"-{amount}".removeprefix("--") if negative else amount, unit.upper()))
        if len(parts) == 1:
            span: exp.Expr = exp.Var(this=parts[0][1])
            if self._match_text_seq("TO"):
                span = self.expression(
                    exp.IntervalSpan(this=span, expression=self._parse_var(any_token=True, upper=True))
                )
            return exp.Interval(this=exp.Literal.string(parts[0][0]), unit=span)
        if parts or self._match(TokenType.STRING):
            return exp.Interval(this=exp.Literal.string(" ".join(map(" ".join, parts)) or self._prev.text))
        self._retreat(start)
        return None

    def _parse_types(self, *arguments: Any, **options: Any) -> exp.Expr | None:
        needs_length = self._curr.token_type in (TokenType.CHAR, TokenType.VARCHAR) and not options.get("check_func")
        if needs_length and self._next.token_type != TokenType.L_PAREN:
            self.raise_error("Expected a length")
        return super()._parse_types(*arguments, **options)

    def _parse_statement(self) -> exp.Expr | None:
        if self._next.token_type in self.ID_VAR_TOKENS and self._match(TokenType.TABLE):
            return self._parse_query_modifiers(
                exp.Select(expressions=[exp.Star()], from_=exp.From(this=self._parse_table()))
            )
        return super()._parse_statement()

    def _parse_limit(self, this: exp.Expr | None = None, *arguments: Any, **options: Any) -> exp.Expr | None:
        limit = super()._parse_limit(this, *arguments, **options)
        if isinstance(limit, exp.Limit) and limit.args.get("offset"):
            self.raise_error("Expected OFFSET")
        return limit

    def _parse_value(self, values: bool = True) -> exp.Tuple | None:
        # In `VALUES 1, 2 AS t(a)` the alias is the table's.
        if values and self._curr.token_type != TokenType.L_PAREN and (value := self._parse_disjunction()):
            return exp.Tuple(expressions=[value])
        return super()._parse_value(values)

    def _expect(self, token: TokenType) -> None:
        if not self._match(token):
            self.raise_error(f"Expected {token.name}")

    def _parse_between(self, this: exp.Expr | None) -> exp.Between:
        low = self._parse_range_rhs()
        self._expect(TokenType.AND)
        return self.expression(exp.Between(this=this, low=low, high=self._parse_range_rhs()))

    def _parse_case(self) -> exp.Expr | None:
        subject, branches = self._parse_disjunction(), []
        while self._match(TokenType.WHEN):
            test = self._parse_disjunction()
            self._expect(TokenType.THEN)
            branches.append(self.expression(exp.If(this=test, true=self._parse_disjunction())))
        default = self._parse_disjunction() if self._match(TokenType.ELSE) else None
        self._expect(TokenType.END)
        return self.expression(exp.Case(this=subject, ifs=branches, default=default))

    def _parse_in(self, this: exp.Expr | None, alias: bool = False) -> exp.In:
        if self._curr.token_type != TokenType.L_PAREN or self._next.token_type == TokenType.R_PAREN:
            self.raise_error("Expected values in brackets")
        return super()._parse_in(this, alias)

    def _parse_bitwise(self, level: int = 0) -> exp.Expr | None:
        """Spark gives `|`, `^`, `&` and the shifts a precedence each."""
        this = self._parse_shifts()
        while True:
            ahead = self._curr.token_type
            found = next((n for n, (token, _) in enumerate(_BITWISE_LEVELS) if token == ahead and n >= level), None)
            if found is None:
                return this
            self._advance()
            this = self.expression(_BITWISE_LEVELS[found][1](this=this, expression=self._parse_bitwise(found + 1)))

    def _parse_shifts(self) -> exp.Expr | None:
        this = self._parse_term()
        while (token := self._curr.token_type) in (TokenType.LT, TokenType.GT) and self._match_pair(token, token):
            if token == TokenType.GT and self._match(token):
                this = exp.Anonymous(this="shiftrightunsigned", expressions=[this, self._parse_term()])
                this.meta["shown_as"] = ">>>"
            else:
                shift = exp.BitwiseLeftShift if token == TokenType.LT else exp.BitwiseRightShift
                this = self.expression(shift(this=this, expression=self._parse_term()))
        return this

    def _parse_function_call(self, *arguments: Any, **options: Any) -> exp.Expr | None:
        quantifies = self._curr.token_type in (TokenType.ANY, TokenType.SOME, TokenType.ALL)
        if quantifies and self._prev.token_type in (TokenType.LIKE, TokenType.ILIKE):
            quantifier = exp.All if self._curr.token_type == TokenType.ALL else exp.Any
            self._advance()
            return quantifier(this=exp.Tuple(expressions=self._parse_wrapped_csv(self._parse_disjunction)))
        node = super()._parse_function_call(*arguments, **options)
        if isinstance(node, exp.Anonymous) and node.name.lower() in _UNIT_FIRST and len(node.expressions) == 3:
            node.expressions[0].replace(exp.Var(this=node.expressions[0].name))
        return node

    def _call(self, name: str, arguments: list[exp.Expr | None]) -> exp.Expr:
        if not all(arguments) or self._curr.token_type != TokenType.R_PAREN:
            self.raise_error("Expected an argument or )")
        return exp.Anonymous(this=name, expressions=arguments)

    def _parse_worded_call(self, name: str, *words: str) -> exp.Expr:
        """`substring(text FROM 2 FOR 3)` is `substring(text, 2, 3)`."""
        arguments = [self._parse_bitwise()]
        for word in words:
            if self._match_text_seq(word):
                name = {"position": "locate", "substr": "substring"}.get(name, name)
                arguments.append(self._parse_bitwise())
        while self._match(TokenType.COMMA):
            arguments.append(self._parse_disjunction())
        return self._call(name, arguments)

    def _parse_extract_call(self) -> exp.Expr:
        self._advance()
        unit = exp.Literal.string(self._prev.text)
        if not self._match_set((TokenType.FROM, TokenType.COMMA)):
            self.raise_error("Expected FROM")
        return self._call("extract", [unit, self._parse_disjunction()])

    def _parse_trim_call(self) -> exp.Expr:
        sides = {"BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}
        sided = self._next.token_type not in (TokenType.R_PAREN, TokenType.COMMA) and self._match_texts(sides)
        name = sides[self._prev.text.upper()] if sided else "trim"
        arguments = [] if self._match(TokenType.FROM, advance=False) else [self._parse_disjunction()]
        if self._match_set((TokenType.FROM, TokenType.COMMA)):
            arguments.append(self._parse_disjunction())
        return self._call(name, arguments)

    def _at_watermark(self) -> bool:
        return self._curr.text.upper() == "WATERMARK" and self._next.token_type in (TokenType.VAR, TokenType.IDENTIFIER)

    def _parse_table_alias(self, *arguments: Any, **options: Any) -> exp.TableAlias | None:
        return None if self._at_watermark() else super()._parse_table_alias(*arguments, **options)

    def _parse_table(self, *arguments: Any, **options: Any) -> exp.Expr | None:
        """A WATERMARK clause, before or after the alias, is noted as a hint on its table."""
        table = super()._parse_table(*arguments, **options)
        if table and self._at_watermark():
            self._advance()
            time = self._parse_alias(self._parse_disjunction(), explicit=True)
            if not (self._match_text_seq("DELAY", "OF") and (delay := self._parse_interval())):
                self.raise_error("Expected DELAY OF and an interval")
            table.set("hints", [exp.Anonymous(this="watermark", expressions=[time, delay])])
            table.set("alias", table.args.get("alias") or self._parse_table_alias())
        return table

    def _parse_table_parts(self, *arguments: Any, **options: Any) -> Any:
        """`STREAM(a.b)` and `STREAM a.b` are the table, with the span of the whole in `meta["stream"]`."""
        first, after = self._curr, self._next
        bracketed = after.token_type == TokenType.L_PAREN
        names_table = after.token_type in self.TABLE_ALIAS_TOKENS or after.token_type == TokenType.IDENTIFIER
        if first.token_type != TokenType.VAR or first.text.upper() != "STREAM" or not (bracketed or names_table):
            return super()._parse_table_parts(*arguments, **options)
        self._advance(2 if bracketed else 1)
        table = super()._parse_table_parts()
        if bracketed:
            self._match_r_paren()
        if table:
            table.meta["stream"] = (first.start, self._prev.end + 1)
        return table


class _Generator(SparkGenerator):
    TRANSFORMS: ClassVar = {
        **{node: write for node, write in SparkGenerator.TRANSFORMS.items() if node is not exp.Select},
        # On lines of its own, because it may end in a comment.
        Digest: lambda generator, digest: generator.func("xxhash64", *digest.expressions),
        Fragment: lambda _, fragment: f"\n{fragment.args['text']}\n",
        exp.Cast: lambda self, node: "".join(node.meta.get("number", ())) or self.cast_sql(node),
        exp.TryCast: lambda self, node: self.cast_sql(node, safe_prefix="TRY_"),
        exp.JSONExtract: lambda self, node: self.json_path_sql(node),
    }
    TYPE_MAPPING: ClassVar = {**SparkGenerator.TYPE_MAPPING, exp.DType.NULL: "VOID"}

    def json_path_sql(self, node: exp.Expr) -> str:
        steps = self.sql(node, "expression").strip("'").removeprefix("$").removeprefix(".")
        return f"{self.sql(node, 'this')}:{steps}"

    def ignorenulls_sql(self, expression: exp.IgnoreNulls) -> str:
        return f"{self.sql(expression, 'this')} IGNORE NULLS"

    def withingroup_sql(self, expression: exp.WithinGroup) -> str:
        return PlainGenerator.withingroup_sql(self, expression)


class SparkSql(Spark):
    """Spark in ANSI mode. A function call stays an `Anonymous` node with Spark's own name and arguments."""

    SAFE_DIVISION = False
    Parser = _Parser
    Generator = _Generator

    class Tokenizer(Spark.Tokenizer):
        KEYWORDS: ClassVar = {
            **{
                word: token
                for word, token in Spark.Tokenizer.KEYWORDS.items()
                if word not in _FOREIGN_WORDS and (token not in SparkParser.TYPE_TOKENS or word in _TYPE_WORDS)
            },
            "VOID": TokenType.VOID,
            "?::": TokenType.QDCOLON,
        }
        STRING_ESCAPES: ClassVar = ["\\", "'", '"']

        def tokenize(self, sql: str) -> list[Token]:
            tokens = super().tokenize(sql)
            for place, token in enumerate(tokens):
                if token.token_type in _ALSO_NAMES and not _starts_clause(tokens, place):
                    token.token_type = TokenType.VAR
            return tokens


def _starts_clause(tokens: list[Token], place: int) -> bool:
    if tokens[place].token_type == TokenType.WINDOW:
        return [token.token_type for token in tokens[place + 2 : place + 3]] == [TokenType.ALIAS]
    return tokens[place - 1].token_type not in (TokenType.GROUP_BY, TokenType.COMMA)
