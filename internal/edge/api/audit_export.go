package api

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"remit/internal/edge"
	"remit/internal/edge/view"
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

func auditExport(a huma.API, views *view.Views) {
	type export struct {
		AuditFilter
		Format string `query:"format" enum:"csv,jsonl" default:"csv"`
	}
	op := operation("GET /audit/export", "Export the audit log")
	op.Responses = map[string]*huma.Response{"200": {Description: "The entries, the oldest first", Content: map[string]*huma.MediaType{"text/csv": {}, "application/jsonl": {}}}}
	huma.Register(a, op, func(ctx context.Context, in *export) (*huma.StreamResponse, error) {
		entries, err := views.ExportAudit(ctx, edge.Actor(ctx), in.filter())
		if err != nil {
			return nil, edge.Problem(edge.Fault(ctx, err))
		}
		return &huma.StreamResponse{Body: func(c huma.Context) {
			_, w := humago.Unwrap(c)
			format := auditFormats[in.Format]
			edge.Offer(w, "attachment", "remit-audit-"+time.Now().Format(time.DateOnly)+"."+in.Format, format.mediaType)
			if format.write(w, entries) != nil {
				panic(http.ErrAbortHandler) // so that half a log does not pass for a whole one
			}
		}}, nil
	})
}

func writeAuditLines(w io.Writer, entries auditEntries) error {
	lines := json.NewEncoder(w)
	return entries(func(e view.AuditEntry) error { return lines.Encode(auditEntryOf(e)) })
}

func writeAuditCSV(w io.Writer, entries auditEntries) error {
	rows := csv.NewWriter(w)
	err := rows.Write([]string{"seq", "time", "actor", "actor_name", "action", "workspace", "workspace_name", "subject", "summary", "details", "erased", "hash"})
	if err != nil {
		return err
	}
	err = entries(func(e view.AuditEntry) error {
		return rows.Write(each([]string{
			strconv.FormatInt(e.Seq, 10), e.CreatedAt.Format("2006-01-02T15:04:05.000Z07:00"), e.Actor, e.ActorName, e.Action,
			e.WorkspaceID, e.WorkspaceName, e.Subject, e.Summary, string(e.Details), strconv.FormatBool(e.Erased()), e.Hash,
		}, inertCell))
	})
	rows.Flush()
	return cmp.Or(err, rows.Error())
}

// formulaStart finds where a spreadsheet could begin a formula: at the start of a cell,
// or after a semicolon, at which it splits cells in much of Europe.
var formulaStart = regexp.MustCompile(`(^|;)([\s\pZ"]*[=+\-@＝＋－＠])`)

// inertCell keeps a cell on one line, and keeps a spreadsheet from computing it.
func inertCell(cell string) string { return formulaStart.ReplaceAllString(text.Line(cell), "$1'$2") }
