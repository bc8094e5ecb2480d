package view

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// An auditRedactor keeps the data of other people's workflow runs from one reader of the log. The log itself stays
// whole.
//
// Such a run's calls are shown to the people of its workspace, as its cards are. Others learn a call's tool, classes
// and verdict. What was said with a rejection is for the run's owner and for whoever said it.
type auditRedactor struct {
	q   store.Querier
	who org.Actor

	shared      map[string]bool // by a workspace's id
	hadWorkflow map[string]bool // likewise
	private     map[string]bool // by a turn's id
}

// knownTurns bounds what a redactor remembers during a long export.
const knownTurns = 1000

func newAuditRedactor(q store.Querier, who org.Actor) *auditRedactor {
	return &auditRedactor{
		q:           q,
		who:         who,
		shared:      map[string]bool{},
		hadWorkflow: map[string]bool{},
		private:     map[string]bool{},
	}
}

// show returns the entry as the reader may see it.
func (r *auditRedactor) show(ctx context.Context, e audit.Entry) (audit.Entry, error) {
	if strings.HasPrefix(e.Action, "call.") {
		shown, _, err := r.call(ctx, e)
		return shown, err
	}
	if e.Actor == r.who.ID || e.Erased() {
		return e, nil
	}
	if e.Action == "card.rejected" {
		return r.rejection(ctx, e)
	}
	if nameless[e.Action] != "" {
		return r.withoutNames(ctx, e)
	}
	return e, nil
}

const hiddenReason = "This call belongs to a workflow's run, so only the people of its workspace see what it was about."

// call returns a call's entry as the reader may see it, and whether anything was hidden for that.
func (r *auditRedactor) call(ctx context.Context, e audit.Entry) (shown audit.Entry, hidden bool, err error) {
	shared, err := r.sharesWorkspace(ctx, e.WorkspaceID)
	if err != nil {
		return audit.Entry{}, false, err
	}
	if shared {
		return e, false, nil
	}
	summary, details := e.Read()
	var j Judged
	if json.Unmarshal(details, &j) != nil || j.Turn == "" {
		return e, false, nil //nolint:nilerr // an entry without a verdict says only how its call ended
	}
	private, err := r.isPrivate(ctx, j.Turn)
	if err != nil {
		return audit.Entry{}, false, err
	}
	if !private {
		return e, false, nil
	}

	j.Input = withoutData(j.Input)
	j.Verdict.Reason = hiddenReason
	verdict, _, _ := strings.Cut(summary, ": ")
	shown, err = audit.Reworded(e, verdict+": "+j.Input.Tool, &j)
	if err != nil {
		return audit.Entry{}, false, fmt.Errorf("hiding the data of entry %d: %w", e.Seq, err)
	}
	return shown, true, nil
}

// withoutData keeps the tool and the kinds of findings, and nothing that the call's arguments went into.
func withoutData(in policy.Input) policy.Input {
	plain := policy.Input{Tool: in.Tool, Level: in.Level, Workspace: in.Workspace, Environment: in.Environment}
	for _, f := range in.Findings {
		kind := policy.Finding{Class: f.Class, Action: f.Action, Outside: f.Outside, Text: "is not shown"}
		plain.Findings = append(plain.Findings, kind)
	}
	return plain
}

// rejection leaves out the reason that was given in someone else's workflow.
func (r *auditRedactor) rejection(ctx context.Context, e audit.Entry) (audit.Entry, error) {
	k, err := card.Get(ctx, r.q, e.Subject)
	if err != nil {
		return audit.Entry{}, fmt.Errorf("reading the card of entry %d: %w", e.Seq, err)
	}
	private, err := r.isPrivate(ctx, k.TurnID)
	if err != nil {
		return audit.Entry{}, err
	}
	if !private {
		return e, nil
	}
	summary, _ := e.Read()
	return audit.Reworded[struct{}](e, summary, nil)
}

// nameless holds a summary without names for each action on something that an agent can have named.
var nameless = map[string]string{
	"record.changed":   "Changed a record.",
	"record.destroyed": "Destroyed a record, with its history.",
	"record.relinked":  "Replaced the links of a record.",
	"guest.invited":    "Invited a guest.",
	"guest.revoked":    "Revoked a guest's invitation.",
	"rule.added":       "Remembered a decision.",
	"rule.removed":     "Forgot a decision.",
}

// withoutNames leaves out the names of records, guests and files, which an agent may have made from a run's data.
// The entry of the call that made the change says more, if the reader may know.
func (r *auditRedactor) withoutNames(ctx context.Context, e audit.Entry) (audit.Entry, error) {
	shared, err := r.sharesWorkspace(ctx, e.WorkspaceID)
	if err != nil {
		return audit.Entry{}, err
	}
	if shared {
		return e, nil
	}
	atRisk, err := r.mayHoldRunData(ctx, e)
	if err != nil {
		return audit.Entry{}, err
	}
	if !atRisk {
		return e, nil
	}
	return audit.Reworded[struct{}](e, nameless[e.Action], nil)
}

// mayHoldRunData is true for any agent's entry, since that names no turn, and for anyone's in a workspace where a
// workflow has run.
func (r *auditRedactor) mayHoldRunData(ctx context.Context, e audit.Entry) (bool, error) {
	if strings.HasPrefix(e.Actor, audit.Agent) {
		return true, nil
	}
	if had, known := r.hadWorkflow[e.WorkspaceID]; known {
		return had, nil
	}
	had, err := run.HadWorkflow(ctx, r.q, e.WorkspaceID)
	if err != nil {
		return false, fmt.Errorf("looking for a workflow's run in %s: %w", e.WorkspaceID, err)
	}
	r.hadWorkflow[e.WorkspaceID] = had
	return had, nil
}

func (r *auditRedactor) sharesWorkspace(ctx context.Context, id string) (bool, error) {
	if shared, known := r.shared[id]; known {
		return shared, nil
	}
	_, err := workspace.Get(ctx, r.q, r.who, id)
	shared, err := found(err)
	if err != nil {
		return false, fmt.Errorf("reading the workspace %s: %w", id, err)
	}
	r.shared[id] = shared
	return shared, nil
}

// isPrivate reports whether a turn is a run of someone else's workflow.
func (r *auditRedactor) isPrivate(ctx context.Context, turnID string) (bool, error) {
	if private, known := r.private[turnID]; known {
		return private, nil
	}
	turn, err := run.Get(ctx, r.q, turnID)
	if err != nil && !fault.Is(err, "not_found") {
		return false, fmt.Errorf("reading the turn %s: %w", turnID, err)
	}
	if len(r.private) == knownTurns {
		clear(r.private)
	}
	terms := turn.Narrowing.Unattended
	r.private[turnID] = terms != nil && terms.Workflow != "" && turn.ActorID != r.who.ID
	return r.private[turnID], nil
}
