package server_test

import (
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

func TestEachLevelDecidesWhoIsAsked(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "1", "../other/b", "2")
	denied := w.Ends(w.Send("Go", use("write_file", "path", "~/.bashrc", "content", "x")), "", "denied")
	w.Says(servertest.Calls(denied)[0].Result, "Not run", "auto would offer a card")

	level := "/workspaces/" + w.Workspace + "/level"
	w.Says(servertest.Refused(w, "confirmation_required", "PUT", level, wire.LevelChange{Level: "full"}).Detail,
		"Nothing asks", "cannot be undone")
	w.SetLevel("auto")
	turn := w.Send("Go", use("read_file", "path", "../other/b"), use("write_file", "path", "~/.bashrc", "content", "x"))
	w.Reject(w.Card(turn), wire.Reject{})
	w.Ends(turn, "", "done", "rejected")

	w.SetLevel("full")
	w.Ends(w.Send("Go", shell("rm a ../other/b"), use("read_file", "path", "~/.remit/token")), "", "done", "denied")
	w.Holds("a", gone, "../other/b", gone, "../.bashrc", gone)

	servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{LooserLevels: new(false)})
	servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{LooserLevels: new(true)})
	if got := servertest.Get[wire.Shield](w, level).Level; got != "ask" {
		t.Errorf("after the switch was off, the level is %s", got)
	}
}

func TestLoweringBitesAtOnceAndRaisingWaits(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("a", "1", "b", "2", "c", "3", "d", "4")
		w.SetLevel("full")
		held := shell("rm a")
		held.Hold = make(chan struct{})
		turn := w.Send("Go", held)
		servertest.Call[wire.Shield](w, "PUT", "/workspaces/"+w.Workspace+"/level", wire.LevelChange{Level: "ask"})
		close(held.Hold)
		w.Reject(w.Card(turn), wire.Reject{})
		w.Ends(turn, "", "rejected")

		turn = w.Send("Go", shell("rm b"), shell("rm c"), shell("rm d"))
		card := w.Card(turn)
		w.SetLevel("full")
		w.Allow(card, wire.Allow{})
		card = w.Card(turn) // this turn started at ask
		servertest.Refused(w, "confirmation_required", "POST", "/approvals/"+card.ID+"/allow", wire.Allow{Raise: card.RaiseTo})
		w.Allow(card, wire.Allow{Raise: card.RaiseTo, Confirm: true})
		w.Ends(turn, "", "done", "done", "done")
		w.Holds("a", "1", "d", gone)
	})
}

func TestAConversationIsNeverLooserThanItsWorkspace(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "1")
	level := "/conversations/" + w.Conversation + "/level"
	servertest.Refused(w, "invalid", "PUT", level, wire.LevelChange{Level: "auto", Confirm: true})
	w.SetLevel("full")
	servertest.Call[wire.Shield](w, "PUT", level, wire.LevelChange{Level: "ask"})
	turn := w.Send("Go", shell("rm a"))
	w.Reject(w.Card(turn), wire.Reject{})
	w.Ends(turn, "", "rejected")
	servertest.Refused(w, "confirmation_required", "PUT", level, wire.LevelChange{})

	w.NewConversation()
	servertest.Call[wire.Conversation](w, "PATCH", "/conversations/"+w.Conversation, wire.ConversationChange{ConfirmAll: new(true)})
	w.Says(w.Card(w.Send("Go", use("read_file", "path", "a"))).Reason, "confirms every call")
}
