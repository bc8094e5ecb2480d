-- name: insertWorkspace :execrows
INSERT INTO workspaces (id, owner_id, root, level, settings, path, created_at, opened_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING;

-- name: getWorkspace :one
SELECT * FROM workspaces WHERE id = $1;

-- name: lockWorkspace :one
UPDATE workspaces SET level = level WHERE id = $1 RETURNING *;

-- name: workspaceAt :one
SELECT * FROM workspaces WHERE root = $1;

-- name: allWorkspaces :many
SELECT * FROM workspaces ORDER BY created_at, id;

-- name: workspacesOf :many
SELECT * FROM workspaces
WHERE owner_id = sqlc.arg(person_id) OR id IN (SELECT workspace_id FROM shares WHERE person_id = sqlc.arg(person_id))
ORDER BY CASE WHEN owner_id = sqlc.arg(person_id) THEN 0 ELSE 1 END, opened_at DESC, id;

-- name: neighbours :many
SELECT id, owner_id, settings, CAST(coalesce(access, '') AS TEXT) AS shared FROM workspaces
LEFT JOIN shares ON workspace_id = id AND person_id = sqlc.arg(person_id)
WHERE id <> sqlc.arg(id);

-- name: orphans :many
SELECT workspaces.* FROM workspaces JOIN people ON people.id = owner_id WHERE NOT active ORDER BY workspaces.created_at;

-- name: setOwner :exec
UPDATE workspaces SET owner_id = $2 WHERE id = $1;

-- name: getShare :one
SELECT access FROM shares WHERE workspace_id = $1 AND person_id = $2;

-- name: listShares :many
SELECT person_id, name, access FROM shares JOIN people ON people.id = person_id WHERE workspace_id = $1 ORDER BY name, person_id;

-- name: putShare :exec
INSERT INTO shares (workspace_id, person_id, access) VALUES ($1, $2, $3)
ON CONFLICT (workspace_id, person_id) DO UPDATE SET access = excluded.access;

-- name: deleteShare :execrows
DELETE FROM shares WHERE workspace_id = $1 AND person_id = $2;

-- name: updateWorkspace :exec
UPDATE workspaces SET level = $2, settings = $3, path = $4, opened_at = $5 WHERE id = $1;

-- name: listVariables :many
SELECT * FROM variables WHERE workspace_id = $1 ORDER BY name;

-- name: putVariable :exec
INSERT INTO variables (workspace_id, name, value, secret) VALUES ($1, $2, $3, $4)
ON CONFLICT (workspace_id, name) DO UPDATE SET value = excluded.value, secret = excluded.secret;

-- name: deleteVariable :execrows
DELETE FROM variables WHERE workspace_id = $1 AND name = $2;

-- name: insertRule :exec
INSERT INTO rules (id, workspace_id, conversation_id, terms, author_id, created_at) VALUES ($1, $2, $3, $4, $5, $6);

-- name: rulesOfWorkspace :many
SELECT * FROM rules WHERE workspace_id = $1 AND (conversation_id = '' OR author_id = $2) ORDER BY created_at DESC, id;

-- name: rulesInForce :many
SELECT * FROM rules WHERE workspace_id = $1 AND conversation_id IN ('', sqlc.arg(conversation_id)) ORDER BY created_at, id;

-- name: deleteRule :exec
DELETE FROM rules WHERE id = $1;

-- name: lowerAll :exec
UPDATE workspaces SET level = 'ask' WHERE level <> 'ask';

-- name: placeWorkspace :exec
UPDATE workspaces SET root = $2, level = $3, settings = $4 WHERE id = $1;

-- name: countUse :one
SELECT
  (SELECT count(*) FROM runs WHERE runs.workspace_id = sqlc.arg(id)) AS turns,
  (SELECT count(*) FROM records
   WHERE records.workspace_id = sqlc.arg(id) AND (dev_digest <> '' OR preview_digest <> '' OR live_digest <> '')) AS records;

-- name: allRules :many
SELECT * FROM rules WHERE workspace_id = $1;

-- name: updateRule :exec
UPDATE rules SET terms = $2 WHERE id = $1;

-- name: insertGivenSecret :exec
INSERT INTO given_secrets (workspace_id, path) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: givenSecrets :many
SELECT path FROM given_secrets WHERE workspace_id = $1 ORDER BY path;
