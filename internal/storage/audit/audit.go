// Package audit keeps the log of who did what. An entry commits with the change that it records, or neither does.
//
// Each entry's hash covers the one before, so Verify finds any entry that was changed or removed. Retention
// erases only an entry's details, and records that it did. Record writes, and List and Each read.
package audit

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"remit/internal/storage/store"
)

// version names the way in which an entry is hashed.
const version = 1

// System is the actor of what Remit does by itself.
const System = "remit"

// Agent comes before a person's id, in the actor of what their agent does.
const Agent = "agent:"

// An Act is something to record.
type Act struct {
	Actor       string // a person's id, Agent and such an id, or System
	Action      string // noun.verb
	WorkspaceID string
	Subject     string // the id of what was acted on
	Summary     string // in plain words, without secret values
}

type payload[T any] struct {
	Summary string `json:"summary"`
	Details *T     `json:"details,omitempty"`
}

// Record appends an entry when the transaction commits. If it cannot, the transaction fails.
func Record(ctx context.Context, tx *store.Tx, act Act) { record[struct{}](ctx, tx, act, nil) }

// RecordWith is Record with details, which are stored as JSON.
func RecordWith[T any](ctx context.Context, tx *store.Tx, act Act, details T) {
	record(ctx, tx, act, &details)
}

func record[T any](ctx context.Context, tx *store.Tx, act Act, details *T) {
	tx.Last(func() error {
		data, err := json.Marshal(payload[T]{act.Summary, details})
		if err != nil {
			return fmt.Errorf("encoding the details of %s: %w", act.Action, err)
		}
		if err := appendEntry(ctx, tx, act, data); err != nil {
			return fmt.Errorf("writing the audit log: %w", err)
		}
		return nil
	})
}

func appendEntry(ctx context.Context, tx *store.Tx, act Act, payload []byte) error {
	head, err := tx.Head(ctx)
	if err != nil {
		return err
	}
	e := Entry{
		Seq: head.AuditSeq + 1, Version: version, CreatedAt: store.Now(),
		Actor: act.Actor, Action: act.Action, WorkspaceID: act.WorkspaceID, Subject: act.Subject,
		Payload: payload, PayloadDigest: digest(payload),
	}
	e.Hash = e.chained(head.AuditHash)
	head.AuditSeq, head.AuditHash = e.Seq, e.Hash
	return on(tx).insertEntry(ctx, insertEntryParams(e))
}

// chained hashes the stored columns after the previous hash. It covers the
// payload only through its digest, so that a payload can be erased.
func (e Entry) chained(previous string) string {
	data := fmt.Appendf(nil, "%d\n%d\n%d\n", e.Version, e.Seq, e.CreatedAt.UnixMilli())
	for _, field := range []string{previous, e.Actor, e.Action, e.WorkspaceID, e.Subject, e.PayloadDigest} {
		data = fmt.Appendf(data, "%d:%s\n", len(field), field)
	}
	return digest(data)
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// Read returns the entry's summary and details. An entry that was erased or damaged has neither.
func (e Entry) Read() (summary string, details json.RawMessage) {
	var p payload[json.RawMessage]
	if json.Unmarshal(e.Payload, &p) != nil || p.Details == nil {
		return p.Summary, nil
	}
	return p.Summary, *p.Details
}

// Reworded returns an entry with another summary and other details, to be shown in its place.
// Its hash stays that of the stored one.
func Reworded[T any](e Entry, summary string, details *T) (Entry, error) {
	data, err := json.Marshal(payload[T]{summary, details})
	if err != nil {
		return Entry{}, fmt.Errorf("rewording entry %d: %w", e.Seq, err)
	}
	e.Payload = data
	return e, nil
}
