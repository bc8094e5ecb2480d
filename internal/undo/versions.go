package undo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/rooted"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
)

// A FileVersion is a content that a file has had, with the earliest of the snapshots in a row that hold it.
type FileVersion struct {
	Snapshot
	Path  string // from the snapshot's first folder, or else absolute
	Entry snapshot.Entry
	Diff  string // from the version before it, or from nothing, if that was asked for and both are small texts
	// IsCurrent is set if the file has this content now.
	IsCurrent bool
}

// A FileQuery asks for a file's versions.
type FileQuery struct {
	WorkspaceID string
	Path        string // absolute, or from the workspace's first folder
	Diffs       bool
}

// maxCompared is the most versions on a page that has their diffs.
const maxCompared = 20

// FileVersions lists a file's saved contents, the latest first.
func (k *Keeper) FileVersions(ctx context.Context, who org.Actor, q FileQuery, page store.Page) (store.List[FileVersion], error) {
	var list store.List[FileVersion]
	if _, err := k.admit(ctx, who, q.WorkspaceID, ""); err != nil {
		return list, err
	}
	s := k.storeOf(q.WorkspaceID)
	top, path, err := s.fileAt(ctx, q.Path)
	if err != nil {
		return list, err
	}
	if q.Diffs {
		page.Limit = min(page.Size(), maxCompared)
	}
	found, err := s.findVersions(ctx, path, page)
	if err != nil {
		return list, err
	}
	found = found[:min(len(found), int(page.Rows()))]
	if len(found) == 0 {
		return list, nil
	}
	markCurrent(found, top, path)
	if q.Diffs {
		if err := s.compare(ctx, who, found); err != nil {
			return list, err
		}
	}
	return store.Paged(page, found, func(v FileVersion) (int64, string) { return v.CreatedAt.UnixMilli(), v.ID }), nil
}

// findVersions returns more than the page takes, if there are.
// Until another content shows, earlier snapshots may hold the last one too.
func (s *workspaceStore) findVersions(ctx context.Context, path string, page store.Page) (found []FileVersion, _ error) {
	at, id, err := page.BeforeTime()
	if err != nil {
		return nil, err
	}
	for len(found) <= page.Size() {
		next := snapshotsBeforeParams{WorkspaceID: s.id, CreatedAt: at, ID: id, MaxRows: store.MaxPage}
		rows, err := on(s.db.Read).snapshotsBefore(ctx, next)
		if err != nil {
			return nil, fmt.Errorf("listing the snapshots: %w", err)
		}
		if len(rows) == 0 {
			return found, nil
		}
		found, err = s.appendVersions(found, rows, path)
		if err != nil {
			return nil, err
		}
		at, id = rows[len(rows)-1].CreatedAt, rows[len(rows)-1].ID
	}
	return found, nil
}

func markCurrent(versions []FileVersion, top, path string) {
	var largest int64
	for _, v := range versions {
		largest = max(largest, v.Entry.Size)
	}
	now := ContentID(snapshot.ContentAt(top, path, largest))
	for i, v := range versions {
		versions[i].IsCurrent = ContentID(v.Entry) == now
	}
}

// compare gives versions their diffs. Those may show a secret, so the audit log notes it.
func (s *workspaceStore) compare(ctx context.Context, who org.Actor, versions []FileVersion) error {
	reader, err := s.reader()
	if err != nil {
		return err
	}
	for i := range versions {
		var before snapshot.Entry
		if i+1 < len(versions) {
			before = versions[i+1].Entry
		}
		versions[i].Diff = text.Cut(diffOf(reader, before, versions[i].Entry), maxDiff)
	}
	return s.db.Write(ctx, func(tx *store.Tx) error {
		audit.Record(ctx, tx, who.Act("snapshot.read", s.id, "", "Compared the saved versions of a file."))
		return nil
	})
}

// fileAt returns the absolute path of a name, and the folder of the workspace in which that lies.
func (s *workspaceStore) fileAt(ctx context.Context, name string) (top, path string, _ error) {
	place, err := s.place(ctx)
	if err != nil {
		return "", "", err
	}
	if name == "" {
		return "", "", fault.Invalid("name the file whose versions you want")
	}
	if len(place.Roots) == 0 {
		return "", "", fault.Invalid("this workspace has no folder, and so no saved files")
	}
	path = absolute(place.Roots[0], text.Unspelled(name))
	i := slices.IndexFunc(place.Roots, func(root string) bool { return rooted.Within(path, root) })
	if i < 0 {
		return "", "", fault.Invalid("%s is not in this workspace", path)
	}
	return place.Roots[i], path, nil
}

// appendVersions adds what some snapshots, the latest first, hold at a path. A damaged one holds nothing that could be restored.
func (s *workspaceStore) appendVersions(found []FileVersion, rows []Snapshot, path string) ([]FileVersion, error) {
	reader, err := s.reader()
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		e, err := reader.At(snapshot.Version(row.Version), path)
		if err != nil && !errors.Is(err, snapshot.ErrDamaged) {
			return nil, unsaved(err)
		}
		if ContentID(e) == "" {
			continue
		}
		if len(found) > 0 && ContentID(found[len(found)-1].Entry) == ContentID(e) {
			found = found[:len(found)-1]
		}
		name := strings.TrimPrefix(path, row.Version[0].Path+string(filepath.Separator))
		found = append(found, FileVersion{Snapshot: row, Path: text.Spelled(name), Entry: e})
	}
	return found, nil
}
