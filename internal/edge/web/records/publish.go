package records

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"github.com/a-h/templ"

	"remit/internal/decide/policy"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/tools/record"
)

func (p pages) registerPublishing(site *ui.Site) {
	site.Handle("GET /records/review", p.review)
	site.Handle("POST /records/review", p.review)
	site.Handle("POST /records/{id}/unpublish", p.unpublish)
	site.Handle("POST /records/{id}/links", p.replaceLinks)
	site.Handle("GET /chats/{id}/records", p.touched)
	site.Handle("GET /records/guests", p.guests)
	site.Handle("POST /records/guests", p.invite)
	site.Handle("POST /guests/{id}/revoke", p.revokeGuest)
}

func (p pages) unpublish(r ui.Request) error {
	env := cmp.Or(policy.Environment(r.FormValue("in")), policy.Live)
	if _, err := p.records.Remove(r.Context(), r.Who, r.ID(), env); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) replaceLinks(r ui.Request) error {
	if _, err := p.records.NewLinks(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p pages) touched(r ui.Request) error {
	c, err := p.chats.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	var s recordList
	s.Records, err = p.records.Touched(r.Context(), r.Who, c.ID)
	if err != nil {
		return err
	}
	s.Rights, err = p.records.Rights(r.Context(), r.Who, c.WorkspaceID)
	if err != nil {
		return err
	}
	s.Statuses, err = p.statuses(r, s.Records)
	if err != nil {
		return err
	}
	return r.Show("Records", c.ID, touchedPage(c, s))
}

func (p pages) revokeGuest(r ui.Request) error {
	if err := p.records.Revoke(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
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
	query := url.Values{
		"workspace": {v.Workspace},
		"chat":      {v.Conversation},
		"record":    v.Records,
		"to":        {v.To},
		"seen":      {v.Digest},
		"page":      {strconv.Itoa(number)},
	}
	return templ.SafeURL("/records/review?" + query.Encode())
}

func (v reviewView) back() string {
	if v.Conversation != "" {
		return string(ui.Link("/chats/%s/records", v.Conversation))
	}
	return string(ui.Link("/records/%s", v.Records[0]))
}

// verb names what the review leads to.
func (v reviewView) verb() string {
	switch v.To {
	case "discard":
		return "Discard"
	case "preview":
		return "Send to preview"
	}
	return "Publish"
}

// review shows what publishing or discarding would change. Sent with the digest of what it showed, it does that.
func (p pages) review(r ui.Request) error {
	if r.IsLiveUpdate() { // it only wants the sidebar: a review never changes under the reader
		return r.Show("Review", "records", templ.NopComponent)
	}
	v := reviewView{
		Workspace:    r.FormValue("workspace"),
		Conversation: r.FormValue("chat"),
		Records:      r.Form["record"],
		To:           r.FormValue("to"),
		Stale:        r.Ticked("stale"),
		Page:         max(int(formInt(r, "page")), 1),
	}
	review, err := p.publishOrDiscard(r, v)
	if fault.Is(err, record.CodeStale) {
		return reviewAgain(r)
	}
	if err != nil {
		return err
	}
	v.Review = review
	if seen := r.FormValue("seen"); seen != "" && seen != v.Digest { // it has changed between two of its pages
		return reviewAgain(r)
	}

	switch {
	case v.Done && v.Conversation == "":
		return r.Redirect(v.back() + string(ui.Link("?in=%s", v.To)))
	case v.Done:
		return r.Redirect(v.back())
	case r.Method == http.MethodPost: // without a digest, it asks for the review
		return r.Redirect(string(v.page(1)))
	}
	return r.Show("Review", "records", reviewPage(v))
}

// publishOrDiscard changes nothing unless the request was posted with the review's digest.
func (p pages) publishOrDiscard(r ui.Request, v reviewView) (record.Review, error) {
	digest := r.PostFormValue("digest")
	if v.To == "discard" {
		return p.records.Discard(r.Context(), r.Who, v.Conversation, v.Records, digest)
	}
	return p.records.Publish(r.Context(), r.Who, v.Workspace, v.Records, policy.Environment(v.To), v.Page, digest)
}

// reviewAgain leads to the first page of the same review, with a note that something has changed.
func reviewAgain(r ui.Request) error {
	r.Form.Set("stale", cmp.Or(r.PostFormValue("digest"), r.FormValue("seen")))
	for _, name := range []string{"digest", "seen", "page"} {
		r.Form.Del(name)
	}
	return r.Redirect("/records/review?" + r.Form.Encode())
}
