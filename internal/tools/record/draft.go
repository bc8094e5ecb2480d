package record

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// Readable returns a record, also one in the bin, if the person may read its workspace.
func Readable(ctx context.Context, q store.Querier, who org.Actor, id string) (Record, error) {
	r, err := on(q).getRecord(ctx, text.Storable(id))
	if err != nil {
		return Record{}, store.Found(err, "record", id)
	}
	_, _, err = workspace.Enter(ctx, q, who, r.WorkspaceID)
	if fault.Is(err, "not_found") {
		return Record{}, fault.NotFound("record", id)
	}
	if err != nil {
		return Record{}, err
	}
	return r, nil
}

// DraftText returns the text of a document's draft.
func (r Record) DraftText(ctx context.Context, q store.Querier) (string, error) {
	v, err := reader{q: q}.version(ctx, r, r.Dev)
	if err != nil {
		return "", err
	}
	return v.Content.Text, nil
}
