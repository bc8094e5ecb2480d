-- name: insertRequest :exec
INSERT INTO requests (id, sender, replica, route, body, answer)
SELECT sqlc.arg(id), sqlc.arg(sender), replicas.id, sqlc.arg(route), sqlc.arg(body), '' FROM replicas WHERE replicas.id = sqlc.arg(replica)
FOR KEY SHARE ON CONFLICT DO NOTHING;

-- name: unanswered :many
SELECT id FROM requests WHERE replica = $1 AND answer = '';

-- name: getRequest :one
SELECT * FROM requests WHERE id = $1;

-- name: getAnswer :one
SELECT answer FROM requests WHERE id = $1;

-- name: setAnswer :exec
UPDATE requests SET answer = $2, body = '' WHERE id = $1;

-- name: deleteRequest :exec
DELETE FROM requests WHERE id = $1;
