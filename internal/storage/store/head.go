package store

import (
	"context"
	"fmt"
)

// The Head numbers events and audit entries. Its one row is locked last in a
// transaction, so the audit chain cannot fork and cursors follow commit order.
type Head struct {
	EventSeq, AuditSeq int64
	AuditHash          string
}

// Head locks the head, and returns it to be advanced. It is for a step of Last, and is saved after the last of those.
func (t *Tx) Head(ctx context.Context) (*Head, error) {
	if t.head != nil {
		return t.head, nil
	}
	h := new(Head)
	row := t.QueryRowContext(ctx, "-- name: lockHead\nSELECT event_seq, audit_seq, audit_hash FROM head"+t.db.dialect.forUpdate)
	if err := row.Scan(&h.EventSeq, &h.AuditSeq, &h.AuditHash); err != nil {
		return nil, fmt.Errorf("locking the head row: %w", err)
	}
	t.head = h
	return h, nil
}

func (t *Tx) saveHead(ctx context.Context) error {
	if t.head == nil {
		return nil
	}
	const save = "-- name: saveHead\nUPDATE head SET event_seq = $1, audit_seq = $2, audit_hash = $3"
	if _, err := t.ExecContext(ctx, save, t.head.EventSeq, t.head.AuditSeq, t.head.AuditHash); err != nil {
		return fmt.Errorf("saving the head row: %w", err)
	}
	return nil
}
