package undo_test

import (
	"os"
	"strings"
	"testing"

	"remit/internal/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/wire"
)

func (d desk) lasting(turnID string) string {
	return strings.Join(servertest.Get[wire.Results](d.World, "/turns/"+turnID+"/results").Lasting, "\n")
}

// looked returns once a snapshot has been taken that began after this was called.
func (d desk) looked() {
	d.Saves("marker", "1")
	d.Saves("marker", "2")
}

func TestASaveWithoutRoomIsNamedOnceItHasGone(t *testing.T) {
	for name, limits := range map[string]wire.Versions{"budget": {BudgetMiB: 8}, "largest file": {MaxFileMiB: 1}} {
		t.Run(name, func(t *testing.T) {
			servertest.Each(t, func(w *servertest.World) {
				d := deskIn(w)
				servertest.Call[wire.Settings](w, "PATCH", "/settings", wire.SettingsChange{Versions: limits})
				turn := d.Send("!touch ../started; " + await("go") + "; echo agent > film")
				d.sees("../started")
				d.user("for f in film stays; do head -c 3M /dev/zero > ../next; mv ../next $f; done")
				d.looked()
				d.Write("../go", "")
				d.Ends(turn, "", "done")
				const want = "There was no room for it within the limits on versions, or on the disk: film."
				d.Says(d.lasting(turn), want)
				d.Says(strings.Join(d.preview(turn).Lasting, ""), want)
				if next := d.lasting(d.agent("true")); next != "" {
					w.Errorf("the next turn says %q", next)
				}
			})
		})
	}
}

func TestALargeSaveThatAJobReplacesAtOnceIsNamedInThePreview(t *testing.T) {
	d := newDesk(t)
	turn := d.Ends(d.Send("Start it", modeltest.Use(background(await("go")+"; rm film; touch ../removed"))), "", "done").ID
	d.settled(turn)
	d.user("truncate -s 1G ../next; mv ../next film") // which must lie still for 20 seconds
	d.looked()
	d.Write("../go", "")
	d.sees("../removed")
	d.Says(strings.Join(d.preview(turn).Lasting, ""), "long enough to be kept: film.")
	if said := d.lasting(turn); strings.Contains(said, "film") {
		t.Errorf("the results say %q", said)
	}
}

func TestATurnSaysThatItsInterimSnapshotsFailed(t *testing.T) {
	d := newDesk(t)
	turn := d.Send("!touch ../started; " + await("go"))
	d.sees("../started")
	servertest.Must(t, os.Rename(d.Dir, d.Dir+"2"))
	servertest.Must(t, os.WriteFile(d.Dir, nil, 0o600))
	servertest.Eventually(t, "the failure", func() bool { return strings.Contains(d.lasting(turn), "snapshots failed") })
	servertest.Must(t, os.Remove(d.Dir))
	servertest.Must(t, os.Rename(d.Dir+"2", d.Dir))
	d.Write("../go", "")
	d.Ends(turn, "", "done")
	d.Says(d.lasting(turn), "What you saved while a program ran may be lost", "is no longer a folder")
}
