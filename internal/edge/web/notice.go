package web

import (
	"strings"

	"remit/internal/automation/deliver"
	"remit/internal/automation/notice"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
)

type noticePages struct {
	frames
	notices *notice.Notices
	outbox  *deliver.Outbox
	url     string
}

func (p noticePages) register(route router) {
	route("GET /settings/notices", func(r request) error {
		s, err := p.notices.Get(r.ctx, r.who)
		if err != nil {
			return err
		}
		channels, err := p.outbox.Channels(r.ctx, r.who)
		if err != nil {
			return err
		}
		return p.show(r, "Notices", "settings", noticesPage(s, channels, p.url, r.ticked("tested")))
	})
	route("POST /settings/notices", p.save)
}

// save also sends the test, so that it tries what the form shows.
func (p noticePages) save(r request) error {
	change := notice.Change{NtfyURL: new(r.FormValue("ntfy_url")), Channel: new(r.FormValue("channel"))}
	if r.ticked("mail") {
		change.Mail = new(notice.When(r.FormValue("mail")))
	}
	if r.ticked("desktop") {
		change.Desktop = new(notice.When(r.FormValue("desktop")))
	}
	if r.ticked("ntfy_token") || r.ticked("no_token") {
		change.Token = new(r.FormValue("ntfy_token"))
	}
	if err := p.notices.Configure(r.ctx, r.who, change); err != nil {
		return err
	}
	if !r.ticked("test") {
		return r.done("/settings/notices")
	}
	outcomes, err := p.notices.Test(r.ctx, r.who)
	if err != nil {
		return err
	}
	said, failed := []string{"Saved."}, false
	for _, o := range outcomes {
		if o.Failure == "" {
			said = append(said, "The "+string(o.Way)+" test was sent.")
		} else {
			said = append(said, "The "+string(o.Way)+" test failed: "+text.Line(o.Failure)+".")
			failed = true
		}
	}
	if failed {
		return fault.Invalid("%s", strings.Join(said, " "))
	}
	return r.done("/settings/notices?tested=1")
}

// onlyHere reports whether links to that server work on its own machine alone.
func onlyHere(url string) bool {
	return strings.HasPrefix(url, "http://127.") || strings.HasPrefix(url, "http://[::1]")
}
