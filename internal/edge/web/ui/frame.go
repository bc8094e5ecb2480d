package ui

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/edge/view"
	"remit/internal/lib/sandbox"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// recentChats is how many conversations the sidebar lists.
const recentChats = 30

// A Frame is what surrounds a page: the sidebar, and what the script needs to keep the page current.
type Frame struct {
	Title   string
	Section string // the sidebar's entry to mark: a section, or a conversation's id
	Refresh string // where the script reads the page again, if not at its own address
	Cursor  int64  // the script listens to the events after this one

	Chats       store.List[chat.Conversation]
	OpenTurns   map[string]run.State // by their conversation
	Waiting     int                  // how many cards wait for the person
	Workspaces  []workspace.Workspace
	Unsandboxed bool
}

// A FrameReader reads what every page's frame shows.
type FrameReader struct {
	chats      *chat.Chats
	views      *view.Views
	workspaces *workspace.Workspaces
	sandbox    sandbox.Report
}

// NewFrameReader returns a reader for NewSite. If the report says that there is no sandbox, every page warns of it.
func NewFrameReader(
	chats *chat.Chats,
	views *view.Views,
	workspaces *workspace.Workspaces,
	report sandbox.Report,
) *FrameReader {
	return &FrameReader{chats: chats, views: views, workspaces: workspaces, sandbox: report}
}

func (fr *FrameReader) read(ctx context.Context, who org.Actor, title, section string) (Frame, error) {
	cursor, err := fr.views.Cursor(ctx)
	if err != nil {
		return Frame{}, fmt.Errorf("reading the cursor of the events: %w", err)
	}
	f := Frame{Title: title, Section: section, Cursor: cursor, Unsandboxed: fr.sandbox.Tier == sandbox.None}

	f.Chats, err = fr.chats.List(ctx, who, chat.Filter{}, store.Page{Limit: recentChats})
	if err != nil {
		return Frame{}, fmt.Errorf("listing the sidebar's conversations: %w", err)
	}
	f.OpenTurns, err = fr.views.OpenTurns(ctx, who, f.Chats.Items)
	if err != nil {
		return Frame{}, err
	}
	f.Workspaces, err = fr.workspaces.List(ctx, who)
	if err != nil {
		return Frame{}, fmt.Errorf("listing the person's workspaces: %w", err)
	}
	f.Waiting, err = fr.views.Waiting(ctx, who)
	if err != nil {
		return Frame{}, err
	}
	return f, nil
}

// OpenFrame starts a page with live content, which Render then ends. Call it before the page reads anything: the
// script learns only of the changes after the frame's cursor, so one made before that must be on the page already.
func (r Request) OpenFrame(title, section string) (Frame, error) {
	return r.site.frames.read(r.Context(), r.Who, title, section)
}

// Render answers with the content in its frame.
func (r Request) Render(f Frame, content templ.Component) error {
	if r.Method == http.MethodPost { // a reload would send the form again
		return fmt.Errorf("%s answers with a page, where it must redirect", r.Pattern)
	}
	templ.Handler(layout(f, content)).ServeHTTP(r.Writer, r.Request)
	return nil
}

// Show answers with a page whose own content is not live.
func (r Request) Show(title, section string, content templ.Component) error {
	f, err := r.OpenFrame(title, section)
	if err != nil {
		return err
	}
	return r.Render(f, content)
}

// WorkspaceName names one of the person's workspaces. For any other, it returns nothing.
func (f Frame) WorkspaceName(id string) string {
	for _, w := range f.Workspaces {
		if w.ID == id {
			return w.Settings.Name
		}
	}
	return ""
}

// dot says what the sidebar marks a conversation with, or nothing.
func (f Frame) dot(c chat.Conversation) string {
	state, open := f.OpenTurns[c.ID]
	switch {
	case state == run.Waiting:
		return "waiting"
	case open:
		return "working"
	case c.Unread && c.ID != f.Section:
		return "unread"
	}
	return ""
}

// waiting is the count of cards in the sidebar.
func (f Frame) waiting() string {
	if f.Waiting >= view.ManyCards {
		return strconv.Itoa(view.ManyCards-1) + "+"
	}
	return strconv.Itoa(f.Waiting)
}
