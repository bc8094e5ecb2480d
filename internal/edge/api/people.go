package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/edge"
	"remit/internal/edge/wire"
)

// ByPerson is the input of a route whose path names a person.
type ByPerson struct {
	Person string `path:"id" doc:"An id, an e-mail address or a name"`
}

func people(a huma.API, o *org.Org, url string) {
	linkOf := func(p org.Pass, err error) (wire.PersonLink, error) {
		return wire.PersonLink{Person: personOf(p.Person), URL: p.URL(url), Code: p.Code, ExpiresAt: p.ExpiresAt, Mailed: p.Mailed}, err
	}
	answer(a, "GET /people", "List people", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.Person], error) {
		all, err := o.People(ctx, who)
		return list(all, "", func(l org.Listed) wire.Person {
			p := personOf(l.Person)
			p.InvitedUntil = l.InvitedUntil.Time
			return p
		}), err
	})
	answer(a, "POST /people", "Invite a person", func(ctx context.Context, who org.Actor, in *body[wire.NewPerson]) (wire.PersonLink, error) {
		return linkOf(o.Invite(ctx, who, in.Body.Name, in.Body.Email, org.Role(in.Body.Role)))
	})
	type personChange struct {
		ByPerson
		Body wire.PersonChange
	}
	answer(a, "PATCH /people/{id}", "Change a person", func(ctx context.Context, who org.Actor, in *personChange) (wire.Person, error) {
		c := in.Body
		p, err := o.ChangePerson(ctx, who, in.Person, org.PersonChange{Profile: org.Profile(c.ProfileChange), Role: (*org.Role)(c.Role), Active: c.Active})
		return personOf(p), err
	})
	answer(a, "POST /people/{id}/invitation", "Renew an invitation", func(ctx context.Context, who org.Actor, in *ByPerson) (wire.PersonLink, error) {
		return linkOf(o.RenewInvitation(ctx, who, in.Person))
	})
	act(a, "DELETE /people/{id}/invitation", "Revoke an invitation", func(ctx context.Context, who org.Actor, in *ByPerson) error {
		return o.RevokeInvitation(ctx, who, in.Person)
	})
	answer(a, "POST /people/{id}/reset", "Make a reset link", func(ctx context.Context, who org.Actor, in *ByPerson) (wire.PersonLink, error) {
		return linkOf(o.NewReset(ctx, who, in.Person))
	})
	act(a, "PUT /owner", "Hand the organisation over", func(ctx context.Context, who org.Actor, in *body[wire.HandOver]) error {
		return o.HandOver(ctx, who, in.Body.Person, in.Body.Confirm)
	})
}

func personOf(p org.Person) wire.Person {
	return wire.Person{ID: p.ID, Name: p.Name, Email: p.Email, Role: string(p.Role), Active: p.Active, JoinedAt: p.JoinedAt.Time}
}

func account(a huma.API, o *org.Org) {
	answer(a, "PATCH /me", "Change the caller's profile", func(ctx context.Context, who org.Actor, in *body[wire.ProfileChange]) (wire.Person, error) {
		p, err := o.ChangeProfile(ctx, who, org.Profile(in.Body))
		return personOf(p), err
	})
	act(a, "PUT /me/password", "Set the caller's password", func(ctx context.Context, who org.Actor, in *body[wire.PasswordChange]) error {
		return o.SetPassword(ctx, who, in.Body.Current, in.Body.Password)
	})
}

func sessions(a huma.API, router *edge.Router, o *org.Org) {
	op := operation("POST /sessions", "Sign in")
	op.Security, op.MaxBodyBytes = []map[string][]string{{}}, 64<<10
	huma.Register(a, op, func(ctx context.Context, in *body[wire.SignIn]) (_ *body[wire.Credential], err error) {
		const device = "A program"
		var s org.Issued
		if in.Body.Code != "" {
			s, err = o.UsePass(ctx, in.Body.Code, in.Body.Password, device)
		} else {
			s, err = o.SignInByPassword(ctx, in.Body.Email, in.Body.Password, edge.Client(ctx), device)
		}
		if err != nil {
			return nil, edge.Problem(edge.Fault(ctx, err))
		}
		made := credentialOf(s.Credential)
		made.Secret = s.Secret
		return &body[wire.Credential]{made}, nil
	})
	router.Open(op.Method + " " + op.Path)
}

func signInProvider(a huma.API, o *org.Org, url string) {
	read := func(ctx context.Context, who org.Actor, _ *nothing) (wire.OIDC, error) {
		p, err := o.Provider(ctx, who)
		return wire.OIDC{
			OIDCSetup:   wire.OIDCSetup{Label: p.Label, Issuer: p.Issuer, ClientID: p.ClientID, Domains: p.Domains, Role: string(p.Role)},
			RedirectURL: url + org.CallbackPath,
		}, err
	}
	answer(a, "GET /settings/oidc", "Get the sign-in provider", read)
	answer(a, "PUT /settings/oidc", "Set the sign-in provider", func(ctx context.Context, who org.Actor, in *body[wire.OIDCSetup]) (wire.OIDC, error) {
		s := in.Body
		err := o.SetProvider(ctx, who, org.Provider{Label: s.Label, Issuer: s.Issuer, ClientID: s.ClientID, Secret: s.ClientSecret, Domains: s.Domains, Role: org.Role(s.Role)})
		if err != nil {
			return wire.OIDC{}, err
		}
		return read(ctx, who, nil)
	})
	act(a, "DELETE /settings/oidc", "Remove the sign-in provider", func(ctx context.Context, who org.Actor, _ *nothing) error {
		return o.RemoveProvider(ctx, who)
	})
}
