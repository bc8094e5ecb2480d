package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/internal/edge/cli/exit"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
)

// noteChanges says what undo takes back of the turn, and what it does not. Without the results it says nothing.
func (f *follower) noteChanges() {
	results, err := call(f.session, route.GetTurnResults, route.ID(f.turn.ID))
	if err != nil {
		return
	}
	if len(results.Paths.Paths) > 0 {
		f.note(dim, "It changed files. `remit undo` takes that back.")
	}
	if len(results.Replaced) > 0 {
		f.note(dim, describeReplaced(results.Replaced, 0, fewNames))
		f.note(dim, findReplaced)
	}
	if len(results.Missed) > 0 {
		f.note(dim, mayBeLost+" "+strings.Join(results.Missed, " "))
	}
	if results.Unknown != "" {
		f.note(dim, results.Unknown)
	}
	for _, effect := range results.Lasting {
		f.note(dim, "No undo takes this back: "+effect)
	}
}

// conclude says how the turn ended, and gives the exit code.
func (f *follower) conclude() error {
	t := f.turn
	if wantsJSON(f.Command) {
		whole, err := call(f.session, route.GetTurn, route.TurnQuery{ID: t.ID})
		if err != nil {
			return err
		}
		if err := printJSON(f.OutOrStdout(), whole); err != nil {
			return fmt.Errorf("printing the turn: %w", err)
		}
	}
	_ = do(f.session, route.MarkConversationRead, route.ID(t.Conversation)) // at worst, a dot stays
	f.noteChanges()
	next := "remit run --conversation " + t.Conversation + " '…'"
	switch t.Cause {
	case "":
		if t.Mode == "plan" && t.Model != "" {
			f.note(dim, "To start the plan: remit run --conversation "+t.Conversation+" --mode execute 'Carry out the plan.'")
		} else if t.Model != "" {
			f.note(dim, "To go on: "+next)
		}
		return nil
	case "command_failed":
		return exit.Failed
	case "denied":
		return exit.Denied
	case "needs_approval", "expired":
		if t.Triggered {
			return exit.With(exit.NeedsApproval, errors.New(t.Detail))
		}
		const hint = "Run it on a terminal, or with --on-ask wait and answer through `remit approvals` or the inbox."
		return exit.With(exit.NeedsApproval, &wire.Problem{Detail: t.Detail, Hint: hint})
	}
	if slices.Contains(limitCodes, t.Cause) {
		return exit.With(exit.Denied, errors.New(t.Detail))
	}
	return &wire.Problem{Detail: t.Detail, Hint: "To go on: " + next}
}
