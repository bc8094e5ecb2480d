package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/storage/audit"
)

// AuditScope is the input that narrows the log to a person and a workspace.
type AuditScope struct {
	Person    string `query:"person" doc:"An id, an e-mail address or a name"`
	Workspace string `query:"workspace" doc:"An id, a folder or a name"`
}

// AuditFilter is the input that narrows the log in every way.
type AuditFilter struct {
	AuditScope
	Action string    `query:"action" doc:"card.allowed, or card for all of a noun's"`
	Since  time.Time `query:"since" doc:"From this time on"`
	Until  time.Time `query:"until" doc:"Before this time"`
	Text   string    `query:"text" doc:"In the summary or the details, in any case; or a subject's id"`
}

func (f AuditFilter) filter() audit.Filter {
	return audit.Filter{PersonID: f.Person, WorkspaceID: f.Workspace, Action: f.Action, Since: f.Since, Until: f.Until, Text: f.Text}
}

func auditLog(a huma.API, o *org.Org, views *view.Views) {
	type listing struct {
		Paging
		AuditFilter
	}
	answer(a, "GET /audit", "List the audit log", func(ctx context.Context, who org.Actor, in *listing) (wire.List[wire.AuditEntry], error) {
		entries, err := views.Audit(ctx, who, in.filter(), in.page())
		return list(entries.Items, entries.Next, auditEntryOf), err
	})
	answer(a, "GET /audit/verify", "Verify the audit log", func(ctx context.Context, who org.Actor, _ *nothing) (wire.Verification, error) {
		v, err := o.VerifyAudit(ctx, who)
		return wire.Verification{Intact: v.Altered == 0, Entries: v.Entries, Erased: v.Erased, Hash: v.Hash, Altered: v.Altered, Problem: v.Problem}, err
	})
	type question struct {
		AuditScope
		Level string `query:"level" required:"true" doc:"ask, auto or full"`
	}
	answer(a, "GET /audit/what-if", "Replay the past week", func(ctx context.Context, who org.Actor, in *question) (wire.WhatIf, error) {
		w, err := views.WhatIf(ctx, who, in.Level, in.Workspace, in.Person)
		return wire.WhatIf{
			Level: string(w.Level), Since: w.Since, Summary: w.Summary(), Calls: w.Calls, Cards: w.Cards, Spared: replaysOf(w.Spared),
			Remaining: replaysOf(w.Remaining), Added: replaysOf(w.Added), Blocked: replaysOf(w.Blocked), Released: replaysOf(w.Released),
		}, err
	})
	auditExport(a, views)
}

func auditEntryOf(e view.AuditEntry) wire.AuditEntry {
	return wire.AuditEntry{
		Seq: e.Seq, Time: e.CreatedAt.Time, Actor: e.Actor, ActorName: e.ActorName, Action: e.Action, Workspace: e.WorkspaceID, WorkspaceName: e.WorkspaceName,
		Subject: e.Subject, Summary: e.Summary, Details: e.Details, Erased: e.Erased(), Hash: e.Hash,
	}
}

func replaysOf(o view.Outcome) wire.Replays {
	return wire.Replays{Count: o.Count, Calls: each(o.Calls, func(r view.Replay) wire.Replay {
		return wire.Replay{
			Call: r.Subject, Time: r.CreatedAt.Time, Workspace: r.WorkspaceID, Summary: r.Line,
			Was: r.Was.String(), Verdict: r.Would.Effect.String(), Class: string(r.Would.Class), Reason: r.Would.Reason,
		}
	})}
}
