package web

import (
	"remit/internal/account/org"
	"remit/internal/lib/pii"
)

const protectionPath = "/settings/protection"

type protectionPages struct {
	frames
	org *org.Org
}

func (p protectionPages) register(route router) {
	route("GET "+protectionPath, p.page)
	route("POST "+protectionPath, p.try)
	route("POST "+protectionPath+"/save", func(r request) error {
		chosen := org.Protection{Patterns: *r.lines("patterns"), NoMail: !r.ticked("mail")}
		for _, kind := range r.Form["kinds"] {
			chosen.Kinds = append(chosen.Kinds, pii.Kind(kind))
		}
		return r.to(protectionPath, p.org.Protect(r.ctx, r.who, chosen))
	})
}

// A trial is a text, and what a model would see of it.
type trial struct{ Sample, Masked string }

func (p protectionPages) try(r request) error {
	sample := r.FormValue("sample")
	masked, err := p.org.TryProtection(r.ctx, r.who, sample)
	if err != nil {
		return err
	}
	return doneWith(r, protectionPath+"#try", trial{Sample: sample, Masked: masked})
}

func (p protectionPages) page(r request) error {
	settings, err := p.org.Protection(r.ctx, r.who)
	if err != nil {
		return err
	}
	tried, err := takeNote[trial](r)
	if err != nil {
		return err
	}
	return p.show(r, "Personal data", "settings", protectionPage(settings, tried.Sample, tried.Masked))
}
