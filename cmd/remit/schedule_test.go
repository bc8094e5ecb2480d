//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"remit/internal/automation/deliver/delivertest"
	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

var (
	dueKills = flag.Int("due-kills", 4, "how often the server is killed around a due time")
	minutes  = flag.Int("minutes", 0, "how many of each task's later runs are waited for, on the real clock")
)

func listed[T any](u *user, args ...string) (items []T) {
	u.Helper()
	servertest.Must(u.T, json.Unmarshal(u.must(append(args, "--json")...), &items))
	return items
}

// TestKillingTheServerAroundADueTimeGivesOneRun adds a task before each kill. Its first run is due at once,
// and the server starts what is due on the full second, so the kill comes just before or after that.
func TestKillingTheServerAroundADueTimeGivesOneRun(t *testing.T) {
	t.Parallel()
	u, box, random := newUser(t), delivertest.NewMailbox(t), rand.New(rand.NewPCG(8, 8))
	u.must("mail", "set", "--host", "127.0.0.1", "--port", fmt.Sprint(box.Port), "--security", "none", "--from", "remit@example.test")
	u.must("org", "set", "--active-tasks", fmt.Sprint(*dueKills))
	tasks := make([]wire.Trigger, *dueKills)
	for i := range tasks {
		out := u.must("task", "add", fmt.Sprint("task-", i),
			"--prompt", "Report.", "--schedule", "every 1m", "--email", "ada@example.test", "--json")
		servertest.Must(t, json.Unmarshal(out, &tasks[i]))
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)) + time.Duration(random.IntN(120)-30)*time.Millisecond)
		u.killServer()
	}

	unfinished := func(f wire.Firing) bool {
		return f.EndedAt.IsZero() || (f.State == "succeeded" && f.Delivery != "sent")
	}
	repeated := 0
	for _, task := range tasks {
		var runs []wire.Firing
		servertest.Eventually(t, "the runs of "+task.Name, func() bool {
			runs = listed[wire.Firing](u, "task", "runs", task.ID)
			time.Sleep(50 * time.Millisecond)
			return len(runs) > *minutes && !slices.ContainsFunc(runs, unfinished)
		})
		u.must("task", "pause", task.ID)
		slices.Reverse(runs)
		for i, f := range runs {
			due := runs[0].DueAt.Add(time.Duration(i) * time.Minute)
			if !f.DueAt.Equal(due) || f.State != "succeeded" || f.Conversation != task.Conversation {
				t.Errorf("the run of %s for %s is %+v", task.Name, due, f)
			}
			if f.Attempts > 1 {
				repeated++
			}
		}
		if first := runs[0].DueAt.Sub(task.CreatedAt); first < 0 || first > time.Second {
			t.Errorf("the first run of %s stands for %s after it was added", task.Name, first)
		}
	}

	// No turn and no mail exists without its due time. A mail may come twice, under one id.
	firings := 0
	for _, task := range tasks {
		firings += len(listed[wire.Firing](u, "task", "runs", task.ID))
	}
	ids := map[string]bool{}
	servertest.Eventually(t, "the mails", func() bool {
		for _, m := range box.Mails() {
			ids[m.Header.Get("Message-ID")] = true
		}
		return len(ids) >= firings
	})
	if turns := listed[wire.PastTurn](u, "turns", "-n", "0"); len(turns) != firings || len(ids) != firings {
		t.Errorf("%d due times gave %d turns and %d mails", firings, len(turns), len(ids))
	}
	u.must("audit", "verify")
	t.Logf("%d kills, %d due times, %d runs that a kill interrupted, %d mails", *dueKills, firings, repeated, len(box.Mails()))
}
