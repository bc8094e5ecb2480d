package people

import (
	"remit/internal/account/org"
	"remit/internal/edge/web/ui"
)

type accountPages struct {
	org *org.Org
	url string
}

type accountView struct {
	Me          org.Actor
	HasPassword bool
	MakesTokens bool
	Credentials []org.Credential
	NewSecret   string
	URL         string
}

// RegisterAccount adds the page of one's own account. The URL is the server's, as people reach it.
func RegisterAccount(site *ui.Site, o *org.Org, url string) {
	p := accountPages{org: o, url: url}
	site.Handle("GET /settings/account", p.account)
	site.Handle("POST /settings/account", p.changeProfile)
	site.Handle("POST /settings/account/password", p.changePassword)
	site.Handle("POST /settings/account/tokens", p.newToken)
	site.Handle("POST /settings/account/tokens/{id}/revoke", p.revokeToken)
}

func (p accountPages) changeProfile(r ui.Request) error {
	profile := org.Profile{Name: new(r.FormValue("name")), Email: new(r.FormValue("email"))}
	if _, err := p.org.ChangeProfile(r.Context(), r.Who, profile); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p accountPages) changePassword(r ui.Request) error {
	if err := p.org.SetPassword(r.Context(), r.Who, r.FormValue("current"), r.FormValue("password")); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p accountPages) newToken(r ui.Request) error {
	_, secret, err := p.org.NewToken(r.Context(), r.Who, org.CredentialKind(r.FormValue("kind")), r.FormValue("name"))
	if err != nil {
		return err
	}
	return ui.RedirectWithNote(r, "/settings/account", secret)
}

func (p accountPages) revokeToken(r ui.Request) error {
	if err := p.org.Revoke(r.Context(), r.Who, r.ID()); err != nil {
		return err
	}
	return r.RedirectBack()
}

func (p accountPages) account(r ui.Request) error {
	v := accountView{Me: r.Who, URL: p.url}
	var err error
	v.Credentials, err = p.org.Credentials(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.HasPassword, err = p.org.HasPassword(r.Context(), r.Who)
	if err != nil {
		return err
	}
	settings, err := p.org.Settings(r.Context(), r.Who)
	if err != nil {
		return err
	}
	v.MakesTokens = settings.Has(org.Tokens)

	v.NewSecret, err = ui.TakeNote[string](r)
	if err != nil {
		return err
	}
	return r.Show("Account", "settings", accountPage(v))
}
