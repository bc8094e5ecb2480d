package undo

import (
	"testing"
	"time"
)

func TestTheLookoutsPace(t *testing.T) {
	for _, c := range []struct {
		name     string
		took     time.Duration
		hasFound bool
		atOnce   int           // looks, before the first pause
		every    time.Duration // from then on
	}{
		{"saves", 0, true, 121, 250 * time.Millisecond},
		{"a build", time.Second, true, 15, 3 * time.Second},
		{"an idle job where each look takes long", 100 * time.Millisecond, false, 7, 5 * time.Second},
		{"the same in a huge folder", 3 * time.Second, false, 1, 13 * time.Second},
	} {
		var p pace
		now, atOnce, every := time.Now(), 0, time.Duration(0)
		for look := 1; look <= 200; look++ {
			began := now
			now = now.Add(c.took)
			p.spend(now, c.took, c.hasFound)
			if p.next.After(now) {
				now = p.next
				if atOnce == 0 {
					atOnce = look
				}
			}
			every = now.Sub(began)
		}
		if atOnce != c.atOnce || every != c.every {
			t.Errorf("%s: %d looks at once, and then one every %v", c.name, atOnce, every)
		}
	}
}
