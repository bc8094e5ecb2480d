package trigger_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func TestATaskAppendsToOneConversationAndStartsAfresh(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.Model.Add(modeltest.Say("The first result."))
		task := w.task(wire.TriggerSetup{Schedule: "every 10m"})
		if first := w.has(task, "succeeded"); first.Result != "The first result." || first.Attempts != 1 {
			w.Errorf("the first run is %+v", first)
		}
		w.pass(10*time.Minute - time.Millisecond)
		w.has(task, "succeeded")
		w.pass(3 * time.Second)
		if second := w.has(task, "succeeded", "succeeded"); second.Conversation != task.Conversation ||
			!w.next(task).Equal(noon.Add(20*time.Minute)) {
			w.Errorf("the second run is %+v, and the next at %s", second, w.next(task))
		}
		if last := w.Model.Last(); len(last.Said) != 1 || strings.Contains(last.Body, "first result") {
			w.Errorf("the model read %s", last.Body)
		}
		if c := servertest.Get[wire.Conversation](w.World, "/conversations/"+task.Conversation); !c.Unread || c.Title != "Digest" {
			w.Errorf("the conversation is %+v", c)
		}
	})
}

func TestADueTimeFiresOnceForTwoServers(t *testing.T) {
	eachDatabase(t, func(w world) {
		task, ours := w.task(wire.TriggerSetup{Schedule: "daily 13:00"}), w.Server.Parts.Triggers
		w.millis.Store(noon.Add(time.Hour).UnixMilli())
		var ticks sync.WaitGroup
		for range 6 {
			other := ours.OnAnotherServer()
			ticks.Go(func() {
				if err := other.Tick(w.Context()); err != nil {
					w.Error(err)
				}
			})
		}
		ticks.Wait()
		w.has(task, "succeeded")
		w.restart()
		w.pass(time.Second)
		w.has(task, "succeeded")
	})
}

func TestBothChangesOfTheClocksRunOnce(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ zone, clock, due string }{
		{"Europe/Berlin", "02:30", "2027-03-28T03:30:00+02:00"},
		{"America/Santiago", "23:30", "2027-04-03T23:30:00-03:00"},
		{"America/Santiago", "00:30", "2027-09-05T01:30:00-03:00"},
		{"Australia/Lord_Howe", "02:15", "2027-10-03T02:45:00+11:00"},
		{"Europe/Berlin", "02:30", "2027-10-31T02:30:00+02:00"},
		{"Australia/Lord_Howe", "01:45", "2028-04-02T01:45:00+11:00"},
	} {
		due, err := time.Parse(time.RFC3339, c.due)
		servertest.Must(t, err)
		w.at(due.Add(-3 * time.Hour))
		task := w.task(wire.TriggerSetup{Schedule: "daily " + c.clock, Zone: c.zone})
		for range 24 {
			w.pass(15 * time.Minute)
		}
		if only := w.has(task, "succeeded"); !only.CreatedAt.Equal(due) {
			t.Errorf("daily %s in %s ran at %s, want %s", c.clock, c.zone, only.CreatedAt, due)
		}
		w.post(task, "pause")
	}
}

func TestEachFailureDoublesAnIntervalUntilASuccess(t *testing.T) {
	w := newWorld(t)
	for spec, minutes := range map[string][]int{
		"every 1m": {2, 4, 8, 16, 32, 64, 64}, "every 5h": {600, 1200, 1440, 1440}, "every 2d": {2880, 2880},
	} {
		w.answer(refusal)
		task := w.task(wire.TriggerSetup{Schedule: spec})
		interval := task.Next[1].Sub(task.Next[0])
		for i, want := range minutes {
			if i > 0 {
				w.at(w.next(task))
			}
			if wait := w.next(task).Sub(w.now()); wait != time.Duration(want)*time.Minute {
				t.Fatalf("%s waits %s after %d failures, want %d minutes", spec, wait, i+1, want)
			}
		}
		w.answer(modeltest.Say("Done."))
		w.at(w.next(task))
		if w.next(task).Sub(w.now()) != interval || w.read(task).Failures != 0 {
			t.Errorf("after a success, %s is %+v", spec, w.read(task))
		}
		w.post(task, "pause")
	}
}

func TestAFailingCronLineKeepsItsTimesAndTellsOnceADay(t *testing.T) {
	w := newWorld(t)
	w.answer(refusal)
	deputy := w.colleague("Dee")
	task := w.task(wire.TriggerSetup{Schedule: "0 */6 * * *", Deputies: []string{"Dee"}})
	for i, notices := range []int{1, 1, 1, 1, 2, 2} {
		w.pass(6 * time.Hour)
		w.has(task, slices.Repeat([]string{"failed"}, i+1)...)
		w.Says(w.told(notices), "Digest", "the model could not be used")
		deputy.told(notices)
	}
}

func TestAPassingFaultGetsThreeAttemptsAndRepeatsNoCall(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.Model.Add(modeltest.Use(modeltest.Shell("echo ran >> log")), outage, outage)
		task := w.task(wire.TriggerSetup{Schedule: "every 1d"})
		w.Says(w.has(task, "waiting").Detail, "Attempt 2 of 3")
		w.restart()
		w.pass(29 * time.Second)
		w.has(task, "waiting")
		w.pass(time.Second)
		w.Says(w.has(task, "waiting").Detail, "Attempt 3 of 3")
		w.pass(2 * time.Minute)
		if done := w.has(task, "succeeded"); done.Attempts != 3 || len(w.Model.Requests()) != 4 {
			w.Errorf("after %d requests: %+v", len(w.Model.Requests()), done)
		}
		w.Holds("log", "ran\n")
		w.told(0)

		w.answer(outage)
		w.runNow(task)
		for range 3 {
			w.runs(task)
			w.pass(2 * time.Minute)
		}
		if failed := w.has(task, "succeeded", "failed"); failed.Attempts != 3 || len(w.Model.Requests()) != 7 {
			w.Errorf("after %d requests: %+v", len(w.Model.Requests()), failed)
		}
		w.Says(w.told(1), "3 attempts")
	})
}

func TestAnAttemptIsCountedBeforeItStarts(t *testing.T) {
	w := newWorld(t)
	w.answer(modeltest.Reply{Text: "Half", Hold: make(chan struct{})})
	task := w.task(wire.TriggerSetup{Schedule: "every 1d"})
	for attempt := 1; attempt <= 3; attempt++ {
		servertest.Eventually(t, "the request", func() bool { return len(w.Model.Requests()) == attempt })
		w.restart()
	}
	w.Says(w.has(task, "failed").Detail, "last of this run's 3 attempts")
	if len(w.Model.Requests()) != 3 {
		t.Errorf("there were %d requests", len(w.Model.Requests()))
	}
}

func TestADeathBeforeAnApprovedCallDoesNotEndTheLastAttempt(t *testing.T) {
	w := newWorld(t)
	w.Write("old.log", "x")
	w.Model.Add(deletion, modeltest.Say("Done."))
	task := w.task(wire.TriggerSetup{Schedule: "every 1d", OnAsk: "hold"})
	turn := w.has(task, "waiting").Turn
	w.exec("UPDATE firings SET attempts = 3 WHERE run_id = $1", turn)
	w.exec("UPDATE runs SET epoch = epoch + 1 WHERE id = $1", turn) // as a takeover leaves it
	w.Allow(w.Card(turn), wire.Allow{})
	w.Ends(turn, "", "done")
	w.Holds("old.log", servertest.Gone)
}

func TestACallWhoseOutcomeIsUnknownIsLeftToAPerson(t *testing.T) {
	w := newWorld(t)
	w.Model.Add(modeltest.Use(modeltest.Shell("echo ran >> log")), outage)
	task := w.task(wire.TriggerSetup{Schedule: "every 1d"})
	turn := w.has(task, "waiting").Turn
	w.exec("UPDATE calls SET state = 'dispatched', ended_at = 0 WHERE turn_id = $1", turn) // as a kill leaves it
	w.pass(time.Minute)
	if failed := w.has(task, "failed"); failed.Cause != "outcome_unknown" || len(w.Model.Requests()) != 2 {
		t.Errorf("after %d requests: %+v", len(w.Model.Requests()), failed)
	}
	w.Holds("log", "ran\n")
	w.Says(w.told(1), "waits for you")
}

func TestARunIsSkippedWhileTheOneBeforeGoesOrWaits(t *testing.T) {
	eachDatabase(t, func(w world) {
		w.Write("old.log", "x")
		slow := deletion
		slow.Text, slow.Hold = "Looking", make(chan struct{})
		w.Model.Add(slow)
		draft := w.draft(wire.TriggerSetup{Schedule: "every 1m"})
		draft.Agent = w.agent(wire.AgentSetup{}).ID
		often := w.add(draft)
		w.Says(often.Warning, "skipped")
		w.pass(time.Minute)
		close(slow.Hold)
		w.has(often, "waiting", "skipped")
		w.pass(time.Minute)
		w.has(often, "waiting", "skipped", "skipped")
		w.Says(w.told(1), "skipped a run")
		servertest.Refused[none](w.World, "turn_running", "POST", "/triggers/"+often.ID+"/runs", nil)
		w.Allow(w.Card(w.runs(often)[0].Turn), wire.Allow{})
		w.runs(often)
		w.pass(time.Minute)
		w.has(often, "succeeded", "skipped", "skipped", "succeeded")
	})
}

func TestThreeDaysOfDowntimeGiveOneStaggeredRunEach(t *testing.T) {
	w := newWorld(t)
	var tasks []wire.Trigger
	for _, spec := range []string{"daily 08:00", "daily 08:00", "daily 08:00", "0 * * * *", "weekly tue 08:00"} {
		tasks = append(tasks, w.task(wire.TriggerSetup{Schedule: spec}))
	}
	interval, untouched := w.task(wire.TriggerSetup{Schedule: "every 1h"}), w.task(wire.TriggerSetup{Schedule: "weekly sun 08:00"})
	w.has(interval, "succeeded")
	servertest.Must(t, w.Server.Close())
	back := noon.Add(72*time.Hour + time.Minute)
	w.millis.Store(back.UnixMilli())
	w.Start()
	w.pass(0)
	for range 62 {
		w.pass(5 * time.Second)
	}
	starts := map[time.Time]bool{}
	for _, task := range tasks {
		only := w.has(task, "succeeded")
		starts[only.CreatedAt] = true
		if !only.DueAt.Equal(task.Next[0]) || !w.next(task).After(w.now()) {
			t.Errorf("%s caught up with %+v, and is next due at %s", task.Schedule, only, w.next(task))
		}
	}
	w.has(untouched)
	if len(starts) < 2 {
		t.Errorf("all started at %v", starts)
	}
	if caught := w.has(interval, "succeeded", "succeeded"); w.next(interval).Sub(caught.CreatedAt) < 59*time.Minute {
		t.Errorf("the interval is due again at %s", w.next(interval))
	}
}
