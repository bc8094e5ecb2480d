-- name: getSettings :one
SELECT * FROM notice_settings WHERE person_id = $1;

-- name: putSettings :exec
INSERT INTO notice_settings (person_id, desktop, ntfy_url, sealed_token, mail, channel_id) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (person_id) DO UPDATE SET desktop = excluded.desktop, ntfy_url = excluded.ntfy_url, sealed_token = excluded.sealed_token,
    mail = excluded.mail, channel_id = excluded.channel_id;

-- name: untold :many
-- Only the cards that their person wants to hear of.
SELECT cards.id, cards.turn_id, cards.workspace_id, cards.expires_at, approvers.person_id
FROM cards
JOIN approvers ON approvers.card_id = cards.id
JOIN runs ON runs.id = cards.run_id
JOIN people ON people.id = approvers.person_id
LEFT JOIN notice_settings AS wishes ON wishes.person_id = people.id
WHERE cards.ended_at = 0 AND cards.created_at >= $3 AND cards.expires_at > $1 AND people.active
    AND NOT EXISTS (SELECT 1 FROM notices WHERE notices.card_id = cards.id AND notices.person_id = approvers.person_id AND way = $2)
    AND CASE $2
        WHEN 'ntfy' THEN wishes.ntfy_url <> ''
        WHEN 'channel' THEN wishes.channel_id IN (SELECT channels.id FROM channels)
        WHEN 'mail' THEN people.email <> '' AND EXISTS (SELECT 1 FROM mail_server) AND COALESCE(wishes.mail, 'lasting')
            IN ('all', CASE WHEN runs.kind <> 'external' AND cards.expires_at - cards.created_at > 45 * 60000 THEN 'lasting' END)
        ELSE people.role = 'owner' AND COALESCE(wishes.desktop, 'external') IN ('all', CASE runs.kind WHEN 'external' THEN 'external' END)
    END
ORDER BY cards.created_at, cards.position, cards.id;

-- name: claim :execrows
INSERT INTO notices (card_id, person_id, way, failure, created_at) VALUES ($1, $2, $3, '', $4) ON CONFLICT DO NOTHING;

-- name: release :exec
DELETE FROM notices WHERE card_id = $1 AND person_id = $2 AND way = $3;

-- name: fail :exec
UPDATE notices SET failure = $4 WHERE card_id = $1 AND person_id = $2 AND way = $3;

-- name: lastFailure :one
SELECT failure FROM notices WHERE person_id = $1 AND way = $2 ORDER BY created_at DESC LIMIT 1;
