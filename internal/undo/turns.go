package undo

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// A Turn is a line in the list of a workspace's turns.
type Turn struct {
	run.Run
	Person  string // the name of the person whose it is
	Goal    string
	Changed bool // it changed files or records
	// Undone is the kind of the undo that has taken it back, if one has.
	Undone Kind
}

// Turns lists the person's turns in a workspace or, for an admin who asks for them, everyone's, the latest first.
func (k *Keeper) Turns(ctx context.Context, who org.Actor, workspaceID string, everyone bool, page store.Page) (store.List[Turn], error) {
	if _, err := workspace.Get(ctx, k.db.Read, who, workspaceID); err != nil {
		return store.List[Turn]{}, err
	}
	whose, err := whoseTurns(who, everyone)
	if err != nil {
		return store.List[Turn]{}, err
	}
	runs, err := run.Turns(ctx, k.db.Read, workspaceID, whose, page)
	if err != nil {
		return store.List[Turn]{}, err
	}
	list := store.List[Turn]{Next: runs.Next}
	for _, r := range runs.Items {
		t, err := k.turnOf(ctx, who, r)
		if err != nil {
			return store.List[Turn]{}, err
		}
		list.Items = append(list.Items, t)
	}
	return list, nil
}

// whoseTurns returns the id of the person whose turns are listed, or "" for everyone's.
func whoseTurns(who org.Actor, everyone bool) (string, error) {
	if everyone {
		return "", who.MustAdminister("list other people's turns")
	}
	return who.ID, who.MustBeHuman("list turns")
}

func (k *Keeper) turnOf(ctx context.Context, who org.Actor, r run.Run) (Turn, error) {
	first, err := chat.First(ctx, k.db.Read, r.ID)
	if err != nil {
		return Turn{}, err
	}
	steps, err := stepsOf(ctx, k.db.Read, r.ID)
	if err != nil {
		return Turn{}, err
	}
	records, changesUndone, err := k.recordsOf(ctx, who, r.ID, steps)
	if err != nil {
		return Turn{}, err
	}
	person, err := org.Name(ctx, k.db.Read, r.ActorID)
	if err != nil {
		return Turn{}, err
	}
	t := Turn{Run: r, Person: person, Goal: chat.Title(first.Text), Changed: len(steps)+len(records) > 0}
	switch {
	case first.UndoneBy != "":
		t.Undone = All
	case changesUndone:
		t.Undone = ChangesOnly
	}
	return t, nil
}
