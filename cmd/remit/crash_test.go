//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

var kills = flag.Int("kills", 9, "how often the crash test kills the server")

func (u *user) must(args ...string) []byte {
	u.Helper()
	p := u.command(args...)
	p.Stderr = p
	out, err := p.Output()
	if err != nil {
		u.Fatalf("%v: %v\n%s%s", args, err, out, &p.output)
	}
	return out
}

// lastTurn waits until the latest turn has ended.
func (u *user) lastTurn() wire.PastTurn {
	var turns []wire.PastTurn
	servertest.Eventually(u.T, "the turn's end", func() bool {
		servertest.Must(u.T, json.Unmarshal(u.must("turns", "-n", "1", "--json"), &turns))
		return turns[0].State == "succeeded" || turns[0].State == "failed"
	})
	return turns[0]
}

// TestKillingTheServerAtRandomLosesNoFile kills it in turn during a command with its
// snapshots, an undo and a redo, at a random point of the time that each takes.
func TestKillingTheServerAtRandomLosesNoFile(t *testing.T) {
	t.Parallel()
	u, random := newUser(t), rand.New(rand.NewPCG(7, 7))
	for i := range 240 {
		path := filepath.Join(u.dir, fmt.Sprint("d", i%6), fmt.Sprint("f", i))
		servertest.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		servertest.Must(t, os.WriteFile(path, []byte(strings.Repeat(path, random.IntN(300))), 0o644))
	}
	u.must("level", "full", "--yes")
	const upheaval = `!rm -r d0 d1; echo file > d1; for f in d2/* d3/*; do echo $RANDOM$RANDOM >> $f; done; ` +
		`mv d4 moved; chmod 555 d5; head -c 6000000 /dev/urandom > new`
	steps := [][]string{{"run", upheaval}, {"undo", "--yes"}, {"redo"}}
	var takes [3]time.Duration
	for i, step := range steps {
		start := time.Now()
		u.must(step...)
		takes[i] = time.Since(start)
	}
	u.must("undo", "--yes")

	halfway := 0
	for round := range *kills {
		servertest.Must(t, os.WriteFile(filepath.Join(u.dir, "d5", "users"), fmt.Append(nil, round), 0o644))
		before, victim := testenv.ReadTree(t, u.dir), round%len(steps)
		after := before
		for _, step := range steps[:victim] {
			u.must(step...)
			if step[0] == "run" {
				after = testenv.ReadTree(t, u.dir)
			}
		}
		p := u.start(steps[victim]...)
		time.Sleep(time.Duration(random.Float64() * 1.1 * float64(takes[victim])))
		servertest.Must(t, p.Process.Kill())
		u.killServer()
		_ = p.Wait() // it was killed, or had ended
		if now := testenv.ReadTree(t, u.dir); victim > 0 && len(now.Differences(before)) > 0 && len(now.Differences(after)) > 0 {
			halfway++
		}

		// Whatever it came to, it is whole, and both ways are still open.
		when := fmt.Sprintf("after kill %d, during %s", round+1, steps[victim][0])
		if turn := u.lastTurn(); turn.Undone == "" {
			if victim == 0 {
				after = testenv.ReadTree(t, u.dir)
			}
			after.MustBe(t, u.dir, when)
			u.must("undo", "--yes")
		} else if victim == 0 { // the turn never started
			before.MustBe(t, u.dir, when)
			continue
		}
		before.MustBe(t, u.dir, when+", and an undo")
		u.must("redo")
		after.MustBe(t, u.dir, when+", and a redo")
		u.must("undo", "--yes")
	}
	u.must("audit", "verify")
	t.Logf("%d kills; %d of them left an undo or a redo half done", *kills, halfway)
}
