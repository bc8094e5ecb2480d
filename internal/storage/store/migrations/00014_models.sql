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

-- A remembered sign-in was stored as an allow to read its file. Nothing tells the two apart, so each gets the narrower meaning.
UPDATE rules SET terms = REPLACE(terms, '"words":"reading ', '"how":"to sign in","words":"signing in with ')
WHERE terms LIKE '%"effect":"allow"%"class":"secret","action":"read"%"tool":"shell"%'
  AND (terms LIKE '%"words":"reading ~%' OR terms LIKE '%"words":"reading /%'
    OR terms LIKE '%"words":"reading secrets under ~%' OR terms LIKE '%"words":"reading secrets under /%');
