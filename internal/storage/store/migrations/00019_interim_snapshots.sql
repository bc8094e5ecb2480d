-- +goose Up

CREATE INDEX interim_snapshots ON snapshots (turn_id, created_at) WHERE kind = 'during';
