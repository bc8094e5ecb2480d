package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
)

func revoke(w *world, g wire.Grant) {
	w.Helper()
	servertest.Call[wire.Grant, none](w, "POST", "/grants/"+g.ID+"/revoke", nil)
}

func TestRevokingVoidsAWaitingCard(t *testing.T) {
	servertest.Each(t, func(w *world) {
		price(w, "1", "1")
		w.Write("a", "A", "b", "B")
		g := w.Grant(servertest.Tools("shell"))
		turn := w.Send("Go", shell("echo done > kept", "rm a", "rm b", "touch later"))
		cards := w.Cards(turn, 2)
		w.Allow(cards[1], wire.Allow{}) // it is approved, and still behind the first

		revoke(w, g)
		w.Says(servertest.Refused[none](w, "card_settled", "POST", "/approvals/"+cards[0].ID+"/allow", nil).Detail, "revoked")
		w.Ends(turn, "grant_ended", "done", "grant ended", "grant ended", "grant ended")
		w.Holds("a", "A", "b", "B", "kept", "done\n", "later", gone)
		asked(w, 1)

		// It falls back to nothing, and cannot be replaced.
		w.SetLevel("full")
		refusedTurn(w, "grant_ended")
		servertest.Refused(w, "grant_ended", "POST", "/conversations/"+g.Conversation+"/turns", wire.NewTurn{Text: "!ls"})
		servertest.Refused(w, "grant_exists", "POST", "/grants", wire.NewGrant{Conversation: g.Conversation, Limit: "1"})
		servertest.Refused[none](w, "grant_ended", "POST", "/grants/"+g.ID+"/codes", nil)
	})
}

func TestAnAdminSeesAndRevokesAColleaguesGrant(t *testing.T) {
	servertest.Each(t, func(w *world) {
		ada := w.Join("Ada", "member").NewWorkspace("Private")
		ada.Write("a", "A")
		revoke(ada, ada.Grant(servertest.Tools("shell")))
		g := ada.Grant(servertest.Tools("shell"))
		turn := ada.Send("!rm a")
		ada.Card(turn)

		active := servertest.Get[wire.List[wire.Grant]](w, "/grants?everyone=true").Items
		if len(active) != 1 || active[0].ID != g.ID || active[0].Whose != "Ada" || active[0].Title != "" {
			w.Fatalf("the admin sees %+v", active)
		}
		revoke(w, g)
		ada.Ends(turn, "denied", "grant ended")
		ada.Holds("a", "A")
	})
}

func TestACardWaitsNoLongerThanItsGrant(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "A")
	request := servertest.Tools("shell")
	request.Duration = "1h"
	g := w.Grant(request)
	// The grant is made to end sooner than a card would.
	end := func(at time.Time) {
		servertest.Must(t, w.Server.DB.Write(w.Context(), func(tx *store.Tx) error {
			_, err := tx.ExecContext(w.Context(), "UPDATE grants SET expires_at = $1", at.UnixMilli())
			return err
		}))
	}
	soon := time.Now().Add(10 * time.Minute).Truncate(time.Second)
	end(soon)
	turn := w.Send("!rm a")
	card := w.Card(turn)
	if !card.ExpiresAt.Equal(soon) {
		t.Errorf("the card ends at %v, and its grant at %v", card.ExpiresAt, soon)
	}
	end(time.Now())
	w.Allow(card, wire.Allow{})
	w.Ends(turn, "grant_ended", "grant ended")
	w.Holds("a", "A")
	if servertest.Get[wire.Grant](w, "/grants/"+g.ID).State != "expired" {
		t.Error("the grant is not shown as expired")
	}
}

func TestANarrowerGrantKeepsWhatWasReadFromTheModel(t *testing.T) {
	servertest.Each(t, func(w *world) {
		price(w, "1", "1")
		w.Write("plain", "READ-UNGRANTED", "wide", "READ-WIDE", "narrow", "READ-NARROW")
		w.Ends(w.Send("First", use("read_file", "path", "plain"), modeltest.Say("It says READ-UNGRANTED.")), "", "done")
		carry := func(tools ...string) string {
			request := servertest.Tools(tools...)
			request.Carry = w.Conversation
			w.Grant(request)
			w.Ends(w.Send("Go on"), "")
			return w.Model.Last().Body
		}
		leaves := func(body string, out ...string) {
			w.Helper()
			for _, words := range out {
				if strings.Contains(body, words) {
					w.Errorf("the request holds %q:\n%s", words, body)
				}
			}
		}
		leaves(carry("shell", "read_file"), "READ-UNGRANTED")
		w.Ends(w.Send("Second", shell("cat wide"), modeltest.Say("It says READ-WIDE.")), "", "done")
		w.Ends(w.Send("!cat wide"), "", "done")

		body := carry("read_file")
		leaves(body, "READ-UNGRANTED", "READ-WIDE", `"name":"shell"`)
		w.Says(body, "First", "Second", "wider rights")
		w.Ends(w.Send("Third", use("read_file", "path", "narrow")), "", "done")
		w.Says(fmt.Sprint(servertest.Get[wire.List[wire.Message]](w, "/conversations/"+w.Conversation+"/messages")),
			"READ-UNGRANTED", "READ-WIDE")

		body = carry("shell", "read_file", "todo")
		w.Says(body, "READ-WIDE", "READ-NARROW")
		leaves(body, "READ-UNGRANTED")
	})
}

func TestASummaryFromUnderWiderRightsLapses(t *testing.T) {
	w := newWorld(t)
	price(w, "0", "0")
	w.Ends(w.Send("First", modeltest.Say(strings.Repeat("filler ", 3000))), "")
	w.Ends(w.Send("Second", modeltest.Fail(400, "prompt is too long"), modeltest.Say("NOTES-OF-ALL"), modeltest.Say("NOTES-OF-ALL")), "")
	w.Says(w.Model.Last().Body, "NOTES-OF-ALL")
	w.Grant(wire.NewGrant{Conversation: w.Conversation})
	w.Ends(w.Send("Third"), "")
	if strings.Contains(w.Model.Last().Body, "NOTES-OF-ALL") || strings.Contains(w.Model.Last().Body, "filler") {
		t.Errorf("the model read %s", w.Model.Last().Body)
	}
}

func TestWhereGrantsAreRequiredEveryOtherCallIsConfirmed(t *testing.T) {
	w := newWorld(t)
	w.SetLevel("full")
	servertest.Call[wire.Workspace](w, "PATCH", "/workspaces/"+w.Workspace, wire.WorkspaceChange{RequireGrants: new(true)})
	turn := w.Send("!touch a")
	card := w.Card(turn)
	servertest.Refused(w, "turn_running", "POST", "/grants", wire.NewGrant{Conversation: w.Conversation, Limit: "1"})
	w.Allow(card, wire.Allow{})
	w.Ends(turn, "", "done")

	request := servertest.Tools("shell")
	request.Conversation = w.Conversation
	w.Grant(request)
	w.Ends(w.Send("!rm a"), "", "done")
}

func TestUnderAGrantTheLevelIsRaisedOnlyBetweenTurns(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "A")
	g := w.Grant(servertest.Tools("shell"))
	turn := w.Send("!rm a")
	card := w.Card(turn)
	if card.RaiseTo != "" {
		t.Errorf("the card offers %s", card.RaiseTo)
	}
	w.Says(servertest.Refused(w, "level_barred", "POST", "/approvals/"+card.ID+"/allow",
		wire.Allow{Raise: "full", Confirm: true}).Detail, "under a grant")
	w.Reject(card, wire.Reject{})
	w.Ends(turn, "denied", "rejected")

	w.SetLevel("full")
	servertest.Call[wire.Shield](w, "PUT", "/conversations/"+w.Conversation+"/level", wire.LevelChange{Level: "ask"})
	w.Says(servertest.Refused(w, "confirmation_required", "PUT", "/conversations/"+w.Conversation+"/level",
		wire.LevelChange{Level: "full"}).Detail, "The grant still bounds it", "shell")
	if after := servertest.Get[wire.Grant](w, "/grants/"+g.ID); after.Limit != g.Limit || !after.ExpiresAt.Equal(g.ExpiresAt) {
		t.Errorf("the grant was %+v, and is %+v", g, after)
	}
}

func TestBadTermsAreRefusedWithTheirCause(t *testing.T) {
	w := newWorld(t)
	in := wire.NewConversation{Workspace: w.Workspace}
	for cause, g := range map[string]wire.NewGrant{
		"24 hours":         {NewConversation: in, Limit: "1", Duration: "25h"},
		"how long":         {NewConversation: in, Limit: "1", Duration: "soon"},
		"two ways":         {NewConversation: in, Limit: "1,000"},
		"is not an amount": {NewConversation: in, Limit: "-1"},
		`no tool "reed"`:   {NewConversation: in, Limit: "1", Scope: wire.Scope{Tools: []string{"reed"}}},
		"not a recipient":  {NewConversation: in, Limit: "1", Scope: wire.Scope{Recipients: []string{"*.example.test"}}},
	} {
		w.Says(servertest.Refused(w, "invalid", "POST", "/grants", g).Detail, cause)
	}
	if left := servertest.Get[wire.List[wire.Conversation]](w, "/conversations").Items; len(left) > 0 {
		t.Errorf("they left %+v", left)
	}
}
