package view

import (
	"context"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/lib/fault"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/card"
	"remit/internal/work/chat"
)

// heartbeat is the longest that a follower goes without a batch.
const heartbeat = 15 * time.Second

// Cursor returns the place in the feed after which only new events come.
func (v *Views) Cursor(ctx context.Context) (int64, error) { return feed.Cursor(ctx, v.DB.Read) }

// Follow hands send the events after the cursor that the person may see, until
// ctx ends, send fails or the credential is revoked. A batch may be empty.
func (v *Views) Follow(ctx context.Context, who org.Actor, cursor int64, send func([]feed.Event) error) error {
	return feed.Follow(ctx, v.DB, cursor, heartbeat, func(events []feed.Event) error {
		if err := org.StillSignedIn(ctx, v.DB.Read, who); err != nil {
			return err
		}
		shown := sight{v.DB.Read, who, map[string]bool{"": true}}
		var batch []feed.Event
		for _, e := range events {
			visible, err := shown.sees(ctx, e)
			if err != nil {
				return err
			}
			if visible {
				batch = append(batch, e)
			}
		}
		return send(batch)
	})
}

// A sight remembers, for one batch, which workspaces and conversations the actor may see.
type sight struct {
	q     store.Querier
	who   org.Actor
	known map[string]bool
}

// sees holds for the events of the actor's own conversations, and for a person also for colleagues' cards.
func (s sight) sees(ctx context.Context, e feed.Event) (bool, error) {
	visible, err := s.seesPlace(ctx, e)
	if visible || err != nil || !s.who.Human || e.Kind != feed.Card && (e.Kind != feed.Workflow || e.TurnID == "") {
		return visible, err
	}
	return card.Involves(ctx, s.q, e.TurnID, s.who.ID) // a workflow's approver needs no share
}

func (s sight) seesPlace(ctx context.Context, e feed.Event) (visible bool, err error) {
	id := e.ConversationID
	if id == "" || e.Kind == feed.Card && s.who.Human {
		id = e.WorkspaceID
	}
	if visible, known := s.known[id]; known {
		return visible, nil
	}
	if id == e.WorkspaceID {
		_, err = workspace.Get(ctx, s.q, s.who, id)
	} else {
		_, err = chat.Get(ctx, s.q, s.who, id)
	}
	s.known[id] = err == nil
	if fault.Is(err, "not_found") {
		return false, nil
	}
	return err == nil, err
}
