-- name: insertRun :exec
INSERT INTO runs (id, kind, parent_id, turn_id, actor_id, workspace_id, conversation_id, grant_id, level, on_ask,
    personal_data, model, warn_calls, max_calls, state, cause, detail, epoch, wakes, created_at, ended_at, again_of,
    mode, name, call_id, narrowing, replica)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27);

-- name: getRun :one
SELECT * FROM runs WHERE id = $1;

-- name: lockRun :one
UPDATE runs SET wakes = wakes WHERE id = $1 RETURNING *;

-- name: countHeld :one
SELECT count(*) FROM runs WHERE id = $1 AND epoch = $2 AND state = 'running';

-- name: lockHeld :execrows
UPDATE runs SET wakes = wakes WHERE id = $1 AND epoch = $2 AND state = 'running';

-- name: countOpenOfTurn :one
SELECT count(*) FROM runs WHERE turn_id = $1 AND ended_at = 0;

-- name: updateRun :exec
UPDATE runs SET level = $2, state = $3, cause = $4, detail = $5, epoch = $6, wakes = $7, ended_at = $8, replica = $9 WHERE id = $1;

-- name: openTurn :one
SELECT * FROM runs WHERE conversation_id = $1 AND ended_at = 0 AND parent_id = '' AND conversation_id <> '';

-- name: openRunsOfTurn :many
SELECT * FROM runs WHERE turn_id = $1 AND ended_at = 0 ORDER BY created_at, id;

-- name: readyRuns :many
SELECT * FROM runs WHERE state = 'ready';

-- name: runningHereOrOrphaned :many
SELECT id FROM runs WHERE state = 'running' AND kind <> 'external' AND (replica = $1 OR replica NOT IN (SELECT id FROM replicas))
ORDER BY turn_id, id;

-- name: countReplicas :one
SELECT count(*) FROM replicas WHERE id = $1;

-- name: openTurnsOf :many
SELECT * FROM runs WHERE state IN ('ready', 'running', 'waiting') AND actor_id = $1 AND parent_id = '';

-- name: turnsBefore :many
SELECT * FROM runs
WHERE workspace_id = sqlc.arg(workspace_id) AND (actor_id = sqlc.arg(actor_id) OR sqlc.arg(actor_id) = '') AND parent_id = ''
  AND created_at <= sqlc.arg(created_at) AND (created_at < sqlc.arg(created_at) OR id < sqlc.arg(id))
ORDER BY created_at DESC, id DESC LIMIT sqlc.arg(max_rows);

-- name: findAgain :one
SELECT id FROM runs WHERE again_of = $1 AND again_of <> '';

-- name: lockTurnOf :exec
UPDATE runs SET wakes = wakes WHERE runs.id = (SELECT child.turn_id FROM runs AS child WHERE child.id = $1);

-- name: runsOfCall :many
SELECT * FROM runs WHERE turn_id = $1 AND call_id = $2 ORDER BY name;

-- name: openUnderGrant :many
SELECT * FROM runs WHERE grant_id = $1 AND ended_at = 0 ORDER BY turn_id, parent_id, id;

-- name: openExternal :many
SELECT * FROM runs WHERE state = 'running' AND kind = 'external';

-- name: markTurn :exec
UPDATE runs SET personal_data = true WHERE turn_id = $1 AND ended_at = 0 AND NOT personal_data;

-- name: assume :exec
UPDATE runs SET name = $2, model = $3, narrowing = $4, warn_calls = $5, max_calls = $6 WHERE id = $1;

-- name: hadWorkflow :one
SELECT EXISTS (SELECT 1 FROM runs JOIN workflow_runs ON workflow_runs.run_id = runs.turn_id WHERE runs.workspace_id = $1);
