package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// People adds the routes of people and of how they sign in. The URL is the server's, as people reach it.
func (a *API) People(o *org.Org, url string) {
	linkOf := func(p org.OneTimeLink) wire.PersonLink {
		return wire.PersonLink{
			Person:    personOf(p.Person),
			URL:       p.URL(url),
			Code:      p.Code,
			ExpiresAt: p.ExpiresAt,
			Mailed:    p.Mailed,
		}
	}

	answer(a, route.ListPeople, func(ctx context.Context, who org.Actor, in route.Listing) (wire.List[wire.Person], error) {
		all, err := o.People(ctx, who)
		if err != nil {
			return wire.List[wire.Person]{}, err
		}
		return listPart(all, in, listedPersonOf)
	})

	answer(a, route.InvitePerson, func(ctx context.Context, who org.Actor, in route.WithBody[wire.NewPerson]) (wire.PersonLink, error) {
		invitation, err := o.Invite(ctx, who, in.Body.Name, in.Body.Email, org.Role(in.Body.Role))
		if err != nil {
			return wire.PersonLink{}, err
		}
		return linkOf(invitation), nil
	})

	answer(a, route.ChangePerson, func(ctx context.Context, who org.Actor, in route.PersonToChange) (wire.Person, error) {
		c := in.Body
		p, err := o.ChangePerson(ctx, who, in.Person, org.PersonChange{
			Profile: org.Profile(c.ProfileChange),
			Role:    (*org.Role)(c.Role),
			Active:  c.Active,
		})
		if err != nil {
			return wire.Person{}, err
		}
		return personOf(p), nil
	})

	answer(a, route.RenewInvitation, func(ctx context.Context, who org.Actor, in route.ByPerson) (wire.PersonLink, error) {
		invitation, err := o.RenewInvitation(ctx, who, in.Person)
		if err != nil {
			return wire.PersonLink{}, err
		}
		return linkOf(invitation), nil
	})

	act(a, route.RevokeInvitation, func(ctx context.Context, who org.Actor, in route.ByPerson) error {
		return o.RevokeInvitation(ctx, who, in.Person)
	})

	answer(a, route.MakeResetLink, func(ctx context.Context, who org.Actor, in route.ByPerson) (wire.PersonLink, error) {
		reset, err := o.NewReset(ctx, who, in.Person)
		if err != nil {
			return wire.PersonLink{}, err
		}
		return linkOf(reset), nil
	})

	act(a, route.HandOverOrg, func(ctx context.Context, who org.Actor, in route.WithBody[wire.HandOver]) error {
		return o.HandOver(ctx, who, in.Body.Person, in.Body.Confirm)
	})

	a.account(o)
	a.signInProvider(o, url)
}

func listedPersonOf(l org.Listed) wire.Person {
	p := personOf(l.Person)
	p.InvitedUntil = l.InvitedUntil.Time
	return p
}

func personOf(p org.Person) wire.Person {
	return wire.Person{
		ID:       p.ID,
		Name:     p.Name,
		Email:    p.Email,
		Role:     string(p.Role),
		Active:   p.Active,
		JoinedAt: p.JoinedAt.Time,
	}
}

// maxSignIn bounds a body that anyone can send.
const maxSignIn = 64 << 10

func (a *API) account(o *org.Org) {
	answer(a, route.ChangeProfile, func(ctx context.Context, who org.Actor, in route.WithBody[wire.ProfileChange]) (wire.Person, error) {
		p, err := o.ChangeProfile(ctx, who, org.Profile(in.Body))
		if err != nil {
			return wire.Person{}, err
		}
		return personOf(p), nil
	})

	act(a, route.SetPassword, func(ctx context.Context, who org.Actor, in route.WithBody[wire.PasswordChange]) error {
		return o.SetPassword(ctx, who, in.Body.Current, in.Body.Password)
	})

	answer(a, route.SignIn, func(ctx context.Context, _ org.Actor, in route.WithBody[wire.SignIn]) (wire.Credential, error) {
		session, err := signIn(ctx, o, in.Body)
		if err != nil {
			return wire.Credential{}, err
		}
		made := credentialOf(session.Credential)
		made.Secret = session.Secret
		return made, nil
	}, bodyLimit(maxSignIn))
}

// signIn takes the code of an invitation or a reset link, or else an address and its password.
func signIn(ctx context.Context, o *org.Org, in wire.SignIn) (org.Issued, error) {
	const device = "A program"
	if in.Code != "" {
		return o.UseLink(ctx, in.Code, in.Password, device)
	}
	return o.SignInByPassword(ctx, in.Email, in.Password, edge.Client(ctx), device)
}

func (a *API) signInProvider(o *org.Org, url string) {
	read := func(ctx context.Context, who org.Actor, _ route.None) (wire.OIDC, error) {
		p, err := o.Provider(ctx, who)
		if err != nil {
			return wire.OIDC{}, err
		}
		return wire.OIDC{
			OIDCSetup: wire.OIDCSetup{
				Label:    p.Label,
				Issuer:   p.Issuer,
				ClientID: p.ClientID,
				Domains:  p.Domains,
				Role:     string(p.Role),
			},
			RedirectURL: url + org.CallbackPath,
		}, nil
	}

	answer(a, route.GetSignInProvider, read)
	answer(a, route.SetSignInProvider, func(ctx context.Context, who org.Actor, in route.WithBody[wire.OIDCSetup]) (wire.OIDC, error) {
		s := in.Body
		err := o.SetProvider(ctx, who, org.Provider{
			Label:    s.Label,
			Issuer:   s.Issuer,
			ClientID: s.ClientID,
			Secret:   s.ClientSecret,
			Domains:  s.Domains,
			Role:     org.Role(s.Role),
		})
		if err != nil {
			return wire.OIDC{}, err
		}
		return read(ctx, who, route.None{})
	})

	act(a, route.RemoveSignInProvider, func(ctx context.Context, who org.Actor, _ route.None) error {
		return o.RemoveProvider(ctx, who)
	})
}
