-- name: insertCall :exec
INSERT INTO calls (id, run_id, turn_id, group_id, number, ref, tool, args, edited, environment, state, refusal,
    judgement, result, card_id, created_at, started_at, ended_at, fingerprint, replica)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20);

-- name: lastInTurn :one
SELECT group_id, number FROM calls WHERE turn_id = $1 ORDER BY number DESC LIMIT 1;

-- name: getCall :one
SELECT * FROM calls WHERE id = $1;

-- name: updateCall :execrows
UPDATE calls
SET ref = sqlc.arg(ref), args = sqlc.arg(args), edited = sqlc.arg(edited), state = sqlc.arg(state), refusal = sqlc.arg(refusal),
    judgement = sqlc.arg(judgement), result = sqlc.arg(result), card_id = sqlc.arg(card_id),
    started_at = sqlc.arg(started_at), ended_at = sqlc.arg(ended_at), replica = sqlc.arg(replica)
WHERE id = sqlc.arg(id) AND state = sqlc.arg(old_state) AND args = sqlc.arg(old_args);

-- name: endCall :execrows
UPDATE calls SET state = 'done', result = $2, ended_at = $3 WHERE id = $1 AND state = 'dispatched';

-- name: openInRun :many
SELECT * FROM calls WHERE run_id = $1 AND ended_at = 0 ORDER BY number;

-- name: callsInGroup :many
SELECT * FROM calls WHERE group_id = $1 ORDER BY number;

-- name: callsInTurn :many
SELECT * FROM calls WHERE turn_id = $1 ORDER BY number;

-- name: orphaned :many
SELECT calls.* FROM calls JOIN runs ON runs.id = calls.run_id
WHERE calls.ended_at = 0 AND calls.state = 'dispatched' AND (runs.ended_at <> 0 OR runs.kind = 'external')
  AND (calls.replica NOT IN (SELECT id FROM replicas) OR calls.replica = $1 AND runs.kind = 'external' AND calls.started_at < $2);

-- name: lastWithCard :one
SELECT id FROM calls WHERE run_id = $1 AND fingerprint = $2 AND card_id <> '' ORDER BY number DESC LIMIT 1;

-- name: lastActive :one
SELECT CAST(coalesce(max(CASE WHEN ended_at > started_at THEN ended_at ELSE started_at END), 0) AS BIGINT) FROM calls WHERE turn_id = $1;

-- name: markPersonal :exec
INSERT INTO personal_arguments (digest) VALUES ($1) ON CONFLICT DO NOTHING;

-- name: countPersonal :one
SELECT count(*) FROM personal_arguments WHERE digest = $1;

-- name: insertPassage :exec
INSERT INTO seen_passages (call_id, reader, digest, first_line, last_line, lines, known_at_once)
VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING;

-- name: passagesSeen :many
SELECT first_line, last_line, lines FROM seen_passages
JOIN calls ON calls.id = call_id JOIN messages ON messages.id = group_id
WHERE reader = $1 AND digest = $2 AND (group_id <> $3 OR known_at_once) AND undone_by = ''
ORDER BY first_line;
