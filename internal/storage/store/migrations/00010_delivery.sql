-- +goose Up

CREATE TABLE mail_server (
    id              BIGINT PRIMARY KEY CHECK (id = 1),
    host            TEXT NOT NULL,
    port            BIGINT NOT NULL,
    security        TEXT NOT NULL,
    username        TEXT NOT NULL,
    sealed_password TEXT NOT NULL,
    sender          TEXT NOT NULL
);

CREATE TABLE channels (
    id             TEXT PRIMARY KEY,
    name           TEXT NOT NULL UNIQUE,
    kind           TEXT NOT NULL,
    place          TEXT NOT NULL, -- the e-mail address, or the URL's host
    sealed_address TEXT NOT NULL,
    sealed_secret  TEXT NOT NULL,
    created_at     BIGINT NOT NULL
);

-- The outbox.
CREATE TABLE deliveries (
    id            TEXT PRIMARY KEY,
    run_id        TEXT NOT NULL, -- '' unless it is a run's result
    person_id     TEXT NOT NULL, -- whose run it is, or whom it tells
    purpose       TEXT NOT NULL,
    email         TEXT NOT NULL,
    channel_id    TEXT NOT NULL,
    recipient     TEXT NOT NULL, -- as people are shown it
    subject       TEXT NOT NULL,
    sealed_text   TEXT NOT NULL, -- erased at the end
    link          TEXT NOT NULL,
    personal_data BOOLEAN NOT NULL,
    state         TEXT NOT NULL,
    detail        TEXT NOT NULL,
    attempts      BIGINT NOT NULL,
    parts_sent    BIGINT NOT NULL,
    created_at    BIGINT NOT NULL,
    due_at        BIGINT NOT NULL,
    ended_at      BIGINT NOT NULL
);
CREATE INDEX deliveries_by_run ON deliveries (run_id);
CREATE INDEX deliveries_by_person ON deliveries (person_id, created_at);
CREATE INDEX deliveries_due ON deliveries (due_at) WHERE ended_at = 0;

-- Notices of failures, skips and blocked deliveries.
CREATE TABLE alerts (
    id         TEXT PRIMARY KEY,
    person_id  TEXT NOT NULL REFERENCES people (id),
    text       TEXT NOT NULL,
    path       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    told_at    BIGINT NOT NULL
);
CREATE INDEX alerts_by_person ON alerts (person_id, created_at);
CREATE INDEX alerts_untold ON alerts (created_at) WHERE told_at = 0;

ALTER TABLE notice_settings ADD COLUMN mail TEXT NOT NULL DEFAULT 'lasting';
ALTER TABLE notice_settings ADD COLUMN channel_id TEXT NOT NULL DEFAULT '';

-- The digests of arguments in which a placeholder was replaced with personal data.
CREATE TABLE personal_arguments (digest TEXT PRIMARY KEY);

CREATE TABLE areas (
    id         TEXT PRIMARY KEY,
    owner_id   TEXT NOT NULL REFERENCES people (id),
    name       TEXT NOT NULL,
    everyone   BOOLEAN NOT NULL, -- may read it
    created_at BIGINT NOT NULL
);

CREATE TABLE area_shares (
    area_id   TEXT NOT NULL REFERENCES areas (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    access    TEXT NOT NULL,
    PRIMARY KEY (area_id, person_id)
);

CREATE TABLE sources (
    id         TEXT PRIMARY KEY,
    area_id    TEXT NOT NULL REFERENCES areas (id) ON DELETE CASCADE,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    format     TEXT NOT NULL,
    size       BIGINT NOT NULL,
    passages   BIGINT NOT NULL,
    note       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    record_id  TEXT REFERENCES records (id) ON DELETE CASCADE, -- of a document
    digest     TEXT NOT NULL, -- of the draft that its passages were cut from
    UNIQUE (area_id, kind, name)
);
CREATE INDEX sources_by_record ON sources (record_id);

-- The full-text index over terms differs between the databases, and the package knowledge makes it.
CREATE TABLE passages (
    id        TEXT PRIMARY KEY,
    source_id TEXT NOT NULL REFERENCES sources (id) ON DELETE CASCADE,
    area_id   TEXT NOT NULL,
    position  BIGINT NOT NULL,
    place     TEXT NOT NULL, -- its page or heading
    text      TEXT NOT NULL,
    terms     TEXT NOT NULL
);
CREATE INDEX passages_by_source ON passages (source_id, position);
