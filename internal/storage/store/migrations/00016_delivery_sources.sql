-- +goose Up

-- The task, trigger or workflow whose result a delivery is: its id, and what it was called, as in: the task “Digest”.
ALTER TABLE deliveries ADD COLUMN source_id TEXT NOT NULL DEFAULT '';
ALTER TABLE deliveries ADD COLUMN source TEXT NOT NULL DEFAULT '';
UPDATE deliveries SET source_id = COALESCE((SELECT trigger_id FROM firings WHERE firings.run_id = deliveries.run_id), '')
WHERE run_id <> '' AND ended_at = 0;

-- When a person last heard of something that they hear of once a day at most.
CREATE TABLE told_topics (
    person_id TEXT NOT NULL,
    topic     TEXT NOT NULL,
    told_at   BIGINT NOT NULL,
    PRIMARY KEY (person_id, topic)
);

-- The notices of lost results quoted their subjects. Those that have not left yet never do.
UPDATE alerts SET text = 'A result was not delivered.' WHERE told_at = 0 AND path = '/settings/deliveries';
UPDATE deliveries SET state = 'withdrawn', detail = 'It quoted a result.', sealed_text = '', ended_at = created_at
WHERE ended_at = 0 AND purpose = 'notice' AND link LIKE '%/settings/deliveries';

-- The conversations of triggered runs are listed with their agent or workflow. Once that is deleted, they join the others.
UPDATE conversations SET archived = false
WHERE archived AND trigger_id <> ''
  AND (agent_id IN (SELECT id FROM agents WHERE deleted_at > 0) OR trigger_id IN (SELECT id FROM workflows WHERE deleted_at > 0));
