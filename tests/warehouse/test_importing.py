import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import flowspec as api
from flowspec import FlowspecError, Project
from tests.behaviour.harness import Home, in_order
from tests.warehouse import shop

DATABASE = "sqlite:///shop.db"


@pytest.fixture(autouse=True)
def pepper(away_from_own_settings, monkeypatch):
    monkeypatch.setenv(*next(iter(shop.PEPPER.items())))


def edit(file, *pairs):
    text = Path(file).read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    Path(file).write_text(text)


def rows(query, *files):
    api.generate(*files)
    assert {outcome.message for outcome in Project().run("generated.yml").outcomes} == {""}
    return in_order(Project().query(query).rows)


def test_a_second_import_reports_what_changed_and_keeps_the_edits(flowspec):
    shop.execute(DATABASE, f"{shop.FIRST_DAY}; CREATE TABLE notes (text TEXT); CREATE TABLE gone (id INT PRIMARY KEY)")
    assert "needs a look  notes  No key was found" in flowspec("import", DATABASE, "--out", "shop.yml").stdout
    edit(
        "shop.yml",
        ("    notes:\n", "    notes:  # Ask Sales.\n      key: [text]\n"),
        ("fee: {", "fee: {pii: personal, "),
    )
    before = Path("shop.yml").read_text()
    again = api.import_source(DATABASE, "shop.yml").datasets
    assert not [review for review in again if review.created or review.changed or review.removed or review.needs_review]
    assert Path("shop.yml").read_text() == before
    shop.execute(DATABASE, "ALTER TABLE calls DROP paid; ALTER TABLE calls ADD iban TEXT; DROP TABLE gone")
    shop.execute(DATABASE, "DROP TABLE notes; CREATE TABLE notes (text INT)")
    reviews = {review.name: review for review in api.import_source(DATABASE, "shop.yml").datasets}
    assert (reviews["calls"].created, reviews["calls"].removed, reviews["notes"].changed) == (
        ["iban"],
        ["paid"],
        ["text"],
    )
    assert (reviews["berths"].key, reviews["gone"].status) == (["berth_no", "port_cd"], "skipped")
    text = Path("shop.yml").read_text()
    assert "# Ask Sales." in text and "pii: personal" in text
    assert "iban" not in api.generate("shop.yml").files[0].read_text()


def test_a_rename_is_noted_and_changes_no_hash():
    shop.execute(DATABASE, shop.FIRST_DAY)
    api.import_source(DATABASE, "shop.yml", tables=["b*"])
    before = rows("SELECT berths_key, row_hash FROM rawcore.rc_shop_berths", "shop.yml")
    edit("shop.yml", ("    berths:\n", "    berths:\n      name: quays\n"), ("depth: {", "depth: {name: water, "))
    assert rows("SELECT quays_key, row_hash FROM rawcore.rc_shop_quays", "shop.yml") == before
    [core] = [flow.target for flow in Project().validate("generated.yml").dataflows if flow.id.endswith("rawcore")]
    assert (core.former_names, core.former_columns) == (
        ("rc_shop_berths",),
        {"berths_key": "quays_key", "depth": "water"},
    )
    edit("generated.yml", ("load: full", "load: view"))
    with pytest.raises(FlowspecError, match="has been edited"):
        api.generate("shop.yml")


@pytest.mark.parametrize(
    ("says", "expected"),
    [
        ("rank: {}", [[1, "south", None], [2, "north", 9]]),
        ("identity: id{}", [[1, "north", 9], [1, "south", None], [2, "north", 9]]),
    ],
)
def test_like_sources_feed_one_stage(says, expected):
    tables = {"south": "(id INT PRIMARY KEY, who TEXT)", "north": "(id INT PRIMARY KEY, who TEXT, age INT)"}
    values = {"south": "(1, 'south')", "north": "(1, 'north', 9), (2, 'north', 9)"}
    for rank, name in enumerate(tables):
        shop.execute(
            f"sqlite:///{name}.db", f"CREATE TABLE people {tables[name]}; INSERT INTO people VALUES {values[name]}"
        )
        api.import_source(f"sqlite:///{name}.db", f"{name}.yml")
        edit(f"{name}.yml", ("  datasets:", f"  target_name: all\n  {says.format(rank)}\n  datasets:"))
    assert rows("SELECT id, who, age FROM rawcore.rc_all_people_hist", "north.yml", "south.yml") == expected


def test_files_are_sampled_and_raw_may_be_skipped(tmp_path):
    people = [{"person_id": 1, "home": {"city": "Oslo"}, "tags": ["a"]}]
    Home(tmp_path).write(
        {"in/people/a.json": people, "in/zips/a.csv": "id,zip,at\n1,0150,2026-01-02\n", "in/odd/a.doc": "?"}
    )
    reviews = {review.name: review for review in api.import_source("in", "meta/files.yml").datasets}
    assert (reviews["people"].key, reviews["odd"].status) == (["person_id"], "skipped")
    edit("meta/files.yml", ("    people:\n", "    people:\n      raw: skip\n"))
    assert rows("SELECT zip, at FROM rawcore.rc_files_zips", "meta/files.yml") == [["0150", "2026-01-02"]]
    assert Project().query("SELECT home_city, tags FROM rawcore.rc_files_people").rows == [("Oslo", '["a"]')]
    assert [path.name for path in tmp_path.glob("lake/main/raw/*")] == ["raw_files_zips"]


def test_a_landing_folder_gets_an_onboarding_file_that_runs(tmp_path):
    home = Home(tmp_path)
    home.write({"in/orders/a.csv": "order_id,total\n1,2.5\n2,4\n"})
    api.generate("in", out="proposed/onboarding.yml")
    home.write({"in/orders/b.csv": "order_id,total\n2,5\n3,some\n"})
    assert Project().run("proposed/onboarding.yml").ok
    assert home.rows("silver.orders", "order_id, total") == [[1, 2.5], [2, 5.0]]
    assert home.rows("bronze.orders_quarantine", "order_id") == [[3]]


def test_an_api_is_sampled_and_paged_with_its_token(monkeypatch):
    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            page = int(self.path[-1])
            self.send_response(200 if self.headers["Authorization"] == "Bearer dummy" else 401)
            self.end_headers()
            items = [{"id": page, "price": {"net": 1.5}, "rates": ["RATE"]}]
            text = json.dumps({"items": items, "more": page < 2 and "/p2"})
            self.wfile.write(text.replace('"RATE"', "0.12345678901234567890").encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("FLOWSPEC_SECRET_API_TOKEN", "dummy")
    with HTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        options = {"records": "items", "next": "more", "Authorization": "Bearer {{secrets/api/token}}"}
        api.import_source(f"http://127.0.0.1:{server.server_port}/p1", "parts.yml", options=options)
        assert rows("SELECT id, price_net FROM rawcore.rc_parts_parts", "parts.yml") == [[1, 1.5], [2, 1.5]]
        assert Project().query("SELECT DISTINCT rates FROM raw.raw_parts_parts").rows == [("[0.12345678901234567890]",)]
        monkeypatch.setenv("FLOWSPEC_SECRET_API_TOKEN", "wrong")
        assert "status 401" in Project().run().outcomes[0].message
        server.shutdown()


def test_a_password_is_not_written_down(flowspec):
    shown = flowspec("import", "postgresql://etl:hunter2@127.0.0.1:1/shop", status=2).stderr
    assert "literal-secret" in shown and "hunter2" not in shown and not Path("source.yml").exists()


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"query": [{"window": {"columns": {"n": {"function": "rank"}}}}]}, 'no "order_by"'),
        ({"query": [{"aggregate": {"by": ["idd"], "measures": {"n": {"function": "count"}}}}]}, 'Did you mean "id"'),
        ({"query": [{"window": {"columns": {"id": {"function": "count"}}}}]}, "selected twice"),
        ({"joins": [{"with": "b.t", "as": "other"}]}, 'needs "on"'),
        ({"columns": {"A b": {"from": "id"}, "a  B": {"from": "qty"}}}, "one name"),
        ({"columns": {"id": {}, "key": {"surrogate_key": {"id": "id"}}}}, 'Give it a "type"'),
        ({"from": "elsewhere"}, 'no view or table "elsewhere"'),
    ],
)
def test_a_faulty_dataset_is_named(home, entry, words):
    home.write({"model.json": {"datasets": {"d": {"stage": "bizcore", "from": "b.t", **entry}}}})
    assert words in "".join(map(str, Project().validate("onboarding.json", "model.json").errors))
