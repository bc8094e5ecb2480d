package api

import (
	"context"
	"fmt"
	"net/http"

	"remit/internal/account/org"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/undo"
	"remit/internal/undo/snapshot"
)

// Undo adds the routes of undo, redo and snapshots.
func (a *API) Undo(keeper *undo.Keeper) {
	answer(a, route.ListTurns, func(ctx context.Context, who org.Actor, in route.TurnFilter) (wire.List[wire.PastTurn], error) {
		page, err := keeper.Turns(ctx, who, in.ID, in.Everyone, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.PastTurn]{}, err
		}
		return listOf(page, pastTurnOf), nil
	})

	answer(a, route.GetTurnResults, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Results, error) {
		r, err := keeper.Results(ctx, who, in.ID)
		if err != nil {
			return wire.Results{}, err
		}
		return resultsOf(r), nil
	})

	answer(a, route.PreviewUndo, func(ctx context.Context, who org.Actor, in route.WithBody[wire.UndoRequest]) (wire.UndoPreview, error) {
		p, err := keeper.Preview(ctx, who, undo.Request(in.Body))
		if err != nil {
			return wire.UndoPreview{}, err
		}
		return undoPreviewOf(p), nil
	})

	answer(a, route.Undo, func(ctx context.Context, who org.Actor, in route.WithBody[wire.UndoRequest]) (wire.Undo, error) {
		u, err := keeper.Undo(ctx, who, undo.Request(in.Body))
		if err != nil {
			return wire.Undo{}, err
		}
		return undoOf(u), nil
	})

	answer(a, route.ListUndos, func(ctx context.Context, who org.Actor, in route.PagingByID) (wire.List[wire.Undo], error) {
		page, err := keeper.History(ctx, who, in.ID, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.Undo]{}, err
		}
		return listOf(page, undoOf), nil
	})

	inWorkspace := snapshotHandlers{keeper, func(id string) (string, string) { return id, "" }}
	answer(a, route.RedoInWorkspace, inWorkspace.redo)
	answer(a, route.TakeWorkspaceSnapshot, inWorkspace.take)
	answer(a, route.ListWorkspaceSnapshots, inWorkspace.list)

	inConversation := snapshotHandlers{keeper, func(id string) (string, string) { return "", id }}
	answer(a, route.RedoInConversation, inConversation.redo)
	answer(a, route.TakeConversationSnapshot, inConversation.take)
	answer(a, route.ListConversationSnapshots, inConversation.list)

	a.savedFiles(keeper)
}

// snapshotHandlers serve the routes that exist both for a workspace and for a conversation.
type snapshotHandlers struct {
	keeper *undo.Keeper
	// scope says which of the two the path's id names. The other is empty.
	scope func(id string) (workspaceID, conversationID string)
}

func (h snapshotHandlers) redo(ctx context.Context, who org.Actor, in route.ByID) (wire.Undo, error) {
	workspaceID, conversationID := h.scope(in.ID)
	u, err := h.keeper.Redo(ctx, who, workspaceID, conversationID)
	if err != nil {
		return wire.Undo{}, err
	}
	return undoOf(u), nil
}

func (h snapshotHandlers) take(ctx context.Context, who org.Actor, in route.ByID) (wire.Snapshot, error) {
	workspaceID, conversationID := h.scope(in.ID)
	s, err := h.keeper.Take(ctx, who, workspaceID, conversationID)
	if err != nil {
		return wire.Snapshot{}, err
	}
	return snapshotOf(s), nil
}

func (h snapshotHandlers) list(ctx context.Context, who org.Actor, in route.PagingByID) (wire.List[wire.Snapshot], error) {
	workspaceID, conversationID := h.scope(in.ID)
	page, err := h.keeper.Snapshots(ctx, who, workspaceID, conversationID, pageAsked(in.Paging))
	if err != nil {
		return wire.List[wire.Snapshot]{}, err
	}
	return listOf(page, snapshotOf), nil
}

func (a *API) savedFiles(keeper *undo.Keeper) {
	answer(a, route.BrowseSnapshot, func(ctx context.Context, who org.Actor, in route.SavedPath) (wire.SavedFile, error) {
		l, err := keeper.Browse(ctx, who, in.ID, in.Path)
		if err != nil {
			return wire.SavedFile{}, err
		}
		file := savedFileOf(snapshot.Child{Name: l.Path, Entry: l.Entry})
		file.Children = each(l.Children, savedFileOf)
		return file, nil
	})

	answer(a, route.ListFileVersions, func(ctx context.Context, who org.Actor, in route.FileQuery) (wire.List[wire.FileVersion], error) {
		page, err := keeper.FileVersions(ctx, who, undo.FileQuery{
			WorkspaceID: in.ID,
			Path:        in.Path,
			Diffs:       in.Diff,
		}, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.FileVersion]{}, err
		}
		return listOf(page, fileVersionOf), nil
	})

	answer(a, route.RestoreFiles,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.RestoreFiles]) (wire.Restored, error) {
			done, err := keeper.Restore(ctx, who, in.ID, in.Body.Paths)
			if err != nil {
				return wire.Restored{}, err
			}
			return wire.Restored{Paths: pathsOf(done.Rows), Snapshot: done.Snapshot}, nil
		})
	const anyBytes = "application/octet-stream"
	download(a, route.GetSavedContent, []string{anyBytes}, func(w http.ResponseWriter, r *http.Request, in route.ByContent) error {
		write, err := keeper.Content(r.Context(), edge.Actor(r.Context()), in.ID, in.Content)
		if err != nil {
			return err
		}
		edge.Offer(w, "attachment", in.Name, anyBytes)
		if write(w) != nil {
			panic(http.ErrAbortHandler) // so that half a file does not pass for a whole one
		}
		return nil
	})
}

func pastTurnOf(t undo.Turn) wire.PastTurn {
	return wire.PastTurn{
		ID:           t.ID,
		Conversation: t.ConversationID,
		State:        string(t.State),
		Person:       t.Person,
		Goal:         t.Goal,
		Changed:      t.Changed,
		Undone:       string(t.Undone),
		CreatedAt:    t.CreatedAt.Time,
	}
}

func resultsOf(r undo.Results) wire.Results {
	return wire.Results{
		Paths:    pathsOf(r.Rows),
		Records:  each(r.Records, recordChangeOf),
		Lasting:  each(r.Lasting, asString),
		Undone:   r.Undone,
		Replaced: namesOf(r.Replaced),
		Missed:   r.Missed,
		Unknown:  r.Unknown,
	}
}

func undoPreviewOf(p undo.Preview) wire.UndoPreview {
	return wire.UndoPreview{
		Conversation: p.Conversation.ID,
		Digest:       p.Digest,
		Messages:     p.Messages,
		Paths:        pathsOf(p.Rows),
		Records:      each(p.Records, recordChangeOf),
		Lasting:      each(p.Lasting, asString),
		Jobs:         p.Jobs,
		Turns:        each(p.Turns, func(r undo.Recap) wire.Recap { return wire.Recap(r) }),
		Pushed:       each(p.Pushed, func(r undo.Row) string { return r.Name }),
		Replaced:     namesOf(p.Replaced),
		MoreReplaced: p.Replaced.More,
		Missed:       p.Missed,
	}
}

func fileVersionOf(v undo.FileVersion) wire.FileVersion {
	return wire.FileVersion{
		Snapshot: snapshotOf(v.Snapshot),
		Path:     v.Path,
		Size:     v.Entry.Size,
		Content:  undo.ContentID(v.Entry),
		Diff:     v.Diff,
		Current:  v.IsCurrent,
	}
}

func pathsOf(rows undo.Rows) wire.Paths {
	return wire.Paths{MorePaths: rows.More, Paths: each(rows.List, func(r undo.Row) wire.Path {
		return wire.Path{
			ID:         r.ID,
			Name:       r.Name,
			Action:     string(r.Action),
			Files:      r.Files,
			Repository: r.Repository,
			Uncertain:  r.Uncertain,
			Optional:   r.Optional,
			Reason:     r.Reason,
			Problem:    r.Problem,
			Old:        r.Old,
			Failed:     r.Failed,
			Diff:       r.Diff,
		}
	})}
}

func namesOf(r undo.Replaced) []string {
	return each(r.Files, func(f undo.ReplacedFile) string { return f.Name })
}

func undoOf(u undo.Undo) wire.Undo {
	return wire.Undo{
		ID:           u.ID,
		Conversation: u.ConversationID,
		Kind:         string(u.Kind),
		State:        string(u.State),
		Summary:      u.Summary(),
		Messages:     u.Report.Messages,
		Paths:        pathsOf(u.Report.Rows),
		Records:      each(u.Report.Records, recordChangeOf),
		Left:         u.Report.Left,
		Snapshot:     u.Report.Snapshot,
		CreatedAt:    u.CreatedAt.Time,
	}
}

func snapshotOf(s undo.Snapshot) wire.Snapshot {
	return wire.Snapshot{
		ID:           s.ID,
		Kind:         string(s.Kind),
		Workspace:    s.WorkspaceID,
		Conversation: s.ConversationID,
		Turn:         s.TurnID,
		Folders:      s.Folders(),
		CreatedAt:    s.CreatedAt.Time,
	}
}

func savedFileOf(c snapshot.Child) wire.SavedFile {
	return wire.SavedFile{
		Name:    c.Name,
		Kind:    c.Kind.String(),
		Mode:    fmt.Sprintf("%o", c.Mode.Perm()),
		Size:    c.Size,
		Content: undo.ContentID(c.Entry),
	}
}
