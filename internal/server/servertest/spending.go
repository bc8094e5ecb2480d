package servertest

import (
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
)

// InOwnWorkspace gives the world's person a managed workspace, and goes on in a conversation there.
func (w *World) InOwnWorkspace(name string) *World {
	w.Helper()
	made := Call[wire.Workspace](w, "POST", "/workspaces/managed", wire.NewWorkspace{Name: name})
	w.Workspace, w.Dir = made.ID, made.Folders[0]
	w.NewConversation()
	return w
}

// PriceInCents makes a model cost 0.01 for 100 tokens of input, and nothing for its output.
func (w *World) PriceInCents(model string) {
	w.Helper()
	Call[wire.Price](w, "PUT", "/prices", wire.NewPrice{Model: model, Input: "100", Output: "0"})
}

// Spend runs a turn that costs that much, if PriceInCents has priced its model. An empty name keeps the conversation's.
func (w *World) Spend(model string, cents int) {
	w.Helper()
	w.Ends(w.SendTurn(wire.NewTurn{Text: "Hello", Model: model}, modeltest.Reply{Text: "Hello.", Tokens: 100 * cents}), "")
}
