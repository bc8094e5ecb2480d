-- name: getProvider :one
SELECT * FROM providers WHERE name = $1;

-- name: listProviders :many
SELECT * FROM providers ORDER BY name;

-- name: putProvider :exec
INSERT INTO providers (name, format, base_url, sealed_key, context_tokens) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (name) DO UPDATE
SET format = excluded.format, base_url = excluded.base_url, sealed_key = excluded.sealed_key, context_tokens = excluded.context_tokens;

-- name: deleteProvider :execrows
DELETE FROM providers WHERE name = $1;
