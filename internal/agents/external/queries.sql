-- name: findSession :one
SELECT conversation_id, workspace_id, grant_id, dir FROM sessions JOIN conversations ON conversations.id = conversation_id
WHERE sessions.credential_id = $1 AND sessions.client = $2 AND client_key = $3;

-- name: lockCredential :exec
UPDATE credentials SET name = name WHERE id = $1;

-- name: putSession :exec
INSERT INTO sessions (credential_id, client, client_key, conversation_id) VALUES ($1, $2, $3, $4)
ON CONFLICT (credential_id, client, client_key) DO UPDATE SET conversation_id = excluded.conversation_id;
