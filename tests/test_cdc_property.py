"""Any order, batching and repetition of change events gives what the set of them gives."""

import random

import pytest

from tests.behaviour.harness import Home, in_order

MODES = {
    "scd1": {"scd_type": 1, "apply_as_truncates": "op = 'T'"},
    "scd1_filled": {"scd_type": 1, "ignore_null_updates": True},
    "scd2": {"scd_type": 2},
    "scd2_untracked": {"scd_type": 2, "track_history_except_column_list": ["b"]},
    "scd2_filled": {"scd_type": 2, "ignore_null_updates_except_column_list": ["b"]},
}


def reference(events, tracked="ab", filled=""):
    """Each key's versions as [id, a, b, start, end]."""
    winners = {}
    for event in sorted(events, key=lambda e: (e["op"] == "D", e["a"] or "", e["b"] or "")):
        winners[event["id"], event["seq"]] = event
    versions, current = [], {}
    for (key, seq), event in sorted(winners.items(), key=lambda item: item[0][1]):
        before = current.pop(key, {})
        values = {column: event[column] or (before.get(column) if column in filled else None) for column in "ab"}
        if event["op"] != "D" and before and all(values[column] == before[column] for column in tracked):
            before.update(values)
            current[key] = before
            continue
        before["end"] = seq
        if event["op"] != "D":
            versions.append(current.setdefault(key, {"id": key, **values, "start": seq, "end": None}))
    return [list(version.values()) for version in versions]


def latest(versions):
    return [version[:3] for version in versions if version[4] is None]


@pytest.mark.parametrize("seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(8, 200))])
def test_the_tables_depend_only_on_the_set_of_events(tmp_path, seed):
    rng = random.Random(seed)
    events = [
        {
            # With many keys, some have no repeated event, and take the short way to their versions.
            "id": rng.choice([None, *range(12 if seed % 2 else 40)]),
            "seq": rng.randrange(14),
            "op": rng.choice("UUUUD"),
            "a": rng.choice([None, "x", "x", "y"]),
            "b": rng.choice([None, "p", "q"]),
        }
        for _ in range(120)
    ]
    cut = rng.randrange(10)
    delivered = [*events, *rng.choices(events, k=40), {"op": "T", "seq": cut}]
    rng.shuffle(delivered)
    bounds = [0, *sorted(rng.sample(range(1, len(delivered)), rng.randrange(5))), len(delivered)]

    cdc = {"keys": ["id"], "sequence_by": "seq", "apply_as_deletes": "op = 'D'", "column_list": ["id", "a", "b"]}
    upstream = {"data_flow_group": "g", "bronze_database_dev": "b", "bronze_table": "t", "silver_database_dev": "s"}
    upstream["silver_transformation_json_dev"] = "silver.json"
    home = Home(tmp_path)
    filters = [{"target_table": name, "where_clause": ["op <> 'T'"] * (name != "scd1")} for name in [*MODES, "fickle"]]
    home.write({"t.ddl": "id INT, seq INT, op STRING, a STRING, b STRING", "silver.json": filters})
    for start, end in zip(bounds, bounds[1:], strict=False):  # noqa: RUF007
        fickle = rng.choice(["scd2", "scd2", "scd2_untracked", "scd2_filled"])
        flows = [
            upstream | {"data_flow_id": name, "silver_table": name, "silver_cdc_apply_changes": cdc | mode}
            for name, mode in (MODES | {"fickle": MODES[fickle]}).items()
        ]
        home.arrange(others=flows, write={f"in/{start}.json": delivered[start:end]})
        assert home.run().ok

    history = "id, a, b, __START_AT, __END_AT"
    assert home.rows("s.scd1", "id, a, b") == in_order(latest(reference([e for e in events if e["seq"] >= cut])))
    assert home.rows("s.scd1_filled", "id, a, b") == in_order(latest(reference(events, filled="ab")))
    assert home.rows("s.scd2", history) == in_order(reference(events))
    assert home.rows("s.scd2_untracked", history) == in_order(reference(events, tracked="a"))
    assert home.rows("s.scd2_filled", history) == in_order(reference(events, filled="a"))
    assert home.rows("s.fickle", history) == home.rows(f"s.{fickle}", history)
