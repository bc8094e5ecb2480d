package undo

import (
	"context"
	"io"
	"strconv"
	"strings"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
)

// A Listing is a path in a snapshot.
type Listing struct {
	Snapshot
	Root     string // the saved folder that it lies in
	Path     string
	Entry    snapshot.Entry
	Children []snapshot.Child
}

// Folders returns the workspace's folders that the snapshot holds.
func (s Snapshot) Folders() (folders []string) {
	for _, root := range s.Version {
		if root.Tree == "" {
			folders = append(folders, root.Path)
		}
	}
	return folders
}

// Browse returns what a snapshot holds at a path, which is absolute or starts from its first folder.
// A repository outside the workspace holds more than the workspace shares, so only an admin finds it.
func (k *Keeper) Browse(ctx context.Context, who org.Actor, id, path string) (Listing, error) {
	row, err := on(k.db.Read).getSnapshot(ctx, id)
	if err != nil {
		return Listing{}, store.Found(err, "snapshot", id)
	}
	if _, err := k.admit(ctx, who, row.WorkspaceID, ""); err != nil {
		return Listing{}, err
	}
	saved := snapshot.Version(row.Version)
	full := absolute(saved[0].Path, text.Unspelled(path))
	root, inside := saved.RootOf(full)
	if !inside || (root.Tree != "" && !who.IsAdmin()) {
		return Listing{}, fault.NotFound("saved path", path)
	}

	reader, err := k.storeOf(row.WorkspaceID).reader()
	if err != nil {
		return Listing{}, err
	}
	entry, err := reader.At(saved, full)
	if err != nil {
		return Listing{}, unsaved(err)
	}
	if entry.Kind == snapshot.Absent {
		return Listing{}, fault.NotFound("saved path", path)
	}
	children, err := reader.List(entry)
	if err != nil {
		return Listing{}, unsaved(err)
	}
	return Listing{Snapshot: row, Root: root.Path, Path: full, Entry: entry, Children: children}, nil
}

// ContentID names the saved content of a file or a link within its workspace, or is empty.
func ContentID(e snapshot.Entry) string {
	if e.Kind != snapshot.File && e.Kind != snapshot.Link {
		return ""
	}
	hash, _ := e.Hash.MarshalText()
	return string(hash) + "-" + strconv.FormatInt(e.Size, 10)
}

func parseContentID(id string) (snapshot.Entry, bool) {
	hash, size, _ := strings.Cut(id, "-")
	bytes, err := strconv.ParseInt(size, 10, 64)
	if err != nil {
		return snapshot.Entry{}, false
	}
	e := snapshot.Entry{Kind: snapshot.File, Size: bytes}
	if err := e.Hash.UnmarshalText([]byte(hash)); err != nil {
		return snapshot.Entry{}, false
	}
	return e, true
}

// Content checks a saved content, and returns the function that writes it.
func (k *Keeper) Content(ctx context.Context, who org.Actor, workspaceID, contentID string) (func(io.Writer) error, error) {
	if _, err := k.admit(ctx, who, workspaceID, ""); err != nil {
		return nil, err
	}
	opened, err := k.storeOf(workspaceID).open()
	if err != nil {
		return nil, err
	}
	e, ok := parseContentID(contentID)
	if !ok || opened.Copy(io.Discard, e) != nil {
		return nil, fault.NotFound("saved content", contentID).WithHint("It may have been collected, or be damaged.")
	}
	err = k.db.Write(ctx, func(tx *store.Tx) error { // it may be a secret's
		audit.Record(ctx, tx, who.Act("snapshot.read", workspaceID, "", "Read a saved file of "+text.Count(int(e.Size), "byte")+"."))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error { return opened.Copy(w, e) }, nil
}
