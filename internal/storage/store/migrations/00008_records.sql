-- +goose Up
-- Each environment points at a version by its number. Its digest is empty while it holds nothing,
-- so a record without a dev_digest is in the bin.
CREATE TABLE records (
    id             TEXT PRIMARY KEY,
    workspace_id   TEXT NOT NULL REFERENCES workspaces (id),
    kind           TEXT NOT NULL,
    name           TEXT NOT NULL, -- the draft's
    name_key       TEXT NOT NULL,
    dev            BIGINT NOT NULL,
    preview        BIGINT NOT NULL,
    live           BIGINT NOT NULL,
    dev_digest     TEXT NOT NULL,
    preview_digest TEXT NOT NULL,
    live_digest    TEXT NOT NULL,
    preview_link   TEXT NOT NULL UNIQUE,
    live_link      TEXT NOT NULL UNIQUE,
    updated_at     BIGINT NOT NULL
);
CREATE INDEX records_by_name ON records (workspace_id, name_key);
CREATE UNIQUE INDEX one_record_by_name ON records (workspace_id, name_key) WHERE dev_digest <> '';

CREATE TABLE record_versions (
    record_id       TEXT NOT NULL REFERENCES records (id) ON DELETE CASCADE,
    number          BIGINT NOT NULL,
    environment     TEXT NOT NULL,
    previous        BIGINT NOT NULL, -- the version that it replaced there, or 0
    source          BIGINT NOT NULL, -- outside dev: the draft that was last published into it
    digest          TEXT NOT NULL,
    content         TEXT NOT NULL,   -- JSON
    summary         TEXT NOT NULL,
    author_id       TEXT NOT NULL REFERENCES people (id),
    conversation_id TEXT NOT NULL,   -- this and the next three are set for an agent's change
    turn_id         TEXT NOT NULL,
    call_id         TEXT NOT NULL,
    seq             BIGINT NOT NULL, -- of the message that asked for the call
    undone_by       TEXT NOT NULL,
    created_at      BIGINT NOT NULL,
    PRIMARY KEY (record_id, number)
);
CREATE INDEX record_versions_by_conversation ON record_versions (conversation_id, seq);
CREATE INDEX record_versions_by_turn ON record_versions (turn_id);

-- A table's rows are a batch of chunks, which never change, and the edits up to some step on top of them.
CREATE TABLE row_batches (
    id        TEXT PRIMARY KEY,
    record_id TEXT NOT NULL, -- empty while it is staged, and once it is to be deleted
    steps     BIGINT NOT NULL
);
CREATE INDEX row_batches_by_record ON row_batches (record_id);

CREATE TABLE row_chunks (
    batch_id TEXT NOT NULL REFERENCES row_batches (id),
    last_row BIGINT NOT NULL,
    data     BYTEA NOT NULL,
    PRIMARY KEY (batch_id, last_row)
);

CREATE TABLE row_edits (
    batch_id TEXT NOT NULL REFERENCES row_batches (id) ON DELETE CASCADE,
    row_id   BIGINT NOT NULL,
    step     BIGINT NOT NULL,
    data     BYTEA NOT NULL,
    PRIMARY KEY (batch_id, row_id, step)
);
CREATE INDEX row_edits_by_step ON row_edits (batch_id, step);

CREATE TABLE record_images (
    id         TEXT PRIMARY KEY,
    record_id  TEXT NOT NULL REFERENCES records (id) ON DELETE CASCADE,
    media_type TEXT NOT NULL,
    data       BYTEA NOT NULL
);

CREATE TABLE record_exports (
    id         TEXT PRIMARY KEY,
    record_id  TEXT NOT NULL REFERENCES records (id) ON DELETE CASCADE,
    number     BIGINT NOT NULL,
    person_id  TEXT NOT NULL REFERENCES people (id),
    expires_at BIGINT NOT NULL
);

CREATE TABLE guests (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    name         TEXT NOT NULL,
    secret_hash  TEXT NOT NULL UNIQUE,
    records      TEXT NOT NULL, -- JSON: their ids
    environment  TEXT NOT NULL,
    inviter_id   TEXT NOT NULL REFERENCES people (id),
    created_at   BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    revoked_at   BIGINT NOT NULL
);
CREATE INDEX guests_by_workspace ON guests (workspace_id, created_at);
