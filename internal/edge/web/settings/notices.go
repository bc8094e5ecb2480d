package settings

import (
	"strings"

	"remit/internal/automation/deliver"
	"remit/internal/automation/notice"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
)

type noticePages struct {
	notices *notice.Notices
	outbox  *deliver.Outbox
	url     string
}

// RegisterNotices adds the page on which a person chooses how notices reach them. The URL is the server's.
func RegisterNotices(site *ui.Site, notices *notice.Notices, outbox *deliver.Outbox, url string) {
	p := noticePages{notices: notices, outbox: outbox, url: url}
	site.Handle("GET /settings/notices", p.settings)
	site.Handle("POST /settings/notices", p.save)
}

func (p noticePages) settings(r ui.Request) error {
	s, err := p.notices.Get(r.Context(), r.Who)
	if err != nil {
		return err
	}
	channels, err := p.outbox.Channels(r.Context(), r.Who)
	if err != nil {
		return err
	}
	return r.Show("Notices", "settings", noticesPage(s, channels, p.url, r.Ticked("tested")))
}

// save also sends the test, so that it tries what the form shows.
func (p noticePages) save(r ui.Request) error {
	change := notice.Change{NtfyURL: new(r.FormValue("ntfy_url")), Channel: new(r.FormValue("channel"))}
	if r.Ticked("mail") {
		change.Mail = new(notice.When(r.FormValue("mail")))
	}
	if r.Ticked("desktop") {
		change.Desktop = new(notice.When(r.FormValue("desktop")))
	}
	if r.Ticked("ntfy_token") || r.Ticked("no_token") {
		change.Token = new(r.FormValue("ntfy_token"))
	}
	if err := p.notices.Configure(r.Context(), r.Who, change); err != nil {
		return err
	}

	if !r.Ticked("test") {
		return r.Redirect("/settings/notices")
	}
	if err := p.sendTests(r); err != nil {
		return err
	}
	return r.Redirect("/settings/notices?tested=1")
}

// sendTests sends a notice by each of the person's ways. If one fails, the error says how each has fared.
func (p noticePages) sendTests(r ui.Request) error {
	outcomes, err := p.notices.Test(r.Context(), r.Who)
	if err != nil {
		return err
	}
	sentences := []string{"Saved."}
	failed := false
	for _, o := range outcomes {
		if o.Failure == "" {
			sentences = append(sentences, "The "+string(o.Way)+" test was sent.")
		} else {
			sentences = append(sentences, "The "+string(o.Way)+" test failed: "+text.Line(o.Failure)+".")
			failed = true
		}
	}
	if failed {
		return fault.Invalid("%s", strings.Join(sentences, " "))
	}
	return nil
}
