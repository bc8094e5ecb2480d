package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/wire"
)

func organisation(a huma.API, router *edge.Router, ops edge.Operations) {
	credentials(a, ops.Org, ops.System.URL)
	settings(a, ops.Org, ops.Workspaces)
	people(a, ops.Org, ops.System.URL)
	account(a, ops.Org)
	sessions(a, router, ops.Org)
	signInProvider(a, ops.Org, ops.System.URL)
	auditLog(a, ops.Org, ops.Views)
}

func settings(a huma.API, o *org.Org, ws *workspace.Workspaces) {
	read := func(ctx context.Context, who org.Actor, _ *nothing) (wire.Settings, error) {
		s, err := o.Settings(ctx, who)
		shown := wire.Settings{
			DefaultLevel: string(s.DefaultLevel), DefaultModel: s.DefaultModel, Effort: string(s.Effort),
			Hosts: each(s.Hosts, plain), SearchURL: s.SearchURL, Versions: wire.Versions(s.Versions()),
			RequireGrants: s.RequireGrants, FeaturesOff: each(s.Off, plain), ActiveTasks: s.ActiveTasks(), AuditDays: s.AuditDays,
		}
		if who.SeesSwitch() {
			shown.LooserLevels = &s.LooserLevels
		}
		return shown, err
	}
	answer(a, "GET /settings", "Get the settings", read)
	answer(a, "PATCH /settings", "Change the settings", func(ctx context.Context, who org.Actor, in *body[wire.SettingsChange]) (wire.Settings, error) {
		c := in.Body
		change := org.Change{
			LooserLevels: c.LooserLevels, DefaultLevel: (*policy.Level)(c.DefaultLevel), DefaultModel: c.DefaultModel, Effort: c.Effort,
			Hosts: c.Hosts, SearchURL: c.SearchURL, Versions: org.Versions(c.Versions),
			RequireGrants: c.RequireGrants, ActiveTasks: c.ActiveTasks, AuditDays: c.AuditDays,
		}
		if c.FeaturesOff != nil {
			change.Off = new(each(*c.FeaturesOff, func(name string) org.Feature { return org.Feature(name) }))
		}
		if err := ws.ConfigureOrg(ctx, who, change); err != nil {
			return wire.Settings{}, err
		}
		return read(ctx, who, nil)
	})
}

func credentials(a huma.API, o *org.Org, url string) {
	answer(a, "GET /me", "Describe the caller", func(_ context.Context, who org.Actor, _ *nothing) (wire.Actor, error) {
		return wire.Actor{ID: who.ID, Name: who.Name, Email: who.Email, Role: string(who.Role), Agent: !who.Human}, nil
	})
	answer(a, "POST /links", "Make a sign-in link", func(ctx context.Context, who org.Actor, _ *nothing) (wire.Link, error) {
		code, err := o.NewLink(ctx, who)
		return wire.Link{URL: url + "/signin?code=" + code, ExpiresAt: time.Now().Add(org.LinkLife).UTC()}, err
	})
	answer(a, "GET /credentials", "List credentials", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.Credential], error) {
		all, err := o.Credentials(ctx, who)
		return list(all, "", credentialOf), err
	})
	answer(a, "POST /credentials", "Make a token", func(ctx context.Context, who org.Actor, in *body[wire.NewToken]) (wire.Credential, error) {
		c, secret, err := o.NewToken(ctx, who, org.CredentialKind(in.Body.Kind), in.Body.Name)
		made := credentialOf(c)
		made.Secret = secret
		return made, err
	})
	act(a, "DELETE /credentials/{id}", "Revoke a credential", func(ctx context.Context, who org.Actor, in *ByID) error {
		return o.Revoke(ctx, who, in.ID)
	})
}

func credentialOf(c org.Credential) wire.Credential {
	return wire.Credential{ID: c.ID, Kind: string(c.Kind), Name: c.Name, CreatedAt: c.CreatedAt.Time, ExpiresAt: c.ExpiresAt.Time}
}
