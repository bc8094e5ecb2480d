package record

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/tool"
)

// room is how much of a result is content, which leaves some for notes.
const room = tool.MaxResult - 8<<10

// Named is the part of a tool's arguments that names a record in an environment.
type Named struct {
	Name string `json:"name" jsonschema:"the record's name or id"`
	In
}

type listArgs struct {
	In
	Search string `json:"search,omitempty" jsonschema:"words in a name, or in a document's text"`
}

type readArgs struct {
	Named
	Search     string      `json:"search,omitempty" jsonschema:"for a table: text in any cell"`
	Where      []Condition `json:"where,omitempty" jsonschema:"for a table: all must hold"`
	Sort       string      `json:"sort,omitempty" jsonschema:"for a table: a column"`
	Descending bool        `json:"descending,omitempty"`
	Limit      int         `json:"limit,omitempty" jsonschema:"the most rows; 50 if left out"`
	Cursor     string      `json:"cursor,omitempty" jsonschema:"where to go on, as the last result said"`
	Total      *Chart      `json:"total,omitempty" jsonschema:"for a table: count or sum all its rows instead of listing them"`
}

func (rs *Records) readTools() []tool.Tool {
	reads := tool.Annotations{ReadOnly: true}
	return []tool.Tool{
		define(rs, "list_records", "Lists the workspace's records: documents, tables, boards and dashboards. They are not files. "+
			"Each has a draft (dev), and may be published to preview and live.", reads,
			func(_ context.Context, tc toolCall, a listArgs) (tool.Plan, error) {
				return tc.reading("List", "records", func(ctx context.Context) (string, error) { return tc.list(ctx, a.Search) }), nil
			}),
		define(rs, "read_record", "Reads a document, a table's columns and rows, or a view.", reads,
			func(_ context.Context, tc toolCall, a readArgs) (tool.Plan, error) {
				return tc.reading("Read", a.Name, func(ctx context.Context) (string, error) { return tc.read(ctx, a) }), nil
			}),
		define(rs, "record_history", "Lists a record's latest versions in one environment.", reads,
			func(_ context.Context, tc toolCall, a Named) (tool.Plan, error) {
				return tc.reading("History of", a.Name, func(ctx context.Context) (string, error) { return tc.versions(ctx, a.Name) }), nil
			}),
		define(rs, "export_table", "Returns a link at which the user, and nobody else, can download a table as CSV for an hour.", reads,
			func(_ context.Context, tc toolCall, a Named) (tool.Plan, error) {
				return tc.reading("Export", a.Name, func(ctx context.Context) (string, error) { return tc.export(ctx, a.Name) }), nil
			}),
	}
}

func (tc toolCall) list(ctx context.Context, search string) (string, error) {
	all, err := tc.all(ctx)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for _, r := range all {
		s, err := tc.state(ctx, r, tc.in)
		if store.IsDamage(err) {
			fmt.Fprintf(&b, "%s: a %s that is damaged\n", r.ID, r.Kind)
			continue
		}
		if err != nil {
			return "", err
		}
		switch c := s.Content; {
		case c.Absent() && tc.in == policy.Dev && strings.Contains(r.NameKey, keyOf(search)):
			fmt.Fprintf(&b, "%s (%s): a %s in the bin\n", r.Name, r.ID, r.Kind)
		case !c.Absent() && strings.Contains(keyOf(c.Name+" "+c.Text), keyOf(search)):
			line, err := tc.listLine(ctx, r, c)
			if err != nil {
				return "", err
			}
			b.WriteString(line + "\n")
		}
	}
	if b.Len() == 0 {
		return "There are no such records in " + Place(tc.in) + ".", nil
	}
	return b.String(), nil
}

func (tc toolCall) listLine(ctx context.Context, r Record, c Content) (string, error) {
	line := fmt.Sprintf("%s (%s): a %s", c.Name, r.ID, r.Kind)
	if r.Kind == Table {
		line += fmt.Sprintf(" of %s", c.Grid)
	}
	if c.Original != "" {
		line += fmt.Sprintf(", the translation of %s into %s", c.Original, c.Language)
	}
	mayKnowOfLive := tc.reaches(policy.Live) == nil
	if tc.in == policy.Dev && mayKnowOfLive && r.In(policy.Live) {
		status, err := tc.status(ctx, r)
		if err != nil {
			return "", err
		}
		line += ", " + strings.ToLower(status.Words())
	}
	return line, nil
}

func (tc toolCall) read(ctx context.Context, a readArgs) (string, error) {
	s, err := tc.open(ctx, a.Name, tc.in, "")
	if err != nil {
		return "", err
	}
	if s.Record.Kind == Document {
		return part(s.Content.Text, a.Cursor)
	}
	if a.Total != nil && s.Record.Kind == Table {
		if a.Search != "" || len(a.Where) > 0 {
			return "", fault.Invalid("a total covers all rows, so it takes no search and no conditions").
				WithHint("Group by the column instead.")
		}
		total := View{Table: s.Record.ID, Charts: []Chart{*a.Total}}
		if err := total.check(Dashboard, s.Content.Grid); err != nil {
			return "", err
		}
		s.Record.Kind = Dashboard
		s.Content.View = total.keyed(s.Content.Grid)
	}
	shown, err := tc.shown(ctx, s, Query{
		Search:     a.Search,
		Where:      a.Where,
		Sort:       a.Sort,
		Descending: a.Descending,
		Page:       store.Page{Cursor: a.Cursor, Limit: a.Limit},
	})
	if err != nil {
		return "", err
	}
	if s.Record.Kind == Table {
		return rowsText(shown, a), nil
	}
	return drawingText(shown), nil
}

// part returns as much of a document as fits in a result. A cursor is an offset in bytes.
func part(whole, cursor string) (string, error) {
	var from int
	_, err := fmt.Sscan(cmp.Or(cursor, "0"), &from)
	if err != nil || from < 0 || from > len(whole) {
		return "", fault.Invalid("%q is not a cursor of this document", cursor)
	}
	if whole == "" {
		return "[The document is empty.]", nil
	}
	rest := whole[from:]
	if len(rest) <= room {
		return rest, nil
	}
	rest = strings.ToValidUTF8(rest[:room], "")
	return fmt.Sprintf("%s\n[It goes on at the cursor %d.]", rest, from+len(rest)), nil
}

func rowsText(s Shown, a readArgs) string {
	var b strings.Builder
	fmt.Fprintf(&b, "The table has %s.\n", s.Content.Grid)
	out := csv.NewWriter(&b)
	heading := []string{"id"}
	for _, c := range s.Content.Grid.Columns {
		heading = append(heading, strings.TrimSpace(describe(c)+" "+c.Table))
	}
	_ = out.Write(heading) // a builder takes everything
	next := s.Rows.Next
	for i, r := range s.Rows.Items {
		out.Flush()
		if b.Len() > room && i > 0 {
			next = fmt.Sprint(s.Rows.Items[i-1].ID)
			if a.Sort != "" {
				skipped, _ := strconv.Atoi(a.Cursor) // the query has checked it, or it is empty
				next = fmt.Sprint(skipped + i)
			}
			break
		}
		_ = out.Write(append([]string{fmt.Sprint(r.ID)}, r.Cells...))
	}
	out.Flush()
	if next != "" {
		fmt.Fprintf(&b, "[More rows follow at the cursor %s.]", next)
	}
	return b.String()
}

func drawingText(s Shown) string {
	var b strings.Builder
	v := s.Content.View
	fmt.Fprintf(&b, "A %s of the table %s. %s\n", s.Kind, v.Table, s.Drawing.Problem)
	list := func(title string, groups []Group) {
		b.WriteString(title + ":\n")
		for _, g := range groups {
			fmt.Fprintf(&b, "  %q: %s\n", g.Name, g.Figure())
		}
	}
	if s.Kind == Board {
		list("Cards that show "+strings.Join(v.Show, ", ")+", by "+v.GroupBy, s.Drawing.Lanes)
	}
	for i, bars := range s.Drawing.Charts {
		list(v.Charts[i].Title(), bars)
	}
	return b.String()
}

func (tc toolCall) versions(ctx context.Context, name string) (string, error) {
	r, err := tc.findIn(ctx, name, tc.in)
	if err != nil {
		return "", err
	}
	entries, err := tc.history(ctx, r, tc.in, store.Page{})
	if err != nil {
		return "", err
	}
	lines := []string{text.Count(len(entries.Items), "version") + ", the latest first:"}
	for _, e := range entries.Items {
		if e.ByAgent() {
			e.Author = "the agent of " + e.Author
		}
		lines = append(lines, fmt.Sprintf("%d: %s, by %s at %s", e.Number, e.Summary, e.Author, e.CreatedAt.Format(time.RFC3339)))
	}
	return strings.Join(lines, "\n"), nil
}

func (tc toolCall) export(ctx context.Context, name string) (string, error) {
	s, err := tc.open(ctx, name, tc.in, Table)
	if err != nil {
		return "", err
	}
	id := store.NewID("export")
	expires := store.At(time.Now().Add(uploadLife))
	err = tc.rs.db.Write(ctx, func(tx *store.Tx) error {
		if err := on(tx).expireExports(ctx, store.Now()); err != nil {
			return err
		}
		return on(tx).insertExport(ctx, insertExportParams{id, s.Record.ID, s.Record.Number(tc.in), tc.who.ID, expires})
	})
	if err != nil {
		return "", fmt.Errorf("saving the export: %w", err)
	}
	return "The user can download it for an hour at " + tc.rs.siteURL + "/api/v1/exports/" + id + "?bom=1", nil
}
