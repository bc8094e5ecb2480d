// Package approvals shows cards, on which a person decides a call or a workflow's step, and the inbox in which they
// wait. Conversations and workflows show the same cards.
//
// Start reading at [Register]. The handlers in answer.go pass each decision to the gate, with the digest of what
// the person was shown.
package approvals

import (
	"net/url"
	"slices"
	"strings"

	"remit/internal/edge/view"
	"remit/internal/edge/web/ui"
	"remit/internal/gate"
	"remit/internal/storage/store"
)

type pages struct {
	views *view.Views
	gate  *gate.Gate
}

// Register adds the inbox, and the actions that decide cards.
func Register(site *ui.Site, views *view.Views, g *gate.Gate) {
	p := pages{views: views, gate: g}
	site.Handle("GET /approvals", p.inbox)
	site.Handle("GET /approvals/{id}", p.inbox)
	site.Handle("POST /approvals/{id}/allow", p.allow)
	site.Handle("POST /approvals/{id}/reject", p.reject)
	site.Handle("POST /approvals/{id}/edit", p.edit)
	site.Handle("POST /approvals/allow", p.allowAll)
	site.Handle("POST /approvals/reject", p.rejectAll)
}

// An inboxView is a list of cards beside one of them.
type inboxView struct {
	store.List[view.Card]
	Cursor  string
	History bool // the list holds the cards that have ended
	Others  bool // the list holds the cards that wait for colleagues
	// OthersWait is set if any card waits for a colleague, so that their tab is offered.
	OthersWait bool
	Chosen     *view.Card
	Named      bool // the address names the chosen card
}

func (p pages) inbox(r ui.Request) error {
	f, err := r.OpenFrame("Approvals", "approvals")
	if err != nil {
		return err
	}
	v := inboxView{
		Cursor:  r.FormValue("cursor"),
		History: r.Ticked("history"),
		Others:  r.Ticked("others"),
		Named:   r.ID() != "",
	}

	list := p.views.Inbox
	if v.Others {
		list = p.views.Colleagues
	} else if v.History {
		list = p.views.History
	}
	v.List, err = list(r.Context(), r.Who, store.Page{Cursor: v.Cursor})
	if err != nil {
		return err
	}
	others, err := p.views.Colleagues(r.Context(), r.Who, store.Page{Limit: 1})
	if err != nil {
		return err
	}
	v.OthersWait = len(others.Items) > 0

	if v.Named {
		c, err := p.views.Card(r.Context(), r.Who, r.ID())
		if err != nil {
			return err
		}
		v.Chosen = &c
	} else if len(v.Items) > 0 {
		v.Chosen = &v.Items[0]
	}
	if v.Chosen != nil {
		// The page stays with its card, so no other takes its place under the pointer.
		f.Refresh = v.link(*v.Chosen)
		if !slices.ContainsFunc(v.Items, v.chosen) {
			v.Items = slices.Insert(v.Items, 0, *v.Chosen)
		}
	}
	return r.Render(f, inboxPage(v))
}

// listUpdate tells live.js how to update the list. Waiting cards come and go, so that list is replaced whole.
func (v inboxView) listUpdate() string {
	if v.History {
		return ""
	}
	return "whole"
}

// nextLabel names the next page. Waiting cards are listed from the oldest, and decided ones from the latest.
func (v inboxView) nextLabel() string {
	if v.History {
		return "Older"
	}
	return "Newer"
}

func (v inboxView) chosen(c view.Card) bool { return c.ID == v.Chosen.ID }

func (v inboxView) link(c view.Card) string { return "/approvals/" + c.ID + v.tab() }

// tab is the query that keeps a link within the list.
func (v inboxView) tab() string { return v.at(v.Cursor) }

// at is the query of another page of the list.
func (v inboxView) at(cursor string) string {
	query := url.Values{}
	if v.Others {
		query.Set("others", "1")
	} else if v.History {
		query.Set("history", "1")
	}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	return strings.TrimSuffix("?"+query.Encode(), "?")
}
