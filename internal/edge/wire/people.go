package wire

import "time"

// A Person belongs to the organisation, or is invited to it.
type Person struct {
	ID           string    `json:"id"`
	Name         string    `json:"name"`
	Email        string    `json:"email"`
	Role         string    `json:"role"`
	Active       bool      `json:"active"`
	JoinedAt     time.Time `json:"joined_at,omitzero" doc:"Absent while they are only invited"`
	InvitedUntil time.Time `json:"invited_until,omitzero" doc:"The end of an open invitation, for admins"`
}

// A NewPerson is someone to invite.
type NewPerson struct {
	Name  string `json:"name"`
	Email string `json:"email"`
	Role  string `json:"role" doc:"admin, editor, member, viewer, demo or finance"`
}

// A ProfileChange sets the fields that it holds.
type ProfileChange struct {
	Name  *string `json:"name,omitempty"`
	Email *string `json:"email,omitempty"`
}

// A PersonChange sets the fields that it holds.
type PersonChange struct {
	ProfileChange
	Role   *string `json:"role,omitempty"`
	Active *bool   `json:"active,omitempty"`
}

// A PersonLink is an invitation or a reset link. It works once, and is never shown again.
type PersonLink struct {
	Person    Person    `json:"person"`
	URL       string    `json:"url"`
	Code      string    `json:"code" doc:"The one in the URL"`
	ExpiresAt time.Time `json:"expires_at"`
	Mailed    bool      `json:"mailed" doc:"Set if the link is also on its way by e-mail"`
}

// A HandOver names the next owner.
type HandOver struct {
	Person  string `json:"person" doc:"An id, an e-mail address or a name"`
	Confirm bool   `json:"confirm,omitempty"`
}

// A PasswordChange sets the caller's password.
type PasswordChange struct {
	Current  string `json:"current,omitempty" doc:"Needed if there is one"`
	Password string `json:"password"`
}

// A SignIn starts a session.
type SignIn struct {
	Email string `json:"email,omitempty"`

	Code string `json:"code,omitempty" doc:"Of an invitation or a reset link, instead of the address. The password is then the new one."`

	Password string `json:"password"`
}

// An OIDCSetup names the provider that signs people in by OpenID Connect.
type OIDCSetup struct {
	Label        string   `json:"label,omitempty" doc:"On the sign-in button"`
	Issuer       string   `json:"issuer"`
	ClientID     string   `json:"client_id"`
	ClientSecret string   `json:"client_secret,omitempty" doc:"Never shown. Leave it out to keep it."`
	Domains      []string `json:"domains,omitempty" doc:"Verified addresses at these may register by themselves"`
	Role         string   `json:"role,omitempty" doc:"Of those who register; member if left out"`
}

// OIDC is the provider, without its secret. Its issuer is empty if there is none.
type OIDC struct {
	OIDCSetup
	RedirectURL string `json:"redirect_url" doc:"To register with the provider"`
}
