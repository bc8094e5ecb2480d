-- +goose Up

-- A replica is one server's life, from its start to its end. It lives while its
-- row does, and what it owns names that row.
CREATE TABLE replicas (
    id      TEXT PRIMARY KEY,
    name    TEXT NOT NULL,
    folder  TEXT NOT NULL, -- tells data folders apart
    seen_at BIGINT NOT NULL -- by the database's clock; 0 once it has been given up
);

-- These end with their replica.

-- The queue for a lock. The first place holds it.
CREATE TABLE claims (
    name    TEXT NOT NULL,
    replica TEXT NOT NULL REFERENCES replicas (id) ON DELETE CASCADE,
    place   BIGINT NOT NULL,
    PRIMARY KEY (name, replica)
);

CREATE TABLE requests (
    id      TEXT PRIMARY KEY,
    sender  TEXT NOT NULL REFERENCES replicas (id) ON DELETE CASCADE,
    replica TEXT NOT NULL REFERENCES replicas (id) ON DELETE CASCADE,
    route   TEXT NOT NULL,
    body    TEXT NOT NULL, -- sealed JSON
    answer  TEXT NOT NULL -- sealed JSON; '' until there is one
);

CREATE TABLE jobs (
    id              TEXT PRIMARY KEY,
    replica         TEXT NOT NULL REFERENCES replicas (id) ON DELETE CASCADE,
    workspace_id    TEXT NOT NULL,
    conversation_id TEXT NOT NULL,
    command         TEXT NOT NULL,
    running         BOOLEAN NOT NULL,
    exit_code       BIGINT NOT NULL,
    ports           TEXT NOT NULL, -- JSON
    started_at      BIGINT NOT NULL
);
CREATE INDEX jobs_by_conversation ON jobs (conversation_id);

-- What one holder of a workspace's lease leaves for the next, where that may be another replica.
CREATE TABLE workspace_memories (
    workspace_id TEXT PRIMARY KEY,
    memory       TEXT NOT NULL, -- JSON
    job_count    BIGINT NOT NULL
);

-- Counts the changes to connectors, so that a replica can tell that its copy is old.
CREATE TABLE connector_revision (
    id       BIGINT PRIMARY KEY CHECK (id = 1),
    revision BIGINT NOT NULL
);
INSERT INTO connector_revision VALUES (1, 0);

-- These outlast the replica that last worked on them, and are then taken over.
ALTER TABLE runs ADD COLUMN replica TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN replica TEXT NOT NULL DEFAULT '';
ALTER TABLE deliveries ADD COLUMN replica TEXT NOT NULL DEFAULT '';
ALTER TABLE row_batches ADD COLUMN replica TEXT NOT NULL DEFAULT '';
