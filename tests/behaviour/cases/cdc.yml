.users: &users
  t.ddl: userId INT, name STRING, city STRING, operation STRING, sequenceNum INT
  in/a.json:
    - {userId: 124, name: Raul, city: Oaxaca, operation: INSERT, sequenceNum: 1}
    - {userId: 123, name: Isabel, city: Monterrey, operation: INSERT, sequenceNum: 1}
    - {userId: 125, name: Mercedes, city: Tijuana, operation: INSERT, sequenceNum: 2}
    - {userId: 126, name: Lily, city: Cancun, operation: INSERT, sequenceNum: 2}
    - {userId: 123, operation: DELETE, sequenceNum: 6}
    - {userId: 125, name: Mercedes, city: Guadalajara, operation: UPDATE, sequenceNum: 6}
    - {userId: 125, name: Mercedes, city: Mexicali, operation: UPDATE, sequenceNum: 5}
    - {userId: 123, name: Isabel, city: Chihuahua, operation: UPDATE, sequenceNum: 5}
.by_user: &by_user
  keys: [userId]
  sequence_by: sequenceNum
  apply_as_deletes: operation = 'DELETE'
  except_column_list: [operation, sequenceNum, _rescued_data]
.by_id: &by_id {keys: [id], sequence_by: seq, apply_as_deletes: op = 'D', except_column_list: [op, seq, _rescued_data]}
.events: &events id INT, seq INT, op STRING, a STRING, b STRING

the platform's worked example as SCD 1, then with a truncate:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_user, scd_type: 1, apply_as_truncates: operation = 'TRUNCATE'}}
      write: *users
      tables: {b.t: {"userId, name, city": [[124, Raul, Oaxaca], [125, Mercedes, Guadalajara], [126, Lily, Cancun]]}}
      types: {b.t: {userId: INT, name: STRING, city: STRING}}
    - write: {in/b.json: [{operation: TRUNCATE, sequenceNum: 3}]}
      tables: {b.t: {"userId, name, city": [[125, Mercedes, Guadalajara]]}}
    - write: {in/c.json: [{userId: 127, name: Late, operation: INSERT, sequenceNum: 2}, {userId: 124, name: Raul, operation: INSERT, sequenceNum: 4}]}
      tables: {b.t: {userId: [[124], [125]]}}

the platform's worked example as SCD 2:
  flow: {silver_cdc_apply_changes: {<<: *by_user, scd_type: "2"}}
  write: *users
  tables:
    s.t:
      "userId, name, city, __START_AT, __END_AT":
        - [123, Isabel, Monterrey, 1, 5]
        - [123, Isabel, Chihuahua, 5, 6]
        - [124, Raul, Oaxaca, 1, null]
        - [125, Mercedes, Tijuana, 2, 5]
        - [125, Mercedes, Mexicali, 5, 6]
        - [125, Mercedes, Guadalajara, 6, null]
        - [126, Lily, Cancun, 2, null]
  types: {s.t: {userId: INT, name: STRING, city: STRING, __START_AT: INT, __END_AT: INT}}

the platform's worked example with the city untracked:
  flow: {bronze_cdc_apply_changes: {<<: *by_user, scd_type: 2, track_history_except_column_list: [city]}}
  write: *users
  tables:
    b.t:
      "userId, name, city, __START_AT, __END_AT":
        - [123, Isabel, Chihuahua, 1, 6]
        - [124, Raul, Oaxaca, 1, null]
        - [125, Mercedes, Guadalajara, 2, null]
        - [126, Lily, Cancun, 2, null]

a late event never brings a deleted row back:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1}}
      write: {t.ddl: *events, in/a.json: [{id: 1, seq: 17, a: ACTIVE}, {id: 1, seq: 20, op: D}, {id: 2, seq: 9, op: D}]}
    - write: {in/b.json: [{id: 1, seq: 18, a: SUSPENDED}, {id: 2, seq: 3, a: early}, {id: 3, seq: 1, a: new}]}
      tables: {b.t: {"id, a": [[3, new]]}}

a late event splits a version, and is slotted in behind a delete:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 2}}
      write:
        t.ddl: *events
        in/a.json: [{id: 1, seq: 5, a: A}, {id: 1, seq: 10, a: A}, {id: 1, seq: 15, a: A}, {id: 2, seq: 17, a: ACTIVE}, {id: 2, seq: 20, op: D}, {id: 3, seq: 8, a: Z}]
      tables: {b.t: {"id, a, __START_AT, __END_AT": [[1, A, 5, null], [2, ACTIVE, 17, 20], [3, Z, 8, null]]}}
    - write: {in/b.json: [{id: 1, seq: 12, a: B}, {id: 2, seq: 18, a: SUSPENDED}, {id: 2, seq: 25, a: SUSPENDED}, {id: 3, seq: 2, a: Z}, {id: 1, seq: 5, a: A}]}
      tables:
        b.t:
          "id, a, __START_AT, __END_AT":
            [[1, A, 5, 12], [1, B, 12, 15], [1, A, 15, null], [2, ACTIVE, 17, 18], [2, SUSPENDED, 18, 20], [2, SUSPENDED, 25, null], [3, Z, 2, null]]
      counts: {b.t: {ties: 0}}

values that are equal but written differently are one version:
  flow: {bronze_cdc_apply_changes: {keys: [id], sequence_by: seq, scd_type: 2, except_column_list: [seq]}}
  write:
    t.ddl: id INT, seq INT, x DOUBLE, m MAP<STRING, DOUBLE>
    in/a.json: |
      {"id": 1, "seq": 1, "x": 0.0}
      {"id": 1, "seq": 2, "x": -0.0}
      {"id": 2, "seq": 1, "x": "NaN", "m": {"a": 0.0, "b": 2}}
      {"id": 2, "seq": 2, "x": "NaN", "m": {"b": 2, "a": -0.0}}
      {"id": 3, "seq": 1, "x": 1}
      {"id": 3, "seq": 2, "x": 2}
  tables: {b.t: {"id, __START_AT, __END_AT": [[1, 1, null], [2, 1, null], [3, 1, 2], [3, 2, null]]}}

NULL keys match, and a tie goes to the delete or else to the greater event:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1}}
      write: {t.ddl: *events, in/a.json: [{seq: 1, a: first}, {id: 1, seq: 1, a: x}, {id: 1, seq: 1, op: D}, {id: 2, seq: 1, a: n}, {id: 3, seq: 1, a: m}]}
      counts: {b.t: {ties: 1}}
    - write: {in/b.json: [{seq: 2, a: second}, {id: 2, seq: 1, a: m}, {id: 3, seq: 1, a: n}]}
      counts: {b.t: {ties: 2}}
      tables: {b.t: {"id, a": [[null, second], [2, n], [3, n]]}}

the file that an event came from does not make it another event:
  flow:
    source_details: {source_path_dev: in, source_schema_path: t.ddl, source_metadata: {select_metadata_cols: {origin: _metadata.file_name}}}
    silver_cdc_apply_changes: {keys: [id], sequence_by: seq, scd_type: 2, except_column_list: [seq]}
  write:
    t.ddl: id INT, seq INT, a STRING
    in/a.json: [{id: 1, seq: 1, a: x, stray: 1}]
    in/b.json: [{id: 1, seq: 1, a: x, stray: 1}]
    in/c.json: [{id: 1, seq: 2, a: x, stray: 1}]
  counts: {s.t: {ties: 0}}
  tables: {s.t: {"id, origin, __START_AT, __END_AT": [[1, c.json, 1, null]]}}

a NULL sequence fails the flow, unless a rule removes the row:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1}}
      write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1}, {id: 2}, {id: 1, op: D}]}
      fails: {b.t: NULL sequence}
      tables: {b.t: 0}
    - write: {bronze_rules.json: {require_or_quarantine: {in_order: seq IS NOT NULL}}}
      tables: {b.t: {id: [[1]]}, b.bad: {id: [[1], [2]]}}

rules about the payload cannot lose a delete or a truncate:
  flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1, apply_as_truncates: op = 'T'}}
  write:
    t.ddl: *events
    bronze_rules.json: {expect_or_drop: {has_a: a IS NOT NULL}, expect_or_fail: {short: "length(a) < 5 OR seq = 4"}, expect_or_quarantine: {no_id: id IS NULL}}
    in/a.json: [{id: 9, seq: 0, a: old}, {seq: 1, op: T}, {id: 1, seq: 2, a: x}, {id: 1, seq: 3, op: D}, {id: 2, seq: 2, a: y}, {id: 2, seq: 4}, {seq: 5, op: D}]
  tables: {b.t: {"id, a": [[2, y]]}, b.bad: {seq: [[5]]}}

a quarantine in copy mode sees deletes too:
  flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1}}
  write:
    t.ddl: *events
    bronze_rules.json: {quarantine_mode: copy, expect_or_quarantine: {no_a: a IS NULL}}
    in/a.json: [{id: 1, seq: 1, a: x}, {id: 1, seq: 2, op: D}]
  tables: {b.t: 0, b.bad: {seq: [[2]]}}

ignored NULLs keep the value before them, in nested fields too, but not across a delete:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1, ignore_null_updates: true}}
      write:
        t.ddl: "id INT, seq INT, op STRING, a STRING, home STRUCT<town: STRING, zip: INT>"
        in/a.json:
          - {id: 1, seq: 1, a: x, home: {town: Graz, zip: 8010}}
          - {id: 1, seq: 3, home: {zip: 8020}}
          - {id: 2, seq: 1, a: old}
          - {id: 2, seq: 2, op: D, a: last}
          - {id: 2, seq: 3}
      tables: {b.t: {"id, a, home": [[1, x, {town: Graz, zip: 8020}], [2, null, null]]}}
    - write: {in/b.json: [{id: 1, seq: 2, a: late}]}
      tables: {b.t: {"id, a, home": [[1, late, {town: Graz, zip: 8020}], [2, null, null]]}}

lists narrow what is ignored, tracked and kept:
  flow:
    bronze_cdc_apply_changes:
      {keys: [id], sequence_by: seq, scd_type: 2, column_list: [id, a, b], track_history_column_list: [a], ignore_null_updates_column_list: [a]}
  write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1, a: x, b: p}, {id: 1, seq: 2}, {id: 1, seq: 3, a: y, b: q}]}
  tables: {b.t: {"id, a, b, __START_AT, __END_AT": [[1, x, null, 1, 3], [1, y, q, 3, null]]}}
  types: {b.t: {id: INT, a: STRING, b: STRING, __START_AT: INT, __END_AT: INT}}

several sequence columns order as a struct, and maps can be tracked:
  steps:
    - flow: {bronze_cdc_apply_changes: {keys: "shop, id", sequence_by: "struct(day, at.n)", scd_type: 2, column_list: [shop, id, tags]}}
      write:
        t.ddl: "shop STRING, id INT, day INT, at STRUCT<n: INT>, tags MAP<STRING, INT>"
        in/a.json: [{shop: s, id: 1, day: 1, at: {n: 9}, tags: {x: 1, y: 2}}, {shop: s, id: 1, day: 1, at: {n: 10}, tags: {y: 2, x: 1}}]
    - write: {in/b.json: [{shop: s, id: 1, day: 2, at: {n: 1}, tags: {x: 3}}]}
      tables: {b.t: {"__START_AT, __END_AT": [[{day: 1, n: 9}, {day: 2, n: 1}], [{day: 2, n: 1}, null]]}}

an event outside "where" is an error:
  flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1, where: id < 10}}
  write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1}, {id: 11, seq: 1}]}
  fails: {b.t: [where, '"id":11']}

a flow that runs once does so again after a full refresh:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1, once: true, flow_name: backfill}}
      write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1}]}
    - write: {in/b.json: [{id: 2, seq: 1}]}
      tables: {b.t: 1}
    - run: {full_refresh: true}
      tables: {b.t: 2}

new keys stop the flow until it is refreshed:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1}}
      write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1, a: x}, {id: 1, seq: 2, a: y}]}
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1, keys: [id, a]}}
      fails: {b.t: [keys, --full-refresh]}
      tables: {b.t: 1}
    - run: {full_refresh: true}
      tables: {b.t: 2}

a change of what is tracked applies to all history, and a new column is added:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 2, track_history_column_list: [a]}, bronze_partition_columns: a}
      write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1, a: x, b: p}, {id: 1, seq: 2, a: x, b: q}]}
      tables: {b.t: 1}
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 2}}
      write: {t.ddl: "id INT, seq INT, op STRING, a STRING, b STRING, c INT", in/b.json: [{id: 2, seq: 1, c: 7}]}
      tables: {b.t: {"id, a, b, c, __START_AT": [[1, x, p, null, 1], [1, x, q, null, 2], [2, null, null, 7, 1]]}}

several sources feed one target:
  flow:
    bronze_cdc_apply_changes_flows:
      <<: *by_id
      except_column_list: [op, seq]
      scd_type: 1
      flows:
        - {name: east, source_format: cloudFiles, reader_options: {cloudFiles.format: json}, select_exp: [id, seq, op, a],
           source_details: {source_path_dev: in, source_schema_path: t.ddl}}
        - {name: west, source_format: cloudFiles, reader_options: {cloudFiles.format: json}, select_exp: [id, seq, op, b AS a], where_clause: [id < 9],
           source_details: {source_path_dev: in_west, source_schema_path: t.ddl}}
  write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1, a: east}, {id: 2, seq: 2, a: east}], in_west/a.json: [{id: 1, seq: 2, b: west}, {id: 2, seq: 1, b: west}, {id: 9, seq: 1}]}
  tables: {b.t: {"id, a": [[1, west], [2, east]]}}

a stream follows a CDC table through its change feed, which has only real changes:
  steps:
    - flow: {bronze_cdc_apply_changes: {<<: *by_id, scd_type: 1}, silver_table: t}
      write: {t.ddl: *events, in/a.json: [{id: 1, seq: 1, a: x}, {id: 2, seq: 1, a: y}, {id: 3, seq: 1, a: z}]}
      invalid: stream-over-updates
    - flow: {bronze_table_properties: {delta.enableChangeDataFeed: true}, silver_reader_options: {readChangeFeed: true}}
      write: {silver.json: [{target_table: t, select_exp: [id, a, _change_type AS change]}]}
      tables: {s.t: 3}
    - write: {in/b.json: [{id: 1, seq: 2, a: w}, {id: 2, seq: 2, op: D}, {id: 3, seq: 2, a: z}]}
      tables:
        b.t: {"id, a": [[1, w], [3, z]]}
        s.t:
          "id, a, change": [[1, x, insert], [2, y, insert], [3, z, insert], [1, x, update_preimage], [1, w, update_postimage], [2, y, delete]]
    - write: {in/c.json: [{id: 1, seq: 2, a: w}]}
      tables: {b.t: 2, s.t: 6}
