package gatetest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"remit/internal/decide/policy"
	"remit/internal/lib/money"
	"remit/internal/work/call"
	"remit/internal/work/tool"
)

// ToolName is the name of the world's only tool.
const ToolName = "act"

// A Tool is a fake that does nothing but remember which of its calls ran.
// Set its fields only while the gate is not at work.
type Tool struct {
	// Version stands for the content from which a preview is made.
	Version string
	Price   money.Amount
	// ChangesFiles has the gate take the workspace's lease, and save its files around each call.
	ChangesFiles bool
	// Tasks, if set, makes each call one that starts these sub-agents.
	Tasks []tool.Task
	// OnPrepare and OnRun, if set, are called while a call is being judged, and while it runs.
	OnPrepare func()
	OnRun     func(ctx context.Context)

	mu  sync.Mutex
	ran []string
}

type arguments struct {
	Name  string       `json:"name"`
	Class policy.Class `json:"class"`
}

// Call asks for a call of the tool that has one finding, of that class. Its result is "NAME ran".
func Call(name string, class policy.Class) call.Request {
	args := fmt.Appendf(nil, `{"name":%q,"class":%q}`, name, class)
	return call.Request{Ref: name, Tool: ToolName, Args: args, Fingerprint: name}
}

// Routine asks for a call that runs unasked.
func Routine(name string) call.Request { return Call(name, policy.Routine) }

// Asking asks for a call that needs a card at the level ask, and none at auto.
func Asking(name string) call.Request { return Call(name, policy.Change) }

func (t *Tool) definition() tool.Tool {
	return tool.Typed(tool.Spec{Name: ToolName}, func(_ context.Context, _ tool.Env, args arguments) (tool.Plan, error) {
		if t.OnPrepare != nil {
			t.OnPrepare()
		}
		return tool.Plan{
			Findings:   []policy.Finding{{Class: args.Class, Action: policy.Run, Target: args.Name, Text: "does " + args.Name}},
			Preview:    tool.Preview{Verb: "Do", Subject: args.Name},
			Version:    t.Version,
			Price:      t.Price,
			KeepsFiles: !t.ChangesFiles,
			Tasks:      t.Tasks,
			Run:        func(ctx context.Context) tool.Result { return t.run(ctx, args.Name) },
		}, nil
	})
}

func (t *Tool) run(ctx context.Context, name string) tool.Result {
	t.mu.Lock()
	t.ran = append(t.ran, name)
	t.mu.Unlock()
	if t.OnRun != nil {
		t.OnRun(ctx)
	}
	return tool.Result{Text: name + " ran"}
}

// WantRan ends the test unless exactly these calls have run, in this order. With no names, the tool must never have run.
func (w *World) WantRan(names ...string) {
	w.Helper()
	w.Tool.mu.Lock()
	defer w.Tool.mu.Unlock()
	if !slices.Equal(w.Tool.ran, names) {
		w.Fatalf("the tool ran %q, want %q", w.Tool.ran, names)
	}
}
