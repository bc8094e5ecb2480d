package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/catalog"
	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/edge/wire"
	"remit/internal/lib/model"
)

func providers(a huma.API, ps *provider.Providers, l *ledger.Ledger) {
	answer(a, "GET /providers", "List providers", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.Provider], error) {
		all, err := ps.List(ctx, who)
		return list(all, "", func(p provider.Info) wire.Provider {
			return wire.Provider{
				Name: p.Name, Format: string(p.Format), BaseURL: p.BaseURL, HasKey: p.HasKey, ContextTokens: p.ContextTokens, FromEnvironment: p.FromEnvironment,
			}
		}), err
	})
	act(a, "PUT /providers/{id}", "Set up a provider", func(ctx context.Context, who org.Actor, in *byIDWith[wire.ProviderSetup]) error {
		s := in.Body
		return ps.Save(ctx, who, provider.Setup{Name: in.ID, Format: model.Format(s.Format), BaseURL: s.BaseURL, Key: s.Key, ContextTokens: s.ContextTokens})
	})
	act(a, "DELETE /providers/{id}", "Remove a provider", func(ctx context.Context, who org.Actor, in *ByID) error {
		return ps.Remove(ctx, who, in.ID)
	})
	answer(a, "GET /providers/{id}/models", "List a provider's models", func(ctx context.Context, who org.Actor, in *ByID) (wire.List[wire.Model], error) {
		entries, err := ps.Models(ctx, who, in.ID)
		if err != nil {
			return wire.List[wire.Model]{}, err
		}
		byDefault, err := ps.Default(ctx)
		if err != nil {
			return wire.List[wire.Model]{}, err
		}
		return pricedModels(ctx, who, l, entries, byDefault)
	})
}

// pricedModels describes the models, each with the price that is in force.
func pricedModels(ctx context.Context, who org.Actor, l *ledger.Ledger, entries []catalog.Entry, byDefault string) (wire.List[wire.Model], error) {
	currency, err := l.Currency(ctx)
	if err != nil {
		return wire.List[wire.Model]{}, err
	}
	models := list(entries, "", func(e catalog.Entry) wire.Model {
		return wire.Model{
			Name: e.Name, Default: e.Name == byDefault, ContextTokens: e.Context, OutputTokens: e.Output,
			Efforts: each(e.Efforts, func(effort model.Effort) string { return string(effort) }),
		}
	})
	for i, e := range entries {
		price, known, err := l.Price(ctx, who, e.Name)
		if err != nil {
			return wire.List[wire.Model]{}, err
		}
		if known {
			models.Items[i].Price = new(priceOf(price, currency))
		}
	}
	return models, nil
}
