package route

import "remit/internal/edge/wire"

// The routes of the server itself.
var (
	GetSystem = Route[None, wire.System]{
		ID:      "describe-server",
		Pattern: "GET /system",
		Summary: "Describe the server",
	}
	StopServer = Route[None, None]{
		ID:      "stop-server",
		Pattern: "POST /system/stop",
		Summary: "Stop the server",
	}
	OfferProviderVariables = Route[WithBody[wire.Environment], None]{
		ID:      "offer-provider-variables",
		Pattern: "PUT /system/environment",
		Summary: "Offer provider variables",
	}
)
