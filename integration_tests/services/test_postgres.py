import pytest

import flowspec
from flowspec import Project
from flowspec.engines.spark.clients import cloned
from tests.behaviour.harness import Home, in_order
from tests.warehouse import medallion, shop

EVERY_TYPE = r"""
CREATE TABLE things (
    id BIGINT PRIMARY KEY, small SMALLINT, exact NUMERIC, share NUMERIC(2, 2), rough DOUBLE PRECISION, at TIMESTAMPTZ,
    bytes BYTEA, clock TIME, code UUID, document JSONB, list INT[], word CHAR(3)
);
INSERT INTO things (id, rough, word) VALUES
    (1, 0, NULL), (2, 1e-320, 'a'), (3, 1.7976931348623157e308, ''), (4, 'NaN', NULL), (5, '-Infinity', NULL),
    (6, 8, NULL), (7, 7.999999999999999, NULL), (8, 2e23, NULL);
INSERT INTO things VALUES (
    9, -1, 0.000000001, -0.05, -0.1, '1969-12-31 23:59:59.5+02', '\x00ff', '10:30',
    'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"é": [1, 0.12345678901234567890]}', '{1,2}', 'abc'
)
"""


@pytest.fixture(autouse=True)
def pepper(monkeypatch):
    monkeypatch.setenv(*next(iter(shop.PEPPER.items())))


def test_postgres_a_lake_and_spark_follow_a_database_alike(new_database, spark, tmp_path):
    source = new_database()
    settings = [{}, {"warehouse": new_database()}, {"spark": spark}]
    projects = [Project(lake=tmp_path / f"lake{number}", **own) for number, own in enumerate(settings)]
    shop.check_story(shop.follow(source, shop.generated(source, tmp_path), projects))


def test_every_type_has_one_hash(new_database, spark, tmp_path):
    shop.execute(source := new_database(), EVERY_TYPE)
    file = flowspec.generate(
        flowspec.import_source(source, tmp_path / "all.yml").file, out=tmp_path / "model.yml"
    ).files[0]
    found = []
    for number, own in enumerate(
        [{}, {"warehouse": new_database()}, {"warehouse": f"duckdb:///{tmp_path}/d.duckdb"}, {"spark": spark}]
    ):
        project = Project(lake=tmp_path / f"lake{number}", timezone="Asia/Kolkata", **own)
        assert {outcome.message for outcome in project.run(file, select="rc_all_things").outcomes} == {""}
        found.append(
            in_order(project.query("SELECT id, things_key, row_hash, document FROM rawcore.rc_all_things").rows)
        )
    assert found == [found[0]] * 4 and len({row[2] for row in found[0]}) == 9
    assert {row[3] for row in found[0]} == {None, '{"é":[1,0.12345678901234567890]}'}


def test_postgres_gives_the_embedded_engines_rows(new_database, tmp_path):
    medallion.check_expressions(medallion.check_warehouse(new_database(), tmp_path))


def test_the_sql_for_databricks_runs_on_spark(spark, tmp_path):
    home, _ = medallion.run(tmp_path, sql_dialect="databricks")
    session = cloned(spark, {})
    try:
        session.sql("CREATE SCHEMA b")
        session.sql(f"CREATE TABLE b.t USING DELTA LOCATION '{tmp_path}/lake/main/b/t'")
        for statement in home.project.sql().split(";\n"):
            session.sql(statement).collect() if statement.strip() else None
        found = medallion.results(lambda query: list(map(tuple, session.sql(query).collect())))
    finally:
        for schema in ("b", "s", "bizcore", "serving", "serving_g"):
            session.sql(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
    assert found == medallion.results(lambda query: home.project.query(query).rows)


def test_postgres_follows_renames_wider_types_and_the_drop_policy(new_database, tmp_path):
    medallion.check_evolution(new_database(), tmp_path)


@pytest.mark.parametrize("driver", ["psycopg", "one with no bulk load"])
def test_rows_reach_postgres_whole_or_not_at_all(new_database, tmp_path, monkeypatch, driver):
    monkeypatch.setattr("sqlalchemy.dialects.postgresql.psycopg.PGDialect_psycopg.driver", driver)
    notes = ["a\tb\nc", "\\N", "\\.", "100%:", "", None]
    flow = {"source_format": "json", "is_streaming": False, "bronze_reader_options": {}}
    home = Home(tmp_path, warehouse=new_database()).arrange(
        flow=flow,
        write={"t.ddl": "id INT, note STRING", "in/a.json": [{"id": n, "note": v} for n, v in enumerate(notes)]},
    )
    assert home.run().ok
    home.write({"in/b.json": [{"id": 9, "note": "\0"}]})
    assert "The database refuses" in home.run()["b.t"].message
    assert home.project.query("SELECT note FROM b.t ORDER BY id").rows == [(note,) for note in notes]


def test_a_query_gives_a_json_columns_fractions_as_numbers(new_database, tmp_path):
    shop.execute(address := new_database(), "CREATE SCHEMA b; CREATE TABLE b.t AS SELECT '[1.5]'::jsonb AS document")
    assert Project(lake=tmp_path, warehouse=address).query("SELECT document FROM b.t").rows == [([1.5],)]
