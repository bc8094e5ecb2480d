-- name: getPurse :one
SELECT * FROM purse;

-- name: lockPurse :one
UPDATE purse SET id = id RETURNING *;

-- name: setPurse :exec
UPDATE purse SET currency = $1, prepaid = $2, locked = $3, funds_amount = $4;

-- name: drawFunds :exec
UPDATE purse SET funds_amount = funds_amount - $1;

-- name: insertTopUp :exec
INSERT INTO top_ups (id, person_id, amount, created_at) VALUES ($1, $2, $3, $4);

-- name: sumTopUps :one
SELECT CAST(coalesce(sum(amount), 0) AS BIGINT) FROM top_ups;

-- name: insertCharge :exec
INSERT INTO charges (id, run_id, person_id, workspace_id, grant_id, agent, item, held, amount, estimate_amount, priced, prepaid, tokens, created_at, step)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15);

-- name: settleCharge :execrows
UPDATE charges SET held = FALSE, amount = $2, tokens = $3 WHERE id = $1 AND held;

-- name: deleteHold :exec
DELETE FROM charges WHERE id = $1 AND held;

-- name: holds :many
SELECT * FROM charges WHERE held AND run_id = $1;

-- name: sumHeld :one
SELECT CAST(coalesce(sum(amount), 0) AS BIGINT) FROM charges WHERE held AND prepaid;

-- name: sumOfGrant :one
SELECT CAST(coalesce(sum(CASE WHEN held THEN 0 ELSE amount END), 0) AS BIGINT) AS spent,
       CAST(coalesce(sum(CASE WHEN held THEN amount ELSE 0 END), 0) AS BIGINT) AS held
FROM charges WHERE grant_id = $1;

-- name: sumBySteps :many
SELECT step, CAST(sum(amount) AS BIGINT) AS total, CAST(sum(tokens) AS BIGINT) AS tokens
FROM charges WHERE run_id = $1 AND step > 0 AND NOT held GROUP BY step;

-- name: sumBetween :many
SELECT CAST(created_at / 86400000 AS BIGINT) AS day, person_id, agent, item, held, priced, prepaid,
       CAST(sum(amount) AS BIGINT) AS total, CAST(sum(tokens) AS BIGINT) AS tokens, count(*) AS calls
FROM charges WHERE created_at >= sqlc.arg(since) AND created_at < sqlc.arg(until) AND (person_id = sqlc.arg(person_id) OR sqlc.arg(person_id) = '')
GROUP BY 1, 2, 3, 4, 5, 6, 7;

-- name: unpricedSince :many
SELECT DISTINCT item FROM charges
WHERE NOT priced AND NOT held AND created_at >= sqlc.arg(created_at) AND (person_id = sqlc.arg(person_id) OR sqlc.arg(person_id) = '')
ORDER BY item;

-- name: getPrice :one
SELECT * FROM prices WHERE model = $1;

-- name: listPrices :many
SELECT * FROM prices ORDER BY model;

-- name: putPrice :exec
INSERT INTO prices (model, input_amount, output_amount, cache_read_amount, cache_write_amount) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (model) DO UPDATE SET input_amount = excluded.input_amount, output_amount = excluded.output_amount,
    cache_read_amount = excluded.cache_read_amount, cache_write_amount = excluded.cache_write_amount;

-- name: deletePrice :execrows
DELETE FROM prices WHERE model = $1;
