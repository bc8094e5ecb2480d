package undo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
	"remit/internal/work/chat"
)

// An Occasion is why a snapshot was taken.
type Occasion string

// The occasions.
const (
	BeforeTurn Occasion = "before"
	AfterTurn  Occasion = "after"
	DuringTurn Occasion = "during" // there are many, so they are listed only as a file's versions
	Manual     Occasion = "manual"
	ByUndo     Occasion = "undo"
	ByRedo     Occasion = "redo"
	ByRestore  Occasion = "restore"
)

// IsPart reports whether such a snapshot holds only what was about to be removed or overwritten.
func (o Occasion) IsPart() bool { return o == ByUndo || o == ByRedo || o == ByRestore }

func insert(ctx context.Context, tx *store.Tx, s Snapshot) (Snapshot, error) {
	s.ID, s.CreatedAt = store.NewID("snap"), store.Now()
	feed.Append(ctx, tx, feed.Event{Kind: feed.Snapshot, WorkspaceID: s.WorkspaceID, ConversationID: s.ConversationID, TurnID: s.TurnID, Subject: s.ID})
	return s, on(tx).insertSnapshot(ctx, insertSnapshotParams(s))
}

// keep looks at every file, and has record commit the version, unless it is late or the workspace has no folders.
func (s *space) keep(ctx context.Context, late func() (bool, error), record func(*store.Tx, version) error) (kept version, err error) {
	err = s.withProgress(ctx, func() error {
		_, err := s.take(ctx, order{full: true, late: late}, func(v version) error {
			kept = v
			if len(v) == 0 {
				return nil
			}
			return s.db.Write(ctx, func(tx *store.Tx) error { return record(tx, v) })
		})
		return err
	})
	return kept, err
}

// withProgress tells open pages each second that a long snapshot goes on, and when it has ended.
func (s *space) withProgress(ctx context.Context, save func() error) error {
	done := make(chan struct{})
	var telling sync.WaitGroup
	defer telling.Wait()
	defer close(done)
	telling.Go(func() {
		for told, last := false, false; !last; told = true {
			select {
			case <-time.After(time.Second):
			case <-done:
				last = true
				if !told {
					return
				}
			}
			_ = s.db.Write(ctx, func(tx *store.Tx) error { // pages only lose a figure
				feed.Append(ctx, tx, feed.Event{Kind: feed.Snapshot, WorkspaceID: s.id})
				return nil
			})
		}
	})
	return save()
}

// Take saves a version now. The conversation, which may be empty, gives it a place.
func (k *Keeper) Take(ctx context.Context, who org.Actor, workspaceID, conversationID string) (row Snapshot, err error) {
	row = Snapshot{ConversationID: conversationID, Kind: Manual}
	row.WorkspaceID, err = k.admit(ctx, who, workspaceID, conversationID)
	if err != nil {
		return row, err
	}
	if err := k.mustChange(ctx, who, row.WorkspaceID); err != nil {
		return row, err
	}
	row.TurnID, err = chat.LatestTurn(ctx, k.db.Read, conversationID)
	if err != nil {
		return row, err
	}
	_, err = k.space(row.WorkspaceID).keep(ctx, nil, func(tx *store.Tx, v version) (err error) {
		row.Version = v
		row, err = insert(ctx, tx, row)
		audit.Record(ctx, tx, who.Act("snapshot.taken", row.WorkspaceID, row.ID, "Took a snapshot."))
		return err
	})
	return row, err
}

// admit returns the workspace of a conversation or, if its id is empty, the one named, for a person who works there. Versions hold secrets.
func (k *Keeper) admit(ctx context.Context, who org.Actor, workspaceID, conversationID string) (string, error) {
	if err := who.MustBeHuman("use a workspace's versions"); err != nil {
		return "", err
	}
	if conversationID != "" {
		c, err := chat.Get(ctx, k.db.Read, who, conversationID)
		return c.WorkspaceID, err
	}
	return workspaceID, k.mustChange(ctx, who, workspaceID)
}

func (k *Keeper) mustChange(ctx context.Context, who org.Actor, workspaceID string) error {
	_, err := workspace.ForWork(ctx, k.db.Read, who, workspaceID)
	return cmp.Or(err, who.Role.Must(org.Work))
}

// Snapshots lists those of a conversation or a workspace, the latest first, but for the interim ones.
func (k *Keeper) Snapshots(ctx context.Context, who org.Actor, workspaceID, conversationID string, page store.Page) (list store.List[Snapshot], err error) {
	workspaceID, err = k.admit(ctx, who, workspaceID, conversationID)
	if err != nil {
		return list, err
	}
	at, id, err := page.BeforeTime()
	if err != nil {
		return list, err
	}
	var rows []Snapshot
	if conversationID == "" {
		rows, err = on(k.db.Read).snapshotsBefore(ctx, snapshotsBeforeParams{workspaceID, DuringTurn, at, id, page.Rows()})
	} else {
		rows, err = on(k.db.Read).conversationSnapshotsBefore(ctx, conversationSnapshotsBeforeParams{conversationID, at, id, page.Rows()})
	}
	return store.Paged(page, rows, func(s Snapshot) (int64, string) { return s.CreatedAt.UnixMilli(), s.ID }), err
}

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
func (k *Keeper) Browse(ctx context.Context, who org.Actor, id, path string) (l Listing, err error) {
	l.Snapshot, err = on(k.db.Read).getSnapshot(ctx, id)
	if err != nil {
		return l, store.Found(err, "snapshot", id)
	}
	if _, err := k.admit(ctx, who, l.WorkspaceID, ""); err != nil {
		return Listing{}, err
	}
	saved := snapshot.Version(l.Version)
	l.Path = absolute(saved[0].Path, text.Unspelled(path))
	root, inside := saved.RootOf(l.Path)
	if !inside || root.Tree != "" && !who.IsAdmin() {
		return l, fault.NotFound("saved path", path)
	}
	l.Root = root.Path
	reader, err := k.space(l.WorkspaceID).reader()
	if err != nil {
		return l, err
	}
	l.Entry, err = reader.At(saved, l.Path)
	if err != nil {
		return l, unsaved(err)
	}
	if l.Entry.Kind == snapshot.Absent {
		return l, fault.NotFound("saved path", path)
	}
	l.Children, err = reader.List(l.Entry)
	return l, unsaved(err)
}

// ContentID names the saved content of a file or a link within its workspace, or is empty.
func ContentID(e snapshot.Entry) string {
	if e.Kind != snapshot.File && e.Kind != snapshot.Link {
		return ""
	}
	hash, _ := e.Hash.MarshalText()
	return string(hash) + "-" + strconv.FormatInt(e.Size, 10)
}

// Content checks a saved content, and returns the function that writes it.
func (k *Keeper) Content(ctx context.Context, who org.Actor, workspaceID, contentID string) (func(io.Writer) error, error) {
	if _, err := k.admit(ctx, who, workspaceID, ""); err != nil {
		return nil, err
	}
	opened, err := k.space(workspaceID).open()
	if err != nil {
		return nil, err
	}
	e := snapshot.Entry{Kind: snapshot.File}
	hash, size, _ := strings.Cut(contentID, "-")
	e.Size, err = strconv.ParseInt(size, 10, 64)
	if errors.Join(err, e.Hash.UnmarshalText([]byte(hash))) != nil || opened.Copy(io.Discard, e) != nil {
		return nil, fault.NotFound("saved content", contentID).WithHint("It may have been collected, or be damaged.")
	}
	err = k.db.Write(ctx, func(tx *store.Tx) error { // it may be a secret's
		audit.Record(ctx, tx, who.Act("snapshot.read", workspaceID, "", "Read a saved file of "+text.Count(int(e.Size), "byte")+"."))
		return nil
	})
	return func(w io.Writer) error { return opened.Copy(w, e) }, err
}
