package servertest

import (
	"strings"

	"remit/internal/edge/wire"
)

// Password is that of everyone who joins.
const Password = "correct horse battery"

// Email returns the address that Join gives a person of that name.
func Email(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, " ", ".")) + "@example.test"
}

// Join invites a person, who accepts. It returns a copy of the world whose requests carry their personal token.
func (w *World) Join(name, role string) *World {
	w.Helper()
	invitation := Call[wire.PersonLink](w, "POST", "/people", wire.NewPerson{Name: name, Email: Email(name), Role: role})
	theirs := *w
	theirs.Token = Call[wire.Credential](w, "POST", "/sessions", wire.SignIn{Code: invitation.Code, Password: Password}).Secret
	theirs.Token = Call[wire.Credential](&theirs, "POST", "/credentials", wire.NewToken{Name: "Tests", Kind: "token"}).Secret
	return &theirs
}

// Me returns the id of the person whose token the world's requests carry.
func (w *World) Me() string {
	w.Helper()
	return Get[wire.Actor](w, "/me").ID
}
