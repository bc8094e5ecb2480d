package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
)

// namedVersions finds the versions that undo may still need. One that has been collected is null.
const namedVersions = `SELECT workspace_id, version FROM snapshots
	UNION SELECT workspace_id, version_before FROM steps UNION SELECT workspace_id, version_after FROM steps
	UNION SELECT workspace_id, version_before FROM undos UNION SELECT workspace_id, version_after FROM undos`

// rootsOf returns the saved folders that the database names, by workspace.
func rootsOf(ctx context.Context, q store.Querier) (map[string][]snapshot.Root, error) {
	rows, err := q.QueryContext(ctx, namedVersions)
	if err != nil {
		return nil, fmt.Errorf("finding the saved versions: %w", err)
	}
	defer rows.Close()
	roots := map[string][]snapshot.Root{}
	for rows.Next() {
		var workspaceID string
		var stored []byte
		if err := rows.Scan(&workspaceID, &stored); err != nil {
			return nil, fmt.Errorf("finding the saved versions: %w", err)
		}
		var version snapshot.Version
		if err := json.Unmarshal(stored, &version); err != nil {
			return nil, store.Damaged("the database's note of a version cannot be read")
		}
		if len(version) > 0 {
			roots[workspaceID] = append(roots[workspaceID], version...)
		}
	}
	return roots, rows.Err()
}

// checkVersions reads every file of every version that the database names, and gives a line to each workspace that lacks some.
func (m *moment) checkVersions(ctx context.Context) ([]string, error) {
	roots, err := rootsOf(ctx, m.dump.Read())
	if err != nil {
		return nil, err
	}
	var damage []string
	for _, id := range slices.Sorted(maps.Keys(roots)) {
		lead := fmt.Sprintf("The saved versions of %s (%s)", roots[id][0].Path, id)
		if m.stores[id] == nil {
			damage = append(damage, lead+" are missing, or cannot be opened.")
			continue
		}
		w := walk{store: m.stores[id], seen: map[snapshot.Entry]bool{}}
		for _, root := range roots[id] {
			if err := w.visit(ctx, root.Path, root.Entry); err != nil {
				return damage, err
			}
		}
		if len(w.lost) > 0 {
			count := text.Count(len(w.lost), "path")
			damage = append(damage, fmt.Sprintf("%s have lost the content of %s, such as %s.", lead, count, w.lost[0]))
		}
	}
	return damage, nil
}

// A walk reads each content of a store once, however many versions hold it.
type walk struct {
	store *snapshot.Store
	seen  map[snapshot.Entry]bool
	lost  []string
}

func (w *walk) visit(ctx context.Context, path string, e snapshot.Entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if w.seen[e] {
		return nil
	}
	w.seen[e] = true
	children, err := w.read(e)
	if errors.Is(err, snapshot.ErrDamaged) {
		w.lost = append(w.lost, path)
		return nil
	}
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := w.visit(ctx, filepath.Join(path, child.Name), child.Entry); err != nil {
			return err
		}
	}
	return nil
}

// read reads an entry to its end, and returns what it holds if it is a folder.
func (w *walk) read(e snapshot.Entry) ([]snapshot.Child, error) {
	children, err := w.store.Reader().List(e) // a new reader, since one keeps every listing
	if err != nil {
		return nil, err
	}
	if err := w.store.Copy(io.Discard, e); err != nil {
		return nil, err
	}
	return children, nil
}
