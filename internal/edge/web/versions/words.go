package versions

import (
	"cmp"

	"remit/internal/undo"
)

// What a row's action is called: after a turn, before an undo, and after one.
var (
	didWords = map[undo.Action]string{
		undo.Create: "Created",
		undo.Delete: "Deleted",
		undo.Change: "Changed",
		undo.Mode:   "New mode",
	}
	willWords = map[undo.Action]string{
		undo.Create: "Bring back",
		undo.Delete: "Remove",
		undo.Change: "Restore",
		undo.Merge:  "Merge",
		undo.Mode:   "Restore mode",
		undo.Keep:   "Keep",
	}
	undoneWords = map[undo.Action]string{
		undo.Create: "Brought back",
		undo.Delete: "Removed",
		undo.Change: "Restored",
		undo.Merge:  "Merged",
		undo.Mode:   "Mode restored",
		undo.Keep:   "Kept",
	}
)

var (
	kindWords = map[undo.Kind]string{undo.All: "Undo", undo.ChangesOnly: "Undo of changes only", undo.Redo: "Redo"}
	// stateWords holds the states whose own names would not do.
	stateWords = map[undo.State]string{undo.Partial: "partly succeeded", undo.Applying: "under way"}
)

func undoTitle(u undo.Undo) string {
	return kindWords[u.Kind] + ": " + cmp.Or(stateWords[u.State], string(u.State))
}

// occasions say why a snapshot was taken.
var occasions = map[undo.Occasion]string{
	undo.BeforeTurn: "Before a turn",
	undo.DuringTurn: "During a turn or its jobs",
	undo.AfterTurn:  "After a turn",
	undo.Manual:     "Taken by hand",
	undo.ByUndo:     "What an undo removed or overwrote",
	undo.ByRedo:     "What a redo removed or overwrote",
	undo.ByRestore:  "What a restore overwrote",
}

// changedNothing reports whether a turn's results have nothing to show.
func changedNothing(r undo.Results) bool {
	rows := len(r.List) + len(r.Records) + len(r.Lasting) + len(r.Replaced.Files) + len(r.Missed)
	return rows == 0 && r.Unknown == ""
}
