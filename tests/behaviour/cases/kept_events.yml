.by_id: &by_id {keys: [id], sequence_by: seq, apply_as_deletes: op = 'D', except_column_list: [op, seq, _rescued_data]}
.events: &events id INT, seq INT, op STRING, a STRING, b STRING

an event that only a version showed is not lost when a later one joins that version:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 2, track_history_column_list: [a]}}
      write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1, a: x, b: p}, {id: 2, seq: 1, a: y}, {id: 2, seq: 2, op: D}]}
      tables: {b.t: 2, b.__events_t: {"id, __sequence": [[2, 2]]}}
    - write: {in/b.json: [{id: 1, seq: 3, a: x, b: q}, {id: 2, seq: 3, a: z}]}
      tables:
        b.t: {"id, b, __START_AT, __END_AT": [[1, q, 1, null], [2, null, 1, 2], [2, null, 3, null]]}
        b.__events_t: {"id, __sequence": [[1, 1], [1, 3], [2, 2]]}
    - write: {in/c.json: [{id: 1, seq: 2, a: w}]}
      tables: {b.t: {"id, a, b, __START_AT": [[1, x, p, 1], [1, w, null, 2], [1, x, q, 3], [2, y, null, 1], [2, z, null, 3]]}}

ignoring NULLs can be turned on and off again:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 2}}
      write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1, a: x, b: p}, {id: 1, seq: 2, a: y}]}
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 2, ignore_null_updates: true}}
      tables: {b.t: {"a, b": [[x, p], [y, p]]}}
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 2}}
      tables: {b.t: {"a, b": [[x, p], [y, null]]}}

a partition's empty string is still the same value in the next batch:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 2}, bronze_partition_columns: a}
      write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1, a: "", b: p}]}
    - flow: {bronze_partition_columns: ""}
      write: {in/b.json: [{id: 1, seq: 2, a: "", b: p}, {id: 2, seq: 1, a: "", b: p}]}
    - write: {in/c.json: [{id: 2, seq: 2, a: "", b: p}]}
      tables: {b.t: {"id, __START_AT, __END_AT": [[1, 1, null], [2, 1, null]]}}

a renamed column and a wider sequence reach the versions that a late event falls between:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 2}}
      write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1, a: x}, {id: 1, seq: 3, a: y}, {id: 1, seq: 5, op: D}]}
    - flow: {bronze_former_columns: {a: c}}
      write: {t.ddl: "id INT, seq BIGINT, op STRING, c STRING, b STRING", in/b.json: [{id: 1, seq: 2, c: y}]}
      tables: {b.t: {"c, __START_AT, __END_AT": [[x, 1, 2], [y, 2, 5]]}}

the history of an aggregate keeps each of its totals once:
  steps:
    - gold:
        - target_table: totals
          flow: {gold_cdc_apply_changes: {keys: [zone], sequence_by: last, scd_type: 2}}
          sources: [{reference_name: paid, source_table: b.t, is_streaming: "true"}]
          dlt_views: [{reference_name: q, sql_condition: "SELECT zone, max(id) AS last, sum(fare) AS total FROM live.paid GROUP BY zone"}]
      write: {t.ddl: "id INT, zone STRING, fare INT", in/a.json: [{id: 1, zone: N, fare: 5}, {id: 2, zone: S, fare: 7}]}
    - write: {in/b.json: [{id: 4, zone: N, fare: 9}]}
    - write: {in/c.json: [{id: 5, zone: N, fare: 1}]}
      tables:
        g.totals: {"zone, total, __END_AT": [[N, 5, 4], [N, 14, 5], [N, 15, null], [S, 7, null]]}
        g.__events_totals: 0
