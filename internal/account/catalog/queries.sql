-- name: factsOf :many
SELECT * FROM model_facts WHERE name = $1 OR name = $2;

-- name: allFacts :many
SELECT * FROM model_facts ORDER BY name;

-- name: putFacts :exec
INSERT INTO model_facts (name, source, provider, facts, fetched_at) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (name, source) DO UPDATE SET facts = excluded.facts, fetched_at = excluded.fetched_at;

-- name: deleteFacts :exec
DELETE FROM model_facts WHERE source = $1 AND provider = $2;

-- name: lastFetched :one
SELECT CAST(coalesce(max(fetched_at), 0) AS BIGINT) FROM model_facts WHERE source = $1;
