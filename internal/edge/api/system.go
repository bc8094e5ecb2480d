package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// System adds the routes of the server itself.
func (a *API) System(s edge.System, providers *provider.Providers) {
	answer(a, route.GetSystem, func(context.Context, org.Actor, route.None) (wire.System, error) {
		tier := s.Sandbox.Tier
		return wire.System{Version: s.Version, URL: s.URL, Sandbox: wire.Sandbox{
			Tier:    string(tier),
			Label:   tier.Label(),
			Limits:  each(tier.Limits(), asString),
			Skipped: each(s.Sandbox.Skipped, asString),
		}}, nil
	})

	act(a, route.StopServer, func(_ context.Context, who org.Actor, _ route.None) error { return s.Stop(who) })
	act(a, route.OfferProviderVariables, func(_ context.Context, who org.Actor, in route.WithBody[wire.Environment]) error {
		return providers.Offer(who, provider.Environment(in.Body))
	})
}
