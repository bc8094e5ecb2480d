-- +goose Up

-- A snapshot of what an undo removed belongs to no turn.
DROP INDEX one_snapshot_at_each_end;
CREATE UNIQUE INDEX one_snapshot_at_each_end ON snapshots (turn_id, kind) WHERE kind IN ('before', 'after');

-- The lines of a text that a call has shown to a model, which may then overwrite them.
CREATE TABLE seen_passages (
    call_id       TEXT PRIMARY KEY REFERENCES calls (id) ON DELETE CASCADE,
    reader        TEXT NOT NULL, -- the model's context
    digest        TEXT NOT NULL, -- of the whole text
    first_line    BIGINT NOT NULL,
    last_line     BIGINT NOT NULL,
    lines         BIGINT NOT NULL,
    known_at_once BOOLEAN NOT NULL -- to the later calls of the same message
);
CREATE INDEX seen_passages_by_text ON seen_passages (reader, digest);

-- Letting a command use a secret was stored as an allow to read it. Nothing tells the two apart, so each gets the narrower meaning.
UPDATE rules SET terms = REPLACE(terms, '"words":"reading ', '"how":"by programs","words":"programs to use ')
WHERE terms LIKE '%"effect":"allow"%"class":"secret","action":"read"%' AND terms NOT LIKE '%"how":%'
  AND (lower(terms) LIKE '%"tool":"%shell","%' OR lower(terms) LIKE '%"tool":"%:bash","%'
    OR terms LIKE '%"tool":"%:run_shell_command","%' OR terms LIKE '%"tool":"%:Monitor","%');
