package route

import "remit/internal/edge/wire"

// The routes of the mail server, channels and the outbox.
var (
	GetMailServer = Route[None, wire.MailServer]{
		ID:      "show-mail-server",
		Pattern: "GET /mail",
		Summary: "Show the mail server",
	}
	SetMailServer = Route[WithBody[wire.MailServer], None]{
		ID:      "set-mail-server",
		Pattern: "PUT /mail",
		Summary: "Set the mail server",
	}
	RemoveMailServer = Route[None, None]{
		ID:      "remove-mail-server",
		Pattern: "DELETE /mail",
		Summary: "Remove the mail server",
	}
	SendTestMail = Route[WithBody[wire.MailTest], None]{
		ID:      "send-test-mail",
		Pattern: "POST /mail/test",
		Summary: "Send a test mail",
	}
	ListChannels = Route[Listing, wire.List[wire.Channel]]{
		ID:      "list-channels",
		Pattern: "GET /channels",
		Summary: "List channels",
	}
	AddChannel = Route[WithBody[wire.NewChannel], wire.Channel]{
		ID:      "add-channel",
		Pattern: "POST /channels",
		Summary: "Add a channel",
	}
	ChangeChannel = Route[ByIDWithBody[wire.ChannelChange], wire.Channel]{
		ID:      "change-channel",
		Pattern: "PATCH /channels/{id}",
		Summary: "Change a channel",
	}
	TestChannel = Route[ByID, None]{
		ID:      "test-channel",
		Pattern: "POST /channels/{id}/test",
		Summary: "Test a channel",
	}
	DeleteChannel = Route[ByID, None]{
		ID:      "delete-channel",
		Pattern: "DELETE /channels/{id}",
		Summary: "Delete a channel",
	}
	ListDeliveries = Route[Paging, wire.List[wire.Delivery]]{
		ID:      "list-deliveries",
		Pattern: "GET /deliveries",
		Summary: "List deliveries",
	}
)
