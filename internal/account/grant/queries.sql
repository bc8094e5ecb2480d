-- name: insertGrant :exec
INSERT INTO grants (id, conversation_id, workspace_id, author_id, terms, limit_amount, created_at, expires_at, revoked_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9);

-- name: getGrant :one
SELECT * FROM grants WHERE id = $1;

-- name: revokeGrant :execrows
UPDATE grants SET revoked_at = sqlc.arg(now) WHERE id = sqlc.arg(id) AND revoked_at = 0 AND expires_at > sqlc.arg(now);

-- name: grantsBefore :many
SELECT * FROM grants
WHERE author_id = sqlc.arg(author_id) AND created_at <= sqlc.arg(created_at) AND (created_at < sqlc.arg(created_at) OR id < sqlc.arg(id))
ORDER BY created_at DESC, id DESC LIMIT sqlc.arg(max_rows);

-- name: activeGrantsBefore :many
SELECT * FROM grants
WHERE revoked_at = 0 AND expires_at > sqlc.arg(now) AND created_at <= sqlc.arg(created_at) AND (created_at < sqlc.arg(created_at) OR id < sqlc.arg(id))
ORDER BY created_at DESC, id DESC LIMIT sqlc.arg(max_rows);

-- name: activeGrants :many
SELECT * FROM grants WHERE author_id = $1 AND revoked_at = 0 AND expires_at > $2;

-- name: insertCode :exec
INSERT INTO bind_codes (hash, grant_id, environment) VALUES ($1, $2, $3);

-- name: useCode :one
DELETE FROM bind_codes WHERE hash = $1 RETURNING grant_id, environment;

-- name: deleteCodes :exec
DELETE FROM bind_codes WHERE grant_id = $1;

-- name: putBinding :exec
INSERT INTO bindings (credential_id, workspace_id, grant_id, environment, created_at) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (credential_id, workspace_id) DO UPDATE SET grant_id = excluded.grant_id, environment = excluded.environment, created_at = excluded.created_at;

-- name: findBinding :one
SELECT grant_id, grants.workspace_id, environment FROM bindings JOIN grants ON grants.id = grant_id
WHERE credential_id = sqlc.arg(credential_id) AND (bindings.workspace_id IN ('', sqlc.arg(workspace_id)) OR sqlc.arg(workspace_id) = '')
ORDER BY bindings.created_at DESC LIMIT 1;

-- name: countBindings :one
SELECT count(*) FROM bindings WHERE grant_id = $1;

-- name: deleteBindings :execrows
DELETE FROM bindings WHERE grant_id = $1;
