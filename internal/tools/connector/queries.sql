-- name: listConnectors :many
SELECT name FROM connectors ORDER BY name;

-- name: getConnector :one
SELECT * FROM connectors WHERE name = $1;

-- name: putConnector :exec
INSERT INTO connectors (name, setup, sealed_secrets, sealed_sign_in, created_at, pinned_at) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (name) DO UPDATE SET setup = excluded.setup, sealed_secrets = excluded.sealed_secrets, pinned_at = excluded.pinned_at;

-- name: setSignIn :exec
UPDATE connectors SET sealed_sign_in = $2 WHERE name = $1;

-- name: deleteConnector :exec
DELETE FROM connectors WHERE name = $1;

-- name: listTools :many
SELECT * FROM connector_tools WHERE connector = $1;

-- name: listToolNames :many
SELECT name FROM connector_tools;

-- name: putTool :exec
INSERT INTO connector_tools (connector, own_name, name, pinned, latest, rules) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (connector, own_name) DO UPDATE SET pinned = excluded.pinned, latest = excluded.latest, rules = excluded.rules;

-- name: deleteTool :exec
DELETE FROM connector_tools WHERE name = $1;

-- name: deleteTools :exec
DELETE FROM connector_tools WHERE connector = $1;

-- name: getRevision :one
SELECT revision FROM connector_revision;

-- name: nextRevision :one
UPDATE connector_revision SET revision = revision + 1 RETURNING revision;
