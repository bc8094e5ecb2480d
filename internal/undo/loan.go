package undo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"remit/internal/work/call"
)

// Lend is called in place of End, for a call that an external agent runs itself. Such an agent runs calls side by
// side, and may never report an end, so its call keeps no lease: it is followed as a job is, until Return.
func (g *Guard) Lend() {
	if g != nil && g.Unsaved == nil {
		g.ws.lend(g.step)
	}
}

func (s *workspaceStore) lend(st step) { s.follow(s.life, job{ID: st.CallID, Call: st}) }

// resumeLoans follows the calls that were lent when their replica ended, since their agents have gone on.
func (s *workspaceStore) resumeLoans(ctx context.Context) error {
	open, err := on(s.db.Read).openSteps(ctx, s.id)
	if err != nil {
		return fmt.Errorf("reading the open steps: %w", err)
	}
	for _, st := range open {
		c, err := call.Get(ctx, s.db.Read, st.CallID)
		if err != nil {
			return err
		}
		if c.State == call.Dispatched && c.Judgement.Foreign {
			s.lend(st)
		}
	}
	return nil
}

// Return saves the files after a call that was lent. If that fails, the next snapshot accounts for them.
func (k *Keeper) Return(ctx context.Context, workspaceID, callID string) error {
	if s := k.storeOf(workspaceID); s.endJobs(ctx, func(j job) bool { return j.ID == callID }) {
		return s.catchUpWhenFree(ctx)
	}
	return nil
}

// shortLoans reports whether the jobs are all lent calls of one turn, too young for the user to have saved a file meanwhile.
func shortLoans(jobs []job) bool {
	return len(jobs) > 0 && !slices.ContainsFunc(jobs, func(j job) bool {
		return !j.lent() || j.Call.TurnID != jobs[0].Call.TurnID || time.Since(j.Call.CreatedAt.Time) > longCall
	})
}
