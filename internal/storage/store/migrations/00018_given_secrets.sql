-- +goose Up

-- The secret files that a workspace's programs have been given, and may have written to a log.
CREATE TABLE given_secrets (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    path         TEXT NOT NULL,
    PRIMARY KEY (workspace_id, path)
);
