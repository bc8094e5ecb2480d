package record

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/tools/builtin/files"
	"remit/internal/tools/record/sheet"
	"remit/internal/work/tool"
)

type documentArgs struct {
	Named
	Text string `json:"text" jsonschema:"all of it, in Markdown"`
}

type passageArgs struct {
	Named
	Old string `json:"old" jsonschema:"a passage that stands once in the document, exactly"`
	New string `json:"new"`
}

type columnsArgs struct {
	Named
	Columns []struct {
		Name    string     `json:"name"`
		Type    sheet.Type `json:"type" jsonschema:"text, number, date, yesno, choice or link"`
		Choices []string   `json:"choices,omitempty" jsonschema:"for a choice"`
		Table   string     `json:"table,omitempty" jsonschema:"for a link: the table whose first column holds its values"`
		Was     string     `json:"was,omitempty" jsonschema:"its present name, to rename it"`
	} `json:"columns" jsonschema:"all of them, in order"`
}

func (a columnsArgs) edits() (edits []ColumnEdit) {
	for _, c := range a.Columns {
		edits = append(edits, ColumnEdit{sheet.Column{Name: c.Name, Type: c.Type, Choices: c.Choices, Table: c.Table}, c.Was})
	}
	return edits
}

type rowsArgs struct {
	Named
	Rows []struct {
		ID     int64 `json:"id,omitempty" jsonschema:"leave it out to add a row"`
		Cells  cells `json:"cells,omitempty" jsonschema:"values by the name of their column; dates as 2026-03-31"`
		Delete bool  `json:"delete,omitempty"`
	} `json:"rows"`
}

// cells take numbers, truths and null as well as strings, since models send them.
type cells map[string]any

// UnmarshalJSON keeps a number's digits as they were written.
func (c *cells) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(c))
}

func (c cells) typed() (map[string]string, error) {
	typed := map[string]string{}
	for name, value := range c {
		switch v := value.(type) {
		case nil:
			typed[name] = ""
		case string:
			typed[name] = v
		case json.Number:
			typed[name] = v.String()
			if strings.ContainsAny(typed[name], "eE") {
				plain, ok := sheet.Plain(typed[name])
				if !ok {
					return nil, fault.Invalid("the number for %s has too many digits", quote(name))
				}
				typed[name] = plain
			}
		case bool:
			typed[name] = map[bool]string{true: "yes", false: "no"}[v]
		default:
			return nil, fault.Invalid("the value for %s is a list or an object", quote(name))
		}
	}
	return typed, nil
}

type importArgs struct {
	Path string `json:"path" jsonschema:"a CSV, TSV or XLSX file in the workspace"`
	Named
	Append bool `json:"append,omitempty" jsonschema:"keep the table's rows, instead of replacing them"`
	sheet.Options
}

type viewArgs struct {
	Named
	Kind Kind `json:"kind" jsonschema:"board or dashboard"`
	View
}

// Draft is the part of a tool's arguments that names a record's draft.
type Draft struct {
	inDraft `json:"-"`
	Name    string `json:"name" jsonschema:"the record's name or id"`
}

type renameArgs struct {
	Draft
	To string `json:"to"`
}

type restoreArgs struct {
	Draft
	Version int64 `json:"version,omitempty" jsonschema:"leave it out to take the record out of the bin"`
}

func (rs *Records) writeTools() []tool.Tool {
	var writes tool.Annotations
	return []tool.Tool{
		define(rs, "write_document", "Creates a document in the draft, or replaces all its text. For a correction, use edit_document.", writes, writeDocument),
		define(rs, "edit_document", "Replaces one passage of a document.", writes, editing(Document, "Edit", policy.Change,
			func(_ context.Context, _ job, s state, a passageArgs) (change, error) { return s.replace(a.Old, a.New) })),
		define(rs, "create_table", "Creates an empty table in the draft.", writes, func(ctx context.Context, j job, a columnsArgs) (tool.Plan, error) {
			if j.in != policy.Dev {
				return tool.Plan{}, errOnlyDrafts
			}
			c, err := j.newTable(ctx, a.Name, a.edits())
			return j.planned(ctx, "Create", policy.Change, c, err)
		}),
		define(rs, "edit_rows", "Adds, changes and deletes up to 200 rows of a table, all or none.", writes, editing(Table, "Edit rows of", policy.Change, editRows)),
		define(rs, "set_columns", "Adds, renames, retypes, reorders or removes a table's columns. A person always confirms the plan.", writes, editing(Table, "Change the columns of", policy.Bulk,
			func(ctx context.Context, j job, s state, a columnsArgs) (change, error) {
				return j.setColumns(ctx, s, a.edits())
			})),
		define(rs, "import_table", "Imports a file into a new or an existing table. A person always confirms the plan. Set an option only when an error asks for it, and ask the user if unsure.", writes, importTable),
		define(rs, "set_view", "Creates or changes a board or a dashboard of a table.", writes, setView),
		define(rs, "rename_record", "Renames a record's draft.", writes, editing("", "Rename", policy.Change,
			func(ctx context.Context, j job, s state, a renameArgs) (change, error) { return j.rename(ctx, s, a.To) })),
		define(rs, "delete_record", "Moves an unpublished record to the bin.", writes, editing("", "Delete", policy.Change,
			func(_ context.Context, _ job, s state, _ Draft) (change, error) {
				if s.Record.published() {
					return change{}, fault.Invalid("%s is published", quote(s.Record.Name)).WithHint("Unpublish it first.")
				}
				return s.removal(), nil
			})),
		define(rs, "restore_record", "Makes an earlier version the draft, or takes a record out of the bin.", writes, restoreRecord),
	}
}

var errOnlyDrafts = fault.Invalid("a new record starts in the draft").WithHint("Create it in dev, and then publish it.")

func (a Named) record() string { return a.Name }
func (a Draft) record() string { return a.Name }

// editing prepares a call that changes one record which exists.
func editing[A interface{ record() string }](kind Kind, verb string, class policy.Class, work func(context.Context, job, state, A) (change, error)) func(context.Context, job, A) (tool.Plan, error) {
	return func(ctx context.Context, j job, a A) (tool.Plan, error) {
		s, err := j.open(ctx, a.record(), j.in, kind)
		if err != nil {
			return tool.Plan{}, err
		}
		c, err := work(ctx, j, s, a)
		return j.planned(ctx, verb, class, c, err)
	}
}

func (j job) planned(ctx context.Context, verb string, class policy.Class, c change, err error) (tool.Plan, error) {
	if err != nil {
		return tool.Plan{}, err
	}
	return j.writing(ctx, verb, class, c)
}

// openOrFresh returns the change of a record that exists, or else of a new draft.
func (j job) openOrFresh(ctx context.Context, name string, kind Kind) (change, error) {
	s, err := j.open(ctx, name, j.in, kind)
	switch missing := fault.Is(err, "not_found") || fault.Is(err, "record_binned"); {
	case missing && j.in == policy.Dev:
		return j.fresh(ctx, kind, name)
	case missing:
		return change{}, errOnlyDrafts
	}
	return s.change("Edited"), err
}

func writeDocument(ctx context.Context, j job, a documentArgs) (tool.Plan, error) {
	c, err := j.openOrFresh(ctx, a.Name, Document)
	if err == nil {
		c.after.Text, err = cleanText(a.Text)
	}
	return j.planned(ctx, "Write", policy.Change, c, err)
}

func editRows(ctx context.Context, j job, s state, a rowsArgs) (change, error) {
	edits := make([]RowEdit, len(a.Rows))
	for i, r := range a.Rows {
		typed, err := r.Cells.typed()
		if err != nil {
			return change{}, err
		}
		edits[i] = RowEdit{r.ID, typed, r.Delete}
	}
	return j.editRows(ctx, s, edits)
}

func setView(ctx context.Context, j job, a viewArgs) (tool.Plan, error) {
	if a.Kind != Board && a.Kind != Dashboard {
		return tool.Plan{}, errors.New("the kind is board or dashboard")
	}
	c, err := j.openOrFresh(ctx, a.Name, a.Kind)
	if err == nil {
		c, err = j.setView(ctx, c, a.View)
	}
	class := policy.Change
	if c.Content.View.Table != c.after.View.Table {
		class = policy.Publish
	}
	return j.planned(ctx, "Set the view", class, c, err)
}

func restoreRecord(ctx context.Context, j job, a restoreArgs) (tool.Plan, error) {
	r, err := j.find(ctx, a.Name)
	if err != nil {
		return tool.Plan{}, err
	}
	c, from, err := j.restore(ctx, r, a.Version)
	if closed := j.reaches(from.Environment); closed != nil {
		return tool.Plan{}, closed
	}
	class := policy.Change
	if old, now := c.Content.Grid, c.after.Grid; !c.Content.Absent() && (old.Batch != now.Batch || !sameColumns(old, now)) {
		class = policy.Bulk // it takes an import or a change of columns back
	}
	return j.planned(ctx, "Restore", class, c, err)
}

// importTable reads the file once for its plan, and again when it runs. It runs only if both give the same change.
func importTable(ctx context.Context, j job, a importArgs) (p tool.Plan, err error) {
	read := func(ctx context.Context, use func(change) error) (policy.Finding, error) {
		return files.ReadUnasked(j.env, a.Path, func(f *os.File) error {
			return j.importing(ctx, j.in, f, Import{a.Name, a.Append, a.Options}, use)
		})
	}
	if err := j.writes(); err != nil {
		return p, err
	}
	finding, err := read(ctx, func(c change) (err error) {
		p, err = j.writing(ctx, "Import "+a.Path+" into", policy.Bulk, c)
		return err
	})
	planned := p.Version
	p.Findings = append(p.Findings, finding)
	p.Run = func(ctx context.Context) tool.Result {
		var told string
		_, err := read(ctx, func(c change) (err error) {
			if digestOf([]change{c}) != planned {
				return errStale(c.Record.Name)
			}
			told, err = j.commit(ctx, c)
			told += "\n" + strings.Join(append(c.plan.Facts, c.plan.Warnings...), "\n")
			return err
		})
		return result(told, err)
	}
	return p, err
}
