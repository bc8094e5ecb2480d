package web

import "remit/internal/account/org"

type accountPages struct {
	frames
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

func (p accountPages) register(route router) {
	route("GET /settings/account", p.account)
	route("POST /settings/account", func(r request) error {
		_, err := p.org.ChangeProfile(r.ctx, r.who, org.Profile{Name: new(r.FormValue("name")), Email: new(r.FormValue("email"))})
		return r.back(err)
	})
	route("POST /settings/account/password", func(r request) error {
		return r.back(p.org.SetPassword(r.ctx, r.who, r.FormValue("current"), r.FormValue("password")))
	})
	route("POST /settings/account/tokens", func(r request) error {
		_, secret, err := p.org.NewToken(r.ctx, r.who, org.CredentialKind(r.FormValue("kind")), r.FormValue("name"))
		if err != nil {
			return err
		}
		return doneWith(r, "/settings/account", secret)
	})
	route("POST /settings/account/tokens/{id}/revoke", func(r request) error { return r.back(p.org.Revoke(r.ctx, r.who, r.id())) })
}

func (p accountPages) account(r request) (err error) {
	v := accountView{Me: r.who, URL: p.url}
	v.Credentials, err = p.org.Credentials(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.HasPassword, err = p.org.HasPassword(r.ctx, r.who)
	if err != nil {
		return err
	}
	s, err := p.org.Settings(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.NewSecret, err = takeNote[string](r)
	if err != nil {
		return err
	}
	v.MakesTokens = s.Has(org.Tokens)
	return p.show(r, "Account", "settings", accountPage(v))
}
