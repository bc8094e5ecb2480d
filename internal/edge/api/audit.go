package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/storage/audit"
)

// Audit adds the routes of the audit log.
func (a *API) Audit(o *org.Org, views *view.Views) {
	answer(a, route.ListAudit, func(ctx context.Context, who org.Actor, in route.AuditPage) (wire.List[wire.AuditEntry], error) {
		page, err := views.Audit(ctx, who, auditFilterFrom(in.AuditFilter), pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.AuditEntry]{}, err
		}
		return listOf(page, auditEntryOf), nil
	})

	answer(a, route.VerifyAudit, func(ctx context.Context, who org.Actor, _ route.None) (wire.Verification, error) {
		v, err := o.VerifyAudit(ctx, who)
		if err != nil {
			return wire.Verification{}, err
		}
		return wire.Verification{
			Intact:  v.Altered == 0,
			Entries: v.Entries,
			Erased:  v.Erased,
			Hash:    v.Hash,
			Altered: v.Altered,
			Problem: v.Problem,
		}, nil
	})

	answer(a, route.WhatIf, func(ctx context.Context, who org.Actor, in route.WhatIfQuery) (wire.WhatIf, error) {
		w, err := views.WhatIf(ctx, who, in.Level, in.Workspace, in.Person)
		if err != nil {
			return wire.WhatIf{}, err
		}
		return wire.WhatIf{
			Level:     string(w.Level),
			Since:     w.Since,
			Summary:   w.Summary(),
			Calls:     w.Calls,
			Cards:     w.Cards,
			Spared:    replaysOf(w.Spared),
			Remaining: replaysOf(w.Remaining),
			Added:     replaysOf(w.Added),
			Blocked:   replaysOf(w.Blocked),
			Released:  replaysOf(w.Released),
		}, nil
	})

	a.auditExport(views)
}

func auditFilterFrom(f route.AuditFilter) audit.Filter {
	return audit.Filter{
		PersonID:    f.Person,
		WorkspaceID: f.Workspace,
		Action:      f.Action,
		Since:       f.Since,
		Until:       f.Until,
		Text:        f.Text,
	}
}

func auditEntryOf(e view.AuditEntry) wire.AuditEntry {
	return wire.AuditEntry{
		Seq:           e.Seq,
		Time:          e.CreatedAt.Time,
		Actor:         e.Actor,
		ActorName:     e.ActorName,
		Action:        e.Action,
		Workspace:     e.WorkspaceID,
		WorkspaceName: e.WorkspaceName,
		Subject:       e.Subject,
		Summary:       e.Summary,
		Details:       e.Details,
		Erased:        e.Erased(),
		Hash:          e.Hash,
	}
}

func replaysOf(o view.Outcome) wire.Replays {
	return wire.Replays{Count: o.Count, Calls: each(o.Calls, func(r view.Replay) wire.Replay {
		return wire.Replay{
			Call:      r.Subject,
			Time:      r.CreatedAt.Time,
			Workspace: r.WorkspaceID,
			Summary:   r.Line,
			Was:       r.Was.String(),
			Verdict:   r.Would.Effect.String(),
			Class:     string(r.Would.Class),
			Reason:    r.Would.Reason,
		}
	})}
}
