package api

import (
	"context"
	"fmt"

	"remit/internal/account/catalog"
	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/model"
)

// Providers adds the routes of providers and their models.
func (a *API) Providers(providers *provider.Providers, prices *ledger.Ledger) {
	answer(a, route.ListProviders, func(ctx context.Context, who org.Actor, in route.Listing) (wire.List[wire.Provider], error) {
		all, err := providers.List(ctx, who)
		if err != nil {
			return wire.List[wire.Provider]{}, err
		}
		return listPart(all, in, providerOf)
	})

	act(a, route.SetUpProvider, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.ProviderSetup]) error {
		s := in.Body
		return providers.Save(ctx, who, provider.Setup{
			Name:          in.ID,
			Format:        model.Format(s.Format),
			BaseURL:       s.BaseURL,
			Key:           s.Key,
			ContextTokens: s.ContextTokens,
		})
	})

	act(a, route.RemoveProvider, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return providers.Remove(ctx, who, in.ID)
	})

	answer(a, route.ListProviderModels, func(ctx context.Context, who org.Actor, in route.ListingByID) (wire.List[wire.Model], error) {
		entries, err := providers.Models(ctx, who, in.ID)
		if err != nil {
			return wire.List[wire.Model]{}, err
		}
		page, err := cutPage(entries, in.Listing)
		if err != nil {
			return wire.List[wire.Model]{}, err
		}
		byDefault, err := providers.Default(ctx)
		if err != nil {
			return wire.List[wire.Model]{}, err
		}
		models := listOf(page, func(e catalog.Entry) wire.Model { return modelOf(e, byDefault) })
		if err := addPrices(ctx, who, prices, models.Items); err != nil {
			return wire.List[wire.Model]{}, err
		}
		return models, nil
	})
}

// addPrices gives each model the price that is in force, if there is one.
func addPrices(ctx context.Context, who org.Actor, prices *ledger.Ledger, models []wire.Model) error {
	currency, err := prices.Currency(ctx)
	if err != nil {
		return err
	}
	for i, m := range models {
		price, known, err := prices.Price(ctx, who, m.Name)
		if err != nil {
			return fmt.Errorf("reading the price of %s: %w", m.Name, err)
		}
		if known {
			models[i].Price = new(priceOf(price, currency))
		}
	}
	return nil
}

func providerOf(p provider.Info) wire.Provider {
	return wire.Provider{
		Name:            p.Name,
		Format:          string(p.Format),
		BaseURL:         p.BaseURL,
		HasKey:          p.HasKey,
		ContextTokens:   p.ContextTokens,
		FromEnvironment: p.FromEnvironment,
	}
}

func modelOf(e catalog.Entry, byDefault string) wire.Model {
	return wire.Model{
		Name:          e.Name,
		Default:       e.Name == byDefault,
		ContextTokens: e.Context,
		OutputTokens:  e.Output,
		Efforts:       each(e.Efforts, asString),
	}
}
