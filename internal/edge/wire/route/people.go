package route

import "remit/internal/edge/wire"

// The routes of people, and how they sign in.
var (
	ListPeople = Route[Listing, wire.List[wire.Person]]{
		ID:      "list-people",
		Pattern: "GET /people",
		Summary: "List people",
	}
	InvitePerson = Route[WithBody[wire.NewPerson], wire.PersonLink]{
		ID:      "invite-person",
		Pattern: "POST /people",
		Summary: "Invite a person",
	}
	ChangePerson = Route[PersonToChange, wire.Person]{
		ID:      "change-person",
		Pattern: "PATCH /people/{id}",
		Summary: "Change a person",
	}
	RenewInvitation = Route[ByPerson, wire.PersonLink]{
		ID:      "renew-invitation",
		Pattern: "POST /people/{id}/invitation",
		Summary: "Renew an invitation",
	}
	RevokeInvitation = Route[ByPerson, None]{
		ID:      "revoke-invitation",
		Pattern: "DELETE /people/{id}/invitation",
		Summary: "Revoke an invitation",
	}
	MakeResetLink = Route[ByPerson, wire.PersonLink]{
		ID:      "make-reset-link",
		Pattern: "POST /people/{id}/reset",
		Summary: "Make a reset link",
	}
	HandOverOrg = Route[WithBody[wire.HandOver], None]{
		ID:      "hand-organisation-over",
		Pattern: "PUT /owner",
		Summary: "Hand the organisation over",
	}
	ChangeProfile = Route[WithBody[wire.ProfileChange], wire.Person]{
		ID:      "change-caller-profile",
		Pattern: "PATCH /me",
		Summary: "Change the caller's profile",
	}
	SetPassword = Route[WithBody[wire.PasswordChange], None]{
		ID:      "set-caller-password",
		Pattern: "PUT /me/password",
		Summary: "Set the caller's password",
	}
	SignIn = Route[WithBody[wire.SignIn], wire.Credential]{
		ID:      "sign-in",
		Pattern: "POST /sessions",
		Summary: "Sign in",
		Public:  true,
	}
	GetSignInProvider = Route[None, wire.OIDC]{
		ID:      "get-sign-in-provider",
		Pattern: "GET /settings/oidc",
		Summary: "Get the sign-in provider",
	}
	SetSignInProvider = Route[WithBody[wire.OIDCSetup], wire.OIDC]{
		ID:      "set-sign-in-provider",
		Pattern: "PUT /settings/oidc",
		Summary: "Set the sign-in provider",
	}
	RemoveSignInProvider = Route[None, None]{
		ID:      "remove-sign-in-provider",
		Pattern: "DELETE /settings/oidc",
		Summary: "Remove the sign-in provider",
	}
)

// ByPerson is the input of a route whose path names a person.
type ByPerson struct {
	Person string `path:"id" doc:"An id, an e-mail address or a name"`
}

// PersonToChange is the input of ChangePerson.
type PersonToChange struct {
	Person string `path:"id" doc:"An id, an e-mail address or a name"`
	Body   wire.PersonChange
}
