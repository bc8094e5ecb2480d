package server_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/home"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/testenv"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/storage/store/storetest"
	"remit/internal/tools/connector/connectortest"
)

// first starts a replica at the level full. Others join it with Replica.
func first(t *testing.T, options ...func(*server.Config)) *world {
	t.Parallel()
	w := servertest.New(t, append(options, servertest.OnPostgres(t))...)
	w.SetLevel("full")
	return w
}

func awaitFile(w *world, name string) {
	w.Helper()
	servertest.Eventually(w.T, name, func() bool { return w.Content(name) != gone })
}

func TestOneReplicaShowsAndStopsWhatAnotherRuns(t *testing.T) {
	a := first(t, func(c *server.Config) { c.PublicURL = "https://remit.example.test" })
	turn := a.Send("Go", shell("touch started; sleep 300"))
	awaitFile(a, "started")
	b := a.Replica("b")
	b.TakeNoRuns()
	if cookie, _ := signIn(a); fetch(b, "GET", "/api/v1/conversations", cookie).status != http.StatusOK {
		t.Error("a browser is signed in to one replica only")
	}
	if now := servertest.Get[wire.Turn](b, "/turns/"+turn); servertest.Calls(now)[0].State != "dispatched" {
		t.Fatalf("a replica that started has taken a living one's work: %+v", now)
	}
	servertest.Call[wire.JSON, none](b, "POST", "/turns/"+turn+"/stop", nil)
	servertest.Eventually(t, "the command's end", func() bool {
		return servertest.Calls(servertest.Get[wire.Turn](b, "/turns/"+turn))[0].State == "done"
	})

	// A reply reaches the other's readers while it is streaming.
	hold := make(chan struct{})
	turn = b.Send("Go on", modeltest.Reply{Text: "Half", Hold: hold})
	events(b, "Last-Event-ID: 0", func(e wire.Event) bool { return e.Turn == turn && e.Text != "" })
	close(hold)
	b.Ends(turn, "")
}

func TestAnExternalAgentMayAskAnyReplica(t *testing.T) {
	a := first(t)
	b := a.Replica("b")
	viaA := a.Agent()
	viaB := *viaA
	viaB.Server = b.Server
	action := command("echo ran >> log; sleep 300")
	card := attempt(viaA, action, "waiting").ID
	if again := attempt(&viaB, action, "waiting").ID; again != card {
		t.Fatalf("the same call has the cards %s and %s", card, again)
	}
	allowed := b.Allow(wire.Card{ID: card}, wire.Allow{})
	results := make(chan wire.Action)
	for _, via := range []*world{viaA, &viaB} {
		go func() {
			got, _ := servertest.Try[wire.Action](via, "POST", "/actions?wait=1m", action)
			results <- got
		}()
	}
	awaitFile(a, "log")
	servertest.Call[wire.JSON, none](a.Replica("c"), "POST", "/turns/"+allowed.Turn+"/stop", nil)
	servertest.Eventually(t, "the command's end", func() bool {
		return servertest.Get[wire.Call](a, "/calls/"+allowed.Call).State == "done"
	})
	servertest.Must(t, b.Server.Close()) // a request that only waited may have asked anew, in a new turn
	servertest.Must(t, a.Server.Close())
	<-results
	<-results
	a.Holds("log", "ran\n")
}

func TestAJobIsReachedAndUndoneFromAnotherReplica(t *testing.T) {
	a := first(t)
	start := func(line string) (turn, id string) {
		ended := a.Ends(a.Send("Start it", modeltest.Use(modeltest.Call{
			Name: "shell", Args: fmt.Sprintf(`{"command":%q,"background":true}`, line),
		})), "", "done")
		return ended.ID, regexp.MustCompile(`job_\w+`).FindString(servertest.Calls(ended)[0].Result)
	}
	_, idle := start("sleep 300")
	turn, id := start("until test -e go; do sleep 0.02; done; echo printed; echo late > made; sleep 300")
	b := a.Replica("b")
	a.TakeNoRuns()
	b.Write("go", "")
	awaitFile(b, "made")
	b.Says(servertest.Calls(b.Ends(b.Send("Look", use("job_output", "id", id)), "", "done"))[0].Result, "is running", "printed")

	jobs := "/conversations/" + b.Conversation + "/jobs"
	servertest.Call[none, none](b, "POST", jobs+"/"+idle+"/stop", nil)
	preview := servertest.Call[wire.UndoPreview](b, "POST", "/undos/preview", wire.UndoRequest{Turn: turn})
	servertest.Call[wire.Undo](b, "POST", "/undos", wire.UndoRequest{Turn: turn, Digest: preview.Digest, Also: []string{"made"}})
	if all := servertest.Get[wire.List[wire.Job]](b, jobs).Items; preview.Jobs != 1 || len(all) != 2 || all[0].Running || all[1].Running {
		t.Errorf("the preview counts %d jobs, and after the undo they are %+v", preview.Jobs, all)
	}
	b.Holds("made", gone)
}

func TestReplicasShareAWorkspacesVersions(t *testing.T) {
	a := first(t)
	a.Write("big", string(make([]byte, 1<<20)), "log", "")
	b := a.Replica("b")
	for _, w := range []*world{a, b} { // each has the store open
		servertest.Call[wire.Snapshot, none](w, "POST", "/conversations/"+w.Conversation+"/snapshots", nil)
	}
	a.Ends(a.Send("!head -c 1000000 /dev/urandom > big"), "", "done")
	a.Ends(a.Send("!rm big"), "", "done")
	servertest.Eventually(t, "a collection", func() bool {
		storetest.Exec(t, a.Server.DB, "UPDATE steps SET created_at = 1; UPDATE snapshots SET created_at = 1")
		servertest.Must(t, b.Server.Parts.Versions.Collect(t.Context()))
		first, _ := filepath.Glob(filepath.Join(a.Config.Home.Snapshots(), a.Workspace, "1.pack"))
		return len(first) == 0
	})

	// Calls that overlapped would lose counts, and be put down to each other.
	var turns []string
	for i := range 8 {
		b.NewConversation()
		turns = append(turns, b.Send(fmt.Sprintf(`!n=$(cat log); sleep 0.05; echo "$n+" > log; echo %d > f%[1]d`, i)))
	}
	for _, turn := range turns {
		b.Ends(turn, "", "done")
	}
	b.Holds("log", "++++++++\n")
	for i, turn := range turns {
		w, request := []*world{a, b}[i%2], wire.UndoRequest{Turn: turn, Skip: []string{"log"}}
		preview := servertest.Call[wire.UndoPreview](w, "POST", "/undos/preview", wire.UndoRequest{Turn: turn})
		request.Digest = preview.Digest
		if len(preview.Paths.Paths) != 2 {
			t.Errorf("turn %d has changed %+v", i, preview.Paths)
		}
		servertest.Call[wire.Undo](w, "POST", "/undos", request)
		w.Holds(fmt.Sprint("f", i), gone)
	}
}

func TestAConnectorHasOneProcessAndOneSetOfRules(t *testing.T) {
	a := first(t)
	a.SetLevel("auto")
	b := a.Replica("b")
	a.TakeNoRuns()
	process := connectortest.New(t, connectortest.Script{Tools: []string{connectortest.Tool("look", connectortest.Reads)}})
	servertest.Call[wire.Connector](a, "POST", "/connectors", process.Named("x"))
	b.Says(servertest.Calls(b.Ends(b.Send("Go", use("x_look", "at", "this")), "", "done"))[0].Result, "this")
	if c := servertest.Get[wire.Connector](b, "/connectors/x"); c.State != "connected" || len(process.Processes()) != 1 {
		t.Errorf("the connector is %+v, with the processes %v", c, process.Processes())
	}

	turn := b.Send("Go", use("x_look", "do", "hang"))
	servertest.Eventually(t, "the call", func() bool { return len(process.Calls()) == 2 })
	servertest.Call[wire.JSON, none](a, "POST", "/turns/"+turn+"/stop", nil)
	servertest.Eventually(t, "the host to let go", func() bool { return count(a, "requests") == 0 })

	servertest.Must(t, a.Server.Close())
	b.Ends(b.Send("Go", use("x_look")), "", "done")
	a.Start()
	a.TakeNoRuns()
	servertest.Call[none](a, "POST", "/connectors/x/tools/look/rules", wire.ToolRule{Class: "irreversible"})
	b.Card(b.Send("Go", use("x_look")))
	if len(process.Calls()) != 3 || len(process.Processes()) != 2 {
		t.Errorf("the calls are %q, and the processes %v", process.Calls(), process.Processes())
	}
}

func count(w *world, rows string) (n int) {
	w.Helper()
	servertest.Must(w.T, w.Server.DB.Read.QueryRowContext(w.Context(), "SELECT count(*) FROM "+rows).Scan(&n))
	return n
}

func TestAReplicaThatStopsFinishesItsCallsAndHandsItsRunsOver(t *testing.T) {
	a := first(t)
	calling := a.Send("Go", shell("touch started; until test -e go; do sleep 0.02; done; echo ran >> log", "echo next >> log"))
	awaitFile(a, "started")
	a.NewConversation()
	thinking := a.Send("Think", modeltest.Reply{Text: "Half", Hold: make(chan struct{})})
	servertest.Eventually(t, "the request", func() bool { return len(a.Model.Requests()) == 2 })
	b := a.Replica("b")

	closed := make(chan error)
	go func() { closed <- a.Server.Close() }()
	b.Ends(thinking, "")
	if got := fetch(a, "GET", "/healthz"); got.status != http.StatusServiceUnavailable {
		t.Errorf("while it stops, its health is %+v", got)
	}
	b.Write("go", "")
	servertest.Must(t, <-closed)
	b.Ends(calling, "", "done", "done")
	b.Holds("log", "ran\nnext\n")
}

func TestHandoversAndOutagesCostATaskNoAttempt(t *testing.T) {
	w := first(t)
	task := servertest.Call[wire.Trigger](w, "POST", "/triggers", wire.NewTrigger{
		TriggerSetup: wire.TriggerSetup{Name: "task", Prompt: "Go", Schedule: "0 0 29 2 *", Workspace: w.Workspace},
	})
	const troubles = 3 // as many as it has attempts
	refuseWrites(w, "calls", "57P01", troubles)
	var asked atomic.Int64
	w.Model.Handle(func(r modeltest.Request) modeltest.Reply {
		switch {
		case asked.Add(1) <= troubles:
			return modeltest.Reply{Text: "Half", Hold: make(chan struct{})}
		case len(r.Results) == 0:
			return shell("echo ran >> log")
		}
		return modeltest.Say("Done.")
	})
	servertest.Call[wire.Firing, none](w, "POST", "/triggers/"+task.ID+"/runs", nil)
	for i := range troubles {
		servertest.Eventually(t, "the request", func() bool { return asked.Load() > int64(i) })
		next := w.Replica(fmt.Sprint("r", i))
		servertest.Must(t, w.Server.Close())
		w = next
	}
	firing := func() wire.Firing {
		return servertest.Get[wire.List[wire.Firing]](w, "/triggers/"+task.ID+"/runs").Items[0]
	}
	w.Ends(firing().Turn, "", "done")
	if firing().Attempts != 1 {
		t.Errorf("the run is %+v", firing())
	}
	w.Holds("log", "ran\n")
}

func TestAnInterruptedRunGoesAheadOfNewOnes(t *testing.T) {
	a := first(t, func(c *server.Config) { c.MaxRuns = 1 })
	send := func(text string, asked int, replies ...modeltest.Reply) string {
		a.NewConversation()
		turn := a.Send(text, replies...)
		servertest.Eventually(t, "the request", func() bool { return len(a.Model.Requests()) == asked })
		return turn
	}
	send("Interrupted", 1, modeltest.Reply{Text: "Half", Hold: make(chan struct{})})
	b, busy := a.Replica("b"), make(chan struct{})
	send("Busy", 2, modeltest.Reply{Text: "Slowly", Hold: busy})
	queued := send("Queued", 2)
	servertest.Must(t, a.Server.Close())
	close(busy)
	b.Ends(queued, "")
	if a.Model.Requests()[2].Said[0] != "Interrupted" {
		t.Errorf("the next request was for %q", a.Model.Requests()[2].Said)
	}
}

func TestAServerInACopyOfTheDataFolderIsRefused(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, servertest.OnPostgres(t))
	for _, name := range []string{"", "other"} {
		c := w.Config
		c.Addr, c.Home = testenv.FreeAddr(t), home.Home{Dir: t.TempDir()}
		servertest.Must(t, os.CopyFS(c.Home.Dir, os.DirFS(w.Config.Home.Dir)))
		var err error
		c.Home, err = c.Home.As(name)
		servertest.Must(t, err)
		if _, err := server.Start(t.Context(), c); err == nil || !strings.Contains(err.Error(), "a copy of this one") {
			t.Errorf("as %q it got %v", name, err)
		}
	}
}
