package main

import (
	"testing"
	"time"
)

func TestOnlyASmallBusyHeapGetsRoom(t *testing.T) {
	now, p := time.Now(), pace{}
	for i, step := range []struct {
		after      time.Duration
		live       uint64
		goroutines int
		wantRoom   bool
	}{
		{0, 8 << 20, 60, false},
		{time.Second, 8 << 20, 60, false},
		{time.Millisecond, 8 << 20, 60, true},
		{time.Second, 8 << 20, 60, true}, // the room itself has put the collection off
		{time.Millisecond, 40 << 20, 60, false},
		{time.Millisecond, 40 << 20, 200, true},
		{time.Millisecond, 80 << 20, 20_000, false},
		{time.Minute, 8 << 20, 60, false},
	} {
		var percent int
		now = now.Add(step.after)
		p, percent = p.next(now, step.live, step.goroutines)
		if (percent > growthPercent) != step.wantRoom {
			t.Errorf("step %d: the heap may grow by %d%%", i, percent)
		}
	}
}
