-- name: putJob :exec
INSERT INTO jobs (id, replica, workspace_id, conversation_id, command, running, exit_code, ports, started_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT (id) DO UPDATE SET running = excluded.running, exit_code = excluded.exit_code, ports = excluded.ports;

-- name: getJob :one
SELECT * FROM jobs WHERE id = $1 AND conversation_id = $2;

-- name: jobsOf :many
SELECT * FROM jobs WHERE conversation_id = $1 ORDER BY started_at, id;

-- name: runningFor :many
SELECT jobs.* FROM jobs JOIN conversations ON conversations.id = jobs.conversation_id
WHERE running AND owner_id = sqlc.arg(owner_id) AND (jobs.workspace_id = sqlc.arg(workspace_id) OR sqlc.arg(workspace_id) = '');

-- name: forgetOld :exec
DELETE FROM jobs WHERE jobs.replica = sqlc.arg(replica) AND NOT jobs.running AND jobs.id NOT IN (
    SELECT kept.id FROM jobs AS kept WHERE kept.replica = sqlc.arg(replica) AND NOT kept.running ORDER BY kept.started_at DESC LIMIT sqlc.arg(max_rows));
