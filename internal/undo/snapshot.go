package undo

import (
	"context"
	"fmt"
	"sync"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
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
	if err := on(tx).insertSnapshot(ctx, insertSnapshotParams(s)); err != nil {
		return Snapshot{}, fmt.Errorf("listing a snapshot: %w", err)
	}
	feed.Append(ctx, tx, feed.Event{
		Kind: feed.Snapshot, WorkspaceID: s.WorkspaceID, ConversationID: s.ConversationID, TurnID: s.TurnID, Subject: s.ID,
	})
	return s, nil
}

// keep looks at every file, and has record commit the version, unless it is late or the workspace has no folders.
func (s *workspaceStore) keep(ctx context.Context, late func() (bool, error), record func(*store.Tx, version) error) (version, error) {
	var kept version
	err := s.withProgress(ctx, func() error {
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
func (s *workspaceStore) withProgress(ctx context.Context, save func() error) error {
	done := make(chan struct{})
	var telling sync.WaitGroup
	defer telling.Wait()
	defer close(done)
	tell := func() {
		_ = s.db.Write(ctx, func(tx *store.Tx) error { // without it, pages only lose a figure
			feed.Append(ctx, tx, feed.Event{Kind: feed.Snapshot, WorkspaceID: s.id})
			return nil
		})
	}
	telling.Go(func() {
		for told := false; ; told = true {
			select {
			case <-time.After(time.Second):
				tell()
			case <-done:
				if told {
					tell()
				}
				return
			}
		}
	})
	return save()
}

// Take saves a version now. The conversation, which may be empty, gives it a place.
func (k *Keeper) Take(ctx context.Context, who org.Actor, workspaceID, conversationID string) (Snapshot, error) {
	workspaceID, err := k.admit(ctx, who, workspaceID, conversationID)
	if err != nil {
		return Snapshot{}, err
	}
	if err := k.mustChange(ctx, who, workspaceID); err != nil {
		return Snapshot{}, err
	}
	turnID, err := chat.LatestTurn(ctx, k.db.Read, conversationID)
	if err != nil {
		return Snapshot{}, err
	}
	row := Snapshot{WorkspaceID: workspaceID, ConversationID: conversationID, TurnID: turnID, Kind: Manual}
	_, err = k.storeOf(workspaceID).keep(ctx, nil, func(tx *store.Tx, v version) (err error) {
		row.Version = v
		row, err = insert(ctx, tx, row)
		if err != nil {
			return err
		}
		audit.Record(ctx, tx, who.Act("snapshot.taken", workspaceID, row.ID, "Took a snapshot."))
		return nil
	})
	if err != nil {
		return Snapshot{}, err
	}
	return row, nil
}

// admit returns the workspace of a conversation or, if its id is empty, the one named.
// It refuses all but a person who works there, since versions hold secrets.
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
	if _, err := workspace.ForWork(ctx, k.db.Read, who, workspaceID); err != nil {
		return err
	}
	return who.Role.Must(org.Work)
}

// Snapshots lists those of a conversation or a workspace, the latest first, but for the interim ones.
func (k *Keeper) Snapshots(
	ctx context.Context, who org.Actor, workspaceID, conversationID string, page store.Page,
) (store.List[Snapshot], error) {
	workspaceID, err := k.admit(ctx, who, workspaceID, conversationID)
	if err != nil {
		return store.List[Snapshot]{}, err
	}
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Snapshot]{}, err
	}
	var rows []Snapshot
	if conversationID == "" {
		rows, err = on(k.db.Read).snapshotsBefore(ctx, snapshotsBeforeParams{workspaceID, DuringTurn, at, id, page.Rows()})
	} else {
		rows, err = on(k.db.Read).conversationSnapshotsBefore(ctx, conversationSnapshotsBeforeParams{conversationID, at, id, page.Rows()})
	}
	if err != nil {
		return store.List[Snapshot]{}, fmt.Errorf("listing the snapshots: %w", err)
	}
	return store.Paged(page, rows, func(s Snapshot) (int64, string) { return s.CreatedAt.UnixMilli(), s.ID }), nil
}
