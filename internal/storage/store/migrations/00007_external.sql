-- +goose Up

-- The grant that an external agent's credential is bound to.
CREATE TABLE bindings (
    credential_id TEXT NOT NULL,
    workspace_id  TEXT NOT NULL, -- '' if it holds in every workspace
    grant_id      TEXT NOT NULL REFERENCES grants (id),
    environment   TEXT NOT NULL, -- '' for all of the grant's
    created_at    BIGINT NOT NULL,
    PRIMARY KEY (credential_id, workspace_id)
);
CREATE INDEX bindings_by_grant ON bindings (grant_id);

-- The conversation that an external agent's calls go to.
CREATE TABLE sessions (
    credential_id   TEXT NOT NULL,
    client          TEXT NOT NULL,
    client_key      TEXT NOT NULL, -- the client's own id of its conversation; over MCP, the workspace's
    conversation_id TEXT NOT NULL REFERENCES conversations (id),
    PRIMARY KEY (credential_id, client, client_key)
);

-- An external agent's retry has the same one, also after a person has edited the call.
ALTER TABLE calls ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '';
CREATE INDEX calls_by_fingerprint ON calls (run_id, fingerprint, number) WHERE card_id <> '';

CREATE INDEX runs_open ON runs (grant_id) WHERE ended_at = 0;
