package route

import "remit/internal/edge/wire"

// The routes of providers and their models.
var (
	ListProviders = Route[Listing, wire.List[wire.Provider]]{
		ID:      "list-providers",
		Pattern: "GET /providers",
		Summary: "List providers",
	}
	SetUpProvider = Route[ByIDWithBody[wire.ProviderSetup], None]{
		ID:      "set-up-provider",
		Pattern: "PUT /providers/{id}",
		Summary: "Set up a provider",
	}
	RemoveProvider = Route[ByID, None]{
		ID:      "remove-provider",
		Pattern: "DELETE /providers/{id}",
		Summary: "Remove a provider",
	}
	ListProviderModels = Route[ListingByID, wire.List[wire.Model]]{
		ID:      "list-provider-models",
		Pattern: "GET /providers/{id}/models",
		Summary: "List a provider's models",
	}
)
