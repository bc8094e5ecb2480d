package view

import (
	"context"
	"encoding/json"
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

// An auditScreen keeps the data of other people's workflow runs from one reader of the log. The log itself stays whole.
//
// Such a run's calls are shown to the people of its workspace, as its cards are. Others learn a call's tool, classes and
// verdict. What was said with a rejection is for the run's owner and for whoever said it.
type auditScreen struct {
	q   store.Querier
	who org.Actor

	shared      map[string]bool // by a workspace's id
	hadWorkflow map[string]bool // likewise
	private     map[string]bool // by a turn's id
}

// knownTurns bounds what a screen remembers during a long export.
const knownTurns = 1000

func newAuditScreen(q store.Querier, who org.Actor) *auditScreen {
	return &auditScreen{q: q, who: who, shared: map[string]bool{}, hadWorkflow: map[string]bool{}, private: map[string]bool{}}
}

// show returns the entry as the reader may see it.
func (s *auditScreen) show(ctx context.Context, e audit.Entry) (audit.Entry, error) {
	switch {
	case strings.HasPrefix(e.Action, "call."):
		shown, _, err := s.call(ctx, e)
		return shown, err
	case e.Action == "card.rejected" && e.Actor != s.who.ID && !e.Erased():
		return s.rejection(ctx, e)
	case nameless[e.Action] != "" && e.Actor != s.who.ID && !e.Erased():
		return s.withoutNames(ctx, e)
	}
	return e, nil
}

const hiddenReason = "This call belongs to a workflow's run, so only the people of its workspace see what it was about."

func (s *auditScreen) call(ctx context.Context, e audit.Entry) (shown audit.Entry, hidden bool, err error) {
	shared, err := s.sharesWorkspace(ctx, e.WorkspaceID)
	if err != nil || shared {
		return e, false, err
	}
	summary, details := e.Read()
	var j Judged
	if json.Unmarshal(details, &j) != nil || j.Turn == "" {
		return e, false, nil //nolint:nilerr // an entry without a verdict says only how its call ended
	}
	hidden, err = s.isPrivate(ctx, j.Turn)
	if err != nil || !hidden {
		return e, false, err
	}
	plain := policy.Input{Tool: j.Input.Tool, Level: j.Input.Level, Workspace: j.Input.Workspace, Environment: j.Input.Environment}
	for _, f := range j.Input.Findings {
		plain.Findings = append(plain.Findings, policy.Finding{Class: f.Class, Action: f.Action, Outside: f.Outside, Text: "is not shown"})
	}
	j.Input, j.Verdict.Reason = plain, hiddenReason
	verdict, _, _ := strings.Cut(summary, ": ")
	shown, err = audit.Reworded(e, verdict+": "+plain.Tool, &j)
	return shown, true, err
}

func (s *auditScreen) rejection(ctx context.Context, e audit.Entry) (audit.Entry, error) {
	k, err := card.Get(ctx, s.q, e.Subject)
	if err != nil {
		return e, err
	}
	private, err := s.isPrivate(ctx, k.TurnID)
	if err != nil || !private {
		return e, err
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
func (s *auditScreen) withoutNames(ctx context.Context, e audit.Entry) (audit.Entry, error) {
	shared, err := s.sharesWorkspace(ctx, e.WorkspaceID)
	if err != nil || shared {
		return e, err
	}
	isAtRisk, err := s.mayHoldRunData(ctx, e)
	if err != nil || !isAtRisk {
		return e, err
	}
	return audit.Reworded[struct{}](e, nameless[e.Action], nil)
}

// mayHoldRunData is true for any agent's entry, since that names no turn, and for anyone's in a workspace where a workflow has run.
func (s *auditScreen) mayHoldRunData(ctx context.Context, e audit.Entry) (bool, error) {
	if strings.HasPrefix(e.Actor, audit.Agent) {
		return true, nil
	}
	if had, known := s.hadWorkflow[e.WorkspaceID]; known {
		return had, nil
	}
	had, err := run.HadWorkflow(ctx, s.q, e.WorkspaceID)
	if err != nil {
		return false, err
	}
	s.hadWorkflow[e.WorkspaceID] = had
	return had, nil
}

func (s *auditScreen) sharesWorkspace(ctx context.Context, id string) (bool, error) {
	if shared, known := s.shared[id]; known {
		return shared, nil
	}
	_, err := workspace.Get(ctx, s.q, s.who, id)
	if err != nil && !fault.Is(err, "not_found") {
		return false, err
	}
	s.shared[id] = err == nil
	return err == nil, nil
}

// isPrivate reports whether a turn is a run of someone else's workflow.
func (s *auditScreen) isPrivate(ctx context.Context, turnID string) (bool, error) {
	if private, known := s.private[turnID]; known {
		return private, nil
	}
	r, err := run.Get(ctx, s.q, turnID)
	if err != nil && !fault.Is(err, "not_found") {
		return false, err
	}
	if len(s.private) == knownTurns {
		clear(s.private)
	}
	terms := r.Narrowing.Unattended
	s.private[turnID] = terms != nil && terms.Workflow != "" && r.ActorID != s.who.ID
	return s.private[turnID], nil
}
