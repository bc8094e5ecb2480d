package versions

import (
	"net/url"
	"path"

	"github.com/a-h/templ"

	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/undo"
)

func (p pages) snapshot(r ui.Request) error {
	l, err := p.versions.Browse(r.Context(), r.Who, r.ID(), r.FormValue("path"))
	if err != nil {
		return err
	}
	restored, err := ui.TakeNote[*undo.Restored](r)
	if err != nil {
		return err
	}
	return r.Show("Snapshot", l.ConversationID, snapshotPage(l, restored))
}

func (p pages) restore(r ui.Request) error {
	path, err := url.QueryUnescape(r.FormValue("path")) // a form cannot hold every name as it is
	if err != nil {
		return fault.Invalid("%q is not a path", r.FormValue("path"))
	}
	restored, err := p.versions.Restore(r.Context(), r.Who, r.ID(), []string{path})
	if err != nil {
		return err
	}
	back := ui.Link("/snapshots/%s?path=%s", r.ID(), r.URL.Query().Get("from"))
	if workspaceID := r.URL.Query().Get("versions"); workspaceID != "" {
		back = versionsLink(workspaceID, path)
	}
	return ui.RedirectWithNote(r, string(back), restored)
}

func versionsLink(workspaceID, path string) templ.SafeURL {
	return ui.Link("/versions?workspace=%s&path=%s", workspaceID, path)
}

func (p pages) fileVersions(r ui.Request) error {
	if r.IsLiveUpdate() { // it only wants the sidebar, and each comparison is in the audit log
		return r.Show("Versions of a file", "", templ.NopComponent)
	}
	q := undo.FileQuery{WorkspaceID: r.FormValue("workspace"), Path: r.FormValue("path"), Diffs: true}
	versions, err := p.versions.FileVersions(r.Context(), r.Who, q, r.Page())
	if err != nil {
		return err
	}
	if len(versions.Items) > 0 {
		q.Path = versions.Items[0].Path // which is shorter
	}
	restored, err := ui.TakeNote[*undo.Restored](r)
	if err != nil {
		return err
	}
	return r.Show("Versions of a file", "", fileVersionsPage(q, versions, restored))
}

func (p pages) history(r ui.Request) error {
	c, err := p.chats.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	undos, err := p.versions.History(r.Context(), r.Who, c.ID, store.Page{Cursor: r.FormValue("undos")})
	if err != nil {
		return err
	}
	snapshots, err := p.versions.Snapshots(r.Context(), r.Who, "", c.ID, store.Page{Cursor: r.FormValue("snapshots")})
	if err != nil {
		return err
	}
	return r.Show("Versions", c.ID, versionsPage(c, undos, snapshots))
}

func download(workspaceID, contentID, name string) templ.SafeURL {
	return ui.Link("/api/v1/workspaces/%s/contents/%s?name=%s", workspaceID, contentID, path.Base(name))
}
