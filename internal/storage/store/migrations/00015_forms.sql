-- +goose Up

-- The forms that were sent lately, so that one which is sent again gets its first answer and has no second effect.
CREATE TABLE submissions (
    id         TEXT PRIMARY KEY, -- a hash of its key and its content
    answer     TEXT NOT NULL, -- sealed; '' until there is one
    expires_at BIGINT NOT NULL
);

-- What a form leaves for the page that follows it, such as a new secret.
CREATE TABLE page_notes (
    id            TEXT PRIMARY KEY,
    credential_id TEXT NOT NULL,
    address       TEXT NOT NULL,
    body          TEXT NOT NULL, -- sealed JSON
    expires_at    BIGINT NOT NULL
);
CREATE INDEX page_notes_by_page ON page_notes (credential_id, address);

-- These sessions' cookies held their whole secret, and browsers have sent them to every port of the host.
UPDATE credentials SET expires_at = 1 WHERE kind = 'session';
