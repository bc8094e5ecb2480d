-- +goose Up
-- A version is JSON: the roots of a snapshot in the workspace's store.

CREATE TABLE snapshots (
    id              TEXT PRIMARY KEY,
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    conversation_id TEXT NOT NULL,
    turn_id         TEXT NOT NULL, -- the turn that it is before or after, or the latest when it was taken by hand
    kind            TEXT NOT NULL,
    version         TEXT NOT NULL,
    created_at      BIGINT NOT NULL
);
CREATE INDEX snapshots_by_workspace ON snapshots (workspace_id, created_at);
CREATE UNIQUE INDEX one_snapshot_at_each_end ON snapshots (turn_id, kind) WHERE kind <> 'manual';

-- A step is a stretch of time in which an agent changed files.
CREATE TABLE steps (
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    number          BIGINT NOT NULL, -- its place among the workspace's steps
    conversation_id TEXT NOT NULL,
    turn_id         TEXT NOT NULL,
    call_id         TEXT NOT NULL,
    seq             BIGINT NOT NULL, -- of the message that asked for the call
    state           TEXT NOT NULL,
    uncertain       BOOLEAN NOT NULL,
    version_before  TEXT NOT NULL,
    version_after   TEXT NOT NULL,
    undone_by       TEXT NOT NULL,
    created_at      BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, number)
);
CREATE INDEX steps_by_conversation ON steps (conversation_id, seq);
CREATE INDEX steps_by_turn ON steps (turn_id);
CREATE INDEX steps_open ON steps (workspace_id) WHERE state = 'open';

CREATE TABLE undos (
    id              TEXT PRIMARY KEY,
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    number          BIGINT NOT NULL, -- its place among the conversation's undos
    actor_id        TEXT NOT NULL REFERENCES people (id),
    kind            TEXT NOT NULL,
    state           TEXT NOT NULL,
    from_seq        BIGINT NOT NULL,
    to_seq          BIGINT NOT NULL,
    last_turn_id    TEXT NOT NULL, -- it can be redone while this is the conversation's latest turn
    pair_id         TEXT NOT NULL, -- of a redo, its undo; of an undo, its redo
    version_before  TEXT NOT NULL,
    version_after   TEXT NOT NULL,
    journal         TEXT NOT NULL, -- JSON: where in the store its changes are listed
    report          TEXT NOT NULL, -- JSON
    created_at      BIGINT NOT NULL,
    UNIQUE (conversation_id, number)
);
CREATE INDEX undos_by_workspace ON undos (workspace_id, created_at);

CREATE INDEX turns_by_workspace ON runs (workspace_id, created_at);

ALTER TABLE runs ADD COLUMN again_of TEXT NOT NULL DEFAULT ''; -- the turn whose expired calls this one asks for again
CREATE UNIQUE INDEX asked_again_once ON runs (again_of) WHERE again_of <> '';
