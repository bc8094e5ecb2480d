-- name: getAnswer :one
SELECT answer FROM submissions WHERE id = $1;

-- name: insertSubmission :exec
INSERT INTO submissions (id, answer, expires_at) VALUES ($1, '', $2);

-- name: setAnswer :exec
UPDATE submissions SET answer = $2 WHERE id = $1;

-- name: deleteSubmission :exec
DELETE FROM submissions WHERE id = $1;

-- name: deleteOldSubmissions :exec
DELETE FROM submissions WHERE expires_at < $1;

-- name: insertNote :exec
INSERT INTO page_notes (id, credential_id, address, body, expires_at) VALUES ($1, $2, $3, $4, $5);

-- name: firstNote :one
SELECT id, body FROM page_notes WHERE credential_id = $1 AND address = $2 AND expires_at > $3 ORDER BY expires_at, id LIMIT 1;

-- name: deleteNote :execrows
DELETE FROM page_notes WHERE id = $1;

-- name: deleteOldNotes :exec
DELETE FROM page_notes WHERE expires_at < $1;
