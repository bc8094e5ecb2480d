package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/pii"
)

// Protection adds the routes that keep personal data from models.
func (a *API) Protection(o *org.Org) {
	answer(a, route.GetProtection, func(ctx context.Context, who org.Actor, _ route.None) (wire.Protection, error) {
		p, err := o.Protection(ctx, who)
		if err != nil {
			return wire.Protection{}, err
		}
		return wire.Protection{Kinds: each(p.Kinds, asString), Patterns: p.Patterns, NoMail: p.NoMail}, nil
	})

	act(a, route.SetProtection, func(ctx context.Context, who org.Actor, in route.WithBody[wire.Protection]) error {
		kinds := each(in.Body.Kinds, func(name string) pii.Kind { return pii.Kind(name) })
		return o.Protect(ctx, who, org.Protection{Kinds: kinds, Patterns: in.Body.Patterns, NoMail: in.Body.NoMail})
	})

	answer(a, route.TryProtection, func(ctx context.Context, who org.Actor, in route.WithBody[wire.Sample]) (wire.Sample, error) {
		masked, err := o.TryProtection(ctx, who, in.Body.Text)
		if err != nil {
			return wire.Sample{}, err
		}
		return wire.Sample{Text: masked}, nil
	})
}
