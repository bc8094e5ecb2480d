package api

import (
	"remit/internal/edge/wire"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
	"remit/internal/undo"
	"remit/internal/work/tool"
)

func guestOf(g record.Guest) wire.Guest {
	return wire.Guest{
		ID:          g.ID,
		Name:        g.Name,
		Records:     each(g.Records, asString),
		Environment: string(g.Environment),
		State:       g.State(),
		ExpiresAt:   g.ExpiresAt.Time,
	}
}

func columnEditFrom(c wire.Column) record.ColumnEdit {
	return record.ColumnEdit{
		Column: sheet.Column{Name: c.Name, Type: sheet.Type(c.Type), Choices: c.Choices, Table: c.Table},
		Was:    c.Was,
	}
}

func viewFrom(v wire.View) record.View {
	return record.View{
		Table:   v.Table,
		GroupBy: v.GroupBy,
		Show:    v.Show,
		Charts:  each(v.Charts, func(c wire.Chart) record.Chart { return record.Chart(c) }),
	}
}

func contentOf(r wire.Record, s record.Shown) wire.RecordContent {
	row := func(r record.Row) wire.Row { return wire.Row(r) }
	groups := func(all []record.Group) []wire.Group {
		return each(all, func(g record.Group) wire.Group {
			return wire.Group{Name: g.Name, Value: g.Figure(), Cards: each(g.Cards, row)}
		})
	}
	c := s.Content
	out := wire.RecordContent{
		Record:      r,
		Environment: string(s.Environment),
		Absent:      c.Absent(),
		Text:        c.Text,
		Original:    c.Original,
		Language:    c.Language,
		RowCount:    c.Grid.Rows,
		Rows:        each(s.Rows.Items, row),
		Next:        s.Rows.Next,
		Lanes:       groups(s.Drawing.Lanes),
		Charts:      each(s.Drawing.Charts, groups),
		Problem:     s.Drawing.Problem,
		Columns: each(c.Grid.Columns, func(c sheet.Column) wire.Column {
			return wire.Column{Name: c.Name, Type: string(c.Type), Choices: c.Choices, Table: c.Table}
		}),
	}
	if v := c.View; v.Table != "" {
		out.View = &wire.View{
			Table:   v.Table,
			GroupBy: v.GroupBy,
			Show:    v.Show,
			Charts:  each(v.Charts, func(c record.Chart) wire.Chart { return wire.Chart(c) }),
		}
	}
	return out
}

func versionOf(e record.Entry) wire.RecordVersion {
	return wire.RecordVersion{
		Number:      e.Number,
		Environment: string(e.Environment),
		Summary:     e.Summary,
		Author:      e.Author,
		AI:          e.ByAgent(),
		Turn:        e.TurnID,
		CreatedAt:   e.CreatedAt.Time,
	}
}

func differenceOf(d record.Difference) wire.Difference {
	return wire.Difference{
		Record:      d.Record,
		Kind:        d.Kind,
		Environment: string(d.Environment),
		Facts:       each(d.Facts, asString),
		Warnings:    each(d.Warnings, asString),
		More:        d.More,
		Fields:      each(d.Fields, func(f tool.Field) wire.Field { return wire.Field(f) }),
	}
}

func planOf(p record.Plan) wire.Review {
	return wire.Review{
		Differences: []wire.Difference{differenceOf(p.Difference)},
		Digest:      p.Digest,
		Done:        p.Record.ID != "",
		Record:      p.Record.ID,
	}
}

func reviewOf(v record.Review) wire.Review {
	return wire.Review{Differences: each(v.Differences, differenceOf), Digest: v.Digest, Done: v.Done, Pages: v.Pages}
}

func recordChangeOf(row undo.RecordRow) wire.RecordChange {
	c := wire.RecordChange{
		ID:          row.ID(),
		Record:      row.RecordID,
		Name:        row.Name,
		Environment: string(row.Environment),
		Action:      string(row.Action),
		Ticked:      row.Ticked,
		Conflict:    row.Conflict,
		Problem:     row.Problem,
	}
	if row.Difference.Record != "" {
		c.Difference = new(differenceOf(row.Difference))
	}
	return c
}
