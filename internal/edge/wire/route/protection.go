package route

import "remit/internal/edge/wire"

// The routes of the protection of personal data.
var (
	GetProtection = Route[None, wire.Protection]{
		ID:      "show-protection-of-personal-data",
		Pattern: "GET /protection",
		Summary: "Show the protection of personal data",
	}
	SetProtection = Route[WithBody[wire.Protection], None]{
		ID:      "set-protection-of-personal-data",
		Pattern: "PUT /protection",
		Summary: "Set the protection of personal data",
	}
	TryProtection = Route[WithBody[wire.Sample], wire.Sample]{
		ID:      "mask-sample-text",
		Pattern: "POST /protection/try",
		Summary: "Mask a sample text",
	}
)
