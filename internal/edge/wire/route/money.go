package route

import "remit/internal/edge/wire"

// The routes of usage, the balance and prices.
var (
	GetUsage = Route[UsagePeriod, wire.Usage]{
		ID:      "sum-spending",
		Pattern: "GET /usage",
		Summary: "Sum the spending",
	}
	GetBalance = Route[None, wire.Balance]{
		ID:      "get-balance",
		Pattern: "GET /balance",
		Summary: "Get the balance",
	}
	ConfigureBalance = Route[WithBody[wire.BalanceChange], wire.Balance]{
		ID:      "configure-balance",
		Pattern: "PATCH /balance",
		Summary: "Configure the balance",
	}
	TopUpBalance = Route[WithBody[wire.TopUp], wire.Balance]{
		ID:      "top-up-balance",
		Pattern: "POST /balance/top-ups",
		Summary: "Top up the balance",
	}
	ListPrices = Route[Listing, wire.List[wire.Price]]{
		ID:      "list-prices",
		Pattern: "GET /prices",
		Summary: "List prices",
	}
	SetPrice = Route[WithBody[wire.NewPrice], wire.Price]{
		ID:      "set-price",
		Pattern: "PUT /prices",
		Summary: "Set a price",
	}
	RemovePrice = Route[ByModel, None]{
		ID:      "remove-price",
		Pattern: "DELETE /prices",
		Summary: "Remove a price",
	}
)

// UsagePeriod is the input of GetUsage.
type UsagePeriod struct {
	Days int `query:"days" doc:"Up to 366, and 30 if left out. Today is the last."`
}

// ByModel names a model in the query, since its name holds slashes, which some proxies decode in a path.
type ByModel struct {
	Model string `query:"model" required:"true" doc:"PROVIDER/MODEL"`
}
