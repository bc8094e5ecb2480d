package api

import (
	"context"

	"remit/internal/account/org"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/tools/knowledge"
)

// Knowledge adds the routes of knowledge areas.
func (a *API) Knowledge(areas *knowledge.Areas) {
	answer(a, route.ListAreas, func(ctx context.Context, who org.Actor, in route.Listing) (wire.List[wire.Area], error) {
		all, err := areas.List(ctx, who)
		if err != nil {
			return wire.List[wire.Area]{}, err
		}
		return listPart(all, in, areaOf)
	})

	answer(a, route.CreateArea, func(ctx context.Context, who org.Actor, in route.WithBody[wire.NewArea]) (wire.Area, error) {
		made, err := areas.Create(ctx, who, in.Body.Name)
		if err != nil {
			return wire.Area{}, err
		}
		return areaOf(made), nil
	})

	answer(a, route.GetArea, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Area, error) {
		d, err := areas.Get(ctx, who, in.ID)
		if err != nil {
			return wire.Area{}, err
		}
		shown := areaOf(d.Listed)
		shown.Sources = each(d.Items, sourceOf)
		shown.Shares = each(d.Shares, func(s knowledge.Share) wire.AreaShare {
			return wire.AreaShare{Person: s.PersonID, Name: s.Name, Access: string(s.Access)}
		})
		return shown, nil
	})

	act(a, route.ChangeArea, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.AreaChange]) error {
		return areas.Configure(ctx, who, in.ID, in.Body.Name, in.Body.Everyone)
	})

	act(a, route.DeleteArea, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return areas.Delete(ctx, who, in.ID)
	})

	answer(a, route.UploadSource, func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.Upload]) (wire.Source, error) {
		s, err := areas.Upload(ctx, who, in.ID, in.Body.Name, in.Body.Data)
		if err != nil {
			return wire.Source{}, err
		}
		return sourceOf(s), nil
	})

	answer(a, route.AddDocumentSource,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.NewDocumentSource]) (wire.Source, error) {
			s, err := areas.Link(ctx, who, in.ID, in.Body.Record)
			if err != nil {
				return wire.Source{}, err
			}
			return sourceOf(s), nil
		})

	act(a, route.RemoveSource, func(ctx context.Context, who org.Actor, in route.ByName) error {
		return areas.Remove(ctx, who, in.ID, in.Name)
	})

	act(a, route.ShareArea, func(ctx context.Context, who org.Actor, in route.ByNameWithBody[wire.NewAreaShare]) error {
		return areas.Share(ctx, who, in.ID, in.Name, knowledge.Access(in.Body.Access))
	})

	act(a, route.UnshareArea, func(ctx context.Context, who org.Actor, in route.ByName) error {
		return areas.Share(ctx, who, in.ID, in.Name, "")
	})

	answer(a, route.SearchKnowledge, func(ctx context.Context, who org.Actor, in route.KnowledgeQuery) (wire.List[wire.Passage], error) {
		hits, err := areas.Search(ctx, who, in.Area, in.Query)
		if err != nil {
			return wire.List[wire.Passage]{}, err
		}
		return listPart(hits, in.Listing, passageOf)
	})
}

func passageOf(h knowledge.Hit) wire.Passage {
	return wire.Passage{Area: h.Area, Source: h.Source, Place: h.Place, Text: h.Text}
}

func areaOf(a knowledge.Listed) wire.Area {
	return wire.Area{
		ID:       a.ID,
		Name:     a.Name,
		Owner:    a.OwnerName,
		Access:   string(a.Access),
		Everyone: a.Everyone,
		Count:    a.Sources,
	}
}

func sourceOf(s knowledge.Source) wire.Source {
	return wire.Source{
		ID:        s.ID,
		Kind:      string(s.Kind),
		Name:      s.Name,
		Format:    s.Format,
		Size:      s.Size,
		Passages:  s.Passages,
		Note:      s.Note,
		CreatedAt: s.CreatedAt.Time,
	}
}
