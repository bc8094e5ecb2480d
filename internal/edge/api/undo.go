package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/undo"
	"remit/internal/undo/snapshot"
)

type pageOf struct {
	ByID
	Paging
}

func undos(a huma.API, k *undo.Keeper) {
	type whose struct {
		ByID
		Paging
		Everyone bool `query:"everyone" doc:"For an admin: also other people's"`
	}
	answer(a, "GET /workspaces/{id}/turns", "List turns", func(ctx context.Context, who org.Actor, in *whose) (wire.List[wire.PastTurn], error) {
		page, err := k.Turns(ctx, who, in.ID, in.Everyone, in.page())
		return list(page.Items, page.Next, func(t undo.Turn) wire.PastTurn {
			return wire.PastTurn{
				ID: t.ID, Conversation: t.ConversationID, State: string(t.State), Person: t.Person, Goal: t.Goal, Changed: t.Changed, Undone: string(t.Undone), CreatedAt: t.CreatedAt.Time,
			}
		}), err
	})
	answer(a, "GET /turns/{id}/results", "Get a turn's results", func(ctx context.Context, who org.Actor, in *ByID) (wire.Results, error) {
		r, err := k.Results(ctx, who, in.ID)
		return wire.Results{
			Paths: pathsOf(r.Rows), Records: each(r.Records, recordChangeOf), Lasting: each(r.Lasting, plain), Undone: r.Undone, Replaced: namesOf(r.Replaced),
			Missed: r.Missed, Unknown: r.Unknown,
		}, err
	})
	answer(a, "POST /undos/preview", "Preview an undo", func(ctx context.Context, who org.Actor, in *body[wire.UndoRequest]) (wire.UndoPreview, error) {
		p, err := k.Preview(ctx, who, undo.Request(in.Body))
		return wire.UndoPreview{
			Conversation: p.Conversation.ID, Digest: p.Digest, Messages: p.Messages, Paths: pathsOf(p.Rows), Records: each(p.Records, recordChangeOf), Lasting: each(p.Lasting, plain), Jobs: p.Jobs,
			Turns: each(p.Turns, func(r undo.Recap) wire.Recap { return wire.Recap(r) }), Pushed: each(p.Pushed, func(r undo.Row) string { return r.Name }),
			Replaced: namesOf(p.Replaced), MoreReplaced: p.Replaced.More, Missed: p.Missed,
		}, err
	})
	answer(a, "POST /undos", "Undo", func(ctx context.Context, who org.Actor, in *body[wire.UndoRequest]) (wire.Undo, error) {
		u, err := k.Undo(ctx, who, undo.Request(in.Body))
		return undoOf(u), err
	})
	answer(a, "GET /conversations/{id}/undos", "List undos", func(ctx context.Context, who org.Actor, in *pageOf) (wire.List[wire.Undo], error) {
		page, err := k.History(ctx, who, in.ID, in.page())
		return list(page.Items, page.Next, undoOf), err
	})
	for noun, place := range map[string]func(id string) (workspaceID, conversationID string){
		"workspace": func(id string) (string, string) { return id, "" }, "conversation": func(id string) (string, string) { return "", id },
	} {
		path := " /" + noun + "s/{id}"
		answer(a, "POST"+path+"/redo", "Redo in a "+noun, func(ctx context.Context, who org.Actor, in *ByID) (wire.Undo, error) {
			workspaceID, conversationID := place(in.ID)
			u, err := k.Redo(ctx, who, workspaceID, conversationID)
			return undoOf(u), err
		})
		answer(a, "POST"+path+"/snapshots", "Take a snapshot in a "+noun, func(ctx context.Context, who org.Actor, in *ByID) (wire.Snapshot, error) {
			workspaceID, conversationID := place(in.ID)
			s, err := k.Take(ctx, who, workspaceID, conversationID)
			return snapshotOf(s), err
		})
		answer(a, "GET"+path+"/snapshots", "List a "+noun+"'s snapshots", func(ctx context.Context, who org.Actor, in *pageOf) (wire.List[wire.Snapshot], error) {
			workspaceID, conversationID := place(in.ID)
			page, err := k.Snapshots(ctx, who, workspaceID, conversationID, in.page())
			return list(page.Items, page.Next, snapshotOf), err
		})
	}
}

func savedFiles(a huma.API, router *edge.Router, k *undo.Keeper) {
	type at struct {
		ByID
		Path string `query:"path" doc:"Absolute, or from the snapshot's first folder"`
	}
	answer(a, "GET /snapshots/{id}/files", "Browse a snapshot", func(ctx context.Context, who org.Actor, in *at) (wire.SavedFile, error) {
		l, err := k.Browse(ctx, who, in.ID, in.Path)
		file := savedFileOf(snapshot.Child{Name: l.Path, Entry: l.Entry})
		file.Children = each(l.Children, savedFileOf)
		return file, err
	})
	type ofFile struct {
		ByID
		Paging
		Path string `query:"path" doc:"Absolute, or from the workspace's first folder"`
		Diff bool   `query:"diff" doc:"Compare each version of a small text with the one before. A page then holds at most 20."`
	}
	answer(a, "GET /workspaces/{id}/versions", "List a file's versions", func(ctx context.Context, who org.Actor, in *ofFile) (wire.List[wire.FileVersion], error) {
		page, err := k.FileVersions(ctx, who, undo.FileQuery{WorkspaceID: in.ID, Path: in.Path, Diffs: in.Diff}, in.page())
		return list(page.Items, page.Next, func(v undo.FileVersion) wire.FileVersion {
			return wire.FileVersion{Snapshot: snapshotOf(v.Snapshot), Path: v.Path, Size: v.Entry.Size, Content: undo.ContentID(v.Entry), Diff: v.Diff, Current: v.IsCurrent}
		}), err
	})
	answer(a, "POST /snapshots/{id}/restore", "Restore files from a snapshot",
		func(ctx context.Context, who org.Actor, in *byIDWith[wire.RestoreFiles]) (wire.Restored, error) {
			done, err := k.Restore(ctx, who, in.ID, in.Body.Paths)
			return wire.Restored{Paths: pathsOf(done.Rows), Snapshot: done.Snapshot}, err
		})
	op := operation("GET /workspaces/{id}/contents/{content}", "Get a saved content")
	word := &huma.Schema{Type: huma.TypeString}
	op.Parameters = []*huma.Param{
		{Name: "id", In: "path", Required: true, Schema: word}, {Name: "content", In: "path", Required: true, Schema: word},
		{Name: "name", In: "query", Schema: word, Description: "What a browser saves it as"},
	}
	stream(a, router, op, "application/octet-stream", nil, func(w http.ResponseWriter, r *http.Request) {
		write, err := k.Content(r.Context(), edge.Actor(r.Context()), r.PathValue("id"), r.PathValue("content"))
		if err != nil {
			edge.WriteProblem(w, r, err)
			return
		}
		edge.Offer(w, "attachment", r.FormValue("name"), "application/octet-stream")
		if write(w) != nil {
			panic(http.ErrAbortHandler) // so that half a file does not pass for a whole one
		}
	})
}

func pathsOf(rows undo.Rows) wire.Paths {
	return wire.Paths{MorePaths: rows.More, Paths: each(rows.List, func(r undo.Row) wire.Path {
		return wire.Path{
			ID: r.ID, Name: r.Name, Action: string(r.Action), Files: r.Files, Repository: r.Repository, Uncertain: r.Uncertain,
			Optional: r.Optional, Reason: r.Reason, Problem: r.Problem, Old: r.Old, Failed: r.Failed, Diff: r.Diff,
		}
	})}
}

func namesOf(r undo.Replaced) []string {
	return each(r.Files, func(f undo.ReplacedFile) string { return f.Name })
}

func undoOf(u undo.Undo) wire.Undo {
	return wire.Undo{
		ID: u.ID, Conversation: u.ConversationID, Kind: string(u.Kind), State: string(u.State), Summary: u.Summary(),
		Messages: u.Report.Messages, Paths: pathsOf(u.Report.Rows), Records: each(u.Report.Records, recordChangeOf),
		Left: u.Report.Left, Snapshot: u.Report.Snapshot, CreatedAt: u.CreatedAt.Time,
	}
}

func snapshotOf(s undo.Snapshot) wire.Snapshot {
	return wire.Snapshot{
		ID: s.ID, Kind: string(s.Kind), Workspace: s.WorkspaceID, Conversation: s.ConversationID, Turn: s.TurnID,
		Folders: s.Folders(), CreatedAt: s.CreatedAt.Time,
	}
}

func savedFileOf(c snapshot.Child) wire.SavedFile {
	return wire.SavedFile{Name: c.Name, Kind: c.Kind.String(), Mode: fmt.Sprintf("%o", c.Mode.Perm()), Size: c.Size, Content: undo.ContentID(c.Entry)}
}
