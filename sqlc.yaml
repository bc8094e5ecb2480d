# One query set, generated for PostgreSQL, runs on both databases: use no arrays and no :: casts.
version: "2"
overrides:
  go:
    rename:
      audit_entry: Entry
      connector_tool: toolRow
      notice_setting: stored
      rule: Remembered
      card_text: Text
      workflow_run: runRow
      workflow_step: Pass
      workflow_version: Version
    overrides:
      - {column: "*.*_at", go_type: remit/internal/storage/store.Time}
      - {column: "*.*amount", go_type: remit/internal/lib/money.Amount}
      - {column: "*.mode", go_type: remit/internal/decide/policy.Mode}
      - {column: bindings.environment, go_type: remit/internal/decide/policy.Environment}
      - {column: "*.level", go_type: remit/internal/decide/policy.Level}
sql:
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/storage/audit/queries.sql
    gen:
      go:
        package: audit
        out: internal/storage/audit
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/storage/feed/queries.sql
    gen:
      go:
        package: feed
        out: internal/storage/feed
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: events.kind, go_type: {type: Kind}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/storage/peer/queries.sql
    gen:
      go:
        package: peer
        out: internal/storage/peer
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/edge/submission/queries.sql
    gen:
      go:
        package: submission
        out: internal/edge/submission
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/tools/job/queries.sql
    gen:
      go:
        package: job
        out: internal/tools/job
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        rename:
          job: jobRow
        overrides:
          - {column: jobs.ports, go_type: {type: ports}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/account/org/queries.sql
    gen:
      go:
        package: org
        out: internal/account/org
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: organisation.settings, go_type: {type: Settings}}
          - {column: people.role, go_type: {type: Role}}
          - {column: credentials.kind, go_type: {type: CredentialKind}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/account/catalog/queries.sql
    gen:
      go:
        package: catalog
        out: internal/account/catalog
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        rename:
          model_fact: row
        overrides:
          - {column: model_facts.facts, go_type: {type: storedFacts}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/account/provider/queries.sql
    gen:
      go:
        package: provider
        out: internal/account/provider
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: providers.format, go_type: remit/internal/lib/model.Format}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/account/workspace/queries.sql
    gen:
      go:
        package: workspace
        out: internal/account/workspace
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: workspaces.settings, go_type: {type: Settings}}
          - {column: shares.access, go_type: {type: Access}}
          - {column: rules.terms, go_type: {type: terms}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/work/run/queries.sql
    gen:
      go:
        package: run
        out: internal/work/run
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: runs.kind, go_type: {type: Kind}}
          - {column: runs.state, go_type: {type: State}}
          - {column: runs.cause, go_type: {type: Cause}}
          - {column: runs.narrowing, go_type: {type: Narrowing}}
          - {column: runs.on_ask, go_type: {type: OnAsk}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/work/card/queries.sql
    gen:
      go:
        package: card
        out: internal/work/card
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: cards.state, go_type: {type: State}}
          - {column: cards.subject_kind, go_type: {type: SubjectKind}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/work/call/queries.sql
    gen:
      go:
        package: call
        out: internal/work/call
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: calls.state, go_type: {type: State}}
          - {column: calls.refusal, go_type: {type: Refusal}}
          - {column: calls.judgement, go_type: {type: Judgement}}
          - {column: calls.result, go_type: {type: Result}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/work/chat/queries.sql
    gen:
      go:
        package: chat
        out: internal/work/chat
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: conversations.effort, go_type: remit/internal/lib/model.Effort}
          - {column: messages.kind, go_type: {type: Kind}}
          - {column: messages.state, go_type: {type: State}}
          - {column: messages.content, go_type: {type: Content}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/undo/queries.sql
    gen:
      go:
        package: undo
        out: internal/undo
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        rename:
          step: step
        overrides:
          - {column: "*.version*", go_type: {type: version}}
          - {column: snapshots.kind, go_type: {type: Occasion}}
          - {column: steps.state, go_type: {type: stepState}}
          - {column: workspace_memories.memory, go_type: {type: memory}}
          - {column: undos.kind, go_type: {type: Kind}}
          - {column: undos.state, go_type: {type: State}}
          - {column: undos.journal, go_type: {type: journal}}
          - {column: undos.report, go_type: {type: Report}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/account/grant/queries.sql
    gen:
      go:
        package: grant
        out: internal/account/grant
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        rename:
          limit_amount: Limit
        overrides:
          - {column: grants.terms, go_type: {type: terms}}
          - {column: bind_codes.environment, go_type: remit/internal/decide/policy.Environment}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/account/ledger/queries.sql
    gen:
      go:
        package: ledger
        out: internal/account/ledger
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        rename:
          funds_amount: Funds
          estimate_amount: Estimate
          input_amount: Input
          output_amount: Output
          cache_read_amount: CacheRead
          cache_write_amount: CacheWrite
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/agents/external/queries.sql
    gen:
      go:
        package: external
        out: internal/agents/external
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/tools/connector/queries.sql
    gen:
      go:
        package: connector
        out: internal/tools/connector
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: connectors.setup, go_type: {type: Setup}}
          - {column: connector_tools.rules, go_type: {type: Rules}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/automation/deliver/queries.sql
    gen:
      go:
        package: deliver
        out: internal/automation/deliver
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: channels.kind, go_type: {type: Kind}}
          - {column: deliveries.state, go_type: {type: State}}
          - {column: deliveries.purpose, go_type: {type: Purpose}}
          - {column: mail_server.security, go_type: {type: Security}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/tools/knowledge/queries.sql
    gen:
      go:
        package: knowledge
        out: internal/tools/knowledge
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: area_shares.access, go_type: {type: Access}}
          - {column: sources.kind, go_type: {type: SourceKind}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/automation/notice/queries.sql
    gen:
      go:
        package: notice
        out: internal/automation/notice
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: notice_settings.desktop, go_type: {type: When}}
          - {column: notice_settings.mail, go_type: {type: When}}
          - {column: notices.way, go_type: {type: Way}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/account/roster/queries.sql
    gen:
      go:
        package: roster
        out: internal/account/roster
        omit_unused_structs: true
        initialisms: [id, url, uid]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: agents.tools, go_type: {type: Names}}
          - {column: agents.areas, go_type: {type: Names}}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/automation/trigger/queries.sql
    gen:
      go:
        package: trigger
        out: internal/automation/trigger
        omit_unused_structs: true
        initialisms: [id, url, uid]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: triggers.kind, go_type: {type: Kind}}
          - {column: triggers.setup, go_type: {type: Setup}}
          - {column: firings.source, go_type: {type: Kind}}
          - {column: firings.state, go_type: remit/internal/work/run.State}
  - engine: postgresql
    schema: internal/storage/store/migrations
    queries: internal/automation/workflow/queries.sql
    gen:
      go:
        package: workflow
        out: internal/automation/workflow
        omit_unused_structs: true
        initialisms: [id, url]
        output_db_file_name: db.sql.go
        output_models_file_name: rows.sql.go
        overrides:
          - {column: workflow_versions.program, go_type: {type: Program}}
          - {column: workflow_steps.state, go_type: {type: State}}
