package workspace

import (
	"context"
	"fmt"

	"remit/internal/storage/store"
)

// A Label tells a workspace from others, and gives away nothing that is in it.
type Label struct{ ID, Name, Root string }

// LabelOf returns any workspace's label, for the audit log. One that is gone is named by its id.
func LabelOf(ctx context.Context, q store.Querier, id string) (Label, error) {
	w, err := on(q).getWorkspace(ctx, id)
	if store.Missing(err) {
		return Label{ID: id, Name: id}, nil
	}
	if err != nil {
		return Label{}, fmt.Errorf("reading the workspace %s: %w", id, err)
	}
	return Label{id, w.Settings.Name, w.Root}, nil
}
