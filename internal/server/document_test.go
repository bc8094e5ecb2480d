package server_test

import (
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func TestADocumentIsFoundAsItIsNowByThoseWhoMayReadIt(t *testing.T) {
	servertest.Each(t, func(w *world) {
		ada, doc := w.Join("Ada", "member"), w.Document("Travel", "# Hotels\nThe limit is ninety.")
		area := "/knowledge/" + servertest.Call[wire.Area](w, "POST", "/knowledge", wire.NewArea{Name: "Staff"}).ID
		servertest.Call[none](w, "PATCH", area, wire.AreaChange{Everyone: new(true)})
		for _, id := range []string{doc.ID, w.Document("Empty", "").ID} {
			servertest.Call[wire.Source](w, "POST", area+"/documents", wire.NewDocumentSource{Record: id})
		}
		finds := func(who *world, want string) {
			w.Helper()
			var got []string
			for _, p := range servertest.Get[wire.List[wire.Passage]](who, "/passages?query=limit").Items {
				got = append(got, p.Source+": "+p.Text)
			}
			if strings.Join(got, "") != want {
				w.Errorf("found %q, want %q", got, want)
			}
		}
		servertest.Call[wire.Record](w, "PUT", "/records/"+doc.ID+"/text", wire.TextEdit{Text: "The limit is eighty.", Overwrite: true})
		servertest.Call[wire.Record](w, "PATCH", "/records/"+doc.ID, wire.Rename{Name: "Trips"})
		finds(w, "Trips: The limit is eighty.")
		w.Rest(w.Send("Look", use("search_knowledge", "query", "limit")))
		w.Says(w.Model.Last().Result(), "Source: Trips", "eighty")

		finds(ada, "")
		for _, s := range servertest.Get[wire.Area](ada, area).Sources {
			if s.Name != "A document" {
				w.Errorf("a stranger to the workspace sees %+v", s)
			}
		}
		servertest.Call[wire.Area](ada, "POST", "/knowledge", wire.NewArea{Name: "Mine"})
		servertest.Refused(ada, "not_found", "POST", "/knowledge/Mine/documents", wire.NewDocumentSource{Record: doc.ID})

		servertest.Call[wire.Record, none](w, "DELETE", "/records/"+doc.ID, nil)
		finds(w, "")
		servertest.Call[wire.Record](w, "POST", "/records/"+doc.ID+"/restore", wire.Restore{})
		finds(w, "Trips: The limit is eighty.")
	})
}

func TestAModelThatWritesADocumentNeverSeesPersonalData(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	w.SetLevel("full")
	w.Document("Clients", "Write to cleo@example.com.")
	protect(w)
	for _, c := range []modeltest.Reply{
		use("translate", "name", "Clients", "language", "German", "model", "anthropic/scripted"),
		use("generate", "name", "Letter", "prompt", "Greet §", "model", "anthropic/scripted"),
	} {
		w.NewConversation()
		w.Ends(converse(w, wire.NewTurn{Text: "It is for cleo@example.com"}, c), "", "denied")
		w.Says(w.Model.Last().Result(), "protected personal data")
	}
	neverSaw(w, "cleo@example.com")
}
