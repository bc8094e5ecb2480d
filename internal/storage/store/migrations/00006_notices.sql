-- +goose Up

CREATE TABLE notice_settings (
    person_id    TEXT PRIMARY KEY REFERENCES people (id),
    desktop      TEXT NOT NULL,
    ntfy_url     TEXT NOT NULL,
    sealed_token TEXT NOT NULL
);

-- A row is written before its notice is sent, so that none is sent twice.
CREATE TABLE notices (
    card_id    TEXT NOT NULL REFERENCES cards (id) ON DELETE CASCADE,
    person_id  TEXT NOT NULL REFERENCES people (id),
    way        TEXT NOT NULL,
    failure    TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (card_id, person_id, way)
);
CREATE INDEX notices_by_person ON notices (person_id, way, created_at);
