package trigger

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// endBackOff forgets the failures in a row, and has an interval wait no longer than it usually does.
// It is for a success, and for any change that may have removed the cause.
func (t *Trigger) endBackOff(now time.Time) {
	t.Failures = 0
	s, err := t.schedule()
	if err == nil && s.Interval > 0 && t.NextAt.After(s.Next(now)) {
		t.plan(s.Next(now))
	}
}

// mended ends the back-off of a trigger whose work has been changed.
func mended(ctx context.Context, tx *store.Tx, id string, now time.Time) error {
	return changeAll(ctx, tx, []string{id}, func(t *Trigger) error {
		t.endBackOff(now)
		t.announce(ctx, tx)
		return nil
	})
}

// askedAgain mends the trigger of a run that failed at a card, once "Ask again" has taken that call to a good end.
func (ts *Triggers) askedAgain(ctx context.Context, tx *store.Tx, r run.Run) error {
	f, err := on(tx).firingOfRun(ctx, r.AgainOf)
	if store.Missing(err) { // it was a chat's turn
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the firing of the run that is asked again: %w", err)
	}
	return mended(ctx, tx, f.TriggerID, ts.now())
}

// AgentChanged ends the back-off of an agent's triggers, and gives them its new tools.
func (ts *Triggers) AgentChanged(ctx context.Context, tx *store.Tx, by org.Actor, before, after roster.Agent) error {
	ids, err := on(tx).triggersOfAgent(ctx, after.ID)
	if err != nil {
		return fmt.Errorf("finding the agent's triggers: %w", err)
	}
	return changeAll(ctx, tx, ids, func(t *Trigger) error {
		t.endBackOff(ts.now())
		t.announce(ctx, tx)
		// One that an earlier release stored has no mark, and counts as narrowed if it lacks anything.
		if len(missing(t.Setup.Tools, before.Tools)) > 0 {
			t.Setup.Narrowed = true
		}
		// A trigger's tools bound what runs with its owner's rights, so nobody else's edit adds to them.
		if t.Setup.Narrowed || t.OwnerID != by.ID {
			return nil
		}
		if gained := missing(t.Setup.Tools, after.Tools); len(gained) > 0 {
			t.record(ctx, tx, by, "saved", "Gave", " its agent's new tools: "+strings.Join(gained, ", "))
		}
		t.Setup.Tools = append([]string{}, after.Tools...)
		return nil
	})
}

// narrows reports whether a choice of tools counts as narrowed. It does if it leaves out one of the
// agent's, and it stays so for as long as the choice is the same, even if the agent has lost the others.
func (s Setup) narrows(was Setup, a roster.Agent) bool {
	unchanged := len(missing(s.Tools, was.Tools))+len(missing(was.Tools, s.Tools)) == 0
	return len(missing(s.Tools, a.Tools)) > 0 || (was.Narrowed && unchanged)
}

// missing returns those of the wanted tools that are not among the others.
func missing(tools, wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return slices.Contains(tools, name) })
}
