package server_test

import (
	"sync"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

func command(line string) wire.NewAction {
	return wire.NewAction{Tool: "shell", Arguments: wire.JSON(`{"command":"` + line + `"}`)}
}

// attempt makes an external agent's call without waiting, and checks where it then stands.
func attempt(agent *world, action wire.NewAction, state string) wire.Action {
	agent.Helper()
	got := servertest.Call[wire.Action](agent, "POST", "/actions?wait=0", action)
	if got.State != state {
		agent.Fatalf("%s: got %+v, want it %s", action.Arguments, got, state)
	}
	return got
}

func bind(w, agent *world, tools ...string) wire.Grant {
	w.Helper()
	request := servertest.Tools(tools...)
	request.BindCode = true
	g := w.Grant(request)
	servertest.Call[wire.Binding](agent, "POST", "/bindings", wire.BindCode{Code: g.BindCode})
	return g
}

func turnsOf(w *world) []wire.PastTurn {
	return servertest.Get[wire.List[wire.PastTurn]](w, "/workspaces/"+w.Workspace+"/turns").Items
}

func TestRetriesAtOnceShareOneCardAndOneRun(t *testing.T) {
	servertest.Each(t, func(w *world) {
		agent, other, action := w.Agent(), w.Agent(), command("echo ran >> log")
		var retries sync.WaitGroup
		for range 8 {
			retries.Go(func() {
				if got, problem := servertest.Try[wire.Action](agent, "POST", "/actions?wait=0", action); got.State != "waiting" {
					w.Errorf("got %+v, %+v", got, problem)
				}
			})
		}
		retries.Wait()
		theirs := attempt(other, action, "waiting")
		cards := servertest.Get[wire.List[wire.Card]](w, "/approvals").Items
		if len(cards) != 2 || cards[1].ID != theirs.ID {
			w.Fatalf("the cards are %+v", cards)
		}
		w.Allow(cards[0], wire.Allow{})
		for range 8 {
			retries.Go(func() {
				if got, problem := servertest.Try[wire.Action](agent, "POST", "/actions?wait=1m", action); got.State != "done" {
					w.Errorf("got %+v, %+v", got, problem)
				}
			})
		}
		retries.Wait()
		attempt(other, action, "waiting")
		servertest.Refused[none](other, "not_found", "GET", "/actions/"+cards[0].ID+"?wait=0", nil)
		w.Holds("log", "ran\n")
	})
}

func TestARetryFindsACardThatFollowedCallsWithoutOne(t *testing.T) {
	servertest.Each(t, func(w *world) {
		agent := w.Agent()
		bind(w, agent, "shell")
		attempt(agent, command("touch a"), "done")
		attempt(agent, command("ls"), "done")
		first := attempt(agent, command("rm a"), "waiting")
		attempt(agent, command("ls"), "done")
		if again := attempt(agent, command("rm a"), "waiting"); again.ID != first.ID {
			w.Errorf("the retry has the card %s, and the call %s", again.ID, first.ID)
		}
		w.Holds("a", "")
	})
}

func TestAnExternalCardAndItsApprovalExpire(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, func(c *server.Config) { c.CardLife = 2 * time.Second })
	agent := w.Agent()
	approved := attempt(agent, command("touch approved"), "waiting")
	w.Allow(wire.Card{ID: approved.ID}, wire.Allow{})
	ignored := attempt(agent, command("touch ignored"), "waiting")
	for _, id := range []string{ignored.ID, approved.ID} {
		servertest.Eventually(t, "its end", func() bool {
			return servertest.Get[wire.Action](agent, "/actions/"+id+"?wait=0").State == "denied"
		})
	}
	if again := attempt(agent, command("touch approved"), "waiting"); again.ID == approved.ID {
		t.Error("the retry joined the old card")
	}
	w.Holds("approved", gone, "ignored", gone)
}

func TestAnIdleAgentsTurnEndsButNotWhileACardWaits(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "A")
	agent := w.Agent()
	bind(w, agent, "shell")
	tend := func(after time.Duration, want string) {
		t.Helper()
		servertest.Must(t, w.Server.Parts.External.EndIdleTurns(w.Context(), time.Now().Add(after)))
		if turn := turnsOf(w)[0]; turn.State != want {
			t.Fatalf("after %v the turn is %s", after, turn.State)
		}
	}
	attempt(agent, command("touch first"), "done")
	tend(4*time.Minute, "running")
	card := attempt(agent, command("rm a"), "waiting")
	tend(6*time.Minute, "running")
	w.Reject(wire.Card{ID: card.ID}, wire.Reject{})
	tend(6*time.Minute, "succeeded")

	attempt(agent, command("touch second"), "done")
	servertest.Call[wire.Undo](w, "POST", "/undos", wire.UndoRequest{Turn: turnsOf(w)[0].ID})
	w.Holds("first", "", "second", gone, "a", "A")
}

func TestStopEndsAnExternalAgentsCommand(t *testing.T) {
	w := newWorld(t)
	agent := w.Agent()
	bind(w, agent, "shell")
	result := make(chan wire.Action)
	go func() {
		got, _ := servertest.Try[wire.Action](agent, "POST", "/actions", command("touch began; sleep 300; touch ended"))
		result <- got
	}()
	servertest.Eventually(t, "the command", func() bool { return w.Content("began") != gone })
	servertest.Call[none, none](w, "POST", "/turns/"+turnsOf(w)[0].ID+"/stop", nil)
	if got := <-result; got.State != "done" || !got.Failed {
		t.Errorf("got %+v", got)
	}
	w.Holds("ended", gone)
}

func TestAnAgentWhoseGrantEndedFallsBackToNothing(t *testing.T) {
	w := newWorld(t)
	w.SetLevel("full")
	agent := w.Agent()
	early := attempt(agent, command("touch early"), "waiting")
	g := bind(w, agent, "shell")
	servertest.Refused[none](w, "card_settled", "POST", "/approvals/"+early.ID+"/allow", nil)
	servertest.Refused(w.Agent(), "code_spent", "POST", "/bindings", wire.BindCode{Code: g.BindCode})
	servertest.Refused[none](w, "grant_active", "POST", "/grants/"+g.ID+"/release", nil)
	attempt(agent, command("touch bound"), "done")

	revoke(w, g)
	w.Says(attempt(agent, command("touch late"), "denied").Reason, "revoked")
	servertest.Refused[none](agent, "person_required", "POST", "/grants/"+g.ID+"/release", nil)
	servertest.Call[none, none](w, "POST", "/grants/"+g.ID+"/release", nil)
	attempt(agent, command("touch late"), "waiting")
	w.Holds("early", gone, "bound", "", "late", gone)
}

func TestEachCardNamesItsAgentWhoIsToldOfAnEdit(t *testing.T) {
	w := newWorld(t)
	agent := w.Agent()
	attempt(agent, command("touch first"), "waiting")
	id := servertest.Call[wire.Action](agent, "POST", "/actions?wait=0&client=Editor", command("touch a")).ID
	card := servertest.Call[wire.Card](w, "POST", "/approvals/"+id+"/edit", wire.Edit{Arguments: wire.JSON(`{"command":"touch b"}`)})
	w.Allow(card, wire.Allow{})
	if card.Agent != "Editor" {
		t.Errorf("the card is from %q", card.Agent)
	}
	w.Says(attempt(agent, command("touch a"), "done").Note, "changed this call's arguments", "touch b")
	w.Holds("a", gone, "b", "")
}
