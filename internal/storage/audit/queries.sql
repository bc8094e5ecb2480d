-- name: getHead :one
SELECT audit_seq, audit_hash FROM head;

-- name: insertEntry :exec
INSERT INTO audit_entries (seq, version, created_at, actor, action, workspace_id, subject, payload, payload_digest, hash)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10);

-- name: entriesAfter :many
SELECT * FROM audit_entries WHERE seq > sqlc.arg(seq) ORDER BY seq LIMIT 1000;

-- name: newestEntries :many
SELECT * FROM audit_entries
WHERE seq >= sqlc.arg(first_seq) AND seq <= sqlc.arg(last_seq)
  AND (workspace_id = sqlc.arg(workspace_id) OR sqlc.arg(workspace_id) = '')
  AND (action = sqlc.arg(action) OR action LIKE sqlc.arg(action) || '.%' OR sqlc.arg(action) = '')
  AND (actor = sqlc.arg(person_id) OR actor = 'agent:' || sqlc.arg(person_id) OR subject = sqlc.arg(person_id) OR sqlc.arg(person_id) = '')
ORDER BY seq DESC LIMIT sqlc.arg(max_rows);

-- name: oldestEntries :many
SELECT * FROM audit_entries
WHERE seq >= sqlc.arg(first_seq) AND seq <= sqlc.arg(last_seq)
  AND (workspace_id = sqlc.arg(workspace_id) OR sqlc.arg(workspace_id) = '')
  AND (action = sqlc.arg(action) OR action LIKE sqlc.arg(action) || '.%' OR sqlc.arg(action) = '')
  AND (actor = sqlc.arg(person_id) OR actor = 'agent:' || sqlc.arg(person_id) OR subject = sqlc.arg(person_id) OR sqlc.arg(person_id) = '')
ORDER BY seq LIMIT sqlc.arg(max_rows);

-- name: firstSince :one
SELECT seq FROM audit_entries WHERE created_at >= $1 ORDER BY seq + 0 LIMIT 1;

-- name: countSince :one
SELECT count(*) AS entries, CAST(coalesce(min(seq + 0), 0) AS BIGINT) AS first FROM audit_entries
WHERE created_at >= sqlc.arg(created_at) AND seq + 0 <= CAST(sqlc.arg(last) AS BIGINT);

-- name: actions :many
WITH RECURSIVE known (name) AS (
    SELECT min(a.action) FROM audit_entries AS a
    UNION ALL SELECT (SELECT min(b.action) FROM audit_entries AS b WHERE b.action > known.name) FROM known WHERE known.name IS NOT NULL
)
SELECT CAST(name AS TEXT) FROM known WHERE name IS NOT NULL;

-- name: lastBefore :one
SELECT seq FROM audit_entries WHERE created_at < $1 ORDER BY seq + 0 DESC LIMIT 1;

-- name: createdWorkspaces :many
SELECT DISTINCT workspace_id FROM audit_entries WHERE action = 'workspace.created';

-- name: lastErasure :one
SELECT subject FROM audit_entries WHERE action = 'audit.erased' ORDER BY seq DESC LIMIT 1;

-- name: agesAfter :many
SELECT seq, created_at FROM audit_entries WHERE seq > $1 AND action <> 'audit.erased' ORDER BY seq LIMIT 5000;

-- name: erasePayloads :exec
UPDATE audit_entries SET payload = '' WHERE seq > sqlc.arg(after_seq) AND seq <= sqlc.arg(last_seq) AND action <> 'audit.erased';
