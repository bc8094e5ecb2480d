-- name: insertWorkflow :exec
INSERT INTO workflows (id, owner_id, workspace_id, name, draft, revision, version, created_at, deleted_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9);

-- name: getWorkflow :one
SELECT * FROM workflows WHERE id = $1;

-- name: findWorkflow :one
SELECT * FROM workflows WHERE owner_id = $1 AND lower(name) = lower(sqlc.arg(name)) AND deleted_at = 0;

-- name: workflowsOf :many
SELECT id, owner_id, workspace_id, name, version, created_at FROM workflows
WHERE deleted_at = 0 AND (owner_id = sqlc.arg(owner_id) OR sqlc.arg(owner_id) = '') ORDER BY lower(name), id;

-- name: reviseWorkflow :execrows
UPDATE workflows SET name = $2, draft = $3, version = $4, revision = revision + 1 WHERE id = $1 AND revision = $5 AND deleted_at = 0;

-- name: moveWorkflow :exec
UPDATE workflows SET owner_id = $2, workspace_id = $3, deleted_at = $4, revision = revision + 1 WHERE id = $1;

-- name: insertVersion :exec
INSERT INTO workflow_versions (workflow_id, number, source, program, author, created_at) VALUES ($1, $2, $3, $4, $5, $6);

-- name: getVersion :one
SELECT * FROM workflow_versions WHERE workflow_id = $1 AND number = $2;

-- name: latestOf :one
SELECT version FROM workflows WHERE id = $1;

-- name: versionsBefore :many
SELECT number, author, created_at FROM workflow_versions WHERE workflow_id = $1 AND number < $2 ORDER BY number DESC LIMIT sqlc.arg(max_rows);

-- name: insertRun :exec
INSERT INTO workflow_runs (run_id, workflow_id, version, starter_id, input, outside, output) VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: getRun :one
SELECT * FROM workflow_runs WHERE run_id = $1;

-- name: outlineRun :one
SELECT version, output FROM workflow_runs WHERE run_id = $1;

-- name: finishRun :exec
UPDATE workflow_runs SET output = $2 WHERE run_id = $1;

-- name: putPass :exec
INSERT INTO workflow_steps (run_id, number, step_id, passes, state, input, output, detail, rounds, card_id, epoch, due_at, started_at, ended_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
ON CONFLICT (run_id, number) DO UPDATE SET state = excluded.state, input = excluded.input, output = excluded.output, detail = excluded.detail,
    rounds = excluded.rounds, card_id = excluded.card_id, due_at = excluded.due_at, ended_at = excluded.ended_at;

-- name: countRounds :exec
UPDATE workflow_steps SET rounds = $3 WHERE run_id = $1 AND number = $2;

-- name: findPass :one
SELECT * FROM workflow_steps WHERE run_id = $1 AND step_id = $2 AND passes = $3;

-- name: openPasses :many
SELECT * FROM workflow_steps WHERE run_id = $1 AND ended_at = 0 ORDER BY number;

-- name: lastNumber :one
SELECT CAST(coalesce(max(number), 0) AS BIGINT) FROM workflow_steps WHERE run_id = $1;

-- name: outlinePasses :many
SELECT number, step_id, passes, state, rounds, started_at, ended_at FROM workflow_steps WHERE run_id = $1 ORDER BY number;

-- name: passesAfter :many
SELECT * FROM workflow_steps WHERE run_id = $1 AND number > $2 ORDER BY number LIMIT sqlc.arg(max_rows);

-- name: dueRuns :many
SELECT run_id FROM workflow_steps JOIN runs ON runs.id = run_id WHERE due_at > 0 AND due_at <= $1 AND runs.state = 'waiting';

-- name: awaitedAttempt :one
SELECT detail FROM firings WHERE run_id = $1 AND retry_at > 0;

-- name: openRuns :many
SELECT run_id, workflow_id, version, actor_id FROM workflow_runs JOIN runs ON runs.id = run_id
WHERE runs.state IN ('ready', 'running', 'waiting') ORDER BY workflow_id, version;

-- name: firstTimer :one
SELECT due_at FROM workflow_steps JOIN runs ON runs.id = run_id WHERE due_at > 0 AND runs.state = 'waiting' ORDER BY due_at LIMIT 1;
