package backup_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/backup"
	"remit/internal/edge/wire"
	"remit/internal/lib/home"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/server/servertest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	// A stored key opens only for its provider's address, which must therefore be the same in every run.
	// So that address leads to a provider on loopback, whose one model is named after the key that it is sent.
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"data":[{"id":%q}]}`, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}))
	defer provider.Close()
	http.DefaultTransport.(*http.Transport).Proxy = func(r *http.Request) (*url.URL, error) {
		if r.URL.Host == "kept.test" {
			return url.Parse(provider.URL)
		}
		return nil, nil
	}
	m.Run()
}

type world = servertest.World

var must = servertest.Must

const (
	providerKey = "sk-kept-1234"
	orders      = "id,note\n1,café\n2,\n"
	workflow    = `name: Reviewed
steps:
  - id: each
    for_each: input
    max: 2
    do:
      - {id: review, approval: {approvers: [owner], show: "{{ item }}"}}
  - {id: write, agent: writer, prompt: "About {{ steps.each.output }}"}
`
)

// furnish gives a world one of each thing that people store.
func furnish(w *world) {
	workspace := "/workspaces/" + w.Workspace
	servertest.Call[wire.JSON](w, "PUT", "/providers/kept", wire.ProviderSetup{
		Format: "openai", BaseURL: "http://kept.test/v1", Key: providerKey,
	})
	servertest.Call[servertest.None](w, "PUT", workspace+"/variables/SECRET", wire.Value{Value: "hunter-2222", Secret: true})
	w.Publish("live", w.Import("Orders", orders), w.Document("Notes", "# Kept\n").ID)
	servertest.Call[wire.Area](w, "POST", "/knowledge", wire.NewArea{Name: "Handbook"})
	servertest.Call[wire.Source](w, "POST", "/knowledge/Handbook/sources", wire.Upload{
		Name: "leave.txt", Data: []byte("Everyone has thirty days of leave."),
	})
	servertest.Call[wire.Trigger](w, "POST", "/triggers", wire.NewTrigger{TriggerSetup: wire.TriggerSetup{
		Name: "Digest", Prompt: "!touch digest.txt", Schedule: "daily 08:00", Workspace: w.Workspace,
	}})
	w.Join("Kim", "member")
	servertest.Call[wire.JSON](w, "POST", "/agents", wire.AgentSetup{Name: "writer", Instructions: "Write."})
	flow := servertest.Call[wire.Workflow](w, "POST", "/workflows", wire.WorkflowFile{YAML: workflow, Workspace: w.Workspace}).ID
	servertest.Call[wire.Workflow, servertest.None](w, "POST", "/workflows/"+flow+"/versions", nil)
	w.Rest(servertest.Call[wire.WorkflowRun](w, "POST", "/workflows/"+flow+"/runs", wire.WorkflowInput{Input: "Tea"}).ID)

	w.Write("a.txt", "before\n", "old.txt", "old\n")
	w.Ends(w.Send("Change it ☃", modeltest.Use(modeltest.Shell("echo after > a.txt"))), "", "done")
	w.NewConversation()
	w.Card(w.Send("Tidy up", modeltest.Use(modeltest.Shell("rm old.txt"))))
}

func list[T any](w *world, path string) []T {
	w.Helper()
	return servertest.Get[wire.List[T]](w, path).Items
}

func find[T any](w *world, path string, is func(T) bool) T {
	w.Helper()
	all := list[T](w, path)
	i := slices.IndexFunc(all, is)
	if i < 0 {
		w.Fatalf("it is not in %s: %+v", path, all)
	}
	return all[i]
}

// useAll uses each thing that furnish has stored.
func useAll(w *world) {
	verify := func() {
		if v := servertest.Get[wire.Verification](w, "/audit/verify"); !v.Intact || v.Entries < 15 {
			w.Errorf("the audit log: %+v", v)
		}
	}
	verify()
	w.Model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })

	var alarms int
	must(w.T, w.Server.DB.Read.QueryRowContext(w.Context(),
		"SELECT count(*) FROM river_job WHERE kind = 'alarm' AND state = 'scheduled'").Scan(&alarms))
	if alarms == 0 {
		w.Error("no job will expire the card")
	}
	card := find(w, "/approvals", func(c wire.Card) bool { return c.Summary == "Run rm old.txt" })
	w.Allow(card, wire.Allow{})
	w.Ends(card.Turn, "", "done")
	w.Holds("old.txt", servertest.Gone, "a.txt", "after\n")

	step := find(w, "/approvals", func(c wire.Card) bool { return c.Kind == "approval" })
	w.Allow(step, wire.Allow{})
	servertest.Eventually(w.T, "the workflow's end", func() bool {
		return servertest.Get[wire.WorkflowRun](w, "/workflow-runs/"+step.Turn).Output == "Done."
	})
	w.Says(w.Model.Last().Body, "About Tea")

	first := find(w, "/conversations", func(c wire.Conversation) bool { return c.Title == "Change it ☃" })
	w.Workspace = first.Workspace
	said := find(w, "/conversations/"+first.ID+"/messages", func(m wire.Message) bool { return m.Text == "Change it ☃" })
	servertest.Call[wire.Undo](w, "POST", "/undos", wire.UndoRequest{Turn: said.Turn})
	w.Holds("a.txt", "before\n")

	for name, want := range map[string]string{"Orders": orders, "Notes": "# Kept\n"} {
		w.Reads(find(w, "/workspaces/"+w.Workspace+"/records", func(r wire.Record) bool { return r.Name == name }).ID, "live", want)
	}
	find(w, "/passages?query=leave", func(p wire.Passage) bool { return p.Source == "leave.txt" })
	find(w, "/people", func(p wire.Person) bool { return p.Name == "Kim" })

	task := find(w, "/triggers", func(t wire.Trigger) bool { return t.Name == "Digest" && t.Schedule == "daily 08:00" })
	servertest.Call[wire.JSON, servertest.None](w, "POST", "/triggers/"+task.ID+"/runs", nil)
	servertest.Eventually(w.T, "the task", func() bool { return w.Content("digest.txt") == "" })

	find(w, "/providers/kept/models", func(m wire.Model) bool { return m.Name == "kept/"+providerKey })
	w.NewConversation()
	w.Ends(w.Send("Count", modeltest.Use(modeltest.Shell(`echo "has ${#SECRET}"`))), "", "done")
	w.Says(w.Model.Last().Result(), "has 11")
	verify()
}

// start starts a server that ends before what the test has made so far.
func start(w *world) {
	w.Start()
	w.Cleanup(func() { must(w.T, w.Server.Close()) })
}

func installation(w *world) backup.Installation {
	return backup.Installation{Home: w.Config.Home, Database: w.Config.Database}
}

func save(w *world) (path string) {
	w.Helper()
	path = filepath.Join(w.TempDir(), "remit.backup")
	must(w.T, installation(w).Write(w.Context(), path, "test"))
	return path
}

func restore(t *testing.T, path string, to backup.Installation, replace bool) (aside string, err error) {
	f, err := backup.Open(t.Context(), path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return to.Restore(t.Context(), f, replace)
}

func newHome(t *testing.T) home.Home {
	h, err := home.At(t.TempDir())
	must(t, err)
	return h
}

// moveTo ends a world's server, and starts one on what a backup holds.
func moveTo(w *world, path, database string) {
	w.Helper()
	must(w.T, w.Server.Close())
	w.Config.Home, w.Config.Database = newHome(w.T), database
	_, err := restore(w.T, path, installation(w), false)
	must(w.T, err)
}
