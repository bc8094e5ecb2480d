-- +goose Up

-- What providers and the catalogue last said of models. The name is PROVIDER/MODEL.
CREATE TABLE model_facts (
    name       TEXT NOT NULL,
    source     TEXT NOT NULL,
    provider   TEXT NOT NULL,
    facts      TEXT NOT NULL,
    fetched_at BIGINT NOT NULL,
    PRIMARY KEY (name, source)
);

ALTER TABLE conversations ADD COLUMN effort TEXT NOT NULL DEFAULT '';

-- The variables that a conversation's commands get, encrypted.
ALTER TABLE conversations ADD COLUMN sealed_variables TEXT NOT NULL DEFAULT '';
