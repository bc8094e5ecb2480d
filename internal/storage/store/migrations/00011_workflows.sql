-- +goose Up

-- A workflow has the id of its one trigger, which holds its terms, its schedule and its webhook's secret.
CREATE TABLE workflows (
    id           TEXT PRIMARY KEY,
    owner_id     TEXT NOT NULL REFERENCES people (id),
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    name         TEXT NOT NULL,
    draft        TEXT NOT NULL, -- YAML
    revision     BIGINT NOT NULL, -- counts the changes to the draft
    version      BIGINT NOT NULL, -- the latest that is published, or 0
    created_at   BIGINT NOT NULL,
    deleted_at   BIGINT NOT NULL
);
CREATE UNIQUE INDEX workflows_by_name ON workflows (owner_id, lower(name)) WHERE deleted_at = 0;

CREATE TABLE workflow_versions (
    workflow_id TEXT NOT NULL REFERENCES workflows (id),
    number      BIGINT NOT NULL,
    source      TEXT NOT NULL, -- YAML, for people
    program     TEXT NOT NULL, -- JSON: the steps and whom they name, for runs
    author      TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    PRIMARY KEY (workflow_id, number)
);

CREATE TABLE workflow_runs (
    run_id      TEXT PRIMARY KEY REFERENCES runs (id),
    workflow_id TEXT NOT NULL REFERENCES workflows (id),
    version     BIGINT NOT NULL,
    starter_id  TEXT NOT NULL REFERENCES people (id),
    input       TEXT NOT NULL,
    outside     BOOLEAN NOT NULL, -- the input is a webhook's
    output      TEXT NOT NULL
);

-- One pass through one step. The rows that have not ended are the run's place.
CREATE TABLE workflow_steps (
    run_id     TEXT NOT NULL REFERENCES workflow_runs (run_id),
    number     BIGINT NOT NULL, -- in the order of their starts, from 1
    step_id    TEXT NOT NULL,
    passes     TEXT NOT NULL, -- of the loops around it, such as '2.1'
    state      TEXT NOT NULL,
    input      TEXT NOT NULL,
    output     TEXT NOT NULL,
    detail     TEXT NOT NULL,
    rounds     BIGINT NOT NULL, -- a loop's passes, or how often an agent was asked to mend its JSON
    card_id    TEXT NOT NULL,
    epoch      BIGINT NOT NULL, -- of its run, when it started
    due_at     BIGINT NOT NULL, -- while its card waits
    started_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL,
    PRIMARY KEY (run_id, number),
    UNIQUE (run_id, step_id, passes)
);
CREATE INDEX workflow_steps_open ON workflow_steps (run_id, number) WHERE ended_at = 0;
CREATE INDEX workflow_steps_due ON workflow_steps (due_at) WHERE due_at > 0;

-- What a card shows that is not about a call.
CREATE TABLE card_texts (
    card_id   TEXT PRIMARY KEY REFERENCES cards (id),
    title     TEXT NOT NULL,
    body      TEXT NOT NULL,
    path      TEXT NOT NULL, -- of the page that it belongs to
    editor_id TEXT NOT NULL -- who last corrected it
);

ALTER TABLE charges ADD COLUMN step BIGINT NOT NULL DEFAULT 0;
CREATE INDEX charges_by_step ON charges (run_id, step) WHERE step > 0;
CREATE INDEX summaries ON messages (conversation_id, seq) WHERE kind = 'summary';
