package route

import "remit/internal/edge/wire"

// The routes of cards.
var (
	ListCards = Route[CardFilter, wire.List[wire.Card]]{
		ID:      "list-cards",
		Pattern: "GET /approvals",
		Summary: "List cards",
	}
	GetCard = Route[ByID, wire.Card]{
		ID:      "get-card",
		Pattern: "GET /approvals/{id}",
		Summary: "Get a card",
	}
	AllowCard = Route[ByIDWithBody[*wire.Allow], wire.Card]{
		ID:      "allow-card",
		Pattern: "POST /approvals/{id}/allow",
		Summary: "Allow a card",
	}
	RejectCard = Route[ByIDWithBody[*wire.Reject], wire.Card]{
		ID:      "reject-card",
		Pattern: "POST /approvals/{id}/reject",
		Summary: "Reject a card",
	}
	EditCard = Route[ByIDWithBody[wire.Edit], wire.Card]{
		ID:      "edit-card-call",
		Pattern: "POST /approvals/{id}/edit",
		Summary: "Edit a card's call",
	}
	AllowCards = Route[WithBody[wire.Batch], wire.Skipped]{
		ID:      "allow-several-cards",
		Pattern: "POST /approvals/allow",
		Summary: "Allow several cards",
	}
	RejectCards = Route[WithBody[wire.Batch], wire.Skipped]{
		ID:      "reject-several-cards",
		Pattern: "POST /approvals/reject",
		Summary: "Reject several cards",
	}
)

// CardFilter is the input of ListCards.
type CardFilter struct {
	Paging
	Ended  bool `query:"ended" doc:"List the cards that have ended, the latest first, instead of those that wait, the oldest first"`
	Others bool `query:"others" doc:"List the cards that wait for colleagues in your workspaces, which you can only read"`
}
