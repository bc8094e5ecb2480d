-- +goose Up

ALTER TABLE people ADD COLUMN email TEXT NOT NULL DEFAULT ''; -- in lower case
-- Set when an admin or the sign-in provider gave the address, and not just its holder.
ALTER TABLE people ADD COLUMN email_trusted BOOLEAN NOT NULL DEFAULT false;
ALTER TABLE people ADD COLUMN joined_at BIGINT NOT NULL DEFAULT 0; -- 0 while they are only invited
UPDATE people SET joined_at = created_at;
CREATE UNIQUE INDEX people_by_email ON people (email) WHERE email <> '';
CREATE UNIQUE INDEX one_owner ON people (role) WHERE role = 'owner';

-- The admin who made an invitation or a reset link for someone else.
ALTER TABLE credentials ADD COLUMN maker_id TEXT NOT NULL DEFAULT '';

CREATE TABLE passwords (
    person_id TEXT PRIMARY KEY REFERENCES people (id),
    hash      TEXT NOT NULL -- argon2id, as a PHC string
);

CREATE TABLE oidc_provider (
    id        BIGINT PRIMARY KEY CHECK (id = 1),
    label     TEXT NOT NULL,
    issuer    TEXT NOT NULL,
    client_id TEXT NOT NULL,
    secret    TEXT NOT NULL, -- sealed
    domains   TEXT NOT NULL, -- with spaces between them
    role      TEXT NOT NULL  -- of those who register by their domain
);

CREATE TABLE oidc_identities (
    issuer    TEXT NOT NULL,
    subject   TEXT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    PRIMARY KEY (issuer, subject),
    UNIQUE (person_id, issuer)
);

CREATE INDEX audit_by_time ON audit_entries (created_at, seq);
