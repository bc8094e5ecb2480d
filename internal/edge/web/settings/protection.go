package settings

import (
	"remit/internal/account/org"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/pii"
)

const protectionPath = "/settings/protection"

type protectionPages struct {
	org *org.Org
}

// RegisterProtection adds the page that keeps personal data from models.
func RegisterProtection(site *ui.Site, o *org.Org) {
	p := protectionPages{org: o}
	site.Handle("GET "+protectionPath, p.page)
	site.Handle("POST "+protectionPath, p.try)
	site.Handle("POST "+protectionPath+"/save", p.save)
}

func (p protectionPages) save(r ui.Request) error {
	chosen := org.Protection{Patterns: r.Lines("patterns"), NoMail: !r.Ticked("mail")}
	for _, kind := range r.Form["kinds"] {
		chosen.Kinds = append(chosen.Kinds, pii.Kind(kind))
	}
	if err := p.org.Protect(r.Context(), r.Who, chosen); err != nil {
		return err
	}
	return r.Redirect(protectionPath)
}

// A trial is a text, and what a model would see of it.
type trial struct{ Sample, Masked string }

func (p protectionPages) try(r ui.Request) error {
	sample := r.FormValue("sample")
	masked, err := p.org.TryProtection(r.Context(), r.Who, sample)
	if err != nil {
		return err
	}
	return ui.RedirectWithNote(r, protectionPath+"#try", trial{Sample: sample, Masked: masked})
}

func (p protectionPages) page(r ui.Request) error {
	settings, err := p.org.Protection(r.Context(), r.Who)
	if err != nil {
		return err
	}
	tried, err := ui.TakeNote[trial](r)
	if err != nil {
		return err
	}
	return r.Show("Personal data", "settings", protectionPage(settings, tried.Sample, tried.Masked))
}
