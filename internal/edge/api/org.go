package api

import (
	"context"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// Settings adds the routes of the organisation's settings. A change goes through the workspaces, since it may
// lower their levels.
func (a *API) Settings(o *org.Org, workspaces *workspace.Workspaces) {
	read := func(ctx context.Context, who org.Actor, _ route.None) (wire.Settings, error) {
		s, err := o.Settings(ctx, who)
		if err != nil {
			return wire.Settings{}, err
		}
		shown := wire.Settings{
			DefaultLevel:  string(s.DefaultLevel),
			DefaultModel:  s.DefaultModel,
			Effort:        string(s.Effort),
			Hosts:         each(s.Hosts, asString),
			SearchURL:     s.SearchURL,
			Versions:      wire.Versions(s.Versions()),
			RequireGrants: s.RequireGrants,
			FeaturesOff:   each(s.Off, asString),
			ActiveTasks:   s.ActiveTasks(),
			AuditDays:     s.AuditDays,
		}
		if who.SeesSwitch() {
			shown.LooserLevels = &s.LooserLevels
		}
		return shown, nil
	}

	answer(a, route.GetSettings, read)
	answer(a, route.ChangeSettings,
		func(ctx context.Context, who org.Actor, in route.WithBody[wire.SettingsChange]) (wire.Settings, error) {
			c := in.Body
			change := org.Change{
				LooserLevels:  c.LooserLevels,
				DefaultLevel:  (*policy.Level)(c.DefaultLevel),
				DefaultModel:  c.DefaultModel,
				Effort:        c.Effort,
				Hosts:         c.Hosts,
				SearchURL:     c.SearchURL,
				Versions:      org.Versions(c.Versions),
				RequireGrants: c.RequireGrants,
				ActiveTasks:   c.ActiveTasks,
				AuditDays:     c.AuditDays,
			}
			if c.FeaturesOff != nil {
				change.Off = new(each(*c.FeaturesOff, func(name string) org.Feature { return org.Feature(name) }))
			}
			if err := workspaces.ConfigureOrg(ctx, who, change); err != nil {
				return wire.Settings{}, err
			}
			return read(ctx, who, route.None{})
		})
}

// Credentials adds the routes of the caller's sessions and tokens. The URL is the server's, as people reach it.
func (a *API) Credentials(o *org.Org, url string) {
	answer(a, route.GetMe, func(_ context.Context, who org.Actor, _ route.None) (wire.Actor, error) {
		return wire.Actor{ID: who.ID, Name: who.Name, Email: who.Email, Role: string(who.Role), Agent: !who.Human}, nil
	})

	answer(a, route.MakeSignInLink, func(ctx context.Context, who org.Actor, _ route.None) (wire.Link, error) {
		code, err := o.NewLink(ctx, who)
		if err != nil {
			return wire.Link{}, err
		}
		return wire.Link{URL: url + "/signin?code=" + code, ExpiresAt: time.Now().Add(org.LinkLife).UTC()}, nil
	})

	answer(a, route.ListCredentials, func(ctx context.Context, who org.Actor, in route.Listing) (wire.List[wire.Credential], error) {
		all, err := o.Credentials(ctx, who)
		if err != nil {
			return wire.List[wire.Credential]{}, err
		}
		return listPart(all, in, credentialOf)
	})

	answer(a, route.MakeToken, func(ctx context.Context, who org.Actor, in route.WithBody[wire.NewToken]) (wire.Credential, error) {
		c, secret, err := o.NewToken(ctx, who, org.CredentialKind(in.Body.Kind), in.Body.Name)
		if err != nil {
			return wire.Credential{}, err
		}
		made := credentialOf(c)
		made.Secret = secret
		return made, nil
	})

	act(a, route.RevokeCredential, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return o.Revoke(ctx, who, in.ID)
	})
}

func credentialOf(c org.Credential) wire.Credential {
	return wire.Credential{
		ID:        c.ID,
		Kind:      string(c.Kind),
		Name:      c.Name,
		CreatedAt: c.CreatedAt.Time,
		ExpiresAt: c.ExpiresAt.Time,
	}
}
