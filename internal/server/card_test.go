package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
)

func TestACardIsRejectedOrAllowed(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("docs/a", "1")
		turn := w.Send("Tidy up", shell("rm -r docs"), shell("rm -r docs"))
		first := w.Card(turn)
		if first.Class != "delete" || first.Verdict != "ask" || first.Steps != 1 ||
			time.Until(first.ExpiresAt).Round(10*time.Minute) != 30*time.Minute {
			w.Errorf("the card is %+v", first)
		}
		w.Reject(first, wire.Reject{Reason: "I still need them"})
		second := w.Card(turn)
		w.Holds("docs/a", "1")
		w.Says(w.Model.Last().Result(), "Not run", "I still need them")

		w.Says(servertest.Refused(w, "card_settled", "POST", "/approvals/"+first.ID+"/allow", wire.Allow{}).Detail, "has already rejected")
		servertest.Refused(w, "not_found", "POST", "/approvals/card_none/allow", wire.Allow{})
		servertest.Refused(w, "card_changed", "POST", "/approvals/"+second.ID+"/allow", wire.Decision{Digest: "another"})
		servertest.Refused(w, "not_found", "GET", "/approvals/"+second.ID+"/allow", none(nil))
		w.Holds("docs/a", "1")

		servertest.Call[wire.Card, none](w, "POST", "/approvals/"+second.ID+"/allow", nil)
		w.Ends(turn, "", "rejected", "done")
		w.Holds("docs/a", gone)
		if ended := servertest.Get[wire.List[wire.Card]](w, "/approvals?ended=true&limit=1"); len(ended.Items) != 1 ||
			ended.Items[0].State != "allowed" ||
			servertest.Get[wire.List[wire.Card]](w, "/approvals?ended=true&cursor="+ended.Next).Items[0].Rejection != "I still need them" {
			w.Errorf("the history starts with %+v", ended)
		}
	})
}

func TestTwentyAllowsRunTheCallOnce(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("f", "1")
		turn := w.Send("Go", shell("echo ran >> log; rm f"))
		card := w.Card(turn)
		var wins, conflicts atomic.Int32
		var clicks sync.WaitGroup
		for range 20 {
			clicks.Go(func() {
				switch _, problem := servertest.Try[wire.Card](w, "POST", "/approvals/"+card.ID+"/allow", wire.Allow{}); {
				case problem.Code == "":
					wins.Add(1)
				case problem.Status == http.StatusConflict:
					conflicts.Add(1)
				}
			})
		}
		clicks.Wait()
		w.Ends(turn, "", "done")
		w.Holds("log", "ran\n")
		if wins.Load() != 1 || conflicts.Load() != 19 {
			w.Errorf("%d answers won, and %d got a conflict", wins.Load(), conflicts.Load())
		}
	})
}

func TestTheIrreversibleTakesTwoStepsOnEveryPath(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("../other/a", "1", "../other/b", "2")
		turn := w.Send("Go", shell("rm ../other/a", "rm ../other/b"))
		cards := w.Cards(turn, 2)
		a, allow := cards[0], "/approvals/"+cards[0].ID+"/allow"
		servertest.Refused(w, "confirm_first", "POST", allow, wire.Allow{Confirm: true})
		servertest.Refused(w, "invalid", "POST", allow, wire.Allow{Confirm: true, Raise: "full"})
		servertest.Refused(w, "invalid", "POST", allow, wire.Decision{Remember: "workspace"})
		if again := w.Allow(w.Allow(a, wire.Allow{}), wire.Allow{}); again.State != "waiting" || !again.Begun {
			w.Errorf("after the first step twice, the card is %+v", again)
		}
		seen := []wire.Seen{{ID: a.ID}, {ID: cards[1].ID}}
		if got := servertest.Call[wire.Skipped](w, "POST", "/approvals/allow", wire.Batch{Cards: seen}); len(got.Skipped) != 2 {
			w.Errorf("allow all skipped %v", got.Skipped)
		}
		servertest.Call[wire.Shield](w, "PUT", "/workspaces/"+w.Workspace+"/level", wire.LevelChange{
			Level: "full", Confirm: true, Allow: seen,
		})
		w.Cards(turn, 2)
		w.Holds("../other/a", "1")

		w.Allow(a, wire.Allow{Confirm: true})
		w.Reject(w.Allow(cards[1], wire.Allow{}), wire.Reject{})
		w.Ends(turn, "", "done", "rejected")
		w.Holds("../other/a", gone, "../other/b", "2")
	})
}

func TestAGroupRunsInOrderAndEachPreviewAssumesTheOnesBefore(t *testing.T) {
	servertest.Each(t, func(w *world) {
		turn := w.Send("Go", modeltest.Use(
			modeltest.Tool("write_file", "path", "run.sh", "content", "one\n"),
			modeltest.Tool("edit_file", "path", "run.sh", "old", "one", "new", "two"),
			modeltest.Tool("edit_file", "path", "run.sh", "old", "absent", "new", "three"),
			modeltest.Shell("cp run.sh copy"),
		))
		cards := w.Cards(turn, 2)
		w.Says(cards[1].Preview.Diff, "-one\n+two\n")
		if blocked := servertest.Calls(w.Rest(turn))[2]; blocked.Status != "blocked" || blocked.Card != "" {
			w.Errorf("the invalid call is %+v", blocked)
		}
		w.Allow(cards[1], wire.Allow{})
		w.Card(turn)
		w.Holds("run.sh", gone, "copy", gone)
		got := servertest.Call[wire.Skipped](w, "POST", "/approvals/allow",
			wire.Batch{Cards: []wire.Seen{{ID: cards[0].ID, Digest: cards[0].Digest}, {ID: cards[1].ID}}})
		w.Ends(turn, "", "done", "done", "invalid", "done")
		w.Holds("copy", "two\n")
		if !slices.Equal(got.Skipped, []string{cards[1].ID}) {
			w.Errorf("skipped %v", got.Skipped)
		}
	})
}

func TestAnApprovalDoesNotOutliveWhatItShowed(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("run.sh", "one\n", "a.log", "a", "keep/b", "b")
		turn := w.Send("Go", use("edit_file", "path", "run.sh", "old", "one", "new", "two"), shell("rm *.log"))
		shown := w.Card(turn)
		w.Write("run.sh", "one\nmine\n")
		w.Allow(shown, wire.Allow{})
		renewed := w.Card(turn)
		w.Holds("run.sh", "one\nmine\n")
		w.Says(renewed.Preview.Diff, " mine")
		if old := servertest.Get[wire.Card](w, "/approvals/"+shown.ID); old.State != "stale" || renewed.ID == shown.ID {
			w.Errorf("the old card is %s", old.State)
		}
		w.Allow(renewed, wire.Allow{})

		shown = w.Card(turn)
		w.Write("new.log", "n")
		w.Allow(shown, wire.Allow{})
		w.Reject(w.Card(turn), wire.Reject{})
		w.Ends(turn, "", "done", "rejected")
		w.Holds("run.sh", "two\nmine\n", "a.log", "a", "new.log", "n")
	})
}

func TestAnApprovalDoesNotCoverAFileThatCameAfterIt(t *testing.T) {
	w := newWorld(t)
	w.Write("docs/a", "1")
	turn := w.Send("!rm -r docs")
	shown := w.Card(turn)
	w.Says(shown.Preview.Notes[0], "holds 1 file")
	w.Write("docs/new", "mine")
	w.Allow(shown, wire.Allow{})
	w.Says(w.Card(turn).Preview.Notes[0], "holds 2 files")
	w.Holds("docs/new", "mine")
}

func TestALinkSwappedAfterTheCardIsJudgedAgain(t *testing.T) {
	w := newWorld(t)
	w.Write("../other/a", "theirs")
	link := filepath.Join(w.Dir, "link")
	servertest.Must(t, os.Symlink("../other/a", link))
	turn := w.Send("Go", use("read_file", "path", "link"))
	card := w.Card(turn)
	servertest.Must(t, os.Remove(link))
	servertest.Must(t, os.Symlink("../.remit/token", link))
	w.Allow(card, wire.Allow{})
	w.Ends(turn, "", "denied")
	w.Says(w.Model.Last().Result(), "Not run", "forbidden")
}

func TestAnEditedCallIsJudgedAfresh(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("a", "1", "b", "2", "../other/c", "3")
		turn := w.Send("Go", shell("rm ../other/c"))
		card := w.Allow(w.Card(turn), wire.Allow{})
		edit := "/approvals/" + card.ID + "/edit"
		command := func(line string) wire.Edit { return wire.Edit{Arguments: wire.JSON(modeltest.Shell(line).Args)} }
		servertest.Refused(w, "denied", "POST", edit, command("cat ~/.remit/token"))
		servertest.Refused(w, "invalid", "POST", edit, wire.Edit{Arguments: wire.JSON(`{"comand":"ls"}`)})
		if edited := servertest.Call[wire.Card](w, "POST", edit, command("rm ../other/c a")); edited.Begun || edited.Steps != 2 {
			w.Errorf("an edit kept the first step: %+v", edited)
		}
		edited := servertest.Call[wire.Card](w, "POST", edit, command("rm b"))
		servertest.Refused(w, "card_changed", "POST", "/approvals/"+card.ID+"/allow", wire.Decision{Digest: card.Digest})
		w.Allow(edited, wire.Allow{Decision: wire.Decision{Digest: edited.Digest}})
		w.Ends(turn, "", "done")
		w.Holds("a", "1", "b", gone, "../other/c", "3")
		w.Says(w.Model.Last().Result(), "the user changed this call's arguments", "rm b")
	})
}

func TestAnInstructionDecidesNothing(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("a", "1")
		turn := w.Send("Go", shell("rm a"))
		w.Card(turn)
		servertest.Refused(w, "turn_running", "POST", "/conversations/"+w.Conversation+"/turns", wire.NewTurn{Text: "Another"})
		servertest.Call[none](w, "POST", "/conversations/"+w.Conversation+"/instructions", wire.Instruction{Text: "Then write a note"})
		w.Allow(w.Card(turn), wire.Allow{})
		w.Ends(turn, "", "done")
		if said := w.Model.Last().Said; !slices.Equal(said, []string{"Go", "Then write a note"}) {
			w.Errorf("the model read %q", said)
		}
	})
}

func TestACardExpiresForGoodAndCanBeAskedAgain(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("a", "1")
		turn := w.Send("Go", shell("rm a", "echo x > after"))
		servertest.Eventually(w.T, "the card to expire", func() bool { return w.Rest(turn).State == "failed" })
		expired := servertest.Calls(w.Ends(turn, "expired", "expired", "not run"))[0].Card
		w.Says(servertest.Refused(w, "card_settled", "POST", "/approvals/"+expired+"/allow", wire.Allow{}).Detail, "expired")
		w.Holds("a", "1", "after", gone)

		servertest.Must(w.T, w.Server.Close())
		w.Config.CardLife = 0
		w.Start()
		again := servertest.Call[wire.Turn, none](w, "POST", "/turns/"+turn+"/again", nil).ID
		w.Allow(w.Card(again), wire.Allow{})
		w.Ends(again, "", "done", "done")
		w.Holds("a", gone, "after", "x\n")
		servertest.Refused(w, "asked_again", "POST", "/turns/"+turn+"/again", none(nil))
	}, func(c *server.Config) { c.CardLife = 200 * time.Millisecond })
}

func TestATurnThatCannotWaitFails(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "1")
	w.Says(w.Ends(w.SendTurn(wire.NewTurn{Text: "Go", OnAsk: "fail"}, shell("rm a")), "needs_approval", "expired").Detail, "rm a")
	w.Holds("a", "1")
	if len(servertest.Get[wire.List[wire.Card]](w, "/approvals").Items) > 0 {
		t.Error("a card is left in the inbox")
	}
}

func TestNothingRunsIfItCannotBeRecorded(t *testing.T) {
	servertest.Each(t, func(w *world) {
		hold := make(chan struct{})
		reply := shell("echo x > f")
		reply.Hold = hold
		turn := w.Send("Go", reply)
		storetest.Exec(w.T, w.Server.DB, "ALTER TABLE audit_entries RENAME TO audit_away")
		close(hold)
		servertest.Eventually(w.T, "the call to be asked for", func() bool {
			return len(servertest.Calls(servertest.Get[wire.Turn](w, "/turns/"+turn))) > 0
		})
		time.Sleep(300 * time.Millisecond) // long enough for it to run, if it could
		w.Holds("f", gone)
	})
}

func TestAnAgentDecidesNothing(t *testing.T) {
	w := newWorld(t)
	w.Write(".env", "KEY=hunter22\n")
	person := w.Token
	w.Token = w.Agent().Token
	w.NewConversation()
	turn := w.Send("Go", use("write_file", "path", ".env", "content", "KEY=\n"))
	card := w.Card(turn)
	for path, body := range map[string]string{
		"POST /approvals/" + card.ID + "/allow":           `{}`,
		"POST /approvals/" + card.ID + "/reject":          `{}`,
		"POST /approvals/" + card.ID + "/edit":            `{"arguments":{}}`,
		"POST /approvals/allow":                           `{"cards":[]}`,
		"PUT /workspaces/" + w.Workspace + "/level":       `{"level":"full","confirm":true}`,
		"PATCH /workspaces/" + w.Workspace:                `{"max_calls":9}`,
		"DELETE /workspaces/" + w.Workspace + "/rules":    `null`,
		"PUT /workspaces/" + w.Workspace + "/variables/A": `{"value":"b"}`,
		"PATCH /conversations/" + w.Conversation:          `{"confirm_all":false}`,
		"PATCH /settings":                                 `{}`,
		"POST /links":                                     `null`,
		"POST /credentials":                               `{"name":"a","kind":"token"}`,
		"POST /system/stop":                               `null`,
		"PUT /system/environment":                         `{}`,
		"PUT /providers/a":                                `{"format":"openai"}`,
		"GET /audit":                                      `null`,
	} {
		method, path := splitRoute(path)
		servertest.Refused(w, "person_required", method, path, wire.JSON(body))
	}
	if card.Preview.Diff != "" {
		t.Errorf("an agent sees %q", card.Preview.Diff)
	}
	w.Token = person
	w.Says(w.Card(turn).Preview.Diff, "-KEY=hunter22")
}
