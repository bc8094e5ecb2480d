package server_test

import (
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

func remembering(scope, reach string) wire.Decision {
	return wire.Decision{Remember: scope, Reach: reach}
}

func TestARememberedAllowCoversOnlyItsFindings(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("Makefile", "all:\n\tmkdir -p build; touch build/a.o build/b.o\n", "src/main.c", "x")
		const build = "make && rm build/a.o"
		turn := w.Send("Go", shell(build), shell(build), shell("make && rm -r src"),
			shell("rm -f build/a.o && rm build/b.o"), shell("rm -f build/c.o"))
		card := w.Card(turn)
		if got := card.RememberAllow; len(got) != 2 || got[0].Words != "deleting build/a.o" || got[1].Words != "deleting under build/" {
			w.Errorf("the offers are %+v", got)
		}
		w.Allow(card, wire.Allow{Decision: remembering("workspace", "")})
		card = w.Card(turn)
		w.Says(card.Summary, "rm -r src")
		w.Reject(card, wire.Reject{})
		w.Allow(w.Card(turn), wire.Allow{Decision: remembering("conversation", "wider")})
		w.Ends(turn, "", "done", "done", "rejected", "done", "done")
		w.Holds("src/main.c", "x")

		w.NewConversation()
		turn = w.Send("Go", shell(build), shell("rm build/b.o"), shell(build))
		card = w.Card(turn)
		w.Says(card.Summary, "b.o")
		rules := "/workspaces/" + w.Workspace + "/rules"
		all := servertest.Get[wire.List[wire.Rule]](w, rules).Items
		if len(all) != 2 || all[1].Words != "Allow deleting build/a.o" || all[0].Scope != "conversation" {
			w.Fatalf("the rules are %+v", all)
		}
		servertest.Call[none, none](w, "DELETE", rules+"/"+all[1].ID, nil)
		w.Reject(card, wire.Reject{})
		w.Says(w.Card(turn).Summary, build)
	})
}

func TestARememberedRejectionHoldsAtEveryLevelAndSpelling(t *testing.T) {
	servertest.Each(t, func(w *world) {
		w.Write("a", "1")
		turn := w.Send("Go", shell("git push", "rm a"))
		for _, card := range w.Cards(turn, 2) {
			w.Reject(card, wire.Reject{Decision: remembering("workspace", "")})
		}
		w.Ends(turn, "", "rejected", "rejected")
		w.SetLevel("full")
		again := shell("(CI=1 nice git push)", `sh -c "/usr/bin/git -C . push origin main"`,
			"git push --force", "unlink ./a", "git --version")
		turn = w.Send("Go", again, use("delete_file", "path", w.Dir+"/a"))
		w.Says(servertest.Calls(w.Ends(turn, "", "denied", "denied", "denied", "denied", "done", "denied"))[0].Result,
			"A remembered decision rejects")
		w.Holds("a", "1")

		servertest.Call[none, none](w, "DELETE", "/workspaces/"+w.Workspace+"/rules", nil)
		w.Ends(w.Send("Go", shell("rm a")), "", "done")
	})
}

func TestWhatIsUnknownCannotBeRememberedAsAllowed(t *testing.T) {
	w := newWorld(t)
	for _, card := range w.Cards(w.Send("Go", shell(`rm -f "$SOMETHING"`, `$SOMETHING x`)), 2) {
		servertest.Refused(w, "invalid", "POST", "/approvals/"+card.ID+"/allow", remembering("workspace", ""))
		if len(card.RememberAllow) > 0 {
			t.Errorf("%s offers %+v", card.Summary, card.RememberAllow)
		}
	}
}

func TestARejectedReadIsHiddenFromScriptsAtEveryLevel(t *testing.T) {
	w := newWorld(t)
	if !w.Server.Parts.System.Sandbox.Tier.Masks() {
		testenv.Missing(t, "this machine's sandbox cannot hide a file in the workspace")
	}
	w.Write(".env", "KEY=inside", "../other/notes", "KEY=outside", "../other/open", "KEY=open", "show", "cat .env ../other/*; true")
	turn := w.Send("Go", shell("cat .env", "cat ../other/notes"))
	for _, card := range w.Cards(turn, 2) {
		w.Reject(card, wire.Reject{Decision: remembering("workspace", "")})
	}
	w.Rest(turn)
	w.SetLevel("full")
	if got := servertest.Calls(w.Ends(w.Send("!sh show"), "", "done"))[0].Result; strings.Count(got, "KEY=") != 1 ||
		!strings.Contains(got, "KEY=open") {
		t.Errorf("the script read %q", got)
	}
}
