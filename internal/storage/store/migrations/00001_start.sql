-- One schema serves SQLite and PostgreSQL. Times are Unix milliseconds, and an
-- absent time or id is 0 or '', never NULL. Columns named in comments as JSON
-- hold text, which the database never looks into.

-- +goose Up

-- Locked last in a transaction to number its audit entries and events, so that
-- both follow commit order.
CREATE TABLE head (
    id         BIGINT PRIMARY KEY CHECK (id = 1),
    event_seq  BIGINT NOT NULL,
    audit_seq  BIGINT NOT NULL,
    audit_hash TEXT NOT NULL
);
INSERT INTO head VALUES (1, 0, 0, '');

CREATE TABLE audit_entries (
    seq            BIGINT PRIMARY KEY,
    version        BIGINT NOT NULL,
    created_at     BIGINT NOT NULL,
    actor          TEXT NOT NULL,
    action         TEXT NOT NULL,
    workspace_id   TEXT NOT NULL,
    subject        TEXT NOT NULL,
    payload        BYTEA NOT NULL, -- JSON; only its digest is chained
    payload_digest TEXT NOT NULL,
    hash           TEXT NOT NULL
);
CREATE INDEX audit_by_workspace ON audit_entries (workspace_id, seq);
CREATE INDEX audit_by_action ON audit_entries (action, seq);

CREATE TABLE events (
    seq             BIGINT PRIMARY KEY,
    kind            TEXT NOT NULL,
    workspace_id    TEXT NOT NULL,
    conversation_id TEXT NOT NULL,
    turn_id         TEXT NOT NULL,
    subject         TEXT NOT NULL,
    state           TEXT NOT NULL,
    text            TEXT NOT NULL,
    created_at      BIGINT NOT NULL
);

CREATE TABLE organisation (
    id         BIGINT PRIMARY KEY CHECK (id = 1),
    settings   TEXT NOT NULL, -- JSON
    created_at BIGINT NOT NULL
);

CREATE TABLE people (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    active     BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE credentials (
    id         TEXT PRIMARY KEY,
    person_id  TEXT NOT NULL REFERENCES people (id),
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    hash       TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX credentials_by_person ON credentials (person_id);

CREATE TABLE providers (
    name           TEXT PRIMARY KEY,
    format         TEXT NOT NULL,
    base_url       TEXT NOT NULL,
    sealed_key     TEXT NOT NULL,
    context_tokens BIGINT NOT NULL
);

CREATE TABLE workspaces (
    id         TEXT PRIMARY KEY,
    owner_id   TEXT NOT NULL REFERENCES people (id),
    root       TEXT NOT NULL UNIQUE,
    level      TEXT NOT NULL,
    settings   TEXT NOT NULL, -- JSON
    path       TEXT NOT NULL, -- the PATH of its commands
    created_at BIGINT NOT NULL,
    opened_at  BIGINT NOT NULL
);

CREATE TABLE variables (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    name         TEXT NOT NULL,
    value        TEXT NOT NULL, -- sealed, if secret
    secret       BOOLEAN NOT NULL,
    PRIMARY KEY (workspace_id, name)
);

CREATE TABLE rules (
    id              TEXT PRIMARY KEY,
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    conversation_id TEXT NOT NULL, -- '' for the whole workspace
    terms           TEXT NOT NULL, -- JSON
    author_id       TEXT NOT NULL REFERENCES people (id),
    created_at      BIGINT NOT NULL
);
CREATE INDEX rules_by_workspace ON rules (workspace_id, conversation_id);

CREATE TABLE conversations (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    owner_id     TEXT NOT NULL REFERENCES people (id),
    title        TEXT NOT NULL,
    dir          TEXT NOT NULL,
    model        TEXT NOT NULL,
    level        TEXT NOT NULL, -- '' follows the workspace
    confirm_all  BOOLEAN NOT NULL,
    grant_id     TEXT NOT NULL,
    archived     BOOLEAN NOT NULL,
    unread       BOOLEAN NOT NULL,
    last_seq     BIGINT NOT NULL,
    created_at   BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL
);
CREATE INDEX conversations_by_owner ON conversations (owner_id, archived, updated_at, id);

-- A turn is the unit of undo. Its id is that of its root run.
CREATE TABLE runs (
    id              TEXT PRIMARY KEY,
    kind            TEXT NOT NULL,
    parent_id       TEXT NOT NULL,
    turn_id         TEXT NOT NULL,
    actor_id        TEXT NOT NULL REFERENCES people (id),
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    conversation_id TEXT NOT NULL,
    grant_id        TEXT NOT NULL,
    level           TEXT NOT NULL, -- at the start; the run never gets a looser one by itself
    on_ask          TEXT NOT NULL,
    personal_data   BOOLEAN NOT NULL,
    model           TEXT NOT NULL,
    warn_calls      BIGINT NOT NULL,
    max_calls       BIGINT NOT NULL,
    state           TEXT NOT NULL,
    cause           TEXT NOT NULL,
    detail          TEXT NOT NULL,
    epoch           BIGINT NOT NULL,
    wakes           BIGINT NOT NULL,
    created_at      BIGINT NOT NULL,
    ended_at        BIGINT NOT NULL
);
CREATE INDEX runs_by_turn ON runs (turn_id);
CREATE INDEX runs_by_state ON runs (state);
CREATE UNIQUE INDEX one_open_turn ON runs (conversation_id)
    WHERE ended_at = 0 AND parent_id = '' AND conversation_id <> '';

CREATE TABLE messages (
    id              TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    seq             BIGINT NOT NULL,
    turn_id         TEXT NOT NULL,
    run_id          TEXT NOT NULL REFERENCES runs (id),
    grant_id        TEXT NOT NULL,
    kind            TEXT NOT NULL,
    state           TEXT NOT NULL,
    text            TEXT NOT NULL,
    content         TEXT NOT NULL, -- JSON: the provider's blocks and usage
    covers          BIGINT NOT NULL, -- a summary stands for the messages up to this seq
    undone_by       TEXT NOT NULL,
    created_at      BIGINT NOT NULL,
    UNIQUE (conversation_id, seq)
);
CREATE INDEX messages_by_turn ON messages (turn_id, seq);

CREATE TABLE attachments (
    id         TEXT PRIMARY KEY,
    message_id TEXT NOT NULL REFERENCES messages (id),
    position   BIGINT NOT NULL,
    name       TEXT NOT NULL,
    media_type TEXT NOT NULL,
    size       BIGINT NOT NULL,
    data       BYTEA NOT NULL
);
CREATE INDEX attachments_by_message ON attachments (message_id, position);

CREATE TABLE calls (
    id          TEXT PRIMARY KEY,
    run_id      TEXT NOT NULL REFERENCES runs (id),
    turn_id     TEXT NOT NULL,
    group_id    TEXT NOT NULL, -- the message that asked for it
    number      BIGINT NOT NULL, -- its place in the turn, from 1
    ref         TEXT NOT NULL, -- the caller's own id for it
    tool        TEXT NOT NULL,
    args        BYTEA NOT NULL,
    edited      BOOLEAN NOT NULL,
    environment TEXT NOT NULL,
    state       TEXT NOT NULL,
    refusal     TEXT NOT NULL,
    judgement   TEXT NOT NULL, -- JSON
    result      TEXT NOT NULL, -- JSON
    card_id     TEXT NOT NULL, -- its latest card
    created_at  BIGINT NOT NULL,
    started_at  BIGINT NOT NULL,
    ended_at    BIGINT NOT NULL,
    UNIQUE (turn_id, number)
);
CREATE INDEX calls_by_group ON calls (group_id, number);
CREATE INDEX calls_open ON calls (run_id, number) WHERE ended_at = 0;

CREATE TABLE cards (
    id              TEXT PRIMARY KEY,
    run_id          TEXT NOT NULL REFERENCES runs (id),
    turn_id         TEXT NOT NULL,
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    conversation_id TEXT NOT NULL,
    subject_kind    TEXT NOT NULL,
    subject_id      TEXT NOT NULL,
    digest          TEXT NOT NULL,
    steps           BIGINT NOT NULL,
    quorum          BIGINT NOT NULL,
    state           TEXT NOT NULL,
    decided_by      TEXT NOT NULL,
    reason          TEXT NOT NULL,
    position        BIGINT NOT NULL, -- orders the cards that were raised together
    created_at      BIGINT NOT NULL,
    expires_at      BIGINT NOT NULL,
    ended_at        BIGINT NOT NULL
);
CREATE INDEX cards_by_run ON cards (run_id);
CREATE INDEX cards_by_end ON cards (ended_at, id);

CREATE TABLE approvers (
    card_id   TEXT NOT NULL REFERENCES cards (id),
    person_id TEXT NOT NULL REFERENCES people (id),
    PRIMARY KEY (card_id, person_id)
);

CREATE TABLE answers (
    card_id    TEXT NOT NULL REFERENCES cards (id),
    person_id  TEXT NOT NULL REFERENCES people (id),
    step       BIGINT NOT NULL, -- 0 rejects; 1 and 2 allow
    created_at BIGINT NOT NULL,
    PRIMARY KEY (card_id, person_id, step)
);
