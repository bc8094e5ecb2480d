package web

import (
	"remit/internal/org"
	"remit/internal/pii"
)

const protectionPath = "/settings/protection"

type protectionPages struct {
	frames
	org *org.Org
}

func (p protectionPages) register(route router) {
	route("GET "+protectionPath, func(r request) error { return p.page(r, "") })
	route("POST "+protectionPath, func(r request) error { return p.page(r, r.FormValue("sample")) })
	route("POST "+protectionPath+"/save", func(r request) error {
		chosen := org.Protection{Patterns: *r.lines("patterns"), NoMail: !r.ticked("mail")}
		for _, kind := range r.Form["kinds"] {
			chosen.Kinds = append(chosen.Kinds, pii.Kind(kind))
		}
		return r.to(protectionPath, p.org.Protect(r.ctx, r.who, chosen))
	})
}

func (p protectionPages) page(r request, sample string) error {
	settings, err := p.org.Protection(r.ctx, r.who)
	masked := ""
	if err == nil && sample != "" {
		masked, err = p.org.TryProtection(r.ctx, r.who, sample)
	}
	if err != nil {
		return err
	}
	return p.show(r, "Personal data", "settings", protectionPage(settings, sample, masked))
}
