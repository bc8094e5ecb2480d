package record

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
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
		column := sheet.Column{Name: c.Name, Type: c.Type, Choices: c.Choices, Table: c.Table}
		edits = append(edits, ColumnEdit{Column: column, Was: c.Was})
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

// cells take numbers, booleans and null as well as strings, since models send them.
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
			typed[name] = "no"
			if v {
				typed[name] = "yes"
			}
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
		define(rs, "write_document", "Creates a document in the draft, or replaces all its text. For a correction, use edit_document.",
			writes, writeDocument),
		define(rs, "edit_document", "Replaces one passage of a document.",
			writes, editing(Document, "Edit", policy.Change, editPassage)),
		define(rs, "create_table", "Creates an empty table in the draft.", writes, createTable),
		define(rs, "edit_rows", "Adds, changes and deletes up to 200 rows of a table, all or none.",
			writes, editing(Table, "Edit rows of", policy.Change, editRows)),
		define(rs, "set_columns", "Adds, renames, retypes, reorders or removes a table's columns. A person always confirms the plan.",
			writes, editing(Table, "Change the columns of", policy.Bulk, editColumns)),
		define(rs, "import_table", "Imports a file into a new or an existing table. A person always confirms the plan. "+
			"Set an option only when an error asks for it, and ask the user if unsure.", writes, importTable),
		define(rs, "set_view", "Creates or changes a board or a dashboard of a table.", writes, setView),
		define(rs, "rename_record", "Renames a record's draft.", writes, editing("", "Rename", policy.Change, renameRecord)),
		define(rs, "delete_record", "Moves an unpublished record to the bin.", writes, editing("", "Delete", policy.Change, moveToBin)),
		define(rs, "restore_record", "Makes an earlier version the draft, or takes a record out of the bin.", writes, restoreRecord),
	}
}

var errOnlyDrafts = fault.Invalid("a new record starts in the draft").WithHint("Create it in dev, and then publish it.")

// recordArgs are the arguments of a tool that names one record.
type recordArgs interface{ record() string }

func (a Named) record() string { return a.Name }
func (a Draft) record() string { return a.Name }

// An editFunc works out a call's change to a record.
type editFunc[A any] = func(context.Context, toolCall, state, A) (change, error)

// editing plans a call that changes one record which exists.
func editing[A recordArgs](kind Kind, verb string, class policy.Class, work editFunc[A]) planFunc[A] {
	return func(ctx context.Context, tc toolCall, a A) (tool.Plan, error) {
		s, err := tc.open(ctx, a.record(), tc.in, kind)
		if err != nil {
			return tool.Plan{}, err
		}
		c, err := work(ctx, tc, s, a)
		if err != nil {
			return tool.Plan{}, err
		}
		return tc.writing(ctx, verb, class, c)
	}
}

func editPassage(_ context.Context, _ toolCall, s state, a passageArgs) (change, error) {
	return s.replace(a.Old, a.New)
}

func editColumns(ctx context.Context, tc toolCall, s state, a columnsArgs) (change, error) {
	return tc.setColumns(ctx, s, a.edits())
}

func renameRecord(ctx context.Context, tc toolCall, s state, a renameArgs) (change, error) {
	return tc.rename(ctx, s, a.To)
}

func moveToBin(_ context.Context, _ toolCall, s state, _ Draft) (change, error) {
	if s.Record.published() {
		return change{}, fault.Invalid("%s is published", quote(s.Record.Name)).WithHint("Unpublish it first.")
	}
	return s.removal(), nil
}

// openOrFresh starts the change of a record that exists, or else of a new draft.
func (tc toolCall) openOrFresh(ctx context.Context, name string, kind Kind) (change, error) {
	s, err := tc.open(ctx, name, tc.in, kind)
	if isUnused(err) {
		if tc.in != policy.Dev {
			return change{}, errOnlyDrafts
		}
		return tc.fresh(ctx, kind, name)
	}
	if err != nil {
		return change{}, err
	}
	return s.change("Edited"), nil
}

func writeDocument(ctx context.Context, tc toolCall, a documentArgs) (tool.Plan, error) {
	c, err := tc.openOrFresh(ctx, a.Name, Document)
	if err != nil {
		return tool.Plan{}, err
	}
	c, err = c.withText(a.Text)
	if err != nil {
		return tool.Plan{}, err
	}
	return tc.writing(ctx, "Write", policy.Change, c)
}

func createTable(ctx context.Context, tc toolCall, a columnsArgs) (tool.Plan, error) {
	if tc.in != policy.Dev {
		return tool.Plan{}, errOnlyDrafts
	}
	c, err := tc.newTable(ctx, a.Name, a.edits())
	if err != nil {
		return tool.Plan{}, err
	}
	return tc.writing(ctx, "Create", policy.Change, c)
}

func editRows(ctx context.Context, tc toolCall, s state, a rowsArgs) (change, error) {
	edits := make([]RowEdit, len(a.Rows))
	for i, r := range a.Rows {
		typed, err := r.Cells.typed()
		if err != nil {
			return change{}, err
		}
		edits[i] = RowEdit{ID: r.ID, Cells: typed, Delete: r.Delete}
	}
	return tc.editRows(ctx, s, edits)
}

func setView(ctx context.Context, tc toolCall, a viewArgs) (tool.Plan, error) {
	if a.Kind != Board && a.Kind != Dashboard {
		return tool.Plan{}, errors.New("the kind is board or dashboard")
	}
	c, err := tc.openOrFresh(ctx, a.Name, a.Kind)
	if err != nil {
		return tool.Plan{}, err
	}
	c, err = tc.setView(ctx, c, a.View)
	if err != nil {
		return tool.Plan{}, err
	}
	class := policy.Change
	if c.Content.View.Table != c.after.View.Table { // whoever sees the view will see that table
		class = policy.Publish
	}
	return tc.writing(ctx, "Set the view", class, c)
}

func restoreRecord(ctx context.Context, tc toolCall, a restoreArgs) (tool.Plan, error) {
	r, err := tc.find(ctx, a.Name)
	if err != nil {
		return tool.Plan{}, err
	}
	from, err := tc.versionToRestore(ctx, r, a.Version)
	if err != nil {
		return tool.Plan{}, err
	}
	if err := tc.reaches(from.Environment); err != nil {
		return tool.Plan{}, err
	}
	c, err := tc.restore(ctx, r, from, a.Version)
	if err != nil {
		return tool.Plan{}, err
	}

	class := policy.Change
	old, now := c.Content.Grid, c.after.Grid
	if !c.Content.Absent() && (old.Batch != now.Batch || !sameColumns(old, now)) {
		class = policy.Bulk // it takes an import or a change of columns back
	}
	return tc.writing(ctx, "Restore", class, c)
}

// importTable reads the file once for its plan, and again when it runs. It runs only if both give the same change.
func importTable(ctx context.Context, tc toolCall, a importArgs) (tool.Plan, error) {
	if err := tc.writes(); err != nil {
		return tool.Plan{}, err
	}
	im := Import{Name: a.Name, Append: a.Append, Options: a.Options}
	var p tool.Plan
	finding, err := files.ReadUnasked(tc.env, a.Path, func(f *os.File) error {
		c, err := tc.importing(ctx, tc.in, f, im)
		if err != nil {
			return err
		}
		p, err = tc.writing(ctx, "Import "+a.Path+" into", policy.Bulk, c)
		return err
	})
	if err != nil {
		return tool.Plan{}, err
	}
	planned := p.Version
	p.Findings = append(p.Findings, finding)
	p.Run = func(ctx context.Context) tool.Result { return result(tc.runImport(ctx, a.Path, im, planned)) }
	return p, nil
}

func (tc toolCall) runImport(ctx context.Context, path string, im Import, planned string) (string, error) {
	var report string
	_, err := files.ReadUnasked(tc.env, path, func(f *os.File) error {
		c, err := tc.importing(ctx, tc.in, f, im)
		if err != nil {
			return err
		}
		if digestOf([]change{c}) != planned {
			return errStale(c.Record.Name)
		}
		done, err := tc.commit(ctx, c)
		if err != nil {
			return err
		}
		report = done + "\n" + strings.Join(slices.Concat(c.plan.Facts, c.plan.Warnings), "\n")
		return nil
	})
	return report, err
}
