-- name: getMailServer :one
SELECT * FROM mail_server;

-- name: putMailServer :exec
INSERT INTO mail_server (id, host, port, security, username, sealed_password, sender) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (id) DO UPDATE SET host = excluded.host, port = excluded.port, security = excluded.security,
    username = excluded.username, sealed_password = excluded.sealed_password, sender = excluded.sender;

-- name: deleteMailServer :exec
DELETE FROM mail_server;

-- name: allChannels :many
SELECT * FROM channels ORDER BY name;

-- name: findChannel :one
SELECT * FROM channels WHERE id = sqlc.arg(word) OR name = sqlc.arg(word);

-- name: putChannel :exec
INSERT INTO channels (id, name, kind, place, sealed_address, sealed_secret, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (id) DO UPDATE SET place = excluded.place, sealed_address = excluded.sealed_address, sealed_secret = excluded.sealed_secret;

-- name: deleteChannel :exec
DELETE FROM channels WHERE id = $1;

-- name: insertDelivery :exec
INSERT INTO deliveries (id, run_id, person_id, purpose, email, channel_id, recipient, subject, sealed_text, link, personal_data,
    state, detail, attempts, parts_sent, created_at, due_at, ended_at, replica, source_id, source)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21);

-- name: deliveriesOfRun :many
SELECT * FROM deliveries WHERE run_id = $1 AND run_id <> '' ORDER BY created_at, id;

-- name: deliveriesBefore :many
SELECT * FROM deliveries
WHERE (person_id = sqlc.arg(person_id) OR sqlc.arg(person_id) = '')
  AND created_at <= sqlc.arg(created_at) AND (created_at < sqlc.arg(created_at) OR id < sqlc.arg(id))
ORDER BY created_at DESC, id DESC LIMIT sqlc.arg(max_rows);

-- name: nextDelivery :one
SELECT * FROM deliveries WHERE ended_at = 0 ORDER BY due_at LIMIT 1;

-- name: claimDelivery :execrows
UPDATE deliveries SET state = 'sending', attempts = attempts + 1, due_at = $3, replica = $4 WHERE id = $1 AND attempts = $2 AND ended_at = 0;

-- name: settleDelivery :execrows
-- One that was ended while it was on its way counts as sent if it has arrived.
UPDATE deliveries SET state = $3, detail = $4, sealed_text = $5, parts_sent = $6, due_at = $7, ended_at = $8
WHERE id = $1 AND attempts = $2 AND (ended_at = 0 OR $3 = 'sent' AND state <> 'sent');

-- name: withdrawOfSource :many
UPDATE deliveries SET state = 'withdrawn', detail = $2, sealed_text = '', ended_at = $3 WHERE source_id = $1 AND ended_at = 0 RETURNING *;

-- name: failOfChannel :many
UPDATE deliveries SET state = 'failed', detail = $2, sealed_text = '', ended_at = $3 WHERE channel_id = $1 AND ended_at = 0 RETURNING *;

-- name: failMails :many
UPDATE deliveries SET state = 'failed', detail = $1, sealed_text = '', ended_at = $2
WHERE ended_at = 0 AND (channel_id = '' OR channel_id IN (SELECT channels.id FROM channels WHERE kind = 'email')) RETURNING *;

-- name: claimTopic :execrows
INSERT INTO told_topics (person_id, topic, told_at) VALUES ($1, $2, $3)
ON CONFLICT (person_id, topic) DO UPDATE SET told_at = excluded.told_at WHERE told_topics.told_at <= sqlc.arg(latest_at);

-- name: resumeDeliveries :exec
UPDATE deliveries SET state = 'pending', due_at = $1 WHERE ended_at = 0 AND state = 'sending' AND replica NOT IN (SELECT id FROM replicas);

-- name: insertAlert :exec
INSERT INTO alerts (id, person_id, text, path, created_at, told_at) VALUES ($1, $2, $3, $4, $5, 0);

-- name: untoldAlerts :many
SELECT * FROM alerts WHERE told_at = 0 ORDER BY created_at;

-- name: claimAlert :execrows
UPDATE alerts SET told_at = $2 WHERE id = $1 AND told_at = 0;

-- name: latestAlerts :many
SELECT * FROM alerts WHERE person_id = $1 ORDER BY created_at DESC, id LIMIT 20;
