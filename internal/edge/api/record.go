package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/tools/record"
	"remit/internal/tools/record/sheet"
)

// Records adds the routes of documents, tables and views.
func (a *API) Records(records *record.Records) {
	a.recordLibrary(records)
	a.recordHistory(records)
	a.recordEditing(records)
	a.recordPublishing(records)
	a.recordGuests(records)
	a.recordFiles(records)
}

// recordOf renders a record with its status, which has to be looked up.
func recordOf(ctx context.Context, records *record.Records, r record.Record) (wire.Record, error) {
	status, err := records.Status(ctx, r)
	if err != nil {
		return wire.Record{}, err
	}
	return wire.Record{
		ID:          r.ID,
		Workspace:   r.WorkspaceID,
		Kind:        string(r.Kind),
		Name:        r.Name,
		Status:      string(status),
		Version:     r.Dev,
		Link:        records.Link(r, policy.Live),
		PreviewLink: records.Link(r, policy.Preview),
		UpdatedAt:   r.UpdatedAt.Time,
	}, nil
}

// listRecords is listPart for records.
func listRecords(ctx context.Context, records *record.Records, all []record.Record, asked route.Listing) (wire.List[wire.Record], error) {
	page, err := cutPage(all, asked)
	if err != nil {
		return wire.List[wire.Record]{}, err
	}
	items := make([]wire.Record, len(page.Items))
	for i, r := range page.Items {
		items[i], err = recordOf(ctx, records, r)
		if err != nil {
			return wire.List[wire.Record]{}, err
		}
	}
	return wire.List[wire.Record]{Items: items, Next: page.Next}, nil
}

func (a *API) recordLibrary(records *record.Records) {
	answer(a, route.ListRecords, func(ctx context.Context, who org.Actor, in route.RecordFilter) (wire.List[wire.Record], error) {
		all, err := records.List(ctx, who, in.ID, record.Filter{
			Binned:      in.Binned,
			Search:      in.Search,
			Environment: policy.Environment(in.Environment),
		})
		if err != nil {
			return wire.List[wire.Record]{}, err
		}
		return listRecords(ctx, records, all, in.Listing)
	})

	answer(a, route.CreateRecord, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.NewRecord]) (wire.Record, error) {
		n := in.Body
		r, err := records.Create(ctx, who, in.ID, record.New{
			Kind:    record.Kind(n.Kind),
			Name:    n.Name,
			Text:    n.Text,
			Columns: each(n.Columns, columnEditFrom),
			View:    viewFrom(n.View),
		})
		if err != nil {
			return wire.Record{}, err
		}
		return recordOf(ctx, records, r)
	})

	answer(a, route.GetRecord, func(ctx context.Context, who org.Actor, in route.RecordQuery) (wire.RecordContent, error) {
		shown, err := records.Get(ctx, who, in.ID, policy.Environment(in.Environment), record.Query{
			Search:     in.Search,
			Sort:       in.Sort,
			Descending: in.Descending,
			Page:       pageAsked(in.Paging),
		})
		if err != nil {
			return wire.RecordContent{}, err
		}
		r, err := recordOf(ctx, records, shown.Record)
		if err != nil {
			return wire.RecordContent{}, err
		}
		return contentOf(r, shown), nil
	})

	answer(a, route.DeleteRecord, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Record, error) {
		r, err := records.Delete(ctx, who, in.ID)
		if err != nil {
			return wire.Record{}, err
		}
		return recordOf(ctx, records, r)
	})

	act(a, route.EmptyBin, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Selection]) error {
		return records.EmptyBin(ctx, who, in.ID, in.Body.Records)
	})
}

func (a *API) recordHistory(records *record.Records) {
	answer(a, route.ListRecordVersions,
		func(ctx context.Context, who org.Actor, in route.PagingByID) (wire.List[wire.RecordVersion], error) {
			page, err := records.History(ctx, who, in.ID, pageAsked(in.Paging))
			if err != nil {
				return wire.List[wire.RecordVersion]{}, err
			}
			return listOf(page, versionOf), nil
		})

	answer(a, route.GetRecordVersion, func(ctx context.Context, who org.Actor, in route.ByVersion) (wire.RecordVersion, error) {
		e, diff, err := records.Version(ctx, who, in.ID, in.Number)
		if err != nil {
			return wire.RecordVersion{}, err
		}
		v := versionOf(e)
		v.Difference = new(differenceOf(diff))
		return v, nil
	})

	answer(a, route.RestoreRecord, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Restore]) (wire.Record, error) {
		r, err := records.Restore(ctx, who, in.ID, in.Body.Version)
		if err != nil {
			return wire.Record{}, err
		}
		return recordOf(ctx, records, r)
	})
}

func (a *API) recordEditing(records *record.Records) {
	answer(a, route.RenameRecord, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Rename]) (wire.Record, error) {
		r, err := records.Rename(ctx, who, in.ID, in.Body.Name)
		if err != nil {
			return wire.Record{}, err
		}
		return recordOf(ctx, records, r)
	})

	answer(a, route.SaveDocument, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.TextEdit]) (wire.Record, error) {
		r, _, err := records.Save(ctx, who, in.ID, record.Edit(in.Body))
		if err != nil {
			return wire.Record{}, err
		}
		return recordOf(ctx, records, r)
	})

	answer(a, route.EditRows, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.RowEdits]) (wire.Record, error) {
		edits := each(in.Body.Rows, func(e wire.RowEdit) record.RowEdit { return record.RowEdit(e) })
		r, err := records.EditRows(ctx, who, in.ID, in.Body.Base, edits)
		if err != nil {
			return wire.Record{}, err
		}
		return recordOf(ctx, records, r)
	})

	answer(a, route.ChangeView, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.View]) (wire.Record, error) {
		r, err := records.SetView(ctx, who, in.ID, viewFrom(in.Body))
		if err != nil {
			return wire.Record{}, err
		}
		return recordOf(ctx, records, r)
	})

	answer(a, route.SetColumns, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.NewColumns]) (wire.Review, error) {
		plan, err := records.SetColumns(ctx, who, in.ID, each(in.Body.Columns, columnEditFrom), in.Body.Digest)
		if err != nil {
			return wire.Review{}, err
		}
		return planOf(plan), nil
	})

	answer(a, route.ImportTable, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Import]) (wire.Review, error) {
		im := in.Body
		options := record.Import{Name: im.Name, Append: im.Append, Options: sheet.Options(im.Options)}
		plan, err := records.Import(ctx, who, in.ID, im.Upload, options, im.Digest)
		if err != nil {
			return wire.Review{}, err
		}
		return planOf(plan), nil
	})
}

func (a *API) recordPublishing(records *record.Records) {
	answer(a, route.PublishRecords, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Selection]) (wire.Review, error) {
		b := in.Body
		review, err := records.Publish(ctx, who, in.ID, b.Records, policy.Environment(b.Environment), b.Page, b.Digest)
		if err != nil {
			return wire.Review{}, err
		}
		return reviewOf(review), nil
	})

	answer(a, route.UnpublishRecord, func(ctx context.Context, who org.Actor, in route.ByPublication) (wire.Record, error) {
		r, err := records.Remove(ctx, who, in.ID, policy.Environment(in.Environment))
		if err != nil {
			return wire.Record{}, err
		}
		return recordOf(ctx, records, r)
	})

	answer(a, route.ReplaceRecordLinks, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Record, error) {
		r, err := records.NewLinks(ctx, who, in.ID)
		if err != nil {
			return wire.Record{}, err
		}
		return recordOf(ctx, records, r)
	})

	answer(a, route.ListConversationRecords,
		func(ctx context.Context, who org.Actor, in route.ListingByID) (wire.List[wire.Record], error) {
			all, err := records.Touched(ctx, who, in.ID)
			if err != nil {
				return wire.List[wire.Record]{}, err
			}
			return listRecords(ctx, records, all, in.Listing)
		})

	answer(a, route.DiscardDrafts, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Selection]) (wire.Review, error) {
		review, err := records.Discard(ctx, who, in.ID, in.Body.Records, in.Body.Digest)
		if err != nil {
			return wire.Review{}, err
		}
		return reviewOf(review), nil
	})
}

func (a *API) recordGuests(records *record.Records) {
	answer(a, route.ListGuests, func(ctx context.Context, who org.Actor, in route.ListingByID) (wire.List[wire.Guest], error) {
		all, err := records.Guests(ctx, who, in.ID)
		if err != nil {
			return wire.List[wire.Guest]{}, err
		}
		return listPart(all, in.Listing, guestOf)
	})

	answer(a, route.InviteGuest, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.NewGuest]) (wire.Guest, error) {
		n := in.Body
		g, link, err := records.Invite(ctx, who, in.ID, record.Invitation{
			Guest:       n.Name,
			Records:     n.Records,
			Environment: policy.Environment(n.Environment),
			Days:        n.Days,
		})
		if err != nil {
			return wire.Guest{}, err
		}
		invited := guestOf(g)
		invited.Link = link
		return invited, nil
	})

	act(a, route.RevokeGuest, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return records.Revoke(ctx, who, in.ID)
	})
}
