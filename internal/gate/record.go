package gate

import (
	"context"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"remit/internal/decide/policy"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/run"
)

var callsTotal = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "remit_calls_total",
	Help: "Calls by the state that they entered, and the class of their deciding finding.",
}, []string{"state", "class"})

// callDetails is what the audit log keeps of a verdict: enough to replay it, and never a call's arguments.
type callDetails struct {
	Turn    string         `json:"turn"`
	Card    string         `json:"card,omitempty"`
	Digest  string         `json:"digest,omitempty"`
	Input   policy.Input   `json:"input"`
	Verdict policy.Verdict `json:"verdict"`
}

// record writes a verdict to the audit log, without secret values.
func (a assessment) record(ctx context.Context, tx *store.Tx, c call.Call, action, what string) {
	d := callDetails{c.TurnID, c.CardID, a.Digest, a.Input, a.Verdict}
	c.Judgement.Preview.Subject = a.redact(a.Preview.Subject)
	line := c.Line()
	d.Input.Findings = slices.Clone(d.Input.Findings)
	if a.touchesSecret() {
		// The words of such a command may be the secret itself, as in `echo KEY=… > .env`.
		line = c.Tool
		d.Input.Findings = slices.DeleteFunc(d.Input.Findings, func(f policy.Finding) bool { return f.Class == policy.Routine })
	}
	for i, f := range d.Input.Findings {
		f.Target, f.Wider, f.How, f.Text = a.redact(f.Target), a.redact(f.Wider), a.redact(f.How), a.redact(f.Text)
		d.Input.Findings[i] = f
	}
	d.Input.Rules = slices.Clone(d.Input.Rules)
	for i, r := range d.Input.Rules {
		r.Target, r.How, r.Words = a.redact(r.Target), a.redact(r.How), a.redact(r.Words)
		d.Input.Rules[i] = r
	}
	d.Verdict.Reason = a.redact(d.Verdict.Reason)
	if a.refusal == call.Invalid {
		d.Verdict.Reason = "The call is invalid." // the cause may quote its arguments
	}
	audit.RecordWith(ctx, tx, a.who.Act(action, a.env.WorkspaceID, c.ID, what+": "+line), d)
	count(tx, c)
}

func (a assessment) touchesSecret() bool {
	return slices.ContainsFunc(a.Input.Findings, func(f policy.Finding) bool {
		return f.Class == policy.Secret || f.Action == policy.Write && a.env.Scope.IsSecret(f.Path())
	})
}

// recordEnd writes how a call ended to the audit log.
func recordEnd(ctx context.Context, tx *store.Tx, r run.Run, c call.Call, summary string) {
	audit.Record(ctx, tx, audit.Act{Actor: audit.System, Action: "call." + string(c.State), WorkspaceID: r.WorkspaceID, Subject: c.ID, Summary: summary})
	count(tx, c)
}

func count(tx *store.Tx, c call.Call) {
	tx.After(callsTotal.WithLabelValues(string(c.State), string(c.Judgement.Verdict.Class)).Inc)
}
