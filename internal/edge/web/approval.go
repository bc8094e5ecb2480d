package web

import (
	"net/url"
	"slices"
	"strings"

	"remit/internal/edge/view"
	"remit/internal/storage/store"
)

type approvalPages struct{ frames }

func (p approvalPages) register(route router) {
	route("GET /approvals", p.inbox)
	route("GET /approvals/{id}", p.inbox)
}

// An inboxView is a list of cards beside one of them.
type inboxView struct {
	store.List[view.Card]
	Cursor  string
	History bool
	// Others is set for the cards that wait for colleagues, and Beside if there are any.
	Others bool
	Beside bool
	Chosen *view.Card
	Named  bool // the address names the chosen card
}

func (p approvalPages) inbox(r request) error {
	f, err := p.open(r, "Approvals", "approvals")
	if err != nil {
		return err
	}
	v := inboxView{Cursor: r.FormValue("cursor"), History: r.ticked("history"), Others: r.ticked("others"), Named: r.id() != ""}
	list := p.views.Inbox
	if v.Others {
		list = p.views.Colleagues
	} else if v.History {
		list = p.views.History
	}
	v.List, err = list(r.ctx, r.who, store.Page{Cursor: v.Cursor})
	if err != nil {
		return err
	}
	others, err := p.views.Colleagues(r.ctx, r.who, store.Page{Limit: 1})
	v.Beside = len(others.Items) > 0
	if err != nil {
		return err
	}
	if v.Named {
		c, err := p.views.Card(r.ctx, r.who, r.id())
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
	return f.render(r, inboxPage(v))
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
