"""A warehouse through SQLAlchemy: statements as they were rendered, and what its tables hold."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from flowspec.dialects.warehouse import DIALECTS, Dialect
from flowspec.engines.lake.values import python_rows
from flowspec.spec import sql, types
from flowspec.spec.model import TableName
from flowspec.spec.problems import FlowspecError
from flowspec.spec.types import Array, Columns, Decimal, Type

if TYPE_CHECKING:
    from sqlalchemy import Connection

_KINDS: dict[str, Type] = {
    **dict.fromkeys(["bool", "boolean", "bit"], types.BOOLEAN),
    **dict.fromkeys(["int", "integer"], types.INT),
    **dict.fromkeys(["bigint", "int64", "long"], types.BIGINT),
    **dict.fromkeys(["double", "double precision", "float64"], types.DOUBLE),
    **dict.fromkeys(["bytea", "blob", "binary", "varbinary", "bytes"], types.BINARY),
    **dict.fromkeys(["timestamp with time zone", "timestamp_ltz", "timestamp_tz"], types.TIMESTAMP),
    **dict.fromkeys(["timestamp without time zone", "timestamp_ntz", "datetime"], types.TIMESTAMP_NTZ),
    **dict.fromkeys(["array", "varchar[]", "array<string>"], Array(types.STRING)),
    "tinyint": types.TINYINT,
    "smallint": types.SMALLINT,
    "real": types.FLOAT,
    "date": types.DATE,
    "datetime2": types.TIMESTAMP,
}


class Warehouse:
    def __init__(self, connection: "Connection", named: Dialect | None) -> None:
        self._connection = connection.execution_options(no_parameters=True)
        own = DIALECTS.get({"postgresql": "postgres"}.get(connection.engine.name, connection.engine.name))
        # Fabric is reached with SQL Server's driver.
        dialect = named if named and own and named.is_tsql and own.is_tsql else own
        if not dialect:
            raise FlowspecError(f"flowspec has no dialect for {connection.engine.name}.")
        self.dialect = dialect

    def execute(self, statement: str) -> list[tuple[Any, ...]]:
        result = self._connection.exec_driver_sql(statement + ";" * self.dialect.is_tsql)
        return list(map(tuple, result)) if result.returns_rows else []

    def commit(self) -> None:
        self._connection.commit()

    def _described(self, name: TableName, view: str, facts: str, order: str) -> list[tuple[Any, ...]]:
        _, schema, table = (self.dialect.sql(sql.string(part)) for part in name.key.split("."))
        within = f"{self.dialect.sql(name.database.lower())}." * (self.dialect.name == "bigquery")
        where = f"LOWER(table_schema) = {schema} AND LOWER(table_name) = {table}"
        return self.execute(f"SELECT {facts} FROM {within}INFORMATION_SCHEMA.{view} WHERE {where} ORDER BY {order}")

    def is_view(self, name: TableName) -> bool:
        return self._described(name, "TABLES", "table_type", "1") == [("VIEW",)]

    def columns(self, name: TableName) -> Columns:
        """Empty if there is no such table."""
        digits = "NULL, NULL" if self.dialect.name == "bigquery" else "numeric_precision, numeric_scale"
        found = self._described(name, "COLUMNS", f"column_name, data_type, {digits}", "ordinal_position")
        return {column: self._type(kind.lower(), *digits) for column, kind, *digits in found}

    def _type(self, kind: str, precision: int | None, scale: int | None) -> Type:
        if kind.startswith(("numeric", "decimal", "number", "bignumeric")):
            return Decimal(min(precision, 38), scale or 0) if precision else Decimal(38, 18)
        if kind == "timestamp":
            return types.TIMESTAMP_NTZ if self.dialect.name == "duckdb" else types.TIMESTAMP
        if kind == "float":
            return types.FLOAT if self.dialect.name in ("duckdb", "databricks") else types.DOUBLE
        return _KINDS.get(kind, types.STRING)

    def has_rows(self, name: TableName) -> bool:
        query = exp.select("1").from_(self.dialect.table(name)).limit(1)
        return bool(self.columns(name) and self.execute(self.dialect.sql(query)))

    def insert(self, name: TableName, columns: Columns, stream: Any) -> None:
        """From an Arrow stream, in bulk if the driver has a way."""
        import sqlalchemy

        dialect = self.dialect
        target = f"{dialect.sql(dialect.table(name))} ({', '.join(map(dialect.sql, columns))})"
        driver: Any = self._connection.connection.driver_connection
        chunks = (python_rows(batch, columns) for batch in stream)
        if dialect.name == "duckdb":
            driver.register("__rows", stream)
            self.execute(f"INSERT INTO {target} SELECT * FROM __rows")
        elif self._connection.dialect.driver == "psycopg":
            try:
                with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in chain.from_iterable(chunks):
                        copy.write_row(row)
            except driver.Error as error:
                raise sqlalchemy.exc.DBAPIError(None, None, error) from None
        else:
            self._insert_rows(target, len(columns), chunks)

    def _insert_rows(self, target: str, width: int, chunks: Iterable[Sequence[Sequence[Any]]]) -> None:
        import sqlalchemy

        places = [f"p{number}" for number in range(width)]
        statement = sqlalchemy.text(f"INSERT INTO {target}".replace(":", r"\:") + f" VALUES (:{', :'.join(places)})")

        def stored(value: Any) -> Any:
            return json.dumps(value) if self.dialect.is_tsql and isinstance(value, list) else value

        for chunk in filter(None, chunks):
            rows = [dict(zip(places, map(stored, row), strict=True)) for row in chunk]
            self._connection.execute(statement, rows, execution_options={"no_parameters": False})
