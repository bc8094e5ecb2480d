//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/automation/deliver/delivertest"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

var flowRuns = flag.Int("workflow-runs", 1, "how many runs of a workflow go through the kills, each with a seed of its own")

const killedWorkflow = `name: notes
steps:
  - {id: plan, agent: planner, prompt: plan, shape: {items: [text]}}
  - id: any
    if: size(steps.plan.json.items) > 0
    then:
      - id: each
        for_each: steps.plan.json.items
        max: 5
        do:
          - {id: write, agent: writer, prompt: "{{ item }}"}
          - {id: review, approval: {approvers: [owner], show: "{{ steps.write.output }}"}}
  - {id: send, deliver: {email: ada@example.test, text: "{{ steps.any.output }}"}}
`

// A holdingModel is the model of a workflow that is being killed. It holds each step's first request, so that no step passes unkilled.
type holdingModel struct {
	mu       sync.Mutex
	requests map[string]int // by their prompt
	arrived  chan struct{}
	never    chan struct{}
}

func (w *holdingModel) answer(r modeltest.Request) modeltest.Reply {
	prompt, _, _ := strings.Cut(r.Said[0], "\n")
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests[prompt]++
	switch {
	case w.requests[prompt] == 1:
		w.arrived <- struct{}{}
		return modeltest.Reply{Text: "Let me see", Hold: w.never}
	case prompt == "plan":
		return modeltest.Say(`{"items": ["a", "b", "c", "d", "slow"]}`)
	case len(r.Results) > 0:
		return modeltest.Say("Note " + prompt)
	case prompt == "slow":
		return modeltest.Use(modeltest.Shell("echo slow >> log; sleep 300"))
	}
	return modeltest.Use(modeltest.Shell("echo " + prompt + " >> log"))
}

func (w *holdingModel) count(prompt string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.requests[prompt]
}

// TestAWorkflowOutlivesKills kills the server when each agent has begun, while each card waits, just after
// each answer, during a call, and at random moments. The other steps share their commits with those.
func TestAWorkflowOutlivesKills(t *testing.T) {
	t.Parallel()
	for seed := range *flowRuns {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { killWorkflow(t, rand.New(rand.NewPCG(9, uint64(seed)))) })
	}
}

func killWorkflow(t *testing.T, random *rand.Rand) {
	u, box := newUser(t), delivertest.NewMailbox(t)
	model := &holdingModel{requests: map[string]int{}, arrived: make(chan struct{}, 6), never: make(chan struct{})}
	defer close(model.never)
	u.model.Handle(model.answer)
	servertest.Must(t, os.WriteFile(filepath.Join(u.dir, "notes.yaml"), []byte(killedWorkflow), 0o644))
	u.must("mail", "set", "--host", "127.0.0.1", "--port", fmt.Sprint(box.Port), "--security", "none", "--from", "remit@example.test")
	u.must("agent", "add", "planner", "--instructions", "Plan.")
	u.must("agent", "add", "writer", "--instructions", "Write.")
	u.must("workflow", "apply", "notes.yaml", "--publish")
	var run wire.WorkflowRun
	servertest.Must(t, json.Unmarshal(u.must("workflow", "run", "notes", "--json"), &run))
	log := func() []string {
		data, _ := os.ReadFile(filepath.Join(u.dir, "log"))
		return strings.Fields(string(data))
	}

	kills, duringCall := 0, false
	kill := func(within time.Duration) {
		time.Sleep(time.Duration(random.Int64N(int64(within) + 1)))
		u.killServer()
		kills++
	}
	ended, asked := map[int64]wire.WorkflowStep{}, map[string]int{}
	var steps []wire.WorkflowStep
	servertest.Eventually(t, "the run's end", func() bool {
		over := !listed[wire.WorkflowRun](u, "workflow", "runs", "notes")[0].EndedAt.IsZero()
		steps = listed[wire.WorkflowStep](u, "workflow", "steps", run.ID)
		for _, s := range steps {
			s.Delivery = ""
			if was, seen := ended[s.Number]; seen && was != s {
				t.Fatalf("a step that had ended as %+v is now %+v", was, s)
			} else if prompt, _, _ := strings.Cut(s.Input, "\n"); !seen && !s.EndedAt.IsZero() {
				ended[s.Number] = s
				if s.Kind == "agent" {
					asked[prompt] = model.count(prompt)
				}
			}
		}
		cards := u.cards()
		switch {
		case len(model.arrived) > 0:
			<-model.arrived
			kill(0)
			u.must("workflow", "list")
			kill(120 * time.Millisecond)
		case len(cards) > 0:
			kill(0)
			u.must("approvals", "allow", cards[0].ID)
			kill(40 * time.Millisecond)
		case slices.Contains(log(), "slow") && !duringCall:
			duringCall = true
			kill(0)
		}
		return over
	})

	var went []string
	unknown := 0
	for _, s := range steps {
		went = append(went, s.Step+s.Pass+" "+s.State)
		lines := len(slices.DeleteFunc(log(), func(line string) bool { return line != s.Input }))
		if strings.Contains(s.Detail, "is unknown") {
			unknown++
		} else if s.Step == "write" && lines == 0 {
			t.Errorf("the call for %s neither ran nor is shown as unknown", s.Input)
		}
		if s.Step == "write" && lines > 1 {
			t.Errorf("the call for %s ran %d times", s.Input, lines)
		}
	}
	want := "plan any each write1 review1 write2 review2 write3 review3 write4 review4 write5 review5 send "
	if got := strings.ReplaceAll(strings.Join(went, " "), " succeeded", "") + " "; got != want || unknown == 0 {
		t.Fatalf("the run went through %s with %d unknown outcomes: %+v", got, unknown, steps[len(steps)-1])
	}
	for prompt, count := range asked {
		if model.count(prompt) != count {
			t.Errorf("the model was asked for %s after its step had ended", prompt)
		}
	}
	mails := box.Wait(t, 1)
	for _, m := range mails {
		body := strings.Join(strings.Fields(m.Body), " ")
		sameID := m.Header.Get("Message-ID") == mails[0].Header.Get("Message-ID")
		if !sameID || !strings.HasPrefix(body, "Note a Note b Note c Note d Note slow") {
			t.Errorf("the mails are %+v", mails)
		}
	}
	u.must("audit", "verify")
	t.Logf("%d kills, %d calls whose outcome is unknown, %d mails", kills, unknown, len(mails))
}
