package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// How far the server's heap grows between collections. A large one is mostly the snapshots' caches, which live long
// and hold few pointers, so a small share will do. But the MCP SDK leaves most of a megabyte behind for each call,
// and with that share alone a small heap would be collected every few calls. So a busy server may always fill busyHeap,
// or with many requests at once a share for each goroutine, up to crowdedHeap.
const (
	growthPercent = 10
	startPercent  = 50 // until the server is ready
	busyHeap      = 22 << 20
	goroutineHeap = 320 << 10
	crowdedHeap   = 64 << 20
	// A server is busy if it needs a collection this soon after the last, or after one at busyHeap, quietGap after it.
	busyGap, quietGap = 250 * time.Millisecond, 5 * time.Second
)

// A pace is what the last collection left for the next to know.
type pace struct {
	at   time.Time
	busy bool
}

// next returns the pace after a collection that left so many bytes, and how far the heap may grow from there.
func (last pace) next(now time.Time, live uint64, goroutines int) (_ pace, percent int) {
	gap := now.Sub(last.at)
	p := pace{now, gap < busyGap || last.busy && gap < quietGap}
	if !p.busy {
		return p, growthPercent
	}
	room := uint64(min(max(goroutines*goroutineHeap, busyHeap), crowdedHeap))
	return p, max(growthPercent, int(100*room/max(live, busyHeap/4))-100)
}

// paceCollector sets that growth now, and again after each collection.
func paceCollector(last pace) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	p, percent := last.next(time.Now(), live[0].Value.Uint64(), runtime.NumGoroutine())
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new([64]byte), paceCollector, p)
}

// settleHeap gives back what starting has left behind, and paces the collector from then on.
func settleHeap() {
	debug.FreeOSMemory()
	paceCollector(pace{})
	unmapCode()
}
