-- +goose Up
-- Amounts are millionths of the organisation's currency.

CREATE TABLE shares (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    person_id    TEXT NOT NULL REFERENCES people (id),
    access       TEXT NOT NULL,
    PRIMARY KEY (workspace_id, person_id)
);
CREATE INDEX shares_by_person ON shares (person_id);
CREATE INDEX workspaces_by_owner ON workspaces (owner_id);

CREATE TABLE grants (
    id              TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL UNIQUE REFERENCES conversations (id),
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    author_id       TEXT NOT NULL REFERENCES people (id),
    terms           TEXT NOT NULL, -- JSON
    limit_amount    BIGINT NOT NULL,
    created_at      BIGINT NOT NULL,
    expires_at      BIGINT NOT NULL,
    revoked_at      BIGINT NOT NULL
);
CREATE INDEX grants_by_author ON grants (author_id, created_at, id);

-- A code attaches a grant to an external agent's credential, once.
CREATE TABLE bind_codes (
    hash        TEXT PRIMARY KEY,
    grant_id    TEXT NOT NULL REFERENCES grants (id),
    environment TEXT NOT NULL -- '' for all of the grant's
);

-- Locked to reserve, so that holds add up.
CREATE TABLE purse (
    id           BIGINT PRIMARY KEY CHECK (id = 1),
    currency     TEXT NOT NULL,
    prepaid      BOOLEAN NOT NULL,
    locked       BOOLEAN NOT NULL,
    funds_amount BIGINT NOT NULL -- the top-ups, less the charges made while it was prepaid
);
INSERT INTO purse VALUES (1, 'USD', FALSE, FALSE, 0);

CREATE TABLE top_ups (
    id         TEXT PRIMARY KEY,
    person_id  TEXT NOT NULL REFERENCES people (id),
    amount     BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE charges (
    id              TEXT PRIMARY KEY,
    run_id          TEXT NOT NULL,
    person_id       TEXT NOT NULL,
    workspace_id    TEXT NOT NULL,
    grant_id        TEXT NOT NULL,
    agent           TEXT NOT NULL,
    item            TEXT NOT NULL, -- a model or a tool
    held            BOOLEAN NOT NULL,
    amount          BIGINT NOT NULL, -- reserved while it is held, and then the cost
    estimate_amount BIGINT NOT NULL, -- the cost, if no other comes back
    priced          BOOLEAN NOT NULL,
    prepaid         BOOLEAN NOT NULL, -- it counts against the balance
    tokens          BIGINT NOT NULL,
    created_at      BIGINT NOT NULL
);
CREATE INDEX charges_held ON charges (run_id) WHERE held;
CREATE INDEX charges_by_grant ON charges (grant_id);
CREATE INDEX charges_by_time ON charges (created_at);

-- Per million tokens.
CREATE TABLE prices (
    model              TEXT PRIMARY KEY,
    input_amount       BIGINT NOT NULL,
    output_amount      BIGINT NOT NULL,
    cache_read_amount  BIGINT NOT NULL,
    cache_write_amount BIGINT NOT NULL
);

ALTER TABLE conversations ADD COLUMN mode TEXT NOT NULL DEFAULT 'execute';
-- It carries along the messages of another conversation, up to that seq.
ALTER TABLE conversations ADD COLUMN origin_id TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN origin_seq BIGINT NOT NULL DEFAULT 0;
-- The one agent's credential that may use it, and the client that holds that.
ALTER TABLE conversations ADD COLUMN credential_id TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN client TEXT NOT NULL DEFAULT '';

ALTER TABLE runs ADD COLUMN mode TEXT NOT NULL DEFAULT 'execute';
ALTER TABLE runs ADD COLUMN name TEXT NOT NULL DEFAULT ''; -- of a sub-agent or an external agent
ALTER TABLE runs ADD COLUMN call_id TEXT NOT NULL DEFAULT ''; -- the call that started it
ALTER TABLE runs ADD COLUMN narrowing TEXT NOT NULL DEFAULT '{}'; -- JSON

CREATE INDEX cards_by_workspace ON cards (workspace_id) WHERE ended_at = 0;
