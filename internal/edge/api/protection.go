package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/edge/wire"
	"remit/internal/lib/pii"
)

func protection(a huma.API, o *org.Org) {
	answer(a, "GET /protection", "Show the protection of personal data", func(ctx context.Context, who org.Actor, _ *nothing) (wire.Protection, error) {
		p, err := o.Protection(ctx, who)
		return wire.Protection{Kinds: each(p.Kinds, plain), Patterns: p.Patterns, NoMail: p.NoMail}, err
	})
	act(a, "PUT /protection", "Set the protection of personal data", func(ctx context.Context, who org.Actor, in *body[wire.Protection]) error {
		kinds := each(in.Body.Kinds, func(name string) pii.Kind { return pii.Kind(name) })
		return o.Protect(ctx, who, org.Protection{Kinds: kinds, Patterns: in.Body.Patterns, NoMail: in.Body.NoMail})
	})
	answer(a, "POST /protection/try", "Mask a sample text", func(ctx context.Context, who org.Actor, in *body[wire.Sample]) (wire.Sample, error) {
		masked, err := o.TryProtection(ctx, who, in.Body.Text)
		return wire.Sample{Text: masked}, err
	})
}
