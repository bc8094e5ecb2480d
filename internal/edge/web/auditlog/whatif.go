package auditlog

import (
	"cmp"
	"maps"
	"net/url"

	"github.com/a-h/templ"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/web/ui"
)

type whatIfView struct {
	view.WhatIf
	Index view.AuditIndex
	Form  url.Values
	Me    org.Actor
	Later bool // the week is too long to replay before the page answers
}

func (v whatIfView) further() templ.SafeURL {
	query := maps.Clone(v.Form)
	query.Set("further", "1")
	return templ.SafeURL("/audit/what-if?" + query.Encode())
}

func (p pages) whatIf(r ui.Request) error {
	v := whatIfView{Form: r.Form, Me: r.Who}
	var err error
	v.Index, err = p.views.AuditIndex(r.Context(), r.Who)
	if err != nil {
		return err
	}
	level := cmp.Or(r.FormValue("level"), string(policy.LevelAuto))
	v.Level = policy.Level(level)

	entries, err := p.views.ToReplay(r.Context())
	if err != nil {
		return err
	}
	v.Later = entries > firstReach && !r.Ticked("further")
	if !v.Later {
		v.WhatIf, err = p.views.WhatIf(r.Context(), r.Who, level, r.FormValue("workspace"), r.FormValue("person"))
		if err != nil {
			return err
		}
	}
	return r.Show("What if", "audit", whatIfPage(v))
}
