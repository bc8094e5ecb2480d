package org

import (
	"hash/maphash"
	"math"
	"net/http"
	"sync"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/lib/text"
)

// A pace permits a burst of failed attempts, and one more after each interval.
type pace struct {
	burst    int64
	interval time.Duration
}

var (
	clientPace  = pace{30, 10 * time.Second}
	accountPace = pace{10, time.Minute}
)

// slots is how many counters there are of each kind. Names share them by a
// hash with a secret seed, so the memory is fixed and no flood of new names
// can push out the count of one that is being guessed at.
const slots = 1 << 14

var slotSeed = maphash.MakeSeed()

// attempts limits failed sign-ins. Each slot holds the time, in Unix nanoseconds, at which its failures will all be forgiven.
type attempts struct {
	mu                sync.Mutex
	clients, accounts [slots]int64
}

// begin counts an attempt as failed before it is made, so that parallel ones gain nothing. Call forgive if it succeeds.
func (a *attempts) begin(now time.Time, client, account string) (forgive func(), _ error) {
	byClient := &a.clients[maphash.String(slotSeed, client)%slots]
	byAccount := &a.accounts[maphash.String(slotSeed, account)%slots]
	a.mu.Lock()
	defer a.mu.Unlock()
	if wait := max(clientPace.wait(*byClient, now), accountPace.wait(*byAccount, now)); wait > 0 {
		return nil, fault.New(http.StatusTooManyRequests, "too_many_attempts", "there have been too many failed attempts").
			WithHint("Try again in %s.", text.Count(int(math.Ceil(wait.Seconds())), "second"))
	}
	*byClient = max(*byClient, now.UnixNano()) + int64(clientPace.interval)
	*byAccount = max(*byAccount, now.UnixNano()) + int64(accountPace.interval)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		*byClient -= int64(clientPace.interval)
		*byAccount -= int64(accountPace.interval)
	}, nil
}

// wait returns how long the next attempt must wait, given the time at which all earlier ones are forgiven.
func (p pace) wait(forgiven int64, now time.Time) time.Duration {
	return time.Duration(forgiven - now.UnixNano() - (p.burst-1)*int64(p.interval))
}
