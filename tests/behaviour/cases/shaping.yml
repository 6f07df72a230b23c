.ciphers: &ciphers
  encrypt_function: "text -> concat('#', base64(CAST(text AS BINARY)))"
  decrypt_function: "code -> CAST(unbase64(substring(code, 2)) AS STRING)"

structs are flattened and arrays exploded, and a row with an empty array stays:
  flow: {flatten_nested_data: true, column_to_extract: order__lines}
  write:
    t.ddl: "id INT, order STRUCT<to: STRUCT<city: STRING>, lines: ARRAY<STRUCT<sku: STRING>>>"
    bronze_rules.json: {expect_or_drop: {known: "NOT (order__lines__sku <=> 'x')"}}
    in/a.json: [{id: 1, order: {to: {city: Oslo}, lines: [{sku: a}, {sku: b}, {sku: x}]}}, {id: 2, order: {lines: []}}]
  counts: {b.t: {read: 4, dropped: 1}}
  tables: {b.t: {"id, order__to__city, order__lines__sku": [[1, Oslo, a], [1, Oslo, b], [2, null, null]]}}

flattening that would lose a column stops:
  flow: {flatten_nested_data: true}
  write: {t.ddl: "a STRUCT<b: INT>, a__b INT", in/a.json: [{a: {b: 1}, a__b: 2}]}
  fails: {b.t: two columns named "a__b"}

a custom transform comes after the filters and before the rules:
  steps:
    - flow: {silver_custom_transform: "tests.behaviour.functions:large_only"}
      write:
        t.ddl: id INT, qty INT
        silver.json: [{target_table: t, where_clause: [id < 4]}]
        silver_rules.json: {expect_or_fail: {large: qty > 1}}
        in/a.json: [{id: 1, qty: 1}, {id: 2, qty: 2}, {id: 4, qty: 4}]
      counts: {s.t: {filtered: 1, accepted: 1}}
      tables: {s.t: {id: [[2]]}}
    - flow: {silver_custom_transform: "tests.behaviour.functions:broken"}
      write: {in/b.json: [{id: 3, qty: 3}]}
      fails: {s.t: ZeroDivisionError}

PII is encrypted wherever it would be stored, and decrypted with its type:
  settings: *ciphers
  flow:
    targetPiiFields: {born: date, tags: "array<string>"}
    source_PiiFields: {born: date, tags: "array<string>"}
    target_PiiFields: {tag: string}
    silver_table: t
  gold:
    - target_table: plain
      sources: [{reference_name: people, source_table_dev: s.t, pii_fields: {tag: string}}]
      dlt_views: [{reference_name: q, sql_condition: "SELECT year, tag FROM people"}]
  write:
    t.ddl: id INT, born DATE, tags ARRAY<STRING>
    bronze_rules.json: {expect_or_quarantine: {negative: id < 0}}
    silver.json: [{target_table: t, select_exp: ["year(born) AS year", "tags[0] AS tag"]}]
    in/a.json: [{id: 1, born: "1990-01-02", tags: [x]}, {id: -2, born: "1990-01-02"}, {id: 3}]
  tables:
    b.t: {"born, tags": [["#MTk5MC0wMS0wMg==", "#WyJ4Il0="], [null, null]]}
    b.bad: {born: [["#MTk5MC0wMS0wMg=="]]}
    s.t: {"year, tag": [[1990, "#eA=="], [null, null]]}
    g.plain: {"year, tag": [[1990, x], [null, null]]}

a sink gets the rows that passed, from every flow, and a refresh does not empty it:
  steps:
    - flow:
        bronze_sinks:
          - {name: big, format: delta, options: {tableName: out.big}, select_exp: ["id * 10 AS n"], where_clause: n > 10}
        bronze_append_flows:
          - {name: more, source_format: cloudFiles, source_details: {source_path_dev: in_more, source_schema_path: t.ddl}, reader_options: {cloudFiles.format: json}}
      write:
        t.ddl: id INT, qty INT
        bronze_rules.json: {expect_or_quarantine: {negative: qty < 0}, expect_or_drop: {some: qty <> 0}}
        in/a.json: [{id: 1, qty: 1}, {id: 2, qty: 1}, {id: 3, qty: -1}, {id: 4, qty: 0}]
        in_more/a.json: [{id: 5, qty: 1}]
      tables: {out.big: {n: [[20], [50]]}}
    - run: {full_refresh: true}
      tables: {out.big: 4, b.t: 3}

a filter counts the rows that its select list makes:
  flow: {silver_table: t}
  write:
    t.ddl: id INT, xs ARRAY<INT>
    silver.json: [{target_table: t, select_exp: [id, explode(xs) AS x], where_clause: [x > 1]}]
    in/a.json: [{id: 1, xs: [1, 2, 3, 4]}]
  counts: {s.t: {read: 4, filtered: 1, accepted: 3}}
