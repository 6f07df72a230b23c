"""Times each kind of source and load, small and large, through the command and through the Python API.

    python -m benchmarks.features [WORD...]

The rows are shipments with quoted text, accents and NULLs, and have nothing in common with those of `peers`.
"""

import csv
import json
import os
import sqlite3
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import chdir, closing
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
from confluent_kafka import Producer
from deltalake import write_deltalake

import flowspec
from benchmarks.measuring import command
from integration_tests.services.conftest import created_database, kafka_broker, postgres_server

SIZES = 1000, 1_000_000
COLUMNS = {
    "parcel": "bigint",
    "depot": "int",
    "consignee": "string",
    "note": "string",
    "kilos": "decimal(7,3)",
    "fragile": "boolean",
    "due": "date",
    "scanned": "timestamp",
}
NESTED = "parcel, {'name': consignee, 'depot': depot} AS receiver, [kilos, kilos / 2] AS weights, note, scanned"


class Case(NamedTuple):
    metadata: Any
    table: str = "b.t"
    """It must end up with a row for each shipment."""
    warehouse: Callable[[], str] | None = None
    """Gives the address of an empty one."""


def shipments(count: int, day: int = 0) -> duckdb.DuckDBPyRelation:
    return duckdb.sql(f"""
        SELECT i AS parcel, (hash(i) % 80)::INT AS depot, 'Müller, Søn & ' || md5(i::VARCHAR)[:i % 20] AS consignee,
            CASE i % 7 WHEN 0 THEN 'Ring "twice"' WHEN 1 THEN e'Gate 4\\nat the back' END AS note,
            ((hash(i, if(i % 10 = 0, {day}, 0)) % 90000) / 1000)::DECIMAL(7,3) AS kilos, i % 11 = 0 AS fragile,
            DATE '2025-01-01' + (i % 700)::INT AS due, TIMESTAMP '2025-01-01' + to_milliseconds(i * 977) AS scanned
        FROM range({count}) r(i)""")


def save(rows: duckdb.DuckDBPyRelation, name: str, options: str = "") -> None:
    duckdb.sql(f"COPY ({rows.sql_query()}) TO 'in/{name}' {options}")


def flow(kind: str = "cloudFiles", *, typed: bool = True, details: Any = None, **keys: Any) -> Case:
    Path("t.ddl").write_text(", ".join(map(" ".join, COLUMNS.items())))
    source = (details or {"source_path_dev": "in"}) | ({"source_schema_path": "t.ddl"} if typed else {})
    target = {"data_flow_id": "1", "data_flow_group": "g", "bronze_database_dev": "b", "bronze_table": "t"}
    return Case([{"source_format": kind, "source_details": source, **target, **keys}])


def files(kind: str, *, typed: bool = True, **options: str) -> Case:
    header = {"header": "true"} if kind == "csv" else {}
    return flow(typed=typed, bronze_reader_options={"cloudFiles.format": kind, **header, **options})


def plain_csv(count: int) -> Case:
    save(shipments(count), "a.csv")
    return files("csv")


def csv_with_inferred_types(count: int) -> Case:
    save(shipments(count), "a.csv")
    return files("csv", typed=False, **{"cloudFiles.inferColumnTypes": "true"})


def csv_with_a_broken_row(count: int) -> Case:
    save(shipments(count - 1), "a.csv")
    with Path("in/a.csv").open("a") as file:
        file.write(f"Total,{count}\n")
    return files("csv")


def csv_in_windows_1252(count: int) -> Case:
    with Path("in/a.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows([COLUMNS, *shipments(count).fetchall()])
    return files("csv", sep=";", encoding="windows-1252")


def json_lines(count: int) -> Case:
    save(shipments(count), "a.json")
    return files("json")


def json_with_the_last_line_cut_short(count: int) -> Case:
    save(shipments(count - 1), "a.json")
    with Path("in/a.json").open("a") as file:
        file.write('{"parcel":')
    return files("json")


def nested_json_with_no_schema(count: int) -> Case:
    save(shipments(count).select(NESTED), "a.json")
    return files("json", typed=False, **{"cloudFiles.inferColumnTypes": "true"})


def json_with_long_numbers_and_no_schema(count: int) -> Case:
    save(shipments(count).select("*, {'north': parcel / 7, 'east': depot / 3} AS place, kilos / 7 AS fee"), "a.json")
    return files("json", typed=False)


def json_array(count: int) -> Case:
    save(shipments(count), "a.json", "(ARRAY)")
    return files("json")


def json_with_a_stray_field_in_every_row(count: int) -> Case:
    save(shipments(count).select("*, 'web' AS channel"), "a.json")
    return files("json")


def json_with_numbers_in_quotes(count: int) -> Case:
    save(shipments(count).select("* REPLACE (depot::VARCHAR AS depot)"), "a.json")
    return files("json")


def json_with_a_misfit_in_every_row(count: int) -> Case:
    save(shipments(count).select("* REPLACE (depot::DOUBLE AS depot)"), "a.json")
    return files("json")


def json_with_a_rare_kind_of_misfit_in_every_row(count: int) -> Case:
    save(shipments(count).select("* REPLACE ([depot] AS depot)"), "a.json")
    return files("json")


def parquet(count: int) -> Case:
    save(shipments(count), "a.parquet")
    return files("parquet")


def delta_table(count: int) -> Case:
    write_deltalake("in/delta", shipments(count))
    return flow("delta", typed=False, details={"source_path_dev": "in/delta"})


def kafka(count: int) -> Case:
    details = {"kafka.bootstrap.servers": os.environ["BROKERS"], "subscribe": f"shipments{count}"}
    producer = Producer({"bootstrap.servers": os.environ["BROKERS"], "queue.buffering.max.messages": 0})
    for (text,) in shipments(count).query("s", "SELECT to_json(s) FROM s").fetchall():
        producer.produce(details["subscribe"], text)
    assert producer.flush(120) == 0
    return flow("kafka", details=details)


def two_snapshots(count: int) -> Case:
    for day in 1, 2:
        save(shipments(count, day), f"{day}.csv")
    details = {"source_path_dev": "in", "snapshot_format": "csv"}
    changes = {"keys": ["parcel"], "scd_type": 2}
    case = flow(
        "snapshot",
        details=details,
        bronze_reader_options={"header": "true"},
        bronze_apply_changes_from_snapshot=changes,
    )
    return case._replace(table="b.t WHERE __END_AT IS NULL")


def dictionary_merge_with_constraints(count: int) -> Case:
    save(shipments(count), "parcels.csv")
    save(duckdb.sql("FROM range(80) r(depot)"), "depots.csv")
    columns: dict[str, Any] = {name: {"data_type": kind} for name, kind in COLUMNS.items()}
    columns["parcel"]["key"] = columns["scanned"]["delta_column"] = True
    table = {"domain": "post", "container": "transformation", "schema": "b"}
    reference = {"table": "depots", "columns": ["depot"]}
    depots = {"table": table | {"write_mode": "overwrite"}, "columns": {"depot": columns["depot"]}}
    parcels = {
        "table": table | {"write_mode": "merge"},
        "columns": columns,
        "quality_rules": {"light": {"type": "range", "params": {"column": "kilos", "max": 100}}},
        "constraints": {
            "one": {"type": "primary_key"},
            "known": {"type": "foreign_key", "columns": ["depot"], "reference": reference},
        },
    }
    tables = {"depots": depots | {"source": {"path": "in/depots.csv"}}}
    return Case({"data_dictionary": tables | {"t": parcels | {"source": {"path": "in/parcels.csv"}}}})


def database_to_history(count: int) -> Case:
    with closing(sqlite3.connect("post.db")) as database, database:
        database.execute(
            f"CREATE TABLE parcels ({', '.join(map(' '.join, COLUMNS.items()))}, PRIMARY KEY (parcel))".replace(
                "string", "text"
            )
        )
        rows = shipments(count).select("COLUMNS(*)::VARCHAR").fetchall()
        database.executemany(f"INSERT INTO parcels VALUES ({', '.join('?' * len(COLUMNS))})", rows)
    flowspec.import_source(f"sqlite:///{Path.cwd()}/post.db", "post.yml")
    flowspec.generate("post.yml", out="onboarding.yml")
    return Case(None, "rawcore.rc_post_parcels_hist")


def database_to_history_in_duckdb(count: int) -> Case:
    return database_to_history(count)._replace(warehouse=lambda: f"duckdb:///{uuid.uuid4().hex}.duckdb")


def database_to_history_in_postgres(count: int) -> Case:
    return database_to_history(count)._replace(warehouse=lambda: created_database(os.environ["POSTGRES"]))


def json_api(count: int) -> Case:
    rows = shipments(count).query("s", "SELECT to_json(s) FROM s").fetchall()
    pages = [[text for (text,) in page] for page in batched(rows, 1000)]
    for number, page in enumerate(pages):
        following = json.dumps(f"{os.environ['API']}/{number + 1}.json" if number + 1 < len(pages) else None)
        Path(f"in/{number}.json").write_text(f'{{"next": {following}, "parcels": [{",".join(page)}]}}')
    flowspec.import_source(
        f"{os.environ['API']}/0.json", "post.yml", name="post", options={"records": "parcels", "next": "next"}
    )
    flowspec.generate("post.yml", out="onboarding.yml")
    return Case(None, "raw.raw_post_post")


class Pages(SimpleHTTPRequestHandler):
    def translate_path(self, path: str) -> str:
        return f"in/{Path(path).name}"

    def log_message(self, *_: Any) -> None: ...


CASES = [
    plain_csv,
    csv_with_inferred_types,
    csv_with_a_broken_row,
    csv_in_windows_1252,
    json_lines,
    json_with_the_last_line_cut_short,
    nested_json_with_no_schema,
    json_with_long_numbers_and_no_schema,
    json_array,
    json_with_a_stray_field_in_every_row,
    json_with_numbers_in_quotes,
    json_with_a_misfit_in_every_row,
    json_with_a_rare_kind_of_misfit_in_every_row,
    parquet,
    delta_table,
    kafka,
    json_api,
    two_snapshots,
    dictionary_merge_with_constraints,
    database_to_history,
    database_to_history_in_duckdb,
    database_to_history_in_postgres,
]


def timed(prepare: Callable[[int], Case], count: int) -> str:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("in").mkdir()
        if (case := prepare(count)).metadata:
            Path("onboarding.yml").write_text(json.dumps(case.metadata))
        cost = command(
            Path(folder), "run onboarding.yml" + (f" --warehouse {case.warehouse()}" if case.warehouse else "")
        )
        project = flowspec.Project(lake="api", warehouse=case.warehouse and case.warehouse())
        started = time.perf_counter()
        assert project.run("onboarding.yml").ok
        seconds = time.perf_counter() - started
        assert project.query(f"SELECT count(*) FROM {case.table}").rows == [(count,)]
    return f"{cost} | {seconds:.2f} s"


def main(words: list[str]) -> None:
    print(f"| First run | {' | '.join(f'{count:,} rows | API' for count in SIZES)} |\n|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        kafka_broker(Path(folder)) as broker,
        postgres_server() as postgres,
        HTTPServer(("127.0.0.1", 0), Pages) as api,
    ):
        threading.Thread(target=api.serve_forever, daemon=True).start()
        os.environ.update(BROKERS=broker.plain, POSTGRES=postgres, API=f"http://127.0.0.1:{api.server_port}")
        os.environ.update(FLOWSPEC_SECRET_FLOWSPEC_PEPPER="bench")
        for case in CASES:
            if not words or any(word in case.__name__ for word in words):
                costs = " | ".join(timed(case, count) for count in SIZES)
                print(f"| {case.__name__.replace('_', ' ')} | {costs} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
