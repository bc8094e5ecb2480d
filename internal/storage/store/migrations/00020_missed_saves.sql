-- +goose Up

-- What may have been saved while a turn's program ran, and is in no snapshot.
CREATE TABLE missed_saves (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    turn_id      TEXT NOT NULL,
    cause        TEXT NOT NULL,
    detail       TEXT NOT NULL, -- a file's name or, if a snapshot failed, the error
    created_at   BIGINT NOT NULL,
    PRIMARY KEY (turn_id, cause, detail)
);
