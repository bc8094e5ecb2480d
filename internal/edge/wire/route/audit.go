package route

import (
	"time"

	"remit/internal/edge/wire"
)

// The routes of the audit log.
var (
	ListAudit = Route[AuditPage, wire.List[wire.AuditEntry]]{
		ID:      "list-audit-log",
		Pattern: "GET /audit",
		Summary: "List the audit log",
	}
	VerifyAudit = Route[None, wire.Verification]{
		ID:      "verify-audit-log",
		Pattern: "GET /audit/verify",
		Summary: "Verify the audit log",
	}
	WhatIf = Route[WhatIfQuery, wire.WhatIf]{
		ID:      "replay-past-week",
		Pattern: "GET /audit/what-if",
		Summary: "Replay the past week",
	}
	ExportAudit = Route[AuditExport, File]{
		ID:      "export-audit-log",
		Pattern: "GET /audit/export",
		Summary: "Export the audit log",
	}
)

// AuditScope narrows the log to a person and a workspace.
type AuditScope struct {
	Person    string `query:"person" doc:"An id, an e-mail address or a name"`
	Workspace string `query:"workspace" doc:"An id, a folder or a name"`
}

// AuditFilter narrows the log in every way.
type AuditFilter struct {
	AuditScope
	Action string    `query:"action" doc:"card.allowed, or card for all of a noun's"`
	Since  time.Time `query:"since" doc:"From this time on"`
	Until  time.Time `query:"until" doc:"Before this time"`
	Text   string    `query:"text" doc:"In the summary or the details, in any case; or a subject's id"`
}

// AuditPage is the input of ListAudit.
type AuditPage struct {
	Paging
	AuditFilter
}

// AuditExport is the input of ExportAudit.
type AuditExport struct {
	AuditFilter
	Format string `query:"format" enum:"csv,jsonl" default:"csv"`
}

// WhatIfQuery is the input of WhatIf.
type WhatIfQuery struct {
	AuditScope
	Level string `query:"level" required:"true" doc:"ask, auto or full"`
}
