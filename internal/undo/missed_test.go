package undo_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func (d project) missed(turnID string) string {
	return strings.Join(servertest.Get[wire.Results](d.World, "/turns/"+turnID+"/results").Missed, "\n")
}

// looked returns once a snapshot has been taken that began after this was called.
func (d project) looked() {
	d.Saves("marker", "1")
	d.Saves("marker", "2")
}

func TestASaveWithoutRoomIsNamedOnceItHasGone(t *testing.T) {
	for cause, limits := range map[string]wire.Versions{"budget for versions": {BudgetMiB: 8}, "largest saved file": {MaxFileMiB: 1}} {
		t.Run(cause, func(t *testing.T) {
			servertest.Each(t, func(w *servertest.World) {
				d := projectIn(w)
				servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{Versions: limits})
				turn := d.Send("!touch ../started; " + await("go") + "; echo agent > film")
				d.sees("../started")
				d.user("for f in film stays; do head -c 3M /dev/zero > ../next; mv ../next $f; done")
				d.looked()
				d.Write("../go", "")
				d.Ends(turn, "", "done")
				want := cause + " (Settings, Organisation): film."
				d.Says(d.missed(turn), want)
				d.Says(strings.Join(d.preview(turn).Missed, ""), want)
				if next := d.missed(d.agent("true")); next != "" {
					w.Errorf("the next turn says %q", next)
				}
			})
		})
	}
}

func TestALargeSaveThatAJobReplacesAtOnceIsKeptOrNamed(t *testing.T) {
	d := newProject(t)
	turn := d.Ends(d.Send("Start it", modeltest.Use(background(await("go")+"; rm -r film .git; touch ../removed"))), "", "done").ID
	d.settled(turn)
	d.user("mkdir ../.git; truncate -s 1G ../film; truncate -s 2G ../.git/pack; mv ../film ../.git .")
	d.looked()
	d.Write("../go", "")
	d.sees("../removed")
	d.preview(turn)                      // which waits for the snapshot under way
	if len(d.FileVersions("film")) > 0 { // a slow machine has given it the seconds that it takes
		return
	}
	const want = "Replaced before so large a file could be kept: film."
	if said := d.preview(turn).Missed; !slices.Equal(said, []string{want}) || d.missed(turn) != want {
		t.Errorf("the preview says %q, and the results %q", said, d.missed(turn))
	}
}

func TestATurnSaysThatItsInterimSnapshotsFailed(t *testing.T) {
	d := newProject(t)
	turn := d.Send("!touch ../started; " + await("go"))
	d.sees("../started")
	servertest.Must(t, os.RemoveAll(d.Dir))
	servertest.Eventually(t, "the failure", func() bool { return d.missed(turn) != "" })
	servertest.Must(t, os.Mkdir(d.Dir, 0o700))
	servertest.Call[none, none](d.World, "POST", "/turns/"+turn+"/stop", nil)
	d.Says(d.missed(turn), "Snapshots failed", "has gone")
}
