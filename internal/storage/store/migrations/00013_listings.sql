-- +goose Up

CREATE INDEX audit_by_actor ON audit_entries (actor, seq);
CREATE INDEX audit_about_people ON audit_entries (subject, seq) WHERE subject LIKE 'per%';
CREATE INDEX snapshots_by_conversation ON snapshots (conversation_id, created_at, id);
CREATE INDEX charges_unpriced ON charges (created_at, item) WHERE NOT priced;
CREATE INDEX cards_in_line ON cards (ended_at, created_at, position, id) WHERE ended_at = 0;
