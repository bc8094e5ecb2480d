-- name: putAgent :exec
INSERT INTO agents (id, owner_id, name, purpose, instructions, model, tools, areas, warn_calls, max_calls, created_at, deleted_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
ON CONFLICT (id) DO UPDATE SET owner_id = excluded.owner_id, name = excluded.name, purpose = excluded.purpose,
    instructions = excluded.instructions, model = excluded.model, tools = excluded.tools, areas = excluded.areas,
    warn_calls = excluded.warn_calls, max_calls = excluded.max_calls, deleted_at = excluded.deleted_at;

-- name: getAgent :one
SELECT * FROM agents WHERE id = $1;

-- name: lockAgent :exec
UPDATE agents SET name = name WHERE id = $1;

-- name: lockPerson :exec
UPDATE people SET name = name WHERE id = $1;

-- name: agentsOf :many
SELECT * FROM agents
WHERE deleted_at = 0 AND (owner_id = sqlc.arg(person_id) OR sqlc.arg(person_id) = ''
    OR id IN (SELECT agent_id FROM agent_shares WHERE person_id = sqlc.arg(person_id)))
ORDER BY lower(name), id;

-- name: sharedWith :many
SELECT person_id FROM agent_shares WHERE agent_id = $1 ORDER BY person_id;

-- name: putShare :exec
INSERT INTO agent_shares (agent_id, person_id) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: deleteShare :exec
DELETE FROM agent_shares WHERE agent_id = $1 AND person_id = $2;
