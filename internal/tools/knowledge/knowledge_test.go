package knowledge_test

import (
	"net/url"
	"os"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func area(w *world, name string, namesAndContents ...string) string {
	id := servertest.Call[wire.Area](w, "POST", "/knowledge", wire.NewArea{Name: name}).ID
	for i := 0; i < len(namesAndContents); i += 2 {
		upload(w, id, namesAndContents[i], namesAndContents[i+1])
	}
	return id
}

func upload(w *world, area, name, content string) {
	w.Helper()
	servertest.Call[wire.Source](w, "POST", "/knowledge/"+area+"/sources", wire.Upload{Name: name, Data: []byte(content)})
}

func search(w *world, question string) []wire.Passage {
	w.Helper()
	return servertest.Get[wire.List[wire.Passage]](w, "/passages?query="+url.QueryEscape(question)).Items
}

// agentFinds returns what the model gets for a search.
func agentFinds(w *world, question, area string) string {
	w.Rest(w.Send("Look it up", modeltest.Use(modeltest.Tool("search_knowledge", "query", question, "area", area))))
	return w.Model.Last().Result()
}

func TestAQuestionFindsItsPassageAndSource(t *testing.T) {
	servertest.Each(t, func(w *world) {
		id := area(w, "Company")
		for _, name := range []string{"handbook.pdf", "manual.docx"} {
			data, err := os.ReadFile("testdata/" + name)
			servertest.Must(w.T, err)
			upload(w, id, name, string(data))
		}
		for _, c := range []struct{ question, source, words string }{
			{"How much is the reimbursement for a hotel?", "handbook.pdf, page 1", "140 euros"},
			{"When does my unused holiday expire?", "handbook.pdf, page 2", "March"},
			{"Wie lang ist die Kündigungsfrist?", "handbook.pdf, page 3", "Quartalsende"},
			{"Gibt es Zuschuesse fuer Moebel?", "handbook.pdf, page 4", "300"},
			{"Когда выплачивают заработную плату?", "handbook.pdf, page 5", "двадцатого"},
			{"С какого дня приносить справку врача?", "handbook.pdf, page 6", "третьего"},
			{"How long is the guarantee?", "manual.docx, Warranty", "The pump is guaranteed for five years."},
			{"What power has the P-200?", "manual.docx, Models", "P-200 | 750 W"},
			{"Wann wird ein Ersatzteil geliefert?", "manual.docx, Lieferung", "zehn Werktagen"},
			{"Was bedeutet ein rotes Blinken?", "manual.docx, Störungen", "überhitzt"},
			{"Где хранить насосы зимой?", "manual.docx, Хранение", "в сухом помещении"},
			{"Какой длины может быть кабель?", "manual.docx, Установка", "двенадцати метров"},
		} {
			if hits := search(w, c.question); len(hits) == 0 || hits[0].Source+", "+hits[0].Place != c.source ||
				!strings.Contains(hits[0].Text, c.words) {
				w.Errorf("%s found %+v, want %s", c.question, hits, c.source)
			}
		}
		w.Says(agentFinds(w, "Kündigungsfrist", ""), "Source: handbook.pdf, page 3 (in Company)\n> Kündigung", "Quartalsende")
	})
}

func TestSourcesAreReplacedAndRemovedAndQuestionsStayText(t *testing.T) {
	servertest.Each(t, func(w *world) {
		filler := strings.Repeat("Nothing of note is said in this sentence. ", 200)
		id := area(w, "Notes", "a.txt", "apples", `C:\Users\b.txt`, filler+"The boiler is in the cellar. "+filler+"锅炉在地下室")
		upload(w, id, "a.txt", "pears")
		if hits := search(w, "where is the boiler"); len(search(w, "apples")) != 0 || len(search(w, "pear")) != 1 ||
			len(search(w, "锅炉")) != 1 ||
			hits[0].Source != "b.txt" || !strings.Contains(hits[0].Text, "The boiler is in the cellar.") || len(hits[0].Text) > 1200 {
			w.Errorf("found %+v", hits)
		}
		if hits := search(w, `pears" OR * ') & !x:* NEAR(`+"\x00"); len(hits) != 1 {
			w.Errorf("found %+v", hits)
		}
		servertest.Refused[none](w, "invalid", "GET", "/passages?query=%3F", nil)
		servertest.Refused(w, "invalid", "POST", "/knowledge/"+id+"/sources", wire.Upload{Name: "a.txt", Data: []byte{0xff}})
		servertest.Refused(w, "name_taken", "POST", "/knowledge", wire.NewArea{Name: " notes"})
		servertest.Call[none, none](w, "DELETE", "/knowledge/notes/sources/b.txt", nil)
		if len(search(w, "boiler")) != 0 || len(search(w, "pears")) != 1 {
			w.Error("only the removed source may be gone")
		}
		servertest.Call[none, none](w, "DELETE", "/knowledge/"+id, nil)
		area(w, "Notes", "c.txt", "plums")
		if len(search(w, "pears")) != 0 || len(search(w, "plums")) != 1 {
			w.Error("the index outlives its area")
		}
	})
}

func TestPeopleAndAgentsSearchOnlyWhatTheyMayRead(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	ada := w.Join("Ada", "member")
	id, own := area(ada, "Salaries", "pay.txt", "The bonus is large."), area(w, "Menu", "menu.txt", "The bonus is soup.")
	sees := func(want bool) {
		t.Helper()
		if got := agentFinds(w, "bonus", ""); strings.Contains(got, "large") != want || (len(search(w, "large")) == 1) != want {
			t.Errorf("the agent found %q", got)
		}
	}
	sees(false) // although this is the organisation's owner
	w.Says(agentFinds(w, "bonus", id), "there is no knowledge area", "the areas are Menu")
	share := "/knowledge/" + id + "/shares/" + w.Me()
	servertest.Call[none](ada, "PUT", share, wire.NewAreaShare{Access: "read"})
	sees(true)
	servertest.Refused(w, "access_required", "POST", "/knowledge/"+id+"/sources", wire.Upload{Name: "x.txt", Data: []byte("x")})
	servertest.Call[none](ada, "PUT", share, wire.NewAreaShare{Access: "edit"})
	upload(w, id, "x.txt", "x")
	servertest.Refused[none](w, "access_required", "DELETE", "/knowledge/"+id, nil)
	servertest.Call[none, none](ada, "DELETE", share, nil)
	sees(false)
	servertest.Call[none](ada, "PATCH", "/knowledge/"+id, wire.AreaChange{Everyone: new(true)})
	sees(true)

	cook := servertest.Call[wire.Agent](w, "POST", "/agents", wire.AgentSetup{
		Name: "Cook", Instructions: "Cook.", Knowledge: []string{own},
	})
	withCook := wire.NewConversation{Workspace: w.Workspace, Agent: cook.ID}
	w.Conversation = servertest.Call[wire.Conversation](w, "POST", "/conversations", withCook).ID
	if got := agentFinds(w, "bonus", ""); strings.Contains(got, "large") || !strings.Contains(got, "soup") {
		t.Errorf("an agent with one area found %q", got)
	}
}

func TestAPDFWithoutTextIsRefused(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	blank := "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n" +
		"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\ntrailer<</Root 1 0 R>>"
	path := "/knowledge/" + area(w, "Scans") + "/sources"
	for content, want := range map[string]string{blank: "OCR", blank[:30]: "damaged"} {
		w.Says(servertest.Refused(w, "invalid", "POST", path, wire.Upload{Name: "scan.pdf", Data: []byte(content)}).Detail, want)
	}
}
