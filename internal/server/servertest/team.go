package servertest

import (
	"cmp"

	"remit/internal/account/org"
	"remit/internal/edge/wire"
)

// Actor returns who the world's requests act as.
func (w *World) Actor() org.Actor {
	w.Helper()
	who, err := w.Server.Parts.Org.Authenticate(w.Context(), w.Token)
	Must(w.T, err)
	return who
}

// Agent returns a copy of the world whose requests carry a new credential of the person's agent.
func (w *World) Agent() *World {
	w.Helper()
	agent := *w
	agent.Token = Call[wire.Credential](w, "POST", "/credentials", wire.NewToken{Name: "An agent", Kind: "agent"}).Secret
	return &agent
}

// NewWorkspace goes on in a new managed workspace of the person's own.
func (w *World) NewWorkspace(name string) *World {
	w.Helper()
	made, err := w.Server.Parts.Workspaces.Manage(w.Context(), w.Actor(), name)
	Must(w.T, err)
	w.Workspace, w.Dir = made.ID, made.Root
	w.NewConversation()
	return w
}

// Grant goes on in a conversation with a new grant: a new one in the workspace, unless the request says otherwise.
func (w *World) Grant(g wire.NewGrant) wire.Grant {
	w.Helper()
	g.Workspace, g.Limit = w.Workspace, cmp.Or(g.Limit, "5")
	issued := Call[wire.Grant](w, "POST", "/grants", g)
	w.Conversation = issued.Conversation
	return issued
}

// Tools is a request for a grant of those tools.
func Tools(names ...string) wire.NewGrant {
	return wire.NewGrant{Scope: wire.Scope{Tools: names, Environments: []string{"dev"}}}
}

// SetMode sets the conversation's mode.
func (w *World) SetMode(mode string) {
	w.Helper()
	Call[wire.Conversation](w, "PATCH", "/conversations/"+w.Conversation, wire.ConversationChange{Mode: &mode})
}
