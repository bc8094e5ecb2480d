version: "2"
overrides:
  go:
    overrides:
      - {column: "*.*_at", go_type: remit/internal/storage/store.Time}
      - {column: "*.environment", go_type: remit/internal/decide/policy.Environment}
sql:
  - engine: postgresql
    schema: ../../storage/store/migrations
    queries: queries.sql
    gen:
      go:
        package: record
        out: .
        omit_unused_structs: true
        initialisms: [id]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        rename:
          record_version: Version
          record_image: Image
          record_export: export
        overrides:
          - {column: records.kind, go_type: {type: Kind}}
          - {column: record_versions.content, go_type: {type: Content}}
          - {column: guests.records, go_type: {type: IDs}}
