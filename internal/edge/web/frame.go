package web

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"remit/internal/account/workspace"
	"remit/internal/edge/view"
	"remit/internal/lib/sandbox"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// recentChats is how many conversations the sidebar lists.
const recentChats = 30

// frames make what surrounds every page.
type frames struct {
	chats      *chat.Chats
	views      *view.Views
	workspaces *workspace.Workspaces
	sandbox    sandbox.Report
}

// A frame is the sidebar, and what the script needs to keep a page current.
type frame struct {
	Title   string
	Section string // the sidebar's entry to mark: a section, or a conversation's id
	Refresh string // where the script reads the page again, if not at its own address
	Cursor  int64

	Chats       store.List[chat.Conversation]
	OpenTurns   map[string]run.State // by their conversation
	Waiting     int
	Workspaces  []workspace.Workspace
	Unsandboxed bool
}

// open must come before a page reads anything: what changes after its cursor, the script learns of.
func (fs frames) open(r request, title, section string) (f frame, err error) {
	f = frame{Title: title, Section: section, Unsandboxed: fs.sandbox.Tier == sandbox.None}
	f.Cursor, err = fs.views.Cursor(r.ctx)
	if err != nil {
		return f, err
	}
	f.Chats, err = fs.chats.List(r.ctx, r.who, chat.Filter{}, store.Page{Limit: recentChats})
	if err != nil {
		return f, err
	}
	f.OpenTurns, err = fs.views.OpenTurns(r.ctx, r.who, f.Chats.Items)
	if err != nil {
		return f, err
	}
	f.Workspaces, err = fs.workspaces.List(r.ctx, r.who)
	if err != nil {
		return f, err
	}
	f.Waiting, err = fs.views.Waiting(r.ctx, r.who)
	return f, err
}

func (f frame) render(r request, content templ.Component) error {
	if r.Method == http.MethodPost { // a reload would send the form again
		return fmt.Errorf("%s answers with a page, where it must redirect", r.Pattern)
	}
	templ.Handler(layout(f, content)).ServeHTTP(r.w, r.Request)
	return nil
}

// show renders a page whose own content is not live.
func (fs frames) show(r request, title, section string, content templ.Component) error {
	f, err := fs.open(r, title, section)
	if err != nil {
		return err
	}
	return f.render(r, content)
}

// dot says what the sidebar marks a conversation with, or nothing.
func (f frame) dot(c chat.Conversation) string {
	switch state, open := f.OpenTurns[c.ID]; {
	case state == run.Waiting:
		return "waiting"
	case open:
		return "working"
	case c.Unread && c.ID != f.Section:
		return "unread"
	}
	return ""
}

func (f frame) workspaceName(id string) string {
	if i := slices.IndexFunc(f.Workspaces, func(w workspace.Workspace) bool { return w.ID == id }); i >= 0 {
		return f.Workspaces[i].Settings.Name
	}
	return ""
}

func (f frame) waiting() string {
	if f.Waiting >= view.ManyCards {
		return fmt.Sprint(view.ManyCards-1, "+")
	}
	return fmt.Sprint(f.Waiting)
}
