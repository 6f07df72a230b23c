- data_flow_id: stock
  data_flow_group: shop
  source_format: cloudFiles
  source_details: {source_path_dev: landing, source_schema_path: stock.ddl}
  bronze_reader_options: {cloudFiles.format: json}
  bronze_database_dev: bronze
  bronze_table: stock
  bronze_data_quality_expectations_json_dev: rules.yml
  bronze_database_quarantine_dev: bronze
  bronze_quarantine_table: bad
  silver_database_dev: silver
  silver_table: stock
  silver_transformation_json_dev: silver.yml
  silver_cdc_apply_changes: {keys: [id], sequence_by: seq, scd_type: 2, apply_as_deletes: qty = 0, column_list: [id, qty]}
