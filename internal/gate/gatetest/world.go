// Package gatetest sets up the real gate, engine and keeper on a SQLite file, with no HTTP server and no sandbox.
//
// The test plays the worker of each run, and the only tool is a fake that counts its runs. So a test decides
// the order in which things happen, and need not sleep. Start reading at New and World.Start.
package gatetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/vault"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
	"remit/internal/storage/store/storetest"
	"remit/internal/undo"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// patience bounds each wait, so that a broken test ends. No passing test depends on it.
const patience = time.Minute

// A World is one owner with one conversation, in an empty workspace at the level ask.
type World struct {
	*testing.T
	DB         *store.DB
	Vault      *vault.Vault
	Workspaces *workspace.Workspaces
	Keeper     *undo.Keeper
	Gate       *gate.Gate
	Engine     *run.Engine
	Tool       *Tool

	// Owner is the person, and Agent is a program that has their agent's credential.
	Owner, Agent org.Actor
	Workspace    workspace.Workspace
	Conversation string

	dir     string
	maxRuns int
	workers chan *Worker
}

// New returns a world that ends with the test, and lets the test run in parallel.
func New(t *testing.T) *World { return NewWithSlots(t, 0) }

// NewWithSlots is New with an engine that works on that many runs at once.
func NewWithSlots(t *testing.T, maxRuns int) *World {
	t.Helper()
	t.Parallel()
	w := &World{T: t, Tool: new(Tool), maxRuns: maxRuns, workers: make(chan *Worker)}
	var err error
	w.dir, err = filepath.EvalSymlinks(t.TempDir())
	w.Must(err)
	w.Vault, err = vault.New(make([]byte, vault.KeySize))
	w.Must(err)
	database, err := emptyDatabase()
	w.Must(err)
	w.Must(os.WriteFile(filepath.Join(w.dir, "remit.db"), database, 0o600))

	w.open()
	t.Cleanup(w.close)

	organisation, err := org.Open(t.Context(), org.Config{DB: w.DB, Vault: w.Vault, OwnerName: "Olive"})
	w.Must(err)
	w.Owner = w.signIn(organisation, organisation.LocalToken)
	w.Agent = w.signIn(organisation, organisation.LocalAgentToken)

	folder := filepath.Join(w.dir, "home", "project")
	w.Must(os.MkdirAll(folder, 0o700))
	w.Workspace, err = w.Workspaces.Adopt(t.Context(), w.Owner, folder)
	w.Must(err)
	w.NewConversation()
	return w
}

// emptyDatabase migrates once for all tests, since that takes longer than most of them.
var emptyDatabase = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "gatetest")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "remit.db")
	db, err := store.Open(context.Background(), path)
	if err != nil {
		return nil, err
	}
	if err := db.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

func (w *World) signIn(o *org.Org, token func(context.Context, string) (string, error)) org.Actor {
	secret, err := token(w.Context(), "")
	w.Must(err)
	who, err := o.Authenticate(w.Context(), secret)
	w.Must(err)
	return who
}

// open makes the parts and starts them, in the order in which a server does.
func (w *World) open() {
	ctx := w.Context()
	var err error
	w.DB, err = store.Open(ctx, filepath.Join(w.dir, "remit.db"))
	w.Must(err)
	w.Must(w.DB.Join(ctx, "", "folder", func() {}))
	box, err := tool.NewBox(w.Tool.definition())
	w.Must(err)

	machine := workspace.Machine{Home: filepath.Join(w.dir, "home"), Data: filepath.Join(w.dir, "data")}
	peers := peer.New(w.DB, w.Vault)
	w.Workspaces = workspace.New(w.DB, w.Vault, machine, noReactions{})
	w.Keeper = undo.NewKeeper(undo.Config{DB: w.DB, Dir: machine.Data, UserHome: machine.Home})
	w.Gate = gate.New(gate.Config{
		DB: w.DB, Workspaces: w.Workspaces, Tools: box, Connectors: noConnectors{}, Versions: w.Keeper, Peers: peers,
		CardLife: gate.CardLife,
	})
	w.Engine = run.NewEngine(run.Config{DB: w.DB, Peers: peers, MaxRuns: w.maxRuns, Owns: chat.Owns, OnEnd: w.endRun})

	w.Must(w.Gate.Reclaim(ctx))
	w.Must(w.Engine.Start(ctx, run.Steps{Turn: w.step}))
}

func (w *World) endRun(ctx context.Context, tx *store.Tx, r run.Run) error {
	for _, end := range []run.Ender{w.Gate.EndRun, chat.EndRun, w.Keeper.EndRun} {
		if err := end(ctx, tx, r); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) close() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := errors.Join(w.Engine.Close(ctx), w.Keeper.Close(), w.DB.Close()); err != nil {
		w.Error("closing:", err)
	}
}

// Restart replaces every part with a new one on the same data. No run is handed over, so it is as after a crash.
func (w *World) Restart() {
	w.close()
	w.open()
}

type noReactions struct{}

func (noReactions) Opened(string) {}

func (noReactions) Unshared(context.Context, *store.Tx, org.Actor, string, string) error { return nil }

// NewConversation opens a conversation, in which the turns start from then on.
func (w *World) NewConversation() {
	c, err := chat.NewChats(w.DB).Create(w.Context(), w.Owner, chat.Opening{WorkspaceID: w.Workspace.ID})
	w.Must(err)
	w.Conversation = c.ID
}

// NewPerson adds a second person, an editor who has no share in the workspace.
func (w *World) NewPerson() org.Actor {
	const insert = `INSERT INTO people (id, name, role, active, created_at) VALUES ('%s', 'Eddie', '%s', true, 1)`
	id := store.NewID("person")
	storetest.Exec(w, w.DB, fmt.Sprintf(insert, id, org.Editor))
	who, err := org.AgentOf(w.Context(), w.DB.Read, id)
	w.Must(err)
	who.Human = true
	return who
}

// SetLevel has the owner change the workspace's level.
func (w *World) SetLevel(level policy.Level) {
	w.Helper()
	change := gate.LevelChange{WorkspaceID: w.Workspace.ID, Level: level, Confirmed: true}
	w.Must(w.Gate.SetLevel(w.Context(), w.Owner, change))
}

// ExpireCards puts the deadline of every card into the past.
func (w *World) ExpireCards() { storetest.Exec(w, w.DB, `UPDATE cards SET expires_at = 1`) }

// Write commits a transaction that must succeed.
func (w *World) Write(f func(*store.Tx) error) {
	w.Helper()
	w.Must(w.DB.Write(w.Context(), f))
}

// Must ends the test at an error.
func (w *World) Must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// WantFault ends the test unless err is a fault with that code.
func (w *World) WantFault(err error, code string) {
	w.Helper()
	if !fault.Is(err, code) {
		w.Fatalf("got the error %v, want a fault with the code %s", err, code)
	}
}

type noConnectors struct{}

func (noConnectors) Refresh(context.Context) error { return nil }
