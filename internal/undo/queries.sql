-- name: insertSnapshot :exec
INSERT INTO snapshots (id, workspace_id, conversation_id, turn_id, kind, version, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING;

-- name: getSnapshot :one
SELECT * FROM snapshots WHERE id = $1;

-- name: countSnapshots :one
SELECT count(*) FROM snapshots WHERE turn_id = $1 AND kind = $2;

-- name: latestVersion :one
SELECT version FROM snapshots WHERE workspace_id = $1 ORDER BY created_at DESC LIMIT 1;

-- name: versionBeforeTurn :one
-- SQLite uses a partial index only if the query repeats its condition.
SELECT version FROM snapshots WHERE turn_id = $1 AND kind = 'before' AND kind IN ('before', 'after');

-- name: interimVersions :many
SELECT version FROM snapshots WHERE turn_id = $1 AND kind = 'during' ORDER BY created_at DESC LIMIT sqlc.arg(max_rows);

-- name: snapshotsBefore :many
SELECT * FROM snapshots
WHERE workspace_id = sqlc.arg(workspace_id) AND kind <> sqlc.arg(except_kind)
  AND created_at <= sqlc.arg(created_at) AND (created_at < sqlc.arg(created_at) OR id < sqlc.arg(id))
ORDER BY created_at DESC, id DESC LIMIT sqlc.arg(max_rows);

-- name: conversationSnapshotsBefore :many
SELECT * FROM snapshots
WHERE conversation_id = sqlc.arg(conversation_id) AND kind <> 'during'
  AND created_at <= sqlc.arg(created_at) AND (created_at < sqlc.arg(created_at) OR id < sqlc.arg(id))
ORDER BY created_at DESC, id DESC LIMIT sqlc.arg(max_rows);

-- name: allSnapshots :many
SELECT * FROM snapshots WHERE workspace_id = $1;

-- name: deleteSnapshots :exec
DELETE FROM snapshots
WHERE workspace_id = sqlc.arg(workspace_id) AND created_at < sqlc.arg(crowded_at)
  AND (created_at < sqlc.arg(expired_at) OR kind NOT IN ('undo', 'redo', 'restore'));

-- name: deleteInterimSnapshots :exec
DELETE FROM snapshots WHERE workspace_id = $1 AND created_at < $2 AND kind = 'during';

-- name: moveSnapshot :exec
UPDATE snapshots SET version = $2 WHERE id = $1;

-- name: lastStep :one
SELECT CAST(coalesce(max(number), 0) AS BIGINT) FROM steps WHERE workspace_id = $1;

-- name: insertStep :exec
INSERT INTO steps (workspace_id, number, conversation_id, turn_id, call_id, seq, state, uncertain, version_before, version_after, undone_by, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12);

-- name: closeStep :exec
UPDATE steps SET state = $3, version_after = $4, uncertain = $5 WHERE workspace_id = $1 AND number = $2 AND state = 'open';

-- name: deleteStep :exec
DELETE FROM steps WHERE workspace_id = $1 AND number = $2;

-- name: openSteps :many
SELECT * FROM steps WHERE workspace_id = $1 AND state = 'open';

-- name: stepsFrom :many
SELECT * FROM steps WHERE conversation_id = $1 AND seq >= $2 AND undone_by = '' ORDER BY number;

-- name: stepsBetween :many
SELECT * FROM steps WHERE conversation_id = sqlc.arg(conversation_id) AND seq >= sqlc.arg(from_seq) AND seq <= sqlc.arg(to_seq) ORDER BY number;

-- name: moveStep :exec
UPDATE steps SET version_before = $3, version_after = $4 WHERE workspace_id = $1 AND number = $2;

-- name: stepsOfTurn :many
SELECT * FROM steps WHERE turn_id = $1 ORDER BY number;

-- name: savedSteps :many
SELECT * FROM steps WHERE workspace_id = $1 AND state IN ('open', 'saved', 'between', 'away');

-- name: undoSteps :exec
UPDATE steps SET undone_by = sqlc.arg(undone_by)
WHERE conversation_id = sqlc.arg(conversation_id) AND seq >= sqlc.arg(from_seq) AND seq <= sqlc.arg(to_seq) AND undone_by = '';

-- name: redoSteps :exec
UPDATE steps SET undone_by = '' WHERE conversation_id = $1 AND undone_by = $2;

-- name: expireSteps :exec
UPDATE steps SET state = 'collected', version_before = 'null', version_after = 'null'
WHERE workspace_id = $1 AND created_at < $2 AND state IN ('open', 'saved', 'between', 'away');

-- name: insertUndo :exec
INSERT INTO undos (id, workspace_id, conversation_id, number, actor_id, kind, state, from_seq, to_seq, last_turn_id, pair_id,
    version_before, version_after, journal, report, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16);

-- name: getUndo :one
SELECT * FROM undos WHERE id = $1;

-- name: undosOf :many
SELECT * FROM undos WHERE conversation_id = $1 ORDER BY number DESC;

-- name: moveUndo :exec
UPDATE undos SET version_before = $2, version_after = $3, report = $4 WHERE id = $1;

-- name: countUndos :one
SELECT count(*) FROM undos WHERE conversation_id = $1;

-- name: endUndo :exec
UPDATE undos SET state = $2, version_after = $3, report = $4 WHERE id = $1;

-- name: pairUndo :exec
UPDATE undos SET pair_id = $2 WHERE id = $1;

-- name: undosBefore :many
SELECT * FROM undos WHERE conversation_id = $1 AND number < $2 ORDER BY number DESC LIMIT sqlc.arg(max_rows);

-- name: lastStandingUndo :one
SELECT * FROM undos
WHERE workspace_id = sqlc.arg(workspace_id) AND (conversation_id = sqlc.arg(conversation_id) OR sqlc.arg(conversation_id) = '' AND actor_id = sqlc.arg(actor_id))
  AND kind <> 'redo' AND pair_id = '' AND state IN ('succeeded', 'partial')
ORDER BY created_at DESC, number DESC LIMIT 1;

-- name: unfinishedUndos :many
SELECT * FROM undos WHERE workspace_id = $1 AND state = 'applying' ORDER BY created_at;

-- name: savedUndos :many
SELECT * FROM undos WHERE workspace_id = $1 AND version_before <> 'null';

-- name: expireUndos :exec
UPDATE undos SET version_before = 'null', version_after = 'null' WHERE workspace_id = $1 AND created_at < $2 AND state <> 'applying';

-- name: interruptedWorkspaces :many
SELECT workspace_id FROM undos WHERE state = 'applying' UNION SELECT workspace_id FROM steps WHERE state = 'open'
UNION SELECT workspace_id FROM workspace_memories WHERE job_count > 0;

-- name: getMemory :one
SELECT memory FROM workspace_memories WHERE workspace_id = $1;

-- name: lockMemory :one
INSERT INTO workspace_memories (workspace_id, memory, job_count) VALUES ($1, '{}', 0)
ON CONFLICT (workspace_id) DO UPDATE SET job_count = workspace_memories.job_count RETURNING memory;

-- name: setMemory :exec
UPDATE workspace_memories SET memory = $2, job_count = $3 WHERE workspace_id = $1;

-- name: insertMissedSave :exec
INSERT INTO missed_saves (workspace_id, turn_id, cause, detail, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING;

-- name: missedSaves :many
SELECT detail FROM missed_saves WHERE turn_id = $1 AND cause = $2;

-- name: deleteMissedSaves :exec
DELETE FROM missed_saves WHERE workspace_id = $1 AND created_at < $2;
