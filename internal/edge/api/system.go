package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/edge"
	"remit/internal/edge/wire"
)

func system(a huma.API, s edge.System, ps *provider.Providers) {
	answer(a, "GET /system", "Describe the server", func(context.Context, org.Actor, *nothing) (wire.System, error) {
		tier := s.Sandbox.Tier
		return wire.System{Version: s.Version, URL: s.URL, Sandbox: wire.Sandbox{
			Tier: string(tier), Label: tier.Label(), Limits: each(tier.Limits(), plain), Skipped: each(s.Sandbox.Skipped, plain),
		}}, nil
	})
	act(a, "POST /system/stop", "Stop the server", func(_ context.Context, who org.Actor, _ *nothing) error { return s.Stop(who) })
	act(a, "PUT /system/environment", "Offer provider variables", func(_ context.Context, who org.Actor, in *body[wire.Environment]) error {
		return ps.Offer(who, provider.Environment(in.Body))
	})
}
