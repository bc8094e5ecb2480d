-- name: readableAreas :many
SELECT sqlc.embed(areas), people.name AS owner_name, COALESCE(area_shares.access, '') AS shared,
    (SELECT count(*) FROM sources WHERE sources.area_id = areas.id) AS sources
FROM areas
JOIN people ON people.id = areas.owner_id
LEFT JOIN area_shares ON area_shares.area_id = areas.id AND area_shares.person_id = sqlc.arg(person_id)
WHERE areas.owner_id = sqlc.arg(person_id) OR areas.everyone OR area_shares.access IS NOT NULL
ORDER BY lower(areas.name), areas.id;

-- name: putArea :exec
INSERT INTO areas (id, owner_id, name, everyone, created_at) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (id) DO UPDATE SET name = excluded.name, everyone = excluded.everyone;

-- name: lockArea :exec
UPDATE areas SET name = name WHERE id = $1;

-- name: deleteArea :exec
DELETE FROM areas WHERE id = $1;

-- name: sharesOf :many
SELECT people.id, people.name, area_shares.access FROM area_shares JOIN people ON people.id = area_shares.person_id
WHERE area_id = $1 ORDER BY people.name, people.id;

-- name: putShare :exec
INSERT INTO area_shares (area_id, person_id, access) VALUES ($1, $2, $3)
ON CONFLICT (area_id, person_id) DO UPDATE SET access = excluded.access;

-- name: deleteShare :exec
DELETE FROM area_shares WHERE area_id = $1 AND person_id = $2;

-- name: sourcesOf :many
SELECT * FROM sources WHERE area_id = $1 ORDER BY lower(name), id;

-- name: insertSource :exec
INSERT INTO sources (id, area_id, kind, name, format, size, passages, note, created_at, record_id, digest)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11);

-- name: deleteSource :exec
DELETE FROM sources WHERE id = $1;

-- name: insertPassage :exec
INSERT INTO passages (id, source_id, area_id, position, place, text, terms) VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: getPassage :one
SELECT area_id, source_id, place, text FROM passages WHERE id = $1;
