package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge"
	"remit/internal/edge/wire"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
	"remit/internal/undo"
	"remit/internal/work/tool"
)

type recordRoutes struct{ *record.Records }

func records(a huma.API, router *edge.Router, rs *record.Records) {
	routes := recordRoutes{rs}
	routes.shelf(a)
	routes.editing(a)
	routes.publishing(a)
	routes.files(a, router)
}

func (rs recordRoutes) wired(ctx context.Context, r record.Record) (wire.Record, error) {
	status, err := rs.Status(ctx, r)
	return wire.Record{
		ID: r.ID, Workspace: r.WorkspaceID, Kind: string(r.Kind), Name: r.Name, Status: string(status), Version: r.Dev,
		Link: rs.Link(r, policy.Live), PreviewLink: rs.Link(r, policy.Preview), UpdatedAt: r.UpdatedAt.Time,
	}, err
}

// answer returns what turns an operation's results into a route's.
func (rs recordRoutes) answer(ctx context.Context) func(record.Record, error) (wire.Record, error) {
	return func(r record.Record, err error) (wire.Record, error) {
		if err != nil {
			return wire.Record{}, err
		}
		return rs.wired(ctx, r)
	}
}

func (rs recordRoutes) listed(ctx context.Context, all []record.Record) (wire.List[wire.Record], error) {
	items := make([]wire.Record, len(all))
	for i, r := range all {
		item, err := rs.wired(ctx, r)
		if err != nil {
			return wire.List[wire.Record]{}, err
		}
		items[i] = item
	}
	return wire.List[wire.Record]{Items: items}, nil
}

func (rs recordRoutes) shelf(a huma.API) {
	type filter struct {
		ByID
		Binned      bool   `query:"binned"`
		Search      string `query:"search"`
		Environment string `query:"environment" doc:"preview or live lists what that holds, under the names there"`
	}
	answer(a, "GET /workspaces/{id}/records", "List records", func(ctx context.Context, who org.Actor, in *filter) (wire.List[wire.Record], error) {
		all, err := rs.List(ctx, who, in.ID, record.Filter{Binned: in.Binned, Search: in.Search, Environment: policy.Environment(in.Environment)})
		if err != nil {
			return wire.List[wire.Record]{}, err
		}
		return rs.listed(ctx, all)
	})
	answer(a, "POST /workspaces/{id}/records", "Create a record", func(ctx context.Context, who org.Actor, in *byIDWith[wire.NewRecord]) (wire.Record, error) {
		n := in.Body
		return rs.answer(ctx)(rs.Create(ctx, who, in.ID, record.New{Kind: record.Kind(n.Kind), Name: n.Name, Text: n.Text, Columns: each(n.Columns, columnEdit), View: viewFrom(n.View)}))
	})
	type query struct {
		ByID
		Paging
		Environment string `query:"environment" doc:"dev if left out"`
		Search      string `query:"search"`
		Sort        string `query:"sort" doc:"A column"`
		Descending  bool   `query:"descending"`
	}
	answer(a, "GET /records/{id}", "Get a record", func(ctx context.Context, who org.Actor, in *query) (wire.RecordContent, error) {
		s, err := rs.Get(ctx, who, in.ID, policy.Environment(in.Environment), record.Query{Search: in.Search, Sort: in.Sort, Descending: in.Descending, Page: in.page()})
		r, err := rs.answer(ctx)(s.Record, err)
		return contentOf(r, s), err
	})
	answer(a, "DELETE /records/{id}", "Move a record to the bin", func(ctx context.Context, who org.Actor, in *ByID) (wire.Record, error) {
		return rs.answer(ctx)(rs.Delete(ctx, who, in.ID))
	})
	act(a, "POST /workspaces/{id}/bin/empty", "Empty the bin", func(ctx context.Context, who org.Actor, in *byIDWith[wire.Selection]) error {
		return rs.EmptyBin(ctx, who, in.ID, in.Body.Records)
	})
	answer(a, "GET /records/{id}/versions", "List a record's versions", func(ctx context.Context, who org.Actor, in *pageOf) (wire.List[wire.RecordVersion], error) {
		page, err := rs.History(ctx, who, in.ID, in.page())
		return list(page.Items, page.Next, versionOf), err
	})
	type numbered struct {
		ByID
		Number int64 `path:"number"`
	}
	answer(a, "GET /records/{id}/versions/{number}", "Get a record's version", func(ctx context.Context, who org.Actor, in *numbered) (wire.RecordVersion, error) {
		e, diff, err := rs.Version(ctx, who, in.ID, in.Number)
		v := versionOf(e)
		v.Difference = new(differenceOf(diff))
		return v, err
	})
	answer(a, "POST /records/{id}/restore", "Restore a record", func(ctx context.Context, who org.Actor, in *byIDWith[wire.Restore]) (wire.Record, error) {
		return rs.answer(ctx)(rs.Restore(ctx, who, in.ID, in.Body.Version))
	})
}

func (rs recordRoutes) editing(a huma.API) {
	answer(a, "PATCH /records/{id}", "Rename a record", func(ctx context.Context, who org.Actor, in *byIDWith[wire.Rename]) (wire.Record, error) {
		return rs.answer(ctx)(rs.Rename(ctx, who, in.ID, in.Body.Name))
	})
	answer(a, "PUT /records/{id}/text", "Save a document", func(ctx context.Context, who org.Actor, in *byIDWith[wire.TextEdit]) (wire.Record, error) {
		r, _, err := rs.Save(ctx, who, in.ID, record.Edit(in.Body))
		return rs.answer(ctx)(r, err)
	})
	answer(a, "PATCH /records/{id}/rows", "Edit rows", func(ctx context.Context, who org.Actor, in *byIDWith[wire.RowEdits]) (wire.Record, error) {
		return rs.answer(ctx)(rs.EditRows(ctx, who, in.ID, in.Body.Base, each(in.Body.Rows, func(e wire.RowEdit) record.RowEdit { return record.RowEdit(e) })))
	})
	answer(a, "PUT /records/{id}/view", "Change a view", func(ctx context.Context, who org.Actor, in *byIDWith[wire.View]) (wire.Record, error) {
		return rs.answer(ctx)(rs.SetView(ctx, who, in.ID, viewFrom(in.Body)))
	})
	answer(a, "PUT /records/{id}/columns", "Plan or change columns", func(ctx context.Context, who org.Actor, in *byIDWith[wire.NewColumns]) (wire.Review, error) {
		return planOf(rs.SetColumns(ctx, who, in.ID, each(in.Body.Columns, columnEdit), in.Body.Digest))
	})
	answer(a, "POST /workspaces/{id}/imports", "Plan or apply an import", func(ctx context.Context, who org.Actor, in *byIDWith[wire.Import]) (wire.Review, error) {
		im := in.Body
		return planOf(rs.Import(ctx, who, in.ID, im.Upload, record.Import{Name: im.Name, Append: im.Append, Options: sheet.Options(im.Options)}, im.Digest))
	})
}

func (rs recordRoutes) publishing(a huma.API) {
	answer(a, "POST /workspaces/{id}/publications", "Review or publish records", func(ctx context.Context, who org.Actor, in *byIDWith[wire.Selection]) (wire.Review, error) {
		return reviewOf(rs.Publish(ctx, who, in.ID, in.Body.Records, policy.Environment(in.Body.Environment), in.Body.Page, in.Body.Digest))
	})
	type published struct {
		ByID
		Environment string `path:"environment" enum:"live,preview"`
	}
	answer(a, "DELETE /records/{id}/publications/{environment}", "Unpublish a record", func(ctx context.Context, who org.Actor, in *published) (wire.Record, error) {
		return rs.answer(ctx)(rs.Remove(ctx, who, in.ID, policy.Environment(in.Environment)))
	})
	answer(a, "POST /records/{id}/links", "Replace a record's links", func(ctx context.Context, who org.Actor, in *ByID) (wire.Record, error) {
		return rs.answer(ctx)(rs.NewLinks(ctx, who, in.ID))
	})
	answer(a, "GET /conversations/{id}/records", "List a conversation's records", func(ctx context.Context, who org.Actor, in *ByID) (wire.List[wire.Record], error) {
		all, err := rs.Touched(ctx, who, in.ID)
		if err != nil {
			return wire.List[wire.Record]{}, err
		}
		return rs.listed(ctx, all)
	})
	answer(a, "POST /conversations/{id}/discards", "Review or discard drafts", func(ctx context.Context, who org.Actor, in *byIDWith[wire.Selection]) (wire.Review, error) {
		return reviewOf(rs.Discard(ctx, who, in.ID, in.Body.Records, in.Body.Digest))
	})
	guestOf := func(g record.Guest) wire.Guest {
		return wire.Guest{ID: g.ID, Name: g.Name, Records: each(g.Records, plain), Environment: string(g.Environment), State: g.State(), ExpiresAt: g.ExpiresAt.Time}
	}
	answer(a, "GET /workspaces/{id}/guests", "List guests", func(ctx context.Context, who org.Actor, in *ByID) (wire.List[wire.Guest], error) {
		all, err := rs.Guests(ctx, who, in.ID)
		return list(all, "", guestOf), err
	})
	answer(a, "POST /workspaces/{id}/guests", "Invite a guest", func(ctx context.Context, who org.Actor, in *byIDWith[wire.NewGuest]) (wire.Guest, error) {
		n := in.Body
		g, link, err := rs.Invite(ctx, who, in.ID, record.Invitation{Guest: n.Name, Records: n.Records, Environment: policy.Environment(n.Environment), Days: n.Days})
		invited := guestOf(g)
		invited.Link = link
		return invited, err
	})
	act(a, "DELETE /guests/{id}", "Revoke a guest", func(ctx context.Context, who org.Actor, in *ByID) error { return rs.Revoke(ctx, who, in.ID) })
}

func columnEdit(c wire.Column) record.ColumnEdit {
	return record.ColumnEdit{Column: sheet.Column{Name: c.Name, Type: sheet.Type(c.Type), Choices: c.Choices, Table: c.Table}, Was: c.Was}
}

func viewFrom(v wire.View) record.View {
	return record.View{Table: v.Table, GroupBy: v.GroupBy, Show: v.Show, Charts: each(v.Charts, func(c wire.Chart) record.Chart { return record.Chart(c) })}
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
		Record: r, Environment: string(s.Environment), Absent: c.Absent(), Text: c.Text, Original: c.Original, Language: c.Language,
		RowCount: c.Grid.Rows, Rows: each(s.Rows.Items, row), Next: s.Rows.Next, Lanes: groups(s.Drawing.Lanes), Charts: each(s.Drawing.Charts, groups), Problem: s.Drawing.Problem,
		Columns: each(c.Grid.Columns, func(c sheet.Column) wire.Column {
			return wire.Column{Name: c.Name, Type: string(c.Type), Choices: c.Choices, Table: c.Table}
		}),
	}
	if v := c.View; v.Table != "" {
		out.View = &wire.View{Table: v.Table, GroupBy: v.GroupBy, Show: v.Show, Charts: each(v.Charts, func(c record.Chart) wire.Chart { return wire.Chart(c) })}
	}
	return out
}

func versionOf(e record.Entry) wire.RecordVersion {
	return wire.RecordVersion{Number: e.Number, Environment: string(e.Environment), Summary: e.Summary, Author: e.Author, AI: e.ByAgent(), Turn: e.TurnID, CreatedAt: e.CreatedAt.Time}
}

func differenceOf(d record.Difference) wire.Difference {
	return wire.Difference{
		Record: d.Record, Kind: d.Kind, Environment: string(d.Environment), Facts: each(d.Facts, plain), Warnings: each(d.Warnings, plain), More: d.More,
		Fields: each(d.Fields, func(f tool.Field) wire.Field { return wire.Field(f) }),
	}
}

func planOf(p record.Plan, err error) (wire.Review, error) {
	return wire.Review{Differences: []wire.Difference{differenceOf(p.Difference)}, Digest: p.Digest, Done: p.Record.ID != "", Record: p.Record.ID}, err
}

func reviewOf(v record.Review, err error) (wire.Review, error) {
	return wire.Review{Differences: each(v.Differences, differenceOf), Digest: v.Digest, Done: v.Done, Pages: v.Pages}, err
}

func recordChangeOf(row undo.RecordRow) wire.RecordChange {
	c := wire.RecordChange{
		ID: row.ID(), Record: row.RecordID, Name: row.Name, Environment: string(row.Environment), Action: string(row.Action),
		Ticked: row.Ticked, Conflict: row.Conflict, Problem: row.Problem,
	}
	if row.Difference.Record != "" {
		c.Difference = new(differenceOf(row.Difference))
	}
	return c
}
