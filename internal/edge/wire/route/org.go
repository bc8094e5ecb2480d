package route

import "remit/internal/edge/wire"

// The routes of the organisation's settings, and the caller's credentials.
var (
	GetSettings = Route[None, wire.Settings]{
		ID:      "get-settings",
		Pattern: "GET /settings",
		Summary: "Get the settings",
	}
	ChangeSettings = Route[WithBody[wire.SettingsChange], wire.Settings]{
		ID:      "change-settings",
		Pattern: "PATCH /settings",
		Summary: "Change the settings",
	}
	GetMe = Route[None, wire.Actor]{
		ID:      "describe-caller",
		Pattern: "GET /me",
		Summary: "Describe the caller",
	}
	MakeSignInLink = Route[None, wire.Link]{
		ID:      "make-sign-in-link",
		Pattern: "POST /links",
		Summary: "Make a sign-in link",
	}
	ListCredentials = Route[Listing, wire.List[wire.Credential]]{
		ID:      "list-credentials",
		Pattern: "GET /credentials",
		Summary: "List credentials",
	}
	MakeToken = Route[WithBody[wire.NewToken], wire.Credential]{
		ID:      "make-token",
		Pattern: "POST /credentials",
		Summary: "Make a token",
	}
	RevokeCredential = Route[ByID, None]{
		ID:      "revoke-credential",
		Pattern: "DELETE /credentials/{id}",
		Summary: "Revoke a credential",
	}
)
