package api

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"remit/internal/edge"
	"remit/internal/edge/view"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/text"
)

// auditEntries hands each entry of an export to a function.
type auditEntries = func(func(view.AuditEntry) error) error

var auditFormats = map[string]struct {
	mediaType string
	write     func(io.Writer, auditEntries) error
}{
	"csv":   {"text/csv; charset=utf-8", writeAuditCSV},
	"jsonl": {"application/jsonl", writeAuditLines},
}

func (a *API) auditExport(views *view.Views) {
	mediaTypes := []string{"text/csv", "application/jsonl"}
	download(a, route.ExportAudit, mediaTypes, func(w http.ResponseWriter, r *http.Request, in route.AuditExport) error {
		entries, err := views.ExportAudit(r.Context(), edge.Actor(r.Context()), auditFilterFrom(in.AuditFilter))
		if err != nil {
			return err
		}
		format := auditFormats[in.Format]
		edge.Offer(w, "attachment", "remit-audit-"+time.Now().Format(time.DateOnly)+"."+in.Format, format.mediaType)
		if format.write(w, entries) != nil {
			panic(http.ErrAbortHandler) // so that half a log does not pass for a whole one
		}
		return nil
	})
	a.huma.OpenAPI().Paths[route.ExportAudit.Path()].Get.Responses["200"].Description = "The entries, the oldest first"
}

func writeAuditLines(w io.Writer, entries auditEntries) error {
	lines := json.NewEncoder(w)
	return entries(func(e view.AuditEntry) error { return lines.Encode(auditEntryOf(e)) })
}

var auditColumns = []string{
	"seq", "time", "actor", "actor_name", "action", "workspace", "workspace_name", "subject", "summary", "details", "erased", "hash",
}

func writeAuditCSV(w io.Writer, entries auditEntries) error {
	rows := csv.NewWriter(w)
	if err := rows.Write(auditColumns); err != nil {
		return fmt.Errorf("writing the heading: %w", err)
	}
	err := entries(func(e view.AuditEntry) error {
		return rows.Write(each([]string{
			strconv.FormatInt(e.Seq, 10), e.CreatedAt.Format("2006-01-02T15:04:05.000Z07:00"), e.Actor, e.ActorName, e.Action,
			e.WorkspaceID, e.WorkspaceName, e.Subject, e.Summary, string(e.Details), strconv.FormatBool(e.Erased()), e.Hash,
		}, inertCell))
	})
	if err != nil {
		return fmt.Errorf("writing the entries: %w", err)
	}
	rows.Flush()
	return rows.Error()
}

// formulaStart finds where a spreadsheet could begin a formula: at the start of a cell,
// or after a semicolon, at which it splits cells in much of Europe.
var formulaStart = regexp.MustCompile(`(^|;)([\s\pZ"]*[=+\-@＝＋－＠])`)

// inertCell keeps a cell on one line, and keeps a spreadsheet from computing it.
func inertCell(cell string) string { return formulaStart.ReplaceAllString(text.Line(cell), "$1'$2") }
