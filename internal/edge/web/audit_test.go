package web_test

import (
	"testing"
	"time"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// busyWeek has two cards that auto would have spared, and one that would remain.
func busyWeek(w *servertest.World) {
	w.Write("../notes/a", "1", "../notes/b", "2", "old.txt", "3")
	for _, c := range []modeltest.Call{
		modeltest.Tool("read_file", "path", "~/notes/a"),
		modeltest.Tool("read_file", "path", "~/notes/b"),
		modeltest.Tool("delete_file", "path", "old.txt"),
	} {
		turn := w.Send("Go", modeltest.Use(c))
		w.Allow(w.Card(turn), wire.Allow{})
		w.Ends(turn, "", "done")
	}
}

func TestTheAuditPage(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	busyWeek(b.World)
	b.open("/audit")
	b.choose("[name=from]", time.Now().AddDate(0, 0, -1).Format(time.DateOnly))
	b.choose("[name=to]", time.Now().Format(time.DateOnly))
	b.choose("[name=action]", "call")
	b.fill("[name=text]", "OLD.txt\r")
	b.until(`document.querySelectorAll(".log > details").length === 2`)
	b.click(".log summary", "Asked")
	b.sees(".entry-facts", "deletes old.txt")
	b.sees(".entry-facts", "The class delete")
	b.look("audit-entry")
	b.until(`(window.exported ?? (fetch(find("a", "CSV").href).then((r) => r.text()).then((csv) => window.exported = csv), ""))
		.trim().split("\n").length === 3`)

	b.click(".tabs a", "What if")
	b.sees("[role=status]", "auto would have spared you 2 of 3 cards; 1 card would remain")
	b.sees("section.log", "old.txt")
	b.look("what-if")
	b.choose("[name=level]", "full")
	b.click("button", "Replay")
	b.sees("[role=status]", "full would have spared you 3 of 3 cards.")

	b.open("/audit?action=card")
	b.click(".log summary", "Allowed the card")
	b.click(".entry-facts a", "The card")
	b.sees("#inbox-tabs [aria-current]", "Decided")

	b.open("/settings/workspaces/" + b.Workspace)
	b.click("#level button", "Auto-approve")
	b.until(`find(".dialog what-if").shadowRoot.textContent.includes("auto would have spared you 2 of 3 cards")`)
	b.look("what-if-dialog")
	b.click(".dialog a", "See the calls")
	b.sees("section.log", "old.txt")
}

func TestALongLogIsSearchedAndReplayedOnceItsPageIsShown(t *testing.T) {
	t.Parallel()
	b := browse(servertest.New(t))
	b.Ends(b.Send("!touch needle"), "", "done")
	servertest.Must(t, b.Server.DB.Write(t.Context(), func(tx *store.Tx) error {
		for range 700 {
			audit.Record(t.Context(), tx, audit.Act{Actor: audit.System, Action: "test.ran", Summary: "Hay."})
		}
		return nil
	}))
	b.open("/audit?text=needle")
	b.sees(".log", "touch needle")
	b.until(`!find("[data-rest] *")`)
	b.look("audit-searched")
	b.open("/audit?text=nowhere")
	b.sees(".empty", "No such entries")
	b.open("/audit/what-if")
	b.sees(".what-if-summary", "1 call")
	b.look("what-if-later")
}
