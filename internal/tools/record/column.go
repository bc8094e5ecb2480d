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

func (d desk) cleanColumns(ctx context.Context, env policy.Environment, edits []ColumnEdit) (columns []sheet.Column, err error) {
	if len(edits) == 0 || len(edits) > sheet.MaxColumns {
		return nil, fault.Invalid("a table has 1 to %d columns", sheet.MaxColumns)
	}
	for _, e := range edits {
		c := sheet.Column{Type: cmp.Or(e.Type, sheet.Text)}
		c.Name, err = cleanName(e.Name, "a column")
		switch {
		case err != nil:
		case sheet.Index(columns, c.Name) >= 0:
			err = fault.Invalid("two columns are named %s", quote(c.Name))
		case !slices.Contains(sheet.Types, c.Type):
			err = fault.Invalid("%q is not a type: use text, number, date, yesno, choice or link", c.Type)
		case c.Type == sheet.Choice:
			c.Choices, err = cleanChoices(c.Name, e.Choices)
		case c.Type == sheet.Link && e.Table == "":
			err = fault.Invalid("%s needs a table to link to", quote(c.Name))
		case c.Type == sheet.Link:
			var target state
			target, err = d.open(ctx, e.Table, env, Table)
			c.Table = target.Record.ID
		}
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, nil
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
func (d desk) setColumns(ctx context.Context, s state, edits []ColumnEdit) (c change, err error) {
	c = s.change("Changed the columns")
	old, now := s.Content.Grid, &c.after.Grid
	now.Columns, err = d.cleanColumns(ctx, s.Environment, edits)
	if err != nil {
		return c, err
	}
	m := make(mapping, len(edits))
	inPlace := len(edits) >= len(old.Columns)
	for i, e := range edits {
		m[i] = sheet.Index(old.Columns, now.Columns[i].Name)
		if e.Was != "" {
			m[i], err = old.column(e.Was)
			if err != nil {
				return c, err
			}
		} else if slices.ContainsFunc(edits, func(other ColumnEdit) bool { return keyOf(other.Was) == keyOf(e.Name) }) {
			m[i] = -1
		}
		inPlace = inPlace && (m[i] == i || m[i] < 0 && i >= len(old.Columns))
	}
	giveKeys(old.Columns, now.Columns, m)
	plan := s.heading(c.after)
	lost := newLosses(len(old.Columns))
	changed := 0
	columnFields(&plan, old.Columns, now.Columns, m)
	convert, err := d.converter(ctx, s, now.Columns, m)
	if err != nil {
		return c, err
	}
	t := tally{diff: &plan, old: old.Columns, now: now.Columns, mapping: m}
	err = old.source(d.q)(ctx, func(before Row) error {
		after, err := convert(ctx, before)
		for i, cell := range before.Cells {
			if to := slices.Index(m, i); to < 0 || after.Cells[to] == "" {
				lost.add(i, cell)
			}
		}
		if !m.same(before, after) {
			changed++
			if changed <= sampleRows {
				t.spell(before.clone(), after.clone())
			}
		}
		return err
	})
	if err != nil {
		return c, err
	}
	t.changed = changed
	t.close()
	lost.warn(&plan, old)
	c.plan = &plan
	if !inPlace || changed > 0 {
		now.Digest = hash(old.Digest + hash(m) + hash(plan))
		c.rows = func(ctx context.Context, yield func(Row) error) error {
			return old.source(d.q)(ctx, func(before Row) error {
				after, err := convert(ctx, before)
				if err != nil {
					return err
				}
				return yield(after)
			})
		}
	}
	return c, d.warnOfBreakage(ctx, c.plan, c)
}

// converter returns what puts a row into new columns. A value that its new type refuses is left out.
func (d desk) converter(ctx context.Context, s state, columns []sheet.Column, m mapping) (_ func(context.Context, Row) (Row, error), err error) {
	ways := map[int]int{}
	links := d.links(s.Environment)
	cells := make([]string, len(columns))
	retyped := make([]bool, len(columns))
	for i, c := range columns {
		if m[i] >= 0 {
			was := s.Content.Grid.Columns[m[i]]
			retyped[i] = was.Type != c.Type || was.Table != c.Table || !slices.Equal(was.Choices, c.Choices)
		}
		if retyped[i] && (c.Type == sheet.Number || c.Type == sheet.Date) {
			ways[i], err = wayOf(ctx, s.Content.Grid.source(d.q), m[i], c)
			if err != nil {
				return nil, err
			}
		}
	}
	return func(ctx context.Context, r Row) (Row, error) {
		for i, c := range columns {
			cells[i] = cellAt(r, m[i])
			if way, spelled := ways[i]; spelled {
				cells[i] = spellings(c, cells[i])[way]
			} else if retyped[i] {
				value, refusal := c.Parse(cells[i])
				ok, err := links.has(ctx, c, value)
				if err != nil {
					return Row{r.ID, cells}, err
				}
				cells[i] = value
				if refusal != nil || !ok {
					cells[i] = ""
				}
			}
		}
		return Row{r.ID, cells}, nil
	}, nil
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
	d, _, err := rs.deskOf(ctx, who, id)
	if err == nil {
		err = d.mayWrite(policy.Dev)
	}
	if err != nil {
		return Plan{}, err
	}
	s, err := d.open(ctx, id, policy.Dev, Table)
	if err != nil {
		return Plan{}, err
	}
	c, err := d.setColumns(ctx, s, edits)
	if err != nil {
		return Plan{}, err
	}
	return rs.confirm(ctx, d, c, digest)
}

func (rs *Records) confirm(ctx context.Context, d desk, c change, digest string) (p Plan, err error) {
	p = Plan{Difference: *c.plan, Digest: c.digest()}
	switch digest {
	case "":
	case p.Digest:
		p.Record, err = rs.save(ctx, d, c)
	default:
		err = errStale(c.Record.Name)
	}
	return p, err
}
