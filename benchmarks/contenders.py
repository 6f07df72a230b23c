"""The same medallion in flowspec and in its peers. The peers rescue no values, and build silver whole each time."""

import os
from pathlib import Path

import duckdb
from deltalake import DeltaTable

from benchmarks.measuring import BIN, Cost, command, measured
from benchmarks.workloads import BAD, COLUMNS, KNOWN, SCHEMA, Feed, write_project

GOOD = f"{KNOWN} AND NOT {BAD}"


class Contender:
    def __init__(self, home: Path, feeds: list[Feed]) -> None:
        self.home, self.feeds = home / type(self).__name__.lower(), feeds
        self.home.mkdir()
        self.prepare()

    def prepare(self) -> None:
        raise NotImplementedError

    def run(self) -> Cost:
        raise NotImplementedError

    def table(self, database: duckdb.DuckDBPyConnection, layer: str, feed: Feed) -> str:
        """How DuckDB can read it."""
        raise NotImplementedError

    def digests(self) -> list[object]:
        """Equal if the tables have the same rows."""
        found: list[object] = []
        with duckdb.connect() as database:
            database.execute("SET TimeZone = 'UTC'")
            for feed in self.feeds:
                bounds = ", epoch(changed), email, street, __START_AT, __END_AT" * feed.keeps_history
                bronze = "id, seq, op, name, email, street, city, amount, epoch(changed)"
                compared = {"bronze": bronze, "bad": bronze, "silver": f"id, name, city, amount{bounds}"}
                for layer, columns in (compared | {"gold": "city, customers, amount"}).items():
                    rows = self.table(database, layer, feed)
                    found += database.sql(
                        f"SELECT count(*), sum(hash(concat_ws('|', {columns}))) FROM {rows}"
                    ).fetchall()
        return found


class Flowspec(Contender):
    def prepare(self) -> None:
        write_project(self.home, self.feeds)

    def run(self) -> Cost:
        return command(self.home, "run" if (self.home / "lake").exists() else "run onboarding.json")

    def table(self, database: duckdb.DuckDBPyConnection, layer: str, feed: Feed) -> str:
        files = DeltaTable(self.home / "lake/main" / layer / feed.name).file_uris()
        return f"read_parquet({files}, hive_partitioning = false)"


class Dbt(Contender):
    """New files go to an incremental model, over which bronze and the quarantine are views."""

    def prepare(self) -> None:
        (self.home / "dbt_project.yml").write_text(
            "name: bench\nprofile: bench\nflags: {send_anonymous_usage_stats: false}\n"
        )
        target = f"{{type: duckdb, path: store.duckdb, threads: {os.cpu_count()}}}"
        (self.home / "profiles.yml").write_text(f"bench: {{target: dev, outputs: {{dev: {target}}}}}")
        (self.home / "models").mkdir()
        for feed in self.feeds:
            raw, bronze, silver = (f"{{{{ ref('{layer}_{feed.name}') }}}}" for layer in ("raw", "bronze", "silver"))
            header = ", header = true" * (feed.format == "csv")
            files = f"read_{feed.format}('../landing/{feed.name}/*', columns = {COLUMNS}, filename = true{header})"
            new = (
                "{% if is_incremental() %} WHERE filename NOT IN (SELECT DISTINCT filename FROM {{ this }}) {% endif %}"
            )
            models = {
                "raw": ("incremental", f"SELECT * FROM {files} {new}"),
                "bronze": ("view", f"SELECT * FROM {raw} WHERE {GOOD}"),
                "bad": ("view", f"SELECT * FROM {raw} WHERE {BAD}"),
                "silver": ("table", feed.silver(bronze)),
                "gold": ("table", feed.totals(silver)),
            }
            for layer, (kind, query) in models.items():
                (self.home / f"models/{layer}_{feed.name}.sql").write_text(
                    f"{{{{ config(materialized='{kind}') }}}}\n{query}"
                )

    def run(self) -> Cost:
        return measured([Path(os.environ["DBT"]).absolute(), "run", "--no-version-check"], self.home, DO_NOT_TRACK="1")

    def table(self, database: duckdb.DuckDBPyConnection, layer: str, feed: Feed) -> str:
        database.execute(f"ATTACH IF NOT EXISTS '{self.home}/store.duckdb' (READ_ONLY)")
        return f"store.{layer}_{feed.name}"


class Pipelines(Contender):
    """Open-source Spark Declarative Pipelines, on Parquet tables."""

    def prepare(self) -> None:
        lines = [
            "from pyspark import pipelines as dp",
            "from pyspark.sql import SparkSession",
            "spark = SparkSession.active()",
        ]
        for feed in self.feeds:
            folder, name = str(self.home.parent / "landing" / feed.name), feed.name
            files = f"spark.readStream.schema({SCHEMA!r}).option('header', True).{feed.format}({folder!r})"
            datasets = {
                "bronze": ("table", f"{files}.where({GOOD!r})"),
                "bad": ("table", f"{files}.where({BAD!r})"),
                "silver": ("materialized_view", f"spark.sql({feed.silver(f'bronze_{name}')!r})"),
                "gold": ("materialized_view", f"spark.sql({feed.totals(f'silver_{name}')!r})"),
            }
            lines += [f"@dp.{kind}\ndef {layer}_{name}(): return {rows}" for layer, (kind, rows) in datasets.items()]
        (self.home / "pipeline.py").write_text("\n".join(lines))
        (self.home / "spark-pipeline.yml").write_text(
            f"name: bench\nstorage: {(self.home / 'storage').as_uri()}\nlibraries: [{{glob: {{include: pipeline.py}}}}]"
        )
        settings = {
            "driver.memory": "4g",
            "sql.catalogImplementation": "hive",
            "sql.session.timeZone": "UTC",
            "sql.shuffle.partitions": os.cpu_count(),
            "ui.enabled": "false",
            "connect.grpc.binding.address": "127.0.0.1",
        }
        (self.home / "spark-defaults.conf").write_text("".join(f"spark.{k} {v}\n" for k, v in settings.items()))

    def run(self) -> Cost:
        variables = {
            "SPARK_CONF_DIR": str(self.home),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PATH": f"{BIN}:{os.environ['PATH']}",
        }
        return measured([BIN / "spark-pipelines", "run"], self.home, **variables)

    def table(self, database: duckdb.DuckDBPyConnection, layer: str, feed: Feed) -> str:
        return f"'{self.home}/spark-warehouse/{layer}_{feed.name}/*.parquet'"
