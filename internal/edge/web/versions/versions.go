// Package versions serves undo and redo, snapshots, and the versions of a file. Conversations show its card of what
// a turn changed. Start reading at [Register], and follow an undo from preview to undo.
package versions

import (
	"fmt"
	"slices"

	"github.com/a-h/templ"

	"remit/internal/edge/view"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/undo"
	"remit/internal/work/chat"
)

type pages struct {
	chats    *chat.Chats
	views    *view.Views
	versions *undo.Keeper
}

// Register adds the pages of undo, snapshots and a file's versions.
func Register(site *ui.Site, chats *chat.Chats, views *view.Views, versions *undo.Keeper) {
	p := pages{chats: chats, views: views, versions: versions}
	site.Handle("GET /undo", p.preview)
	site.Handle("POST /undo", p.undo)
	site.Handle("POST /chats/{id}/redo", p.redo)
	site.Handle("GET /chats/{id}/versions", p.history)
	site.Handle("POST /chats/{id}/snapshots", p.takeSnapshot)
	site.Handle("GET /snapshots/{id}", p.snapshot)
	site.Handle("POST /snapshots/{id}/restore", p.restore)
	site.Handle("GET /versions", p.fileVersions)
	site.Handle("GET /turns/{id}", p.findTurn)
}

func (p pages) redo(r ui.Request) error {
	u, err := p.versions.Redo(r.Context(), r.Who, "", r.ID())
	if err != nil {
		return err
	}
	if u.State != undo.Succeeded { // that page says what was left
		return r.Redirect("/chats/" + r.ID() + "/versions")
	}
	return r.RedirectBack()
}

func (p pages) takeSnapshot(r ui.Request) error {
	if _, err := p.versions.Take(r.Context(), r.Who, "", r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) findTurn(r ui.Request) error {
	t, err := p.views.Turn(r.Context(), r.Who, r.ID(), 0)
	if err != nil {
		return err
	}
	first := t.Entries[0]
	return r.Redirect(fmt.Sprintf("/chats/%s?from=%d#%s", t.ConversationID, first.Seq, first.ID))
}

func undoRequest(r ui.Request) undo.Request {
	return undo.Request{
		Turn:        r.FormValue("turn"),
		After:       r.FormValue("after"),
		Rest:        r.FormValue("rest"),
		ChangesOnly: r.Ticked("changes_only"),
		Digest:      r.FormValue("digest"),
	}
}

// previewChoices are what a person chose in a preview that has gone stale, for the next one.
type previewChoices struct {
	Stale          bool
	Unticked, Also []string
	Leave          string // paths that they have typed
	FilesOnly      bool
}

func (p pages) preview(r ui.Request) error {
	if r.IsLiveUpdate() { // it only wants the sidebar: a preview never changes under the reader
		return r.Show("Undo", "", templ.NopComponent)
	}
	preview, err := p.versions.Preview(r.Context(), r.Who, undoRequest(r))
	if err != nil {
		return err
	}
	chosen, err := ui.TakeNote[previewChoices](r)
	if err != nil {
		return err
	}
	return r.Show("Undo", "", previewPage(preview, undoRequest(r), chosen))
}

// undo carries out a preview. If that has gone stale, it leads to a new one with the same choices.
func (p pages) undo(r ui.Request) error {
	unticked := slices.DeleteFunc(r.Form["shown"], func(id string) bool { return slices.Contains(r.Form["ticked"], id) })
	req := undoRequest(r)
	req.Skip = slices.Concat(unticked, r.Lines("leave"))
	req.Also = r.Form["also"]
	req.RecordsOnly = r.Ticked("records_only")
	if r.Ticked("files_only") {
		req.Skip = append(req.Skip, r.Form["pushed"]...)
	}

	u, err := p.versions.Undo(r.Context(), r.Who, req)
	if fault.Is(err, undo.CodeStale) {
		again := ui.Link("/undo?turn=%s&after=%s&rest=%s&stale=%s", req.Turn, req.After, req.Rest, req.Digest)
		return ui.RedirectWithNote(r, string(again), previewChoices{
			Stale:     true,
			Unticked:  unticked,
			Also:      req.Also,
			Leave:     r.FormValue("leave"),
			FilesOnly: r.Ticked("files_only"),
		})
	}
	if err != nil {
		return err
	}
	if u.State == undo.Failed {
		return r.Redirect("/chats/" + u.ConversationID + "/versions")
	}
	return r.Redirect("/chats/" + u.ConversationID)
}
