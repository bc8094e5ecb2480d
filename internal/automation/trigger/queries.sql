-- name: putTrigger :exec
INSERT INTO triggers (id, owner_id, agent_id, kind, setup, secret, paused, conversation_id, due_at, next_at, failures,
    failure_told_at, skip_told_at, mail_validity, mail_uid, mail_since_at, problem, offered, created_at, deleted_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20)
ON CONFLICT (id) DO UPDATE SET owner_id = excluded.owner_id, setup = excluded.setup, secret = excluded.secret, paused = excluded.paused,
    conversation_id = excluded.conversation_id, due_at = excluded.due_at, next_at = excluded.next_at, failures = excluded.failures,
    failure_told_at = excluded.failure_told_at, skip_told_at = excluded.skip_told_at, mail_validity = excluded.mail_validity,
    mail_uid = excluded.mail_uid, mail_since_at = excluded.mail_since_at, problem = excluded.problem, offered = excluded.offered,
    deleted_at = excluded.deleted_at;

-- name: getTrigger :one
SELECT * FROM triggers WHERE id = $1;

-- name: lockTrigger :one
UPDATE triggers SET failures = failures WHERE id = $1 RETURNING *;

-- name: lockPerson :exec
UPDATE people SET name = name WHERE id = $1;

-- name: dueTriggers :many
SELECT * FROM triggers WHERE next_at > 0 AND next_at <= $1 ORDER BY next_at;

-- name: countActiveTasks :one
SELECT count(*) FROM triggers WHERE owner_id = $1 AND id <> $2 AND agent_id = '' AND NOT paused AND deleted_at = 0 AND kind <> 'workflow';

-- name: triggersBefore :many
SELECT * FROM triggers
WHERE deleted_at = 0 AND (kind <> 'workflow' OR next_at > 0) AND (owner_id = sqlc.arg(owner_id) OR sqlc.arg(owner_id) = '') AND (agent_id = sqlc.arg(agent_id) OR sqlc.arg(agent_id) = '')
  AND created_at <= sqlc.arg(created_at) AND (created_at < sqlc.arg(created_at) OR id < sqlc.arg(id))
ORDER BY created_at DESC, id DESC LIMIT sqlc.arg(max_rows);

-- name: triggersOwnedBy :many
SELECT id FROM triggers WHERE owner_id = $1 AND deleted_at = 0 ORDER BY id;

-- name: triggersOfAgent :many
SELECT id FROM triggers WHERE agent_id = $1 AND deleted_at = 0 ORDER BY id;

-- name: putFiring :exec
INSERT INTO firings (id, trigger_id, source, occasion, owner_id, run_id, state, detail, attempts, epoch, retry_at, due_at, created_at, ended_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
ON CONFLICT (id) DO UPDATE SET state = excluded.state, detail = excluded.detail, attempts = excluded.attempts, epoch = excluded.epoch,
    retry_at = excluded.retry_at, ended_at = excluded.ended_at;

-- name: findFiring :one
SELECT * FROM firings WHERE trigger_id = $1 AND source = $2 AND occasion = $3;

-- name: firingOfRun :one
SELECT * FROM firings WHERE run_id = $1;

-- name: countOpenFirings :one
SELECT count(*) FROM firings WHERE trigger_id = $1 AND ended_at = 0 AND (source = 'schedule' OR CAST(sqlc.arg(any_source) AS BOOLEAN));

-- name: openTurns :many
SELECT run_id FROM firings WHERE trigger_id = $1 AND ended_at = 0 ORDER BY run_id;

-- name: countFiringsSince :one
SELECT count(*) FROM firings WHERE trigger_id = $1 AND created_at > $2 AND source = 'webhook';

-- name: runsToRetry :many
SELECT run_id FROM firings JOIN runs ON runs.id = run_id WHERE retry_at > 0 AND retry_at <= $1 AND runs.state = 'waiting';

-- name: firingsBefore :many
SELECT * FROM firings
WHERE trigger_id = sqlc.arg(trigger_id) AND created_at <= sqlc.arg(created_at) AND (created_at < sqlc.arg(created_at) OR id < sqlc.arg(id))
ORDER BY created_at DESC, id DESC LIMIT sqlc.arg(max_rows);

-- name: agentFiringsBefore :many
SELECT firings.* FROM firings JOIN triggers ON triggers.id = trigger_id
WHERE agent_id = sqlc.arg(agent_id) AND (firings.owner_id = sqlc.arg(owner_id) OR sqlc.arg(owner_id) = '')
  AND firings.created_at <= sqlc.arg(created_at) AND (firings.created_at < sqlc.arg(created_at) OR firings.id < sqlc.arg(id))
ORDER BY firings.created_at DESC, firings.id DESC LIMIT sqlc.arg(max_rows);

-- name: openTurnsOfAgent :many
SELECT runs.id FROM runs JOIN conversations ON conversations.id = runs.conversation_id
WHERE runs.state IN ('ready', 'running', 'waiting') AND runs.parent_id = '' AND conversations.agent_id = $1;

-- name: firstDue :one
SELECT next_at FROM triggers WHERE next_at > 0 ORDER BY next_at LIMIT 1;

-- name: firstRetry :one
SELECT retry_at FROM firings JOIN runs ON runs.id = run_id WHERE retry_at > 0 AND runs.state = 'waiting' ORDER BY retry_at LIMIT 1;
