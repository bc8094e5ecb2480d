-- name: insertConversation :exec
INSERT INTO conversations (id, workspace_id, owner_id, title, dir, model, level, confirm_all, grant_id, archived, unread,
    last_seq, created_at, updated_at, mode, origin_id, origin_seq, credential_id, client, agent_id, trigger_id, effort,
    sealed_variables)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23);

-- name: getConversation :one
SELECT * FROM conversations WHERE id = $1;

-- name: lockConversation :one
UPDATE conversations SET last_seq = last_seq WHERE id = $1 RETURNING *;

-- name: updateConversation :exec
UPDATE conversations SET title = $2, model = $3, level = $4, confirm_all = $5, archived = $6, mode = $7, grant_id = $8,
    credential_id = $9, client = $10, effort = $11, sealed_variables = $12
WHERE id = $1;

-- name: setUnread :execrows
UPDATE conversations SET unread = sqlc.arg(unread) WHERE id = sqlc.arg(id) AND unread <> sqlc.arg(unread);

-- name: nextSeq :one
UPDATE conversations SET last_seq = last_seq + 1, updated_at = $2 WHERE id = $1 RETURNING last_seq;

-- name: conversationsOf :many
SELECT * FROM conversations
WHERE conversations.owner_id = sqlc.arg(owner_id) AND archived = sqlc.arg(archived) AND (last_seq > 0 OR grant_id <> '')
  AND (credential_id = sqlc.arg(credential_id) OR sqlc.arg(credential_id) = '')
  AND conversations.workspace_id IN (SELECT w.id FROM workspaces AS w WHERE w.owner_id = sqlc.arg(owner_id)
      UNION SELECT s.workspace_id FROM shares AS s WHERE s.person_id = sqlc.arg(owner_id))
  AND (conversations.workspace_id = sqlc.arg(workspace_id) OR sqlc.arg(workspace_id) = '')
  AND updated_at <= sqlc.arg(updated_at) AND (updated_at < sqlc.arg(updated_at) OR conversations.id < sqlc.arg(id))
ORDER BY updated_at DESC, id DESC LIMIT sqlc.arg(max_rows);

-- name: insertMessage :exec
INSERT INTO messages (id, conversation_id, seq, turn_id, run_id, grant_id, kind, state, text, content, covers, undone_by, created_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13);

-- name: appendText :exec
UPDATE messages SET text = text || sqlc.arg(more) WHERE id = sqlc.arg(id);

-- name: completeMessage :exec
UPDATE messages SET state = 'complete', text = $2, content = $3 WHERE id = $1;

-- name: cutMessages :many
UPDATE messages SET state = 'cut' WHERE turn_id = $1 AND run_id = $2 AND seq >= $3 AND state = 'streaming' RETURNING id;

-- name: getMessage :one
SELECT * FROM messages WHERE id = $1;

-- name: messagesAfter :many
SELECT * FROM messages WHERE conversation_id = $1 AND seq > $2 AND undone_by = '' ORDER BY seq;

-- name: messagesBefore :many
SELECT * FROM messages WHERE conversation_id = $1 AND seq < $2 AND undone_by = '' ORDER BY seq DESC LIMIT sqlc.arg(max_rows);

-- name: messagesOfTurn :many
SELECT * FROM messages WHERE turn_id = $1 AND seq >= $2 ORDER BY seq;

-- name: lastForModel :one
SELECT * FROM messages WHERE turn_id = $1 AND run_id = $2 AND state = 'complete' AND kind NOT IN ('notice', 'summary') ORDER BY seq DESC LIMIT 1;

-- name: summariesOf :many
SELECT * FROM messages AS s
WHERE s.conversation_id = $1 AND s.kind = 'summary' AND s.undone_by = ''
  AND NOT EXISTS (SELECT 1 FROM messages AS m WHERE m.conversation_id = s.conversation_id AND m.seq <= s.covers AND m.undone_by <> '')
ORDER BY s.seq DESC;

-- name: lastDelegated :one
SELECT CAST(coalesce(max(seq), 0) AS BIGINT) FROM messages
JOIN runs ON runs.id = messages.run_id JOIN calls ON calls.id = runs.call_id
WHERE messages.turn_id = $1 AND group_id = $2;

-- name: insertAttachment :exec
INSERT INTO attachments (id, message_id, position, name, media_type, size, data) VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: getAttachment :one
SELECT * FROM attachments WHERE id = $1;

-- name: firstOfTurn :one
SELECT * FROM messages WHERE turn_id = $1 ORDER BY seq LIMIT 1;

-- name: latestTurn :one
SELECT turn_id FROM messages WHERE conversation_id = $1 AND kind IN ('prompt', 'command', 'again', 'external') ORDER BY seq DESC LIMIT 1;

-- name: undoMessages :exec
UPDATE messages SET undone_by = sqlc.arg(undone_by)
WHERE conversation_id = sqlc.arg(conversation_id) AND seq >= sqlc.arg(from_seq) AND seq <= sqlc.arg(to_seq) AND undone_by = '';

-- name: redoMessages :exec
UPDATE messages SET undone_by = '' WHERE conversation_id = $1 AND undone_by = $2;

-- name: listRunsOf :many
UPDATE conversations SET archived = false
WHERE archived AND trigger_id <> '' AND (trigger_id = sqlc.arg(id) OR agent_id = sqlc.arg(id)) RETURNING id, workspace_id;
