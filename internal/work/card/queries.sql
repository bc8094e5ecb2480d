-- name: insertCard :exec
INSERT INTO cards (id, run_id, turn_id, workspace_id, conversation_id, subject_kind, subject_id, digest, steps, quorum,
    state, decided_by, reason, position, created_at, expires_at, ended_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17);

-- name: insertApprover :exec
INSERT INTO approvers (card_id, person_id) VALUES ($1, $2);

-- name: getCard :one
SELECT * FROM cards WHERE id = $1;

-- name: cardFor :one
SELECT cards.* FROM cards JOIN approvers ON card_id = id WHERE id = $1 AND person_id = $2;

-- name: moveCard :execrows
UPDATE cards SET state = $2, decided_by = $3, reason = $4, ended_at = $5 WHERE id = $1 AND state = sqlc.arg(was);

-- name: reviseCard :exec
UPDATE cards SET digest = $2, steps = $3 WHERE id = $1;

-- name: insertAnswer :execrows
INSERT INTO answers (card_id, person_id, step, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;

-- name: countAnswers :one
SELECT count(*) FROM answers WHERE card_id = $1 AND step = $2 AND (person_id = sqlc.arg(person_id) OR sqlc.arg(person_id) = '');

-- name: deleteAnswers :exec
DELETE FROM answers WHERE card_id = $1;

-- name: waitingFor :many
SELECT cards.* FROM cards JOIN approvers ON card_id = id
WHERE ended_at = 0 AND expires_at > sqlc.arg(expires_at) AND person_id = sqlc.arg(person_id) AND created_at >= sqlc.arg(created_at)
  AND (created_at > sqlc.arg(created_at) OR position > sqlc.arg(position) OR position = sqlc.arg(position) AND id > sqlc.arg(id))
ORDER BY created_at, position, id LIMIT sqlc.arg(max_rows);

-- name: countWaitingFor :one
SELECT count(*) FROM (
    SELECT 1 FROM cards JOIN approvers ON card_id = id WHERE ended_at = 0 AND expires_at > $1 AND person_id = $2 LIMIT sqlc.arg(max_rows)
) AS waiting;

-- name: settledFor :many
SELECT cards.* FROM cards JOIN approvers ON card_id = id
WHERE person_id = $1 AND ended_at > 0 AND ended_at <= sqlc.arg(ended_at) AND (ended_at < sqlc.arg(ended_at) OR id < sqlc.arg(id))
ORDER BY ended_at DESC, id DESC LIMIT sqlc.arg(max_rows);

-- name: waitingInRun :many
SELECT * FROM cards WHERE run_id = $1 AND ended_at = 0;

-- name: waitingBeside :many
SELECT cards.* FROM cards
WHERE ended_at = 0 AND expires_at > sqlc.arg(expires_at)
  AND NOT EXISTS (SELECT 1 FROM approvers AS a WHERE a.card_id = cards.id AND a.person_id = sqlc.arg(person_id))
  AND cards.workspace_id IN (SELECT w.id FROM workspaces AS w WHERE w.owner_id = sqlc.arg(person_id)
      UNION SELECT s.workspace_id FROM shares AS s WHERE s.person_id = sqlc.arg(person_id))
  AND cards.created_at >= sqlc.arg(created_at)
  AND (cards.created_at > sqlc.arg(created_at) OR position > sqlc.arg(position) OR position = sqlc.arg(position) AND cards.id > sqlc.arg(id))
ORDER BY cards.created_at, position, cards.id LIMIT sqlc.arg(max_rows);

-- name: insertDeputy :exec
INSERT INTO deputies (turn_id, person_id) VALUES ($1, $2);

-- name: lockDeputies :many
UPDATE deputies SET person_id = person_id WHERE turn_id = $1 RETURNING person_id;

-- name: deleteDeputy :exec
DELETE FROM deputies WHERE turn_id = $1 AND person_id = $2;

-- name: deleteApprover :exec
DELETE FROM approvers WHERE person_id = $1 AND card_id IN (SELECT id FROM cards WHERE turn_id = $2 AND ended_at = 0 AND subject_kind <> 'approval');

-- name: putText :exec
INSERT INTO card_texts (card_id, title, body, path, editor_id) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (card_id) DO UPDATE SET body = excluded.body, editor_id = excluded.editor_id;

-- name: getText :one
SELECT * FROM card_texts WHERE card_id = $1;

-- name: approversOf :many
SELECT people.id, people.name, people.active,
    EXISTS (SELECT 1 FROM answers WHERE answers.card_id = approvers.card_id AND answers.person_id = people.id AND step = 1) AS agreed
FROM approvers JOIN people ON people.id = approvers.person_id WHERE approvers.card_id = $1 ORDER BY people.name, people.id;

-- name: countInvolvement :one
SELECT count(*) FROM (
    SELECT 1 FROM deputies WHERE deputies.turn_id = sqlc.arg(run_id) AND deputies.person_id = sqlc.arg(person_id)
    UNION SELECT 1 FROM cards JOIN approvers ON card_id = id WHERE cards.run_id = sqlc.arg(run_id) AND approvers.person_id = sqlc.arg(person_id)
) AS ties;

-- name: holdingTool :many
SELECT cards.* FROM calls JOIN cards ON cards.id = calls.card_id
WHERE calls.ended_at = 0 AND calls.state IN ('waiting', 'approved') AND calls.tool = $1 ORDER BY calls.turn_id, calls.run_id, calls.number;
