package view

import (
	"context"
	"fmt"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/card"
	"remit/internal/work/chat"
)

// heartbeat is the longest that a follower goes without a batch.
const heartbeat = 15 * time.Second

// Cursor returns the place in the feed after which only new events come.
func (v *Views) Cursor(ctx context.Context) (int64, error) { return feed.Cursor(ctx, v.db.Read) }

// Follow hands send the events after the cursor that the person may see, until
// ctx ends, send fails or the credential is revoked. A batch may be empty.
func (v *Views) Follow(ctx context.Context, who org.Actor, cursor int64, send func([]feed.Event) error) error {
	return feed.Follow(ctx, v.db, cursor, heartbeat, func(events []feed.Event) error {
		if err := org.StillSignedIn(ctx, v.db.Read, who); err != nil {
			return err
		}
		filter := newEventFilter(v.db.Read, who)
		var batch []feed.Event
		for _, e := range events {
			visible, err := filter.sees(ctx, e)
			if err != nil {
				return fmt.Errorf("checking who may see an event: %w", err)
			}
			if visible {
				batch = append(batch, e)
			}
		}
		return send(batch)
	})
}

// An eventFilter decides which events an actor may see. It remembers workspaces and conversations, so it serves
// for one batch only: a share may end before the next.
type eventFilter struct {
	q     store.Querier
	who   org.Actor
	known map[string]bool // by the id of a workspace or a conversation
}

func newEventFilter(q store.Querier, who org.Actor) eventFilter {
	return eventFilter{q: q, who: who, known: map[string]bool{"": true}} // an event of no workspace is for everyone
}

// sees holds for the events of the actor's own conversations, and for a person also for colleagues' cards.
func (f eventFilter) sees(ctx context.Context, e feed.Event) (bool, error) {
	visible, err := f.seesPlace(ctx, e)
	if err != nil {
		return false, err
	}
	if visible {
		return true, nil
	}
	// A workflow's approver needs no share in its workspace.
	ofWorkflowRun := e.Kind == feed.Workflow && e.TurnID != ""
	if f.who.Human && (e.Kind == feed.Card || ofWorkflowRun) {
		return card.Involves(ctx, f.q, e.TurnID, f.who.ID)
	}
	return false, nil
}

// seesPlace reports whether the actor may see the event's conversation or, where that suffices, its workspace.
func (f eventFilter) seesPlace(ctx context.Context, e feed.Event) (bool, error) {
	cardForPerson := e.Kind == feed.Card && f.who.Human
	byWorkspace := e.ConversationID == "" || cardForPerson
	id := e.ConversationID
	if byWorkspace {
		id = e.WorkspaceID
	}
	if visible, known := f.known[id]; known {
		return visible, nil
	}

	var err error
	if byWorkspace {
		_, err = workspace.Get(ctx, f.q, f.who, id)
	} else {
		_, err = chat.Get(ctx, f.q, f.who, id)
	}
	visible, err := found(err)
	if err != nil {
		return false, err
	}
	f.known[id] = visible
	return visible, nil
}
