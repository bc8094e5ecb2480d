package trigger_test

import (
	"cmp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"remit/internal/automation/deliver"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

type none = servertest.None

// A world is a server whose schedules follow a clock that the test sets.
type world struct {
	*servertest.World
	millis *atomic.Int64
}

// noon is where that clock starts. Cards also expire by the real clock, so it lies far ahead of that.
var noon = time.Date(2100, 1, 4, 12, 0, 0, 0, time.UTC)

func clocked() (*atomic.Int64, func(*server.Config)) {
	millis := new(atomic.Int64)
	millis.Store(noon.UnixMilli())
	return millis, func(c *server.Config) { c.Clock = func() time.Time { return time.UnixMilli(millis.Load()) } }
}

func newWorld(t *testing.T) world {
	t.Parallel()
	millis, option := clocked()
	w := world{servertest.New(t, option), millis}
	w.answer(modeltest.Say("Done."))
	return w
}

// eachDatabase runs the test on SQLite and on PostgreSQL.
func eachDatabase(t *testing.T, test func(world)) {
	servertest.Each(t, func(plain *servertest.World) {
		millis, option := clocked()
		option(&plain.Config)
		w := world{plain, millis}
		w.restart()
		w.answer(modeltest.Say("Done."))
		test(w)
	})
}

func (w world) as(person *servertest.World) world { return world{person, w.millis} }

func (w world) restart() {
	servertest.Must(w.T, w.Server.Close())
	w.Start()
}

// answer has the model give that reply whenever its script is empty.
func (w world) answer(reply modeltest.Reply) {
	w.Model.Handle(func(modeltest.Request) modeltest.Reply { return reply })
}

func (w world) now() time.Time { return time.UnixMilli(w.millis.Load()).UTC() }

// at sets the clock, and starts what is due.
func (w world) at(t time.Time) {
	w.Helper()
	w.millis.Store(t.UnixMilli())
	servertest.Must(w.T, w.Server.Parts.Triggers.Tick(w.Context()))
}

func (w world) pass(d time.Duration) { w.at(w.now().Add(d)) }

func (w world) draft(s wire.TriggerSetup) wire.NewTrigger {
	s.Name, s.Prompt, s.Workspace = cmp.Or(s.Name, "Digest"), cmp.Or(s.Prompt, "Sum up"), w.Workspace
	return wire.NewTrigger{TriggerSetup: s}
}

func (w world) add(t wire.NewTrigger) wire.Trigger {
	w.Helper()
	added := servertest.Call[wire.Trigger](w.World, "POST", "/triggers", t)
	w.pass(0)
	return added
}

func (w world) task(s wire.TriggerSetup) wire.Trigger { return w.add(w.draft(s)) }

func (w world) agent(s wire.AgentSetup) wire.Agent {
	s.Name, s.Instructions = cmp.Or(s.Name, "Clerk"), cmp.Or(s.Instructions, "File everything.")
	return servertest.Call[wire.Agent](w.World, "POST", "/agents", s)
}

func (w world) read(t wire.Trigger) wire.Trigger {
	w.Helper()
	return servertest.Get[wire.Trigger](w.World, "/triggers/"+t.ID)
}

func (w world) post(t wire.Trigger, act string) {
	w.Helper()
	servertest.Call[wire.JSON, none](w.World, "POST", "/triggers/"+t.ID+"/"+act, nil)
}

func (w world) runNow(t wire.Trigger) (turnID string) {
	w.Helper()
	w.pass(time.Millisecond) // so that it is listed after the one before
	return servertest.Call[wire.Firing, none](w.World, "POST", "/triggers/"+t.ID+"/runs", nil).Turn
}

// runs returns a trigger's firings, the oldest first, once none is at work.
func (w world) runs(t wire.Trigger) (all []wire.Firing) {
	w.Helper()
	servertest.Eventually(w.T, "the runs to rest", func() bool {
		before := all // a run may come to rest while it is read, so two readings must agree
		all = servertest.Get[wire.List[wire.Firing]](w.World, "/triggers/"+t.ID+"/runs").Items
		return slices.Equal(all, before) && !slices.ContainsFunc(all, func(f wire.Firing) bool {
			return f.State == "ready" || f.State == "running"
		})
	})
	slices.Reverse(all)
	return all
}

// has checks the states of a trigger's firings, and returns the last.
func (w world) has(t wire.Trigger, states ...string) (last wire.Firing) {
	w.Helper()
	var got []string
	for _, last = range w.runs(t) {
		got = append(got, last.State)
	}
	if !slices.Equal(got, states) {
		w.Fatalf("at %s the runs are %q, want %q; the last is %+v", w.now(), got, states, last)
	}
	return last
}

// next returns when a trigger is due, once its runs rest.
func (w world) next(t wire.Trigger) time.Time {
	w.runs(t)
	return w.read(t).Next[0]
}

// told checks how many notices the person has had, and returns the latest.
func (w world) told(count int) string {
	w.Helper()
	alerts, err := deliver.Alerts(w.Context(), w.Server.DB.Read, w.Me())
	if err != nil || len(alerts) != count {
		w.Fatalf("at %s there are the notices %+v (%v), want %d", w.now(), alerts, err, count)
	}
	return append(alerts, deliver.Alert{})[0].Text
}

// colleague joins, and may work in the world's workspace.
func (w world) colleague(name string) world {
	other := w.as(w.Join(name, "member"))
	servertest.Call[wire.JSON](w.World, "PUT", "/workspaces/"+w.Workspace+"/shares/"+other.Me(), wire.NewShare{Access: "work"})
	return other
}

var (
	deletion = modeltest.Use(modeltest.Tool("delete_file", "path", "old.log"))
	refusal  = modeltest.Fail(400, "no")
	outage   = modeltest.Fail(503, "overloaded")
)
