"""The forms of onboarding file, and the spec tables that they become."""

import json
import math
import shutil
from datetime import date
from decimal import Decimal

import pyarrow
import pytest
from deltalake import Field, write_deltalake

from flowspec import FlowspecError, InvalidMetadata, Project
from flowspec.engines.lake.store import Lake
from tests.behaviour.harness import BRONZE, Home

BRONZE_SPEC = "flowspec.bronze_dataflowspec"
OTHER = BRONZE | {"data_flow_id": "2", "bronze_table": "u"}


def dataflows(path, **settings):
    validation = Project(**settings).validate(path)
    assert validation.errors == []
    return validation.dataflows


def test_yaml_templates_and_json_as_people_save_it_give_the_same_dataflows(home):
    flow = BRONZE | {"data_flow_id": "007", "bronze_table_properties": {"a": "1.10", "b": "no"}}
    home.write(
        {
            "plain.json": [flow],
            "saved.JSON": "\ufeff" + json.dumps(flow, indent="\t").replace("\n", "\r\n").replace('"1.10"', "1.10"),
            "a.template": json.dumps([flow | {"bronze_database_dev": "{schema}"}]),
            "a.template.yml": """
                - <<: {data_flow_id: 007, data_flow_group: other, source_format: CLOUDFILES}  # merged
                  data_flow_group: g
                  source_details: {source_path_dev: in, source_schema_path: t.ddl}
                  bronze_reader_options: {cloudFiles.format: json}
                  bronze_database_dev: {schema}
                  bronze_table: t
                  bronze_table_properties: {a: 1.10, b: no}
                  bronze_database_quarantine_dev: {schema}
                  bronze_quarantine_table: bad
            """,
        }
    )
    for name in ("saved.JSON", "a.template", "a.template.yml"):
        assert dataflows(name, vars={"schema": "b"}) == dataflows("plain.json")


def test_a_variable_is_text_whatever_it_holds(home):
    home.arrange(flow={"bronze_table_comment": "From {place}, {unknown}"})
    [flow] = dataflows("onboarding.json", vars={"place": 'C:\\new "x"'})
    assert flow.target.comment == 'From C:\\new "x", {unknown}'


def test_the_nested_form_declares_all_three_layers(home):
    def target(schema):
        return {"target_details": {"catalog": "main", "schema": schema, "table": "t"}}

    home.write(
        {
            "in/a.csv": "id,qty\n1,5\n1,7\n2,-1\n",
            "bronze_rules.json": {"expect_or_quarantine": {"negative": "qty < 0"}},
            "gold.json": [
                {"target_table": "t", "sources": [{"reference_name": "all", "source_table_dev": "main.s.t"}]}
            ],
            "nested.json": {
                "data_flow_id": 1,
                "data_flow_group": "g",
                "description": "Stock",
                "metadata": {"business_owner": "Logistics", "tags": ["a"]},
                "source_format": "csv",
                "source_details_dev": {"source_path_dev": "in", "source_schema_path": "t.ddl"},
                "source_details_prod": {"source_path_prod": "/Volumes/x"},
                "bronze_reader_options": {"header": True},
                "bronze_prod": target("elsewhere"),
                "bronze_dev": target("b")
                | {
                    "is_streaming": "true",
                    "partition_columns": ["id"],
                    "bronze_data_quality_expectations_json_dev": "bronze_rules.json",
                    "bronze_database_quarantine_dev": "main.b",
                    "bronze_quarantine_table": "bad",
                },
                "silver_dev": target("s")
                | {
                    "silver_transformation_json_dev": "silver.json",
                    "cdc_apply_changes": {"keys": ["id"], "sequence_by": "qty", "scd_type": "1"},
                },
                "gold_dev": target("g") | {"gold_transformation_json_dev": "gold.json"},
            },
        }
    )
    assert Project().run("nested.json").ok
    assert (home.rows("g.t", "id, qty"), home.rows("b.bad", "id")) == ([[1, 7]], [[2]])
    assert home.rows(BRONZE_SPEC, "extensions.labels") == [
        [{"description": "Stock", "metadata": {"business_owner": "Logistics", "tags": ["a"]}}]
    ]


def test_the_tables_form_needs_no_env_id_or_file_type(home):
    entry = {
        "source_format": "cloudFiles",
        "source_details": {"source_path": "in", "source_schema_path": "t.ddl"},
        "target_format": "delta",
        "target_details": {"database": "b", "table": "t"},
        "silver_database": "s",
        "silver_table": "t",
        "silver_transformation_json": "silver.json",
    }
    home.write({"tables.json": {"tables": [entry]}, "in/a.csv": "qty,id\n5,1\n"})
    assert Project(env="prod").run("tables.json").ok
    assert home.rows("s.t", "id, qty") == [[1, 5]]
    assert home.rows(BRONZE_SPEC, "dataFlowGroup, dataFlowId") == [["default", "b.t"]]


def test_a_folder_gives_its_onboarding_files_and_a_consumer_may_come_later(home):
    fan_out = {key: BRONZE[key] for key in ("data_flow_group", "bronze_database_dev", "bronze_table")}
    fan_out |= {"data_flow_id": 2, "silver_database_dev": "s", "silver_table": "t"}
    home.write({"in/a.json": [{"id": 1}]})
    assert Project().run(".").ok
    home.write({"more/silver.yml": [fan_out | {"silver_transformation_json_dev": "narrow.json"}]})
    home.write({"more/narrow.json": [{"target_table": "t", "select_exp": ["idd"]}]})
    with pytest.raises(InvalidMetadata, match='Did you mean "id"'):
        Project().onboard("more")
    home.write({"more/narrow.json": [{"target_table": "t", "select_exp": ["id"]}]})
    assert Project().run("more").ok
    assert home.records("s.t") == [{"id": 1}]


def test_rows_have_dlt_metas_columns_and_encodings(home):
    cdc = {"keys": ["id"], "sequence_by": "qty", "scd_type": 2}
    home.arrange(flow={"silver_cdc_apply_changes": cdc, "bronze_quarantine_table_partitions": "id,qty"})
    Project().onboard("onboarding.json", author="etl", version="v7")
    [bronze], [silver] = home.records(BRONZE_SPEC), home.records("flowspec.silver_dataflowspec")
    assert list(bronze)[:10] == [
        *("dataFlowId", "dataFlowGroup", "sourceFormat", "sourceDetails", "readerConfigOptions", "targetFormat"),
        *("targetDetails", "tableProperties", "schema", "partitionColumns"),
    ]
    assert (bronze["version"], bronze["createdBy"], bronze["partitionColumns"]) == ("v7", "etl", [""])
    assert dict(bronze["sourceDetails"]) == {"path": "../in"}
    assert dict(bronze["quarantineTargetDetails"])["partition_columns"] == "['id', 'qty']"
    assert json.loads(bronze["schema"])["fields"][0] == {
        "name": "id",
        "type": "integer",
        "nullable": True,
        "metadata": {},
    }
    assert json.loads(bronze["extensions"]) == {"format": 1}
    assert dict(silver["sourceDetails"]) == {"database": "b", "table": "t"}
    assert json.loads(silver["cdcApplyChanges"]) == cdc | {"scd_type": "2"}


def test_onboarding_merges_and_the_same_files_change_nothing(home):
    Project().onboard("onboarding.json", author="first")
    version = home.table(BRONZE_SPEC).version()
    assert len(Project().onboard("onboarding.json", author="second").changes.unchanged) == 1
    assert home.table(BRONZE_SPEC).version() == version

    home.arrange(
        flow={"bronze_table_comment": "New"},
        write={"other.json": [OTHER | {"data_flow_group": "h", "data_flow_id": 1}]},
    )
    Project().onboard("other.json", author="second")
    Project().onboard("onboarding.json", author="third")
    assert home.rows(BRONZE_SPEC, "dataFlowGroup, createdBy, updatedBy") == [
        ["g", "first", "third"],
        ["h", "second", "second"],
    ]


def test_overwrite_lists_the_flows_that_it_removes_and_their_tables_stay(home, flowspec):
    home.arrange(others=[OTHER], write={"in/a.json": [{"id": 1}]}).run()
    home.arrange(others=[])
    assert "bronze flow g/2" in flowspec("onboard", "onboarding.json", "--overwrite").stdout
    assert [outcome.table for outcome in Project().run().outcomes] == ["main.b.t"]
    assert home.rows("b.u", "id") == [[1]]


def test_bad_metadata_writes_nothing(home):
    home.arrange(others=[OTHER | {"bronze_partition_columns": "nope"}])
    with pytest.raises(InvalidMetadata):
        home.run()
    assert not (home.folder / "lake").exists()


def test_a_run_needs_only_the_spec_tables_and_obeys_a_row_changed_by_sql(home):
    home.arrange(others=[OTHER | {"data_flow_group": "h"}], write={"in/a.json": [{"id": 1}, {"id": -2}]})
    Project().onboard("onboarding.json")
    for name in ("onboarding.json", "t.ddl", "bronze_rules.json"):
        (home.folder / name).unlink()

    def set_rule(predicate):
        rules = json.dumps({"expect_or_drop": {"a": predicate}})
        home.table(BRONZE_SPEC).update(new_values={"dataQualityExpectations": rules}, predicate="`dataFlowId` = '1'")

    set_rule("idd > 0")
    with pytest.raises(InvalidMetadata, match=r'bronze spec row g/1.*Did you mean "id"'):
        Project().run()
    assert Project().run(group="h").ok
    set_rule("id > 0")
    assert Project().run().ok
    assert home.rows("b.t", "id") == [[1]]


def test_a_newer_format_is_refused(home):
    Project().onboard("onboarding.json")
    home.table(BRONZE_SPEC).update(new_values={"extensions": '{"format": 99}'})
    with pytest.raises(InvalidMetadata, match="Upgrade flowspec"):
        Project().run()


def test_a_half_finished_onboarding_is_refused_until_it_is_done_again(home, monkeypatch):
    Project().onboard("onboarding.json")
    home.arrange(flow={"silver_table": "t", "bronze_table_comment": "New"})
    write = Lake.write_rows

    def fail_on_silver(lake, table, *arguments, **options):
        if "silver" in table:
            raise OSError("No space left on device")
        write(lake, table, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Lake, "write_rows", fail_on_silver)
        Project().onboard("onboarding.json")
    with pytest.raises(InvalidMetadata, match="unfinished-onboarding"):
        Project().run()
    assert home.run().ok


def test_a_project_can_move(tmp_path):
    Home(tmp_path / "old").arrange(write={"t.ddl": "id INT", "in/a.json": [{"id": 1}]}).run()
    shutil.copytree(tmp_path / "old", tmp_path / "new", copy_function=shutil.copyfile)
    shutil.rmtree(tmp_path / "old")
    moved = Home(tmp_path / "new")
    moved.write({"in/b.json": [{"id": 2}]})
    assert moved.project.run().ok
    assert moved.rows("b.t", "id") == [[1], [2]]


def test_a_mount_stands_in_for_a_volume(home):
    details = {"source_path_dev": "/Volumes/c/s/v/in", "source_schema_path": "/Volumes/c/s/v/t.ddl"}
    home.arrange(flow={"source_details": details}, write={"in/a.json": [{"id": 1}]})
    assert "--mount" in Project().validate("onboarding.json").errors[0].hint
    assert Project(mounts={"/Volumes/c/s/v/": "."}).run("onboarding.json").ok
    assert home.rows("b.t", "id") == [[1]]
    assert home.rows(BRONZE_SPEC, "sourceDetails") == [[[["path", "/Volumes/c/s/v/in"]]]]


def test_a_run_before_any_onboarding_says_what_to_do():
    with pytest.raises(FlowspecError, match=r"flowspec run onboarding\.json"):
        Project().run()


class TestRowsThatDltMetaWrote:
    RULES = {"expect_or_quarantine": {"negative": "qty < 0", "no_id": "id IS NULL"}}

    @pytest.fixture(autouse=True)
    def spec_table(self, home):
        """An older table: few columns, two versions of a row, and a list of partition columns stored as its text."""
        fields = [{"name": name, "type": "integer", "nullable": True, "metadata": {}} for name in ("id", "qty")]
        maps = {
            "sourceDetails": {"path": str(home.folder / "in"), "source_database": None},
            "readerConfigOptions": {"cloudFiles.format": "json"},
            "targetDetails": {"database": "main.b", "table": "t"},
            "quarantineTargetDetails": {"database": "b", "table": "bad", "partition_columns": "", "cluster_by": None},
        }
        row = maps | {
            "dataFlowId": "1",
            "dataFlowGroup": "g",
            "sourceFormat": "cloudfiles",
            "schema": json.dumps({"type": "struct", "fields": fields}),
            "dataQualityExpectations": json.dumps(self.RULES),
            "createdBy": "upstream",
            "version": "v2",
            "partitionColumns": ["['id']"],
        }
        types = dict.fromkeys(row, pyarrow.string()) | dict.fromkeys(maps, pyarrow.map_("string", "string"))
        types["partitionColumns"] = pyarrow.list_(pyarrow.string())
        rows = [row, row | {"version": "v10", "schema": "superseded, as text"}]
        write_deltalake(
            home.folder / "lake/main/flowspec/bronze_dataflowspec",
            pyarrow.Table.from_pylist(rows, pyarrow.schema(types)),
        )
        home.write({"in/a.json": [{"id": 1, "qty": -1}], "bronze_rules.json": self.RULES})

    def test_they_run_as_they_are_in_copy_mode(self, home):
        report = Project().run()
        assert (home.rows("b.t", "id"), home.rows("b.bad", "id")) == ([[1]], [[1]])
        assert home.table("b.t").metadata().partition_columns == ["id"]
        assert ["dlt-meta needs all" in notice.message for notice in report.notices] == [True]

    def test_onboarding_asks_before_it_adopts_and_says_how_to_undo(self, home):
        with pytest.raises(InvalidMetadata, match="--adopt"):
            Project().onboard("onboarding.json")
        assert Project().onboard("onboarding.json", adopt=True).changes.undo == [
            "RESTORE TABLE main.flowspec.bronze_dataflowspec TO VERSION AS OF 0"
        ]
        assert home.rows(BRONZE_SPEC, "createdBy") == [["upstream"]]

    def test_copy_mode_lasts_until_a_file_says_otherwise(self, home):
        Project().onboard("onboarding.json", adopt=True, overwrite=True)
        Project().onboard("onboarding.json", overwrite=True)
        assert Project().run()["b.t"].counts.copied == 1
        home.write({"in/b.json": [{"id": 2, "qty": -2}], "bronze_rules.json": self.RULES | {"quarantine_mode": "move"}})
        assert home.run()["b.t"].counts.quarantined == 1


def test_columns_that_a_user_added_to_a_spec_table_outlast_an_onboarding(home):
    home.project.onboard(home.arrange().onboarding)
    own = {
        "signature": [b"\xff\x00'"],
        "score": [math.inf],
        "budget": [Decimal("12345678901234567890.10")],
        "due": [date(2027, 1, 2)],
    }
    spec = pyarrow.table(home.table(BRONZE_SPEC).scan())
    for name, values in own.items():
        spec = spec.append_column(name, pyarrow.array(values))
    write_deltalake(home.table(BRONZE_SPEC), spec, mode="overwrite", schema_mode="overwrite")
    home.project.onboard(home.arrange(others=[OTHER | {"bronze_quarantine_table": "worse"}]).onboarding)
    [row] = (row for row in home.records(BRONZE_SPEC) if row["dataFlowId"] == "1")
    assert {name: [row[name]] for name in own} == own


def test_an_added_column_that_has_the_name_of_a_setting_but_not_its_type_is_named(home):
    home.project.onboard(home.arrange().onboarding)
    home.table(BRONZE_SPEC).alter.add_columns([Field("labels", "string")])
    with pytest.raises(FlowspecError, match=r"its column in .*bronze_dataflowspec: 'labels': expected string"):
        home.project.onboard(home.arrange(flow={"bronze_table_comment": "New"}).onboarding)
