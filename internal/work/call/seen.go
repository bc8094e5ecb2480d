package call

import (
	"context"
	"fmt"

	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// readerOf names the model context that a call comes from. A conversation's turns share one.
// A sub-agent, an unattended run and each step of a workflow have their own, and so has each external agent.
func readerOf(r run.Run, c Call) string {
	if r.ParentID != "" || r.Narrowing.Unattended != nil {
		return fmt.Sprint(r.ID, " ", r.Narrowing.Part.Step)
	}
	return r.ConversationID + " " + c.Judgement.Agent
}

// NoteSeen records the passage of a file that a call's result shows, if it shows any.
func NoteSeen(ctx context.Context, tx *store.Tx, r run.Run, c Call) error {
	p := c.Result.Shows
	if p.Digest == "" {
		return nil
	}
	err := on(tx).insertPassage(ctx, insertPassageParams{
		CallID: c.ID, Reader: readerOf(r, c), Digest: p.Digest,
		FirstLine: int64(p.First), LastLine: int64(p.Last), Lines: int64(p.Lines),
		// An external agent's calls share messages, and each has its result before the next is made.
		KnownAtOnce: p.Written || r.Kind == run.External,
	})
	if err != nil {
		return fmt.Errorf("noting what the model has read: %w", err)
	}
	return nil
}

// HasSeen reports whether the model knew every line of a text when it made the call. Lines that a call of the
// same reply reads do not count, since the model had not seen them yet. Nor do those in results that were undone.
func HasSeen(ctx context.Context, q store.Querier, r run.Run, c Call, digest string) (bool, error) {
	passages, err := on(q).passagesSeen(ctx, passagesSeenParams{readerOf(r, c), digest, c.GroupID})
	if err != nil {
		return false, fmt.Errorf("looking up what the model has read: %w", err)
	}
	var known int64 // lines from the first on
	for _, p := range passages {
		if p.FirstLine <= known+1 {
			known = max(known, p.LastLine)
		}
		if known >= p.Lines {
			return true, nil
		}
	}
	return false, nil
}
