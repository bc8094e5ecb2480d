-- name: insertOrganisation :execrows
INSERT INTO organisation (id, settings, created_at) VALUES (1, $1, $2) ON CONFLICT DO NOTHING;

-- name: getSettings :one
SELECT settings FROM organisation;

-- name: lockSettings :one
UPDATE organisation SET id = id RETURNING settings;

-- name: setSettings :exec
UPDATE organisation SET settings = $1;

-- name: insertPerson :exec
INSERT INTO people (id, name, role, active, created_at, email, email_trusted, joined_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: getPerson :one
SELECT * FROM people WHERE id = $1;

-- name: getOwner :one
SELECT * FROM people WHERE role = 'owner';

-- name: insertCredential :exec
INSERT INTO credentials (id, person_id, kind, name, hash, created_at, expires_at, maker_id) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: findCredential :one
SELECT * FROM credentials WHERE hash = $1;

-- name: listCredentials :many
SELECT * FROM credentials
WHERE person_id = $1 AND kind IN ('session', 'local', 'token', 'agent') AND (expires_at = 0 OR expires_at > $2)
ORDER BY created_at DESC, id;

-- name: deleteCredential :one
DELETE FROM credentials WHERE id = $1 AND person_id = $2 RETURNING *;

-- name: deleteSpent :exec
DELETE FROM credentials WHERE (expires_at <> 0 AND expires_at < $1) OR (kind = 'local' AND name = $2);

-- name: useLink :one
DELETE FROM credentials WHERE hash = $1 AND kind = 'link' AND expires_at > $2 RETURNING person_id;

-- name: countLive :one
SELECT count(*) FROM credentials JOIN people ON people.id = person_id
WHERE credentials.id = $1 AND active AND (expires_at = 0 OR expires_at > $2);

-- name: activePeople :many
SELECT * FROM people WHERE active ORDER BY name, id;

-- name: renewSecret :execrows
UPDATE credentials SET hash = $1 WHERE kind = 'local_agent' AND name = $2;

-- name: deleteExpired :exec
DELETE FROM credentials WHERE expires_at <> 0 AND expires_at < $1;

-- name: allPeople :many
SELECT * FROM people ORDER BY lower(name), id;

-- name: personByEmail :one
SELECT * FROM people WHERE email = $1 AND email <> '';

-- name: updatePerson :exec
UPDATE people SET name = $2, role = $3, active = $4, created_at = $5, email = $6, email_trusted = $7, joined_at = $8 WHERE id = $1;

-- name: openInvitations :many
SELECT person_id, expires_at FROM credentials WHERE kind = 'invitation' AND expires_at > $1;

-- name: endCredentials :exec
DELETE FROM credentials WHERE person_id = $1;

-- name: endSignIns :exec
DELETE FROM credentials WHERE person_id = $1 AND id <> $2 AND kind IN ('session', 'link', 'invitation', 'reset');

-- name: endPasses :execrows
DELETE FROM credentials WHERE person_id = $1 AND kind IN ('invitation', 'reset') AND expires_at > $2;

-- name: endPassesBy :exec
DELETE FROM credentials WHERE maker_id = $1;

-- name: moveLocal :exec
UPDATE credentials SET person_id = $1 WHERE kind IN ('local', 'local_agent');

-- name: getPassword :one
SELECT hash FROM passwords WHERE person_id = $1;

-- name: setPassword :exec
INSERT INTO passwords (person_id, hash) VALUES ($1, $2) ON CONFLICT (person_id) DO UPDATE SET hash = excluded.hash;

-- name: countPasswords :one
SELECT count(*) FROM passwords;

-- name: getProvider :one
SELECT label, issuer, client_id, secret, domains, role FROM oidc_provider;

-- name: insertProvider :exec
INSERT INTO oidc_provider (id, label, issuer, client_id, secret, domains, role) VALUES (1, $1, $2, $3, $4, $5, $6);

-- name: deleteProvider :execrows
DELETE FROM oidc_provider;

-- name: personByIdentity :one
SELECT people.* FROM people JOIN oidc_identities ON person_id = people.id WHERE issuer = $1 AND subject = $2;

-- name: insertIdentity :execrows
INSERT INTO oidc_identities (issuer, subject, person_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING;

-- name: deleteIdentities :exec
DELETE FROM oidc_identities WHERE person_id = $1;

-- name: endTokens :exec
DELETE FROM credentials WHERE person_id = $1 AND kind IN ('token', 'agent');
