-- +goose Up

CREATE TABLE agents (
    id           TEXT PRIMARY KEY,
    owner_id     TEXT NOT NULL REFERENCES people (id),
    name         TEXT NOT NULL,
    purpose      TEXT NOT NULL,
    instructions TEXT NOT NULL,
    model        TEXT NOT NULL, -- '' for the default
    tools        TEXT NOT NULL, -- JSON
    areas        TEXT NOT NULL, -- JSON
    warn_calls   BIGINT NOT NULL, -- both are 0 for the workspace's
    max_calls    BIGINT NOT NULL,
    created_at   BIGINT NOT NULL,
    deleted_at   BIGINT NOT NULL
);
CREATE INDEX agents_by_owner ON agents (owner_id);

CREATE TABLE agent_shares (
    agent_id  TEXT NOT NULL REFERENCES agents (id),
    person_id TEXT NOT NULL REFERENCES people (id),
    PRIMARY KEY (agent_id, person_id)
);

-- A task is a trigger without an agent.
CREATE TABLE triggers (
    id              TEXT PRIMARY KEY,
    owner_id        TEXT NOT NULL REFERENCES people (id),
    agent_id        TEXT NOT NULL,
    kind            TEXT NOT NULL,
    setup           TEXT NOT NULL, -- JSON
    secret          TEXT NOT NULL, -- sealed: a webhook's key, or a mailbox's password
    paused          BOOLEAN NOT NULL,
    conversation_id TEXT NOT NULL, -- a task's one
    due_at          BIGINT NOT NULL, -- the time that the next run stands for
    next_at         BIGINT NOT NULL, -- when it is next looked at, or 0; after due_at only for a catch-up
    failures        BIGINT NOT NULL, -- in a row
    failure_told_at BIGINT NOT NULL,
    skip_told_at    BIGINT NOT NULL,
    mail_validity   BIGINT NOT NULL,
    mail_uid        BIGINT NOT NULL, -- of the last message that was read
    mail_since_at   BIGINT NOT NULL,
    problem         TEXT NOT NULL, -- why its mailbox was not read
    offered         BOOLEAN NOT NULL, -- handed over, and not yet resumed by its new owner
    created_at      BIGINT NOT NULL,
    deleted_at      BIGINT NOT NULL
);
CREATE INDEX triggers_by_owner ON triggers (owner_id, created_at, id);
CREATE INDEX triggers_by_agent ON triggers (agent_id);
CREATE INDEX tasks_active ON triggers (owner_id, id) WHERE agent_id = '' AND NOT paused AND deleted_at = 0;
CREATE INDEX triggers_due ON triggers (next_at) WHERE next_at > 0;

-- Who decides a turn's cards besides its owner.
CREATE TABLE deputies (
    turn_id   TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    PRIMARY KEY (turn_id, person_id)
);

-- One due time, webhook or message, and what became of it.
CREATE TABLE firings (
    id         TEXT PRIMARY KEY,
    trigger_id TEXT NOT NULL REFERENCES triggers (id),
    source     TEXT NOT NULL,
    occasion   TEXT NOT NULL, -- the same for a repetition
    owner_id   TEXT NOT NULL,
    run_id     TEXT NOT NULL, -- '' if none started
    state      TEXT NOT NULL, -- of its run, once that has ended
    detail     TEXT NOT NULL,
    attempts   BIGINT NOT NULL,
    epoch      BIGINT NOT NULL, -- of its run, when the last attempt was counted
    retry_at   BIGINT NOT NULL, -- while it waits for its next attempt
    due_at     BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL,
    UNIQUE (trigger_id, source, occasion)
);
CREATE INDEX firings_by_trigger ON firings (trigger_id, created_at, id);
CREATE INDEX firings_by_run ON firings (run_id);
CREATE INDEX firings_open ON firings (trigger_id) WHERE ended_at = 0;
CREATE INDEX firings_to_retry ON firings (retry_at) WHERE retry_at > 0;

ALTER TABLE conversations ADD COLUMN agent_id TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN trigger_id TEXT NOT NULL DEFAULT '';
