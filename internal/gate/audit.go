package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/run"
)

var callsTotal = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "remit_calls_total",
	Help: "Calls by the state that they entered, and the class of their deciding finding.",
}, []string{"state", "class"})

// verdictDetails is what the audit log keeps of a verdict: enough to replay it, and never a call's arguments.
type verdictDetails struct {
	Turn    string         `json:"turn"`
	Card    string         `json:"card,omitempty"`
	Digest  string         `json:"digest,omitempty"`
	Input   policy.Input   `json:"input"`
	Verdict policy.Verdict `json:"verdict"`
}

// auditVerdict writes a verdict to the audit log, without secret values. The entry's summary starts with what.
func (a assessment) auditVerdict(ctx context.Context, tx *store.Tx, c call.Call, action, what string) {
	details := verdictDetails{Turn: c.TurnID, Card: c.CardID, Digest: a.Digest, Input: a.redactedInput(), Verdict: a.Verdict}
	details.Verdict.Reason = a.redact(a.Verdict.Reason)
	if a.refusal == call.Invalid {
		details.Verdict.Reason = "The call is invalid." // the full reason may quote its arguments
	}

	c.Judgement.Preview.Subject = a.redact(a.Preview.Subject)
	line := c.Line()
	if a.touchesSecret() {
		// The words of such a command may be the secret itself, as in `echo KEY=… > .env`.
		line = c.Tool
		details.Input.Findings = slices.DeleteFunc(details.Input.Findings, func(f policy.Finding) bool {
			return f.Class == policy.Routine
		})
	}

	audit.RecordWith(ctx, tx, a.who.Act(action, a.env.WorkspaceID, c.ID, what+": "+line), details)
	countCall(tx, c)
}

// redactedInput returns a copy of the verdict's input, with the values of the secret variables hidden.
func (a assessment) redactedInput() policy.Input {
	in := a.Input
	in.Findings = slices.Clone(in.Findings)
	for i := range in.Findings {
		f := &in.Findings[i]
		f.Target = a.redact(f.Target)
		f.Wider = a.redact(f.Wider)
		f.How = a.redact(f.How)
		f.Text = a.redact(f.Text)
	}
	in.Rules = slices.Clone(in.Rules)
	for i := range in.Rules {
		rule := &in.Rules[i]
		rule.Target = a.redact(rule.Target)
		rule.How = a.redact(rule.How)
		rule.Words = a.redact(rule.Words)
	}
	return in
}

func (a assessment) touchesSecret() bool {
	return slices.ContainsFunc(a.Input.Findings, func(f policy.Finding) bool {
		writesSecret := f.Action == policy.Write && a.env.Scope.IsSecret(f.Path())
		return f.Class == policy.Secret || writesSecret
	})
}

// auditEnd writes to the audit log how a call has ended.
func auditEnd(ctx context.Context, tx *store.Tx, r run.Run, c call.Call, summary string) {
	audit.Record(ctx, tx, audit.Act{
		Actor: audit.System, Action: "call." + string(c.State), WorkspaceID: r.WorkspaceID, Subject: c.ID, Summary: summary,
	})
	countCall(tx, c)
}

// summaryOf says how a call that has run went, and nothing of its result.
func summaryOf(c call.Call) string {
	how := "succeeded"
	if c.Result.Failed {
		how = "failed"
	}
	return fmt.Sprintf("The call of %s %s.", text.Shorten(c.Tool, 80), how)
}

// countCall counts the call's new state in the metrics, once the transaction is committed.
func countCall(tx *store.Tx, c call.Call) {
	tx.After(callsTotal.WithLabelValues(string(c.State), string(c.Judgement.Verdict.Class)).Inc)
}
