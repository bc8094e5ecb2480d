package web

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"

	"github.com/a-h/templ"

	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/undo"
)

type undoPages struct {
	frames
	versions *undo.Keeper
}

func (p undoPages) register(route router) {
	route("GET /undo", p.preview)
	route("POST /undo", p.undo)
	route("POST /chats/{id}/redo", func(r request) error {
		u, err := p.versions.Redo(r.ctx, r.who, "", r.id())
		if err == nil && u.State != undo.Succeeded {
			return r.done("/chats/" + r.id() + "/versions")
		}
		return r.back(err)
	})
	route("GET /chats/{id}/versions", p.history)
	route("POST /chats/{id}/snapshots", func(r request) error {
		_, err := p.versions.Take(r.ctx, r.who, "", r.id())
		return r.back(err)
	})
	route("GET /snapshots/{id}", p.snapshot)
	route("POST /snapshots/{id}/restore", p.restore)
	route("GET /versions", p.fileVersions)
	route("GET /turns/{id}", func(r request) error {
		t, err := p.views.Turn(r.ctx, r.who, r.id(), 0)
		if err != nil {
			return err
		}
		return r.done(fmt.Sprintf("/chats/%s?from=%d#%s", t.ConversationID, t.Entries[0].Seq, t.Entries[0].ID))
	})
}

func (r request) undoRequest() undo.Request {
	return undo.Request{
		Turn: r.FormValue("turn"), After: r.FormValue("after"), Rest: r.FormValue("rest"),
		ChangesOnly: r.ticked("changes_only"), Digest: r.FormValue("digest"),
	}
}

// ticks are what a person chose in a preview that has gone stale, for the next one.
type ticks struct {
	Stale          bool
	Unticked, Also []string
	Leave          string // paths that they have typed
	FilesOnly      bool
}

func (p undoPages) preview(r request) error {
	if scripted(r.Request) { // it only wants the sidebar: a preview never changes under the reader
		return p.show(r, "Undo", "", templ.NopComponent)
	}
	preview, err := p.versions.Preview(r.ctx, r.who, r.undoRequest())
	if err != nil {
		return err
	}
	chosen, err := takeNote[ticks](r)
	if err != nil {
		return err
	}
	return p.show(r, "Undo", "", previewPage(preview, r.undoRequest(), chosen))
}

func (p undoPages) undo(r request) error {
	req := r.undoRequest()
	chosen := ticks{Stale: true, Also: r.Form["also"], Leave: r.FormValue("leave"), FilesOnly: r.ticked("files_only")}
	chosen.Unticked = slices.DeleteFunc(r.Form["shown"], func(id string) bool { return slices.Contains(r.Form["ticked"], id) })
	req.Skip = slices.Concat(chosen.Unticked, *r.lines("leave"))
	req.Also, req.RecordsOnly = chosen.Also, r.ticked("records_only")
	if chosen.FilesOnly {
		req.Skip = append(req.Skip, r.Form["pushed"]...)
	}
	u, err := p.versions.Undo(r.ctx, r.who, req)
	switch {
	case fault.Is(err, undo.CodeStale):
		return doneWith(r, string(link("/undo?turn=%s&after=%s&rest=%s&stale=%s", req.Turn, req.After, req.Rest, req.Digest)), chosen)
	case err != nil:
		return err
	case u.State == undo.Failed:
		return r.done("/chats/" + u.ConversationID + "/versions")
	}
	return r.done("/chats/" + u.ConversationID)
}

func (p undoPages) snapshot(r request) error {
	l, err := p.versions.Browse(r.ctx, r.who, r.id(), r.FormValue("path"))
	if err != nil {
		return err
	}
	restored, err := takeNote[*undo.Restored](r)
	if err != nil {
		return err
	}
	return p.show(r, "Snapshot", l.ConversationID, snapshotPage(l, restored))
}

func (p undoPages) restore(r request) error {
	path, err := url.QueryUnescape(r.FormValue("path")) // a form cannot hold every name as it is
	if err != nil {
		return fault.Invalid("%q is not a path", r.FormValue("path"))
	}
	restored, err := p.versions.Restore(r.ctx, r.who, r.id(), []string{path})
	if err != nil {
		return err
	}
	back := link("/snapshots/%s?path=%s", r.id(), r.URL.Query().Get("from"))
	if workspaceID := r.URL.Query().Get("versions"); workspaceID != "" {
		back = versionsLink(workspaceID, path)
	}
	return doneWith(r, string(back), restored)
}

func versionsLink(workspaceID, path string) templ.SafeURL {
	return link("/versions?workspace=%s&path=%s", workspaceID, path)
}

func (p undoPages) fileVersions(r request) error {
	if scripted(r.Request) { // it only wants the sidebar, and each comparison is in the audit log
		return p.show(r, "Versions of a file", "", templ.NopComponent)
	}
	q := undo.FileQuery{WorkspaceID: r.FormValue("workspace"), Path: r.FormValue("path"), Diffs: true}
	versions, err := p.versions.FileVersions(r.ctx, r.who, q, store.Page{Cursor: r.FormValue("cursor")})
	if err != nil {
		return err
	}
	if len(versions.Items) > 0 {
		q.Path = versions.Items[0].Path // which is shorter
	}
	restored, err := takeNote[*undo.Restored](r)
	if err != nil {
		return err
	}
	return p.show(r, "Versions of a file", "", fileVersionsPage(q, versions, restored))
}

func (p undoPages) history(r request) error {
	c, err := p.chats.Get(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	undos, err := p.versions.History(r.ctx, r.who, c.ID, store.Page{Cursor: r.FormValue("undos")})
	if err != nil {
		return err
	}
	snapshots, err := p.versions.Snapshots(r.ctx, r.who, "", c.ID, store.Page{Cursor: r.FormValue("snapshots")})
	if err != nil {
		return err
	}
	return p.show(r, "Versions", c.ID, versionsPage(c, undos, snapshots))
}

func download(workspaceID, contentID, name string) templ.SafeURL {
	return link("/api/v1/workspaces/%s/contents/%s?name=%s", workspaceID, contentID, path.Base(name))
}

// What a row's action is called: after a turn, before an undo, and after one.
var (
	didWords    = map[undo.Action]string{undo.Create: "Created", undo.Delete: "Deleted", undo.Change: "Changed", undo.Mode: "New mode"}
	willWords   = map[undo.Action]string{undo.Create: "Bring back", undo.Delete: "Remove", undo.Change: "Restore", undo.Merge: "Merge", undo.Mode: "Restore mode", undo.Keep: "Keep"}
	undoneWords = map[undo.Action]string{undo.Create: "Brought back", undo.Delete: "Removed", undo.Change: "Restored", undo.Merge: "Merged", undo.Mode: "Mode restored", undo.Keep: "Kept"}
)

func undoTitle(u undo.Undo) string {
	kind := map[undo.Kind]string{undo.All: "Undo", undo.ChangesOnly: "Undo of changes only", undo.Redo: "Redo"}[u.Kind]
	return kind + ": " + cmp.Or(map[undo.State]string{undo.Partial: "partly succeeded", undo.Applying: "under way"}[u.State], string(u.State))
}

var occasions = map[undo.Occasion]string{
	undo.BeforeTurn: "Before a turn", undo.DuringTurn: "During a turn or its jobs", undo.AfterTurn: "After a turn", undo.Manual: "Taken by hand",
	undo.ByUndo: "What an undo removed or overwrote", undo.ByRedo: "What a redo removed or overwrote", undo.ByRestore: "What a restore overwrote",
}
