package undo

import "time"

// A pace keeps the lookout from being a burden while a program writes all the time, or where each look takes long.
// Each look is paid for with a pause. Time without looks is saved up, so a person's few saves are all seen at once.
type pace struct {
	next time.Time // of the next look, at the earliest; in the past while there are savings
}

const (
	// A look that finds nothing costs this many times its length, so that an idle job takes 2% of a processor.
	idleFactor   = 50
	longestPause = 10 * time.Second
	// One that finds something has mostly spared the snapshot after the call that work. It costs less, but at least findPause.
	findFactor  = 3
	findPause   = 250 * time.Millisecond
	mostSavings = 30 * time.Second
)

// spend accounts for a look that has ended now.
func (p *pace) spend(now time.Time, took time.Duration, hasFound bool) {
	cost := idleFactor * took
	if hasFound {
		cost = max(findPause, findFactor*took)
	}
	savings := min(now.Sub(p.next), mostSavings)
	p.next = now.Add(min(cost-savings, longestPause))
}
