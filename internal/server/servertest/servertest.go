// Package servertest runs a whole server for a test: a real database, gate and
// sandbox, in a made-up home folder. Only the model is scripted. The test's
// TestMain must call sandbox.Main.
package servertest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"remit/internal/account/provider"
	"remit/internal/edge/wire"
	"remit/internal/lib/home"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/testenv"
	"remit/internal/server"
	"remit/internal/storage/store/storetest"
)

// A World is a server with one workspace and one conversation in it.
type World struct {
	*testing.T
	Server       *server.Server
	Config       server.Config
	Model        *modeltest.Server
	Token        string // that requests carry
	Dir          string // the workspace's folder
	Workspace    string
	Conversation string
}

// New starts a world on SQLite. Each option changes the server's configuration.
func New(t *testing.T, options ...func(*server.Config)) *World {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	user := filepath.Join(top, "home")
	w := &World{T: t, Model: modeltest.New(t), Dir: filepath.Join(user, "project")}
	Must(t, os.MkdirAll(w.Dir, 0o755))
	data, err := home.At(filepath.Join(user, ".remit"))
	Must(t, err)
	w.Config = server.Config{
		Home: data, UserHome: user, Addr: testenv.FreeAddr(t), Version: "test", Backoff: time.Millisecond,
		Providers: provider.Config{Catalogue: provider.NoCatalogue, Environment: provider.Environment{
			"model": "anthropic/scripted", "anthropic_key": "test-key", "anthropic_base_url": w.Model.URL,
			"openai_base_url": w.Model.URL + "/v1",
		}},
	}
	for _, option := range options {
		option(&w.Config)
	}
	if w.Config.Database == "" {
		storetest.Migrated(t, data.Database())
	}
	w.Start()
	t.Cleanup(func() { Must(t, w.Server.Close()) })
	w.Workspace = Call[wire.Workspace](w, "POST", "/workspaces", wire.OpenWorkspace{Folder: w.Dir, Path: os.Getenv("PATH")}).ID
	w.NewConversation()
	return w
}

// Each runs the test in a world on each kind of database, which its server migrates itself.
func Each(t *testing.T, test func(*World), options ...func(*server.Config)) {
	t.Parallel()
	storetest.Locations(t, func(t *testing.T, location string) {
		test(New(t, append([]func(*server.Config){func(c *server.Config) { c.Database = location }}, options...)...))
	})
}

// NoModel is the option for a first start.
func NoModel(c *server.Config) { c.Providers.Environment = nil }

// Start starts the server, after a Close at the same address.
func (w *World) Start() {
	w.Helper()
	s, err := w.TryStart()
	Must(w.T, err)
	w.Server = s
	w.Token = s.Token
	w.Config.Addr = s.Addr
}

// TryStart starts a server as the world is configured, and leaves it to the caller.
func (w *World) TryStart() (*server.Server, error) {
	s, err := server.Start(w.Context(), w.Config)
	// A process that another test has just forked holds a copy of the closed listener until it starts its program.
	for try := 0; errors.Is(err, syscall.EADDRINUSE) && try < 250; try++ {
		time.Sleep(20 * time.Millisecond)
		s, err = server.Start(w.Context(), w.Config)
	}
	return s, err
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// None is the body of a request or an answer that has none.
type None = *struct{}

// Try calls a route under /api/v1, and returns its answer or its problem. Any goroutine may call it.
func Try[Out, In any](w *World, method, path string, in In) (out Out, problem wire.Problem) {
	w.Helper()
	body, err := json.Marshal(in)
	if err != nil {
		return out, wire.Problem{Code: err.Error()}
	}
	req, err := http.NewRequestWithContext(w.Context(), method, w.Server.URL+"/api/v1"+path,
		bytes.NewReader(bytes.TrimPrefix(body, []byte("null"))))
	if err != nil {
		return out, wire.Problem{Code: err.Error()}
	}
	req.Header.Set("Authorization", "Bearer "+w.Token)
	req.Header.Set("Content-Type", "application/json")
	req.Close = true // the server may be restarted
	if len(body) > 1<<20 {
		// As curl does. Else a refusal can be lost, when the server closes on a body that is still being sent.
		req.Header.Set("Expect", "100-continue")
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return out, wire.Problem{Code: err.Error()}
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	if err != nil {
		return out, wire.Problem{Code: err.Error()}
	}

	switch {
	case resp.StatusCode >= http.StatusBadRequest:
		err = json.Unmarshal(body, &problem)
	case len(body) > 0:
		err = json.Unmarshal(body, &out)
	}
	if err != nil {
		problem.Code = err.Error()
	}
	return out, problem
}

// Call is Try for a request that must succeed.
func Call[Out, In any](w *World, method, path string, in In) Out {
	w.Helper()
	out, problem := Try[Out](w, method, path, in)
	if problem != (wire.Problem{}) {
		w.Fatalf("%s %s: %+v", method, path, problem)
	}
	return out
}

// Get is Call for a GET.
func Get[Out any](w *World, path string) Out {
	w.Helper()
	return Call[Out, None](w, "GET", path, nil)
}

// Refused checks that a request fails with that code, and returns the problem.
func Refused[In any](w *World, code, method, path string, in In) wire.Problem {
	w.Helper()
	_, problem := Try[wire.JSON](w, method, path, in)
	if problem.Code != code {
		w.Errorf("%s %s: got %+v, want the code %s", method, path, problem, code)
	}
	return problem
}

// patience covers a first `go test` in the sandbox, with an empty cache, on a busy machine.
const patience = 3 * time.Minute

// Eventually waits until the condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
