-- name: lastSeq :one
SELECT event_seq FROM head;

-- name: insertEvent :exec
INSERT INTO events (seq, kind, workspace_id, conversation_id, turn_id, subject, state, text, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9);

-- name: eventsAfter :many
SELECT * FROM events WHERE seq > sqlc.arg(seq) ORDER BY seq LIMIT 200;

-- name: deleteEvents :exec
DELETE FROM events WHERE created_at < sqlc.arg(created_at) AND seq < (SELECT event_seq FROM head);
