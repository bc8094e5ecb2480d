-- name: getRecord :one
SELECT * FROM records WHERE id = $1;

-- name: lockRecord :one
UPDATE records SET kind = kind WHERE id = $1 RETURNING *;

-- name: recordsNamed :many
SELECT * FROM records WHERE workspace_id = $1 AND name_key = $2 ORDER BY dev_digest = '', updated_at DESC;

-- name: recordByLink :one
SELECT * FROM records WHERE live_link = $1 OR preview_link = $1;

-- name: listRecords :many
SELECT * FROM records WHERE workspace_id = $1 ORDER BY name_key, id;

-- name: allRecords :many
SELECT * FROM records ORDER BY name_key, id;

-- name: putRecord :exec
INSERT INTO records (id, workspace_id, kind, name, name_key, dev, preview, live, dev_digest, preview_digest, live_digest, preview_link, live_link, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
ON CONFLICT (id) DO UPDATE SET name = $4, name_key = $5, dev = $6, preview = $7, live = $8,
    dev_digest = $9, preview_digest = $10, live_digest = $11, preview_link = $12, live_link = $13, updated_at = $14;

-- name: deleteRecord :exec
DELETE FROM records WHERE id = $1;

-- name: insertVersion :exec
INSERT INTO record_versions (record_id, number, environment, previous, source, digest, content, summary, author_id,
    conversation_id, turn_id, call_id, seq, undone_by, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15);

-- name: getVersion :one
SELECT * FROM record_versions WHERE record_id = $1 AND number = $2;

-- name: versionsBefore :many
SELECT * FROM record_versions
WHERE record_id = sqlc.arg(record_id) AND number < sqlc.arg(number) AND (environment = sqlc.arg(environment) OR sqlc.arg(environment) = '')
ORDER BY number DESC LIMIT sqlc.arg(max_rows);

-- name: authorsSince :many
SELECT author_id, CAST(CASE WHEN call_id = '' THEN 0 ELSE 1 END AS BIGINT) AS by_agent, count(*) AS edits, CAST(max(number) AS BIGINT) AS latest
FROM record_versions WHERE record_id = $1 AND environment = $2 AND number > $3 GROUP BY 1, 2 ORDER BY 4;

-- name: versionsFrom :many
SELECT * FROM record_versions WHERE conversation_id = $1 AND seq >= $2 AND undone_by = '' ORDER BY record_id, environment, number;

-- name: versionsOfTurn :many
SELECT * FROM record_versions WHERE turn_id = $1 ORDER BY record_id, environment, number;

-- name: touchedRecords :many
SELECT * FROM records WHERE id IN (SELECT record_id FROM record_versions WHERE conversation_id = $1 AND undone_by = '') ORDER BY name_key, id;

-- name: undoVersions :exec
UPDATE record_versions SET undone_by = sqlc.arg(undone_by)
WHERE conversation_id = sqlc.arg(conversation_id) AND seq >= sqlc.arg(from_seq) AND undone_by = ''
  AND (record_id = sqlc.arg(record_id) AND environment = sqlc.arg(environment) OR sqlc.arg(record_id) = '');

-- name: redoVersions :exec
UPDATE record_versions SET undone_by = '' WHERE conversation_id = $1 AND undone_by = $2;

-- name: insertBatch :exec
INSERT INTO row_batches (id, record_id, steps, replica) VALUES ($1, '', 0, $2);

-- name: abandonedBatches :many
SELECT id FROM row_batches WHERE record_id = '' AND replica NOT IN (SELECT id FROM replicas);

-- name: claimBatch :exec
UPDATE row_batches SET record_id = $2 WHERE id = $1;

-- name: nextStep :one
UPDATE row_batches SET steps = steps + 1 WHERE id = $1 RETURNING steps;

-- name: releaseBatches :many
UPDATE row_batches SET record_id = '' WHERE record_id = $1 RETURNING id;

-- name: deleteBatch :exec
DELETE FROM row_batches WHERE id = $1;

-- name: insertChunk :exec
INSERT INTO row_chunks (batch_id, last_row, data) VALUES ($1, $2, $3);

-- name: chunksAfter :many
SELECT last_row, data FROM row_chunks WHERE batch_id = $1 AND last_row > $2 ORDER BY last_row LIMIT sqlc.arg(max_rows);

-- name: deleteChunks :execrows
DELETE FROM row_chunks WHERE row_chunks.batch_id = $1
  AND row_chunks.last_row IN (SELECT c.last_row FROM row_chunks c WHERE c.batch_id = $1 ORDER BY c.last_row LIMIT 64);

-- name: insertEdit :exec
INSERT INTO row_edits (batch_id, row_id, step, data) VALUES ($1, $2, $3, $4);

-- name: editsBetween :many
SELECT row_id, step, data FROM row_edits
WHERE batch_id = sqlc.arg(batch_id) AND row_id > sqlc.arg(after_row) AND row_id <= sqlc.arg(last_row) AND step + 0 <= sqlc.arg(step) ORDER BY row_id, step;

-- name: countEdits :one
SELECT count(*) AS edits, count(DISTINCT step) AS steps FROM row_edits WHERE batch_id = $1 AND step <= $2;

-- name: editedRows :many
SELECT DISTINCT row_id FROM row_edits WHERE batch_id = sqlc.arg(batch_id) AND step > sqlc.arg(after_step) AND step <= sqlc.arg(last_step);

-- name: insertImage :exec
INSERT INTO record_images (id, record_id, media_type, data) VALUES ($1, $2, $3, $4);

-- name: getImage :one
SELECT * FROM record_images WHERE id = $1;

-- name: imagesOf :many
SELECT id FROM record_images WHERE record_id = $1 ORDER BY id;

-- name: insertExport :exec
INSERT INTO record_exports (id, record_id, number, person_id, expires_at) VALUES ($1, $2, $3, $4, $5);

-- name: getExport :one
SELECT * FROM record_exports WHERE id = $1 AND person_id = $2 AND expires_at > $3;

-- name: expireExports :exec
DELETE FROM record_exports WHERE expires_at <= $1;

-- name: insertGuest :exec
INSERT INTO guests (id, workspace_id, name, secret_hash, records, environment, inviter_id, created_at, expires_at, revoked_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10);

-- name: getGuest :one
SELECT * FROM guests WHERE id = $1;

-- name: guestBySecret :one
SELECT * FROM guests WHERE secret_hash = $1;

-- name: listGuests :many
SELECT * FROM guests WHERE workspace_id = $1 ORDER BY created_at DESC, id;

-- name: revokeGuest :exec
UPDATE guests SET revoked_at = $2 WHERE id = $1 AND revoked_at = 0;

-- name: guestsInvitedBy :many
SELECT * FROM guests WHERE inviter_id = $1 AND revoked_at = 0;

-- name: narrowGuest :exec
UPDATE guests SET records = $2 WHERE id = $1;
