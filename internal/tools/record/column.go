package record

import (
	"cmp"
	"context"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/tools/record/sheet"
)

// A ColumnEdit is a column as it is to be. Its Table may be a name.
type ColumnEdit struct {
	sheet.Column
	// Was is its present name, if it is renamed.
	Was string
}

func (rd reader) cleanColumns(ctx context.Context, env policy.Environment, edits []ColumnEdit) ([]sheet.Column, error) {
	if len(edits) == 0 || len(edits) > sheet.MaxColumns {
		return nil, fault.Invalid("a table has 1 to %d columns", sheet.MaxColumns)
	}
	var columns []sheet.Column
	for _, e := range edits {
		name, err := cleanName(e.Name, "a column")
		if err != nil {
			return nil, err
		}
		if sheet.Index(columns, name) >= 0 {
			return nil, fault.Invalid("two columns are named %s", quote(name))
		}
		c, err := rd.cleanColumn(ctx, env, name, e)
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, nil
}

func (rd reader) cleanColumn(ctx context.Context, env policy.Environment, name string, e ColumnEdit) (sheet.Column, error) {
	c := sheet.Column{Name: name, Type: cmp.Or(e.Type, sheet.Text)}
	if !slices.Contains(sheet.Types, c.Type) {
		return sheet.Column{}, fault.Invalid("%q is not a type: use text, number, date, yesno, choice or link", c.Type)
	}
	switch c.Type {
	case sheet.Choice:
		choices, err := cleanChoices(name, e.Choices)
		if err != nil {
			return sheet.Column{}, err
		}
		c.Choices = choices
	case sheet.Link:
		if e.Table == "" {
			return sheet.Column{}, fault.Invalid("%s needs a table to link to", quote(name))
		}
		target, err := rd.open(ctx, e.Table, env, Table)
		if err != nil {
			return sheet.Column{}, err
		}
		c.Table = target.Record.ID
	}
	return c, nil
}

const maxChoices = 100

func cleanChoices(column string, typed []string) (choices []string, _ error) {
	if len(typed) == 0 || len(typed) > maxChoices {
		return nil, fault.Invalid("%s needs 1 to %d choices", quote(column), maxChoices)
	}
	for _, t := range typed {
		choice, err := cleanName(t, "a choice")
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(choices, func(other string) bool { return keyOf(other) == keyOf(choice) }) {
			choices = append(choices, choice)
		}
	}
	return choices, nil
}

// setColumns plans a table's new columns, and finds every value that would be lost.
func (rd reader) setColumns(ctx context.Context, s state, edits []ColumnEdit) (change, error) {
	old := s.Content.Grid
	columns, err := rd.cleanColumns(ctx, s.Environment, edits)
	if err != nil {
		return change{}, err
	}
	m, err := mappingOfEdits(old, columns, edits)
	if err != nil {
		return change{}, err
	}
	giveKeys(old.Columns, columns, m)
	convert, err := rd.newConverter(ctx, s, columns, m)
	if err != nil {
		return change{}, err
	}

	c := s.change("Changed the columns")
	c.after.Grid.Columns = columns
	c.plan = new(s.heading(c.after))
	columnFields(c.plan, old.Columns, columns, m)
	changed, err := convert.rehearse(ctx, old, old.source(rd.q), c.plan)
	if err != nil {
		return change{}, err
	}

	// The stored rows still serve if no cell changes, and columns are only renamed or added at the end.
	if changed > 0 || !m.keepsPlaces(len(old.Columns)) {
		c.after.Grid.Digest = hash(old.Digest + hash(m) + hash(*c.plan))
		c.rows = convert.all(old.source(rd.q))
	}
	if err := rd.warnOfBreakage(ctx, c.plan, c); err != nil {
		return change{}, err
	}
	return c, nil
}

// mappingOfEdits finds the old column that each new one comes from: the one that it renames, or else its namesake.
func mappingOfEdits(old Grid, columns []sheet.Column, edits []ColumnEdit) (mapping, error) {
	m := byName(old.Columns, columns)
	for i, e := range edits {
		renamesNamesake := func(other ColumnEdit) bool { return keyOf(other.Was) == keyOf(e.Name) }
		switch {
		case e.Was != "":
			place, err := old.column(e.Was)
			if err != nil {
				return nil, err
			}
			m[i] = place
		case slices.ContainsFunc(edits, renamesNamesake):
			m[i] = -1
		}
	}
	return m, nil
}

// keepsPlaces reports whether each of so many old columns stays where it is, and the ones after them are new.
func (m mapping) keepsPlaces(oldColumns int) bool {
	for i, from := range m {
		isAddedAtEnd := from < 0 && i >= oldColumns
		if from != i && !isAddedAtEnd {
			return false
		}
	}
	return len(m) >= oldColumns
}

// A Plan is a change that a person decides on. Its digest confirms it.
type Plan struct {
	Difference
	Digest string
	// Record is set once the plan has been applied.
	Record Record
}

// SetColumns plans new columns for a table's draft. With the digest of that plan, it applies them.
func (rs *Records) SetColumns(ctx context.Context, who org.Actor, id string, edits []ColumnEdit, digest string) (Plan, error) {
	rd, _, err := rs.readerToChange(ctx, who, id, policy.Dev)
	if err != nil {
		return Plan{}, err
	}
	s, err := rd.open(ctx, id, policy.Dev, Table)
	if err != nil {
		return Plan{}, err
	}
	c, err := rd.setColumns(ctx, s, edits)
	if err != nil {
		return Plan{}, err
	}
	return rs.confirm(ctx, rd, c, digest)
}

// confirm returns a change's plan, and saves the change if the person has sent that plan's digest. Beside an error
// it returns the plan as it is now.
func (rs *Records) confirm(ctx context.Context, rd reader, c change, digest string) (Plan, error) {
	p := Plan{Difference: *c.plan, Digest: c.digest()}
	if digest == "" {
		return p, nil
	}
	if digest != p.Digest {
		return p, errStale(c.Record.Name)
	}
	r, err := rs.save(ctx, rd, c)
	if err != nil {
		return p, err
	}
	p.Record = r
	return p, nil
}
