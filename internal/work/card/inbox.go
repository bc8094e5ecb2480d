package card

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"remit/internal/account/org"
	"remit/internal/storage/store"
)

// Inbox returns the cards that wait for the actor's person, the oldest first.
func Inbox(ctx context.Context, q store.Querier, who org.Actor, page store.Page) (store.List[Card], error) {
	return pageOfWaiting(who, page, func(p waitingForParams) ([]Card, error) { return on(q).waitingFor(ctx, p) })
}

// Others returns the cards that wait for other people in the workspaces that the person may see, the oldest first.
func Others(ctx context.Context, q store.Querier, who org.Actor, page store.Page) (store.List[Card], error) {
	return pageOfWaiting(who, page, func(p waitingForParams) ([]Card, error) {
		return on(q).waitingBeside(ctx, waitingBesideParams(p))
	})
}

// pageOfWaiting reads a page of waiting cards. Those of one reply can share their time, so a cursor has the position too.
func pageOfWaiting(who org.Actor, page store.Page, read func(waitingForParams) ([]Card, error)) (store.List[Card], error) {
	p := waitingForParams{ExpiresAt: store.Now(), PersonID: who.ID, MaxRows: page.Rows()}
	if page.Cursor != "" {
		at, rest, err := page.BeforeTime()
		if err != nil {
			return store.List[Card]{}, err
		}
		position, id, _ := strings.Cut(rest, ".")
		p.CreatedAt, p.ID = at, id
		p.Position, _ = strconv.ParseInt(position, 10, 64) // without one, the page starts with that time
	}

	rows, err := read(p)
	if err != nil {
		return store.List[Card]{}, fmt.Errorf("listing the waiting cards: %w", err)
	}
	cursorOf := func(c Card) (int64, string) { return c.CreatedAt.UnixMilli(), fmt.Sprint(c.Position, ".", c.ID) }
	return store.Paged(page, rows, cursorOf), nil
}

// CountInbox counts the cards that wait for the actor's person, up to the given number.
func CountInbox(ctx context.Context, q store.Querier, who org.Actor, most int32) (int64, error) {
	return on(q).countWaitingFor(ctx, countWaitingForParams{store.Now(), who.ID, most})
}

// History returns the person's cards that have ended, the latest first.
func History(ctx context.Context, q store.Querier, who org.Actor, page store.Page) (store.List[Card], error) {
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Card]{}, err
	}
	rows, err := on(q).settledFor(ctx, settledForParams{PersonID: who.ID, EndedAt: at, ID: id, MaxRows: page.Rows()})
	if err != nil {
		return store.List[Card]{}, fmt.Errorf("listing the decided cards: %w", err)
	}
	return store.Paged(page, rows, func(c Card) (int64, string) { return c.EndedAt.UnixMilli(), c.ID }), nil
}
