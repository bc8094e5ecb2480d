package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/store"
)

var (
	conversations = flag.Int("conversations", 8, "how many the replicas carry at once")
	rounds        = flag.Int("rounds", 0, "how many more rounds of faults the replicas meet")
)

// A loadTest is a fleet under load, with what it has acknowledged.
type loadTest struct {
	*fleet
	folders []string

	mu        sync.Mutex
	decisions map[string]string // by a card's id
	approvals int               // those of them that are about a workflow's step
	turns     []string
	tasks     []string

	takeovers []takeover
}

// A takeover is what followed a replica's silence.
type takeover struct {
	runs, open       int           // its own, and those of all
	givenUp, resumed time.Duration // the second is for the last of its runs
}

func (t takeover) String() string {
	return fmt.Sprintf("given up after %.1f s, and its %d of the %d open runs had all gone on after %.1f s",
		t.givenUp.Seconds(), t.runs, t.open, t.resumed.Seconds())
}

func TestReplicasLoseNothingAndRepeatNothingUnderFaults(t *testing.T) {
	t.Parallel()
	s := &loadTest{fleet: newFleet(t), decisions: map[string]string{}}
	s.script()
	load, stopLoad := context.WithCancel(t.Context())
	deciding, stopDeciding := context.WithCancel(t.Context())
	var loaders, deciders sync.WaitGroup
	defer func() { stopLoad(); stopDeciding(); loaders.Wait(); deciders.Wait() }()
	for _, work := range s.prepare() {
		loaders.Go(func() { repeat(load, time.Second+time.Duration(*conversations)*10*time.Millisecond, work) })
	}
	for range 2 + *conversations/50 {
		deciders.Go(func() { repeat(deciding, 200*time.Millisecond, s.decide) })
	}

	servertest.Eventually(t, "a turn in each conversation", func() bool {
		time.Sleep(100 * time.Millisecond)
		return s.count(`(SELECT DISTINCT conversation_id FROM runs WHERE kind = 'turn') AS begun`) == *conversations
	})
	r := s.replicas
	s.silence(map[*replica]syscall.Signal{r[0]: syscall.SIGKILL, r[1]: syscall.SIGSTOP})
	s.crashDatabase(0)
	s.restart(r[2], syscall.SIGTERM)
	s.restart(r[1], syscall.SIGKILL)
	for round := range *rounds {
		s.silence(map[*replica]syscall.Signal{r[round%3]: syscall.SIGKILL})
		s.pauseBriefly(r[(round+1)%3])
		s.silence(map[*replica]syscall.Signal{r[(round+2)%3]: syscall.SIGSTOP})
		s.crashDatabase(time.Duration(round%2) * (store.Silence + 2*time.Second))
		for _, each := range r {
			s.restart(each, syscall.SIGTERM)
		}
	}

	servertest.Eventually(t, "enough work to check", func() (enough bool) {
		time.Sleep(100 * time.Millisecond)
		s.locked(func() { enough = len(s.decisions) >= *conversations && s.approvals > 0 })
		return enough && s.count(`firings WHERE source = 'schedule' AND run_id <> ''`) > 0
	})
	stopLoad()
	loaders.Wait()
	for _, id := range s.column(`SELECT id FROM triggers`) {
		must[wire.Trigger, servertest.None](s.fleet, "POST", "/triggers/"+id+"/pause", nil)
	}
	defer s.none("runs have not ended", `SELECT `+story+` FROM runs WHERE ended_at = 0`)
	servertest.Eventually(t, "every run's end", func() bool {
		time.Sleep(100 * time.Millisecond)
		return s.count(`runs WHERE ended_at = 0`) == 0
	})
	stopDeciding()
	deciders.Wait()
	s.checkDecisions()
	s.checkCalls()
	s.checkFirings()
	s.checkWorkflows()
	s.checkBooks()
	t.Logf("%d conversations, %d turns, %d runs of workflows, %d due times",
		*conversations, s.count(`runs`), s.count(`workflow_runs`), s.count(`firings WHERE source = 'schedule'`))
	t.Logf("%d acknowledged decisions (%d on steps), %d calls that ran, %d of unknown outcome",
		len(s.decisions), s.approvals, s.count(`calls WHERE state = 'done'`), s.count(`calls WHERE state = 'unknown'`))
	t.Logf("%d tasks' runs failed since three replicas died with them", s.count(`runs WHERE `+outOfAttempts))
	for _, over := range s.takeovers {
		// Only the long form is timed, since the short one shares its machine with other tests.
		t.Log("a silent replica was", over)
		if *rounds > 0 && over.resumed > 15*time.Second {
			t.Error("a dead replica's runs must go on within 15 s")
		}
	}
}

func repeat(ctx context.Context, every time.Duration, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rand.N(2 * every)):
			do()
		}
	}
}

var mark = regexp.MustCompile(`mark-\w+`)

// script has the model take its time, and answer each message with a command that needs a card and leaves a mark of its own.
// A workflow's step names its mark, so one that ran twice would leave it twice.
func (s *loadTest) script() {
	var marks atomic.Int64
	s.model.Handle(func(r modeltest.Request) modeltest.Reply {
		reply := modeltest.Reply{Text: "Working.", Hold: make(chan struct{})}
		time.AfterFunc(rand.N(600*time.Millisecond), func() { close(reply.Hold) })
		if strings.LastIndex(r.Body, `"role":"user"`) > strings.LastIndex(r.Body, `"role":"tool"`) {
			m := cmp.Or(mark.FindString(r.Said[len(r.Said)-1]), fmt.Sprint("mark-", marks.Add(1)))
			reply.Calls = []modeltest.Call{modeltest.Shell("echo " + m + " >> log; rm -f absent; sleep 0.1")}
		}
		return reply
	})
}

const chores = `name: chores-%d
steps:
  - id: each
    for_each: '["a", "b"]'
    max: 2
    do:
      - {id: work, agent: worker, prompt: "mark-w{{ input }}{{ item }}"}
      - {id: review, approval: {approvers: [owner], show: "{{ steps.work.output }}", on_reject: continue}}
`

// publish makes a workflow, and returns what starts a run of it whenever the last has ended.
func (s *loadTest) publish(number int, workspace string) func() {
	id := must[wire.Workflow](s.fleet, "POST", "/workflows", wire.WorkflowFile{YAML: fmt.Sprintf(chores, number), Workspace: workspace}).ID
	must[wire.Workflow](s.fleet, "POST", "/workflows/"+id+"/versions", wire.Publishing{})
	last, tries := "", 0
	return func() {
		if last != "" {
			r, _ := try[wire.WorkflowRun, servertest.None](s.fleet, 2*time.Second, "GET", "/workflow-runs/"+last, nil)
			if r.EndedAt.IsZero() {
				return
			}
		}
		tries++
		input := wire.WorkflowInput{Input: fmt.Sprint(number, "_", tries)}
		if r, err := try[wire.WorkflowRun](s.fleet, 2*time.Second, "POST", "/workflows/"+id+"/runs", input); err == nil {
			last = r.ID
			s.locked(func() { s.turns = append(s.turns, r.ID) })
		}
	}
}

// prepare opens the conversations, ten to a workspace, and returns what keeps each busy, what runs workflows, and what adds schedules.
func (s *loadTest) prepare() (work []func()) {
	f := s.fleet
	must[wire.JSON](f, "PUT", "/prices", wire.NewPrice{Model: "openai/scripted", Input: "3", Output: "15"})
	must[wire.Balance](f, "POST", "/balance/top-ups", wire.TopUp{Amount: "100000"})
	must[wire.Settings](f, "PATCH", "/settings", wire.SettingsChange{ActiveTasks: new(1000)})
	var workspaces []string
	for i := range *conversations {
		if i%10 == 0 {
			folder := filepath.Join(s.dir, fmt.Sprint("w", i))
			servertest.Must(s.T, os.Mkdir(folder, 0o755))
			s.folders = append(s.folders, folder)
			open := wire.OpenWorkspace{Folder: folder, Path: os.Getenv("PATH")}
			workspaces = append(workspaces, must[wire.Workspace](f, "POST", "/workspaces", open).ID)
		}
		id := must[wire.Conversation](f, "POST", "/conversations", wire.NewConversation{Workspace: workspaces[i/10]}).ID
		work = append(work, func() { // it is refused while the last turn is open
			if turn, err := try[wire.Turn](f, 2*time.Second, "POST", "/conversations/"+id+"/turns", wire.NewTurn{Text: "Go"}); err == nil {
				s.locked(func() { s.turns = append(s.turns, turn.ID) })
			}
		})
	}
	must[wire.Agent](f, "POST", "/agents", wire.AgentSetup{Name: "worker", Instructions: "Work."})
	for i := range max(len(workspaces), 2) {
		work = append(work, s.publish(i, workspaces[i%len(workspaces)]))
	}
	var added atomic.Int64
	return append(work, func() { // its first run is due at once, so due times fall in every fault
		task := wire.NewTrigger{TriggerSetup: wire.TriggerSetup{
			Name:      fmt.Sprint("task-", added.Add(1)),
			Prompt:    "Go",
			Schedule:  "every 1m",
			OnAsk:     "hold",
			Workspace: workspaces[rand.IntN(len(workspaces))],
		}}
		if t, err := try[wire.Trigger](f, 2*time.Second, "POST", "/triggers", task); err == nil {
			s.locked(func() { s.tasks = append(s.tasks, t.ID) })
		}
	})
}

func (s *loadTest) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// decide answers waiting cards. Others are answering the same ones, and may want the opposite.
func (s *loadTest) decide() {
	cards, _ := try[wire.List[wire.Card], servertest.None](s.fleet, 2*time.Second, "GET", "/approvals?limit=20", nil)
	var answers sync.WaitGroup
	defer answers.Wait()
	for _, card := range cards.Items {
		answers.Go(func() {
			verb := []string{"allow", "allow", "allow", "reject"}[rand.IntN(4)]
			seen := wire.Decision{Digest: card.Digest}
			if _, err := try[wire.Card](s.fleet, 2*time.Second, "POST", "/approvals/"+card.ID+"/"+verb, seen); err != nil {
				return
			}
			s.locked(func() {
				if earlier := s.decisions[card.ID]; earlier != "" {
					s.Errorf("the card %s was %s, and then decided again", card.ID, earlier)
				}
				s.decisions[card.ID] = verb + "ed"
				if card.Kind == "approval" {
					s.approvals++
				}
			})
		})
	}
}

const runsOn = `runs WHERE state = 'running' AND replica IN (SELECT id FROM replicas WHERE name = $1)`

// awaitBusy waits until each of the replicas is working on a run.
func (s *loadTest) awaitBusy(names ...string) {
	servertest.Eventually(s.T, fmt.Sprint("work on ", names), func() bool {
		time.Sleep(20 * time.Millisecond)
		return !slices.ContainsFunc(names, func(name string) bool { return s.count(runsOn, name) == 0 })
	})
}

// silence kills or pauses replicas until others have taken up all their runs, and then brings them back.
func (s *loadTest) silence(victims map[*replica]syscall.Signal) {
	var names []string
	for r := range victims {
		names = append(names, r.name)
	}
	var began time.Time
	var orphans []string
	servertest.Eventually(s.T, "a pause in the middle of a run", func() bool {
		s.awaitBusy(names...)
		began = time.Now()
		for r := range victims {
			r.signal(syscall.SIGSTOP)
		}
		const theirRuns = `SELECT id FROM runs WHERE state = 'running' AND replica IN (SELECT id FROM replicas WHERE name = ANY($1))`
		orphans = s.column(theirRuns, names)
		for r, signal := range victims {
			if len(orphans) == 0 {
				signal = syscall.SIGCONT
			}
			r.signal(signal)
		}
		return len(orphans) > 0
	})
	ids := s.column(`SELECT id FROM replicas WHERE name = ANY($1)`, names)
	over := takeover{runs: len(orphans), open: s.count(`runs WHERE ended_at = 0`)}
	none := func(rows string, args ...any) time.Duration {
		servertest.Eventually(s.T, "the takeover", func() bool { time.Sleep(100 * time.Millisecond); return s.count(rows, args...) == 0 })
		return time.Since(began)
	}
	over.givenUp = none(`replicas WHERE id = ANY($1)`, ids)
	over.resumed = none(`runs WHERE id = ANY($1) AND replica = ANY($2) AND state IN ('ready', 'running')`, orphans, ids)
	s.takeovers = append(s.takeovers, over)

	left := `calls WHERE replica = ANY($1)`
	dispatched := s.count(left, ids)
	for r, signal := range victims {
		if signal == syscall.SIGSTOP {
			r.signal(syscall.SIGCONT)
		} else {
			_ = r.process.Wait() // it was killed
			r.start()
		}
	}
	for r := range victims {
		r.awaitReady()
	}
	if now := s.count(left, ids); now != dispatched {
		s.Errorf("a replica that was given up has dispatched %d more calls", now-dispatched)
	}
}

// pauseBriefly pauses a replica for less than the others wait, so it stays what it was.
func (s *loadTest) pauseBriefly(r *replica) {
	s.awaitBusy(r.name)
	r.signal(syscall.SIGSTOP)
	time.Sleep(store.Silence / 3)
	r.signal(syscall.SIGCONT)
}

func (s *loadTest) restart(r *replica, signal syscall.Signal) {
	s.awaitBusy(r.name)
	r.signal(signal)
	if err := r.process.Wait(); err != nil && signal == syscall.SIGTERM {
		s.Errorf("%s ended with %v", r.name, err)
	}
	r.start()
	r.awaitReady()
}

// crashDatabase also checks that no replica is given up for it.
func (s *loadTest) crashDatabase(away time.Duration) {
	s.awaitBusy(s.replicas[0].name)
	const ids = `SELECT id FROM replicas ORDER BY id`
	before := s.column(ids)
	s.postgres.Crash()
	time.Sleep(away)
	s.postgres.Start()
	time.Sleep(3 * time.Second)
	if after := s.column(ids); !slices.Equal(before, after) {
		s.Errorf("the replicas were %v, and after the database's restart are %v", before, after)
	}
}
