package server_test

import (
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func TestAlwaysCoversAnEqualCallOfTheSameReply(t *testing.T) {
	servertest.Each(t, alwaysCoversAnEqualCall)
}

func alwaysCoversAnEqualCall(w *world) {
	// The first call deletes the folder, so the second is no longer what its card showed.
	const clean = "rm -rf build && echo ran >> log"
	w.Write("build/a.o", "1", "src/main.c", "x")
	turn := w.Send("Go", shell(clean, clean, "rm -rf build src"))
	cards := w.Cards(turn, 3)
	w.Allow(cards[0], wire.Allow{Decision: remembering("workspace", "")})
	w.Says(servertest.Refused(w, "card_settled", "POST", "/approvals/"+cards[1].ID+"/reject", wire.Reject{}).Detail, "remembered decision")

	last := w.Card(turn)
	w.Says(last.Summary, "build src")
	w.Reject(last, wire.Reject{})
	w.Ends(turn, "", "done", "done", "rejected")
	w.Holds("log", "ran\nran\n", "src/main.c", "x")
	if second := servertest.Get[wire.Card](w, "/approvals/"+cards[1].ID); second.State != "covered" {
		w.Errorf("the second card is %s", second.State)
	}
}

func TestARememberedRejectionCoversTheOtherCards(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "1")
	turn := w.Send("Go", shell("rm a", "unlink ./a"))
	w.Reject(w.Cards(turn, 2)[1], wire.Reject{Decision: remembering("conversation", "")})
	w.Ends(turn, "", "denied", "rejected")
	w.Holds("a", "1")
}

func TestACoveredCallAsksAgainOnceItsRuleIsRemoved(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "1", "b", "2")
	turn := w.Send("Go", shell("rm -f a", "rm b", "rm -f a; echo ran > log"))
	cards := w.Cards(turn, 3)
	w.Allow(cards[0], wire.Allow{Decision: remembering("workspace", "")})
	between := w.Card(turn)
	servertest.Call[none, none](w, "DELETE", "/workspaces/"+w.Workspace+"/rules", nil)
	w.Reject(between, wire.Reject{})
	w.Reject(w.Card(turn), wire.Reject{})
	w.Ends(turn, "", "done", "rejected", "rejected")
	w.Holds("log", gone)
}

func TestAllowOnceCoversNoOtherCard(t *testing.T) {
	w := newWorld(t)
	const line = "rm -f a; echo ran >> log"
	turn := w.Send("Go", shell(line, line))
	w.Allow(w.Cards(turn, 2)[0], wire.Allow{})
	w.Card(turn)
	w.Holds("log", "ran\n")
}

func TestAlwaysCoversTheOtherSubAgents(t *testing.T) {
	servertest.Each(t, func(w *world) {
		subAgents(w, func(name string) modeltest.Reply { return shell("rm -f old && echo ran > " + name) })
		turn := coordinate(w, "Go", delegating("api", "docs"))
		w.Allow(w.Cards(turn, 2)[0], wire.Allow{Decision: remembering("conversation", "")})
		w.Ends(turn, "", "done", "done", "done")
		w.Holds("api", "ran\n", "docs", "ran\n")
	})
}
