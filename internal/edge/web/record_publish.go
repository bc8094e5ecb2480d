package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"github.com/a-h/templ"

	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/lib/fault"
	"remit/internal/tools/record"
)

func (p recordPages) registerPublishing(route router) {
	rs := p.records
	route("GET /records/review", p.review)
	route("POST /records/review", p.review)
	route("POST /records/{id}/unpublish", func(r request) error {
		return r.changed(rs.Remove(r.ctx, r.who, r.id(), policy.Environment(cmp.Or(r.FormValue("in"), string(policy.Live)))))
	})
	route("POST /records/{id}/links", func(r request) error { return r.changed(rs.NewLinks(r.ctx, r.who, r.id())) })
	route("GET /chats/{id}/records", func(r request) error {
		c, err := p.chats.Get(r.ctx, r.who, r.id())
		if err != nil {
			return err
		}
		s := shelf{}
		s.Records, err = rs.Touched(r.ctx, r.who, c.ID)
		if err == nil {
			s.Rights, err = rs.Rights(r.ctx, r.who, c.WorkspaceID)
		}
		if err != nil {
			return err
		}
		s.Statuses, err = p.statuses(r, s.Records)
		if err != nil {
			return err
		}
		return p.show(r, "Records", c.ID, touchedPage(c, s))
	})
	route("GET /records/guests", p.guests)
	route("POST /records/guests", p.invite)
	route("POST /guests/{id}/revoke", func(r request) error { return r.back(rs.Revoke(r.ctx, r.who, r.id())) })
}

// A reviewView is what publishing or discarding some records would change.
type reviewView struct {
	record.Review
	Workspace, Conversation string
	Records                 []string
	To                      string // live, preview or discard
	Stale                   bool
	Page                    int
}

// page returns the address of another page of the same difference.
func (v reviewView) page(number int) templ.SafeURL {
	query := url.Values{"workspace": {v.Workspace}, "chat": {v.Conversation}, "record": v.Records, "to": {v.To}, "seen": {v.Digest}, "page": {strconv.Itoa(number)}}
	return templ.SafeURL("/records/review?" + query.Encode())
}

func (v reviewView) back() string {
	if v.Conversation != "" {
		return string(link("/chats/%s/records", v.Conversation))
	}
	return string(link("/records/%s", v.Records[0]))
}

func (p recordPages) review(r request) (err error) {
	if scripted(r.Request) && r.Method == http.MethodGet { // it only wants the sidebar: a review never changes under the reader
		return p.show(r, "Review", "records", templ.NopComponent)
	}
	v := reviewView{Workspace: r.FormValue("workspace"), Conversation: r.FormValue("chat"), Records: r.Form["record"], To: r.FormValue("to"), Stale: r.ticked("stale"), Page: max(int(r.serial("page")), 1)}
	if digest := r.PostFormValue("digest"); v.To == "discard" {
		v.Review, err = p.records.Discard(r.ctx, r.who, v.Conversation, v.Records, digest)
	} else {
		v.Review, err = p.records.Publish(r.ctx, r.who, v.Workspace, v.Records, policy.Environment(v.To), v.Page, digest)
	}
	switch {
	case fault.Is(err, record.CodeStale), err == nil && r.FormValue("seen") != "" && r.FormValue("seen") != v.Digest:
		r.Form.Set("stale", cmp.Or(r.PostFormValue("digest"), r.FormValue("seen")))
		for _, name := range []string{"digest", "seen", "page"} {
			r.Form.Del(name)
		}
		return r.done("/records/review?" + r.Form.Encode())
	case err != nil:
		return err
	case v.Done && v.Conversation == "":
		return r.done(v.back() + string(link("?in=%s", v.To)))
	case v.Done:
		return r.done(v.back())
	case r.Method == http.MethodPost: // without a digest, it asks for the review
		return r.done(string(v.page(1)))
	}
	return p.show(r, "Review", "records", reviewPage(v))
}

func (p recordPages) invite(r request) error {
	workspaceID := r.FormValue("workspace")
	_, address, err := p.records.Invite(r.ctx, r.who, workspaceID, record.Invitation{
		Guest: r.FormValue("name"), Records: r.PostForm["record"],
		Environment: policy.Environment(r.FormValue("in")), Days: int(r.serial("days")),
	})
	if err != nil {
		return err
	}
	return doneWith(r, string(link("/records/guests?workspace=%s", workspaceID)), address)
}

func (p recordPages) guests(r request) error {
	f, err := p.open(r, "Guests", "records")
	if err != nil {
		return err
	}
	s, err := p.openShelf(r, f, "guests")
	if err != nil {
		return err
	}
	guests, err := p.records.Guests(r.ctx, r.who, s.Workspace.ID)
	if err != nil {
		return err
	}
	invited, err := takeNote[string](r)
	if err != nil {
		return err
	}
	return f.render(r, guestsPage(s, guests, invited))
}

// registerShared adds the pages that a link opens without a credential.
func (p recordPages) registerShared(s *site) {
	open := func(pattern string, h http.HandlerFunc) {
		s.router.Add(edge.Route{Pattern: pattern, Access: edge.Anyone}, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Robots-Tag", "noindex")
			h(w, r)
		})
	}
	open("GET /shared/{key}/pictures/{id}", func(w http.ResponseWriter, r *http.Request) {
		image, err := p.records.VisitImage(r.Context(), r.PathValue("key"), r.PathValue("id"))
		edge.ServeImage(w, r, image, err)
	})
	visit := s.serve(func(r request) error {
		home := string(link("/shared/%s", r.PathValue("key")))
		visit, err := p.records.Visit(r.ctx, r.PathValue("key"), r.id(), r.rowQuery())
		if err != nil {
			return err
		}
		v := recordView{Shown: visit.Shown, Query: r.rowQuery(), Address: home + "/" + visit.ID + "?", Images: home, Visitor: true}
		templ.Handler(sharedPage(v, visit.All)).ServeHTTP(r.w, r.Request)
		return nil
	})
	open("GET /shared/{key}", visit.ServeHTTP)
	open("GET /shared/{key}/{id}", visit.ServeHTTP)
}
