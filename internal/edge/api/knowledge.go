package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/edge/wire"
	"remit/internal/tools/knowledge"
)

// InArea is the input of a route that names an area, and a source or a person in it.
type InArea struct {
	ByID
	Name string `path:"name"`
}

type areaShare struct {
	InArea
	Body wire.NewAreaShare
}

type question struct {
	Query string `query:"query"`
	Area  string `query:"area" doc:"Its id or name; all that you may read if left out"`
}

func areas(a huma.API, k *knowledge.Areas) {
	answer(a, "GET /knowledge", "List knowledge areas", func(ctx context.Context, who org.Actor, _ *nothing) (wire.List[wire.Area], error) {
		all, err := k.List(ctx, who)
		return list(all, "", areaOf), err
	})
	answer(a, "POST /knowledge", "Create a knowledge area", func(ctx context.Context, who org.Actor, in *body[wire.NewArea]) (wire.Area, error) {
		made, err := k.Create(ctx, who, in.Body.Name)
		return areaOf(made), err
	})
	answer(a, "GET /knowledge/{id}", "Show a knowledge area", func(ctx context.Context, who org.Actor, in *ByID) (wire.Area, error) {
		d, err := k.Get(ctx, who, in.ID)
		shown := areaOf(d.Listed)
		shown.Sources = each(d.Items, sourceOf)
		shown.Shares = each(d.Shares, func(s knowledge.Share) wire.AreaShare {
			return wire.AreaShare{Person: s.PersonID, Name: s.Name, Access: string(s.Access)}
		})
		return shown, err
	})
	act(a, "PATCH /knowledge/{id}", "Change a knowledge area", func(ctx context.Context, who org.Actor, in *byIDWith[wire.AreaChange]) error {
		return k.Configure(ctx, who, in.ID, in.Body.Name, in.Body.Everyone)
	})
	act(a, "DELETE /knowledge/{id}", "Delete a knowledge area", func(ctx context.Context, who org.Actor, in *ByID) error {
		return k.Delete(ctx, who, in.ID)
	})
	answer(a, "POST /knowledge/{id}/sources", "Upload a source", func(ctx context.Context, who org.Actor, in *byIDWith[wire.Upload]) (wire.Source, error) {
		s, err := k.Upload(ctx, who, in.ID, in.Body.Name, in.Body.Data)
		return sourceOf(s), err
	})
	answer(a, "POST /knowledge/{id}/documents", "Add a document as a source", func(ctx context.Context, who org.Actor, in *byIDWith[wire.NewDocumentSource]) (wire.Source, error) {
		s, err := k.Link(ctx, who, in.ID, in.Body.Record)
		return sourceOf(s), err
	})
	act(a, "DELETE /knowledge/{id}/sources/{name}", "Remove a source", func(ctx context.Context, who org.Actor, in *InArea) error {
		return k.Remove(ctx, who, in.ID, in.Name)
	})
	act(a, "PUT /knowledge/{id}/shares/{name}", "Share a knowledge area", func(ctx context.Context, who org.Actor, in *areaShare) error {
		return k.Share(ctx, who, in.ID, in.Name, knowledge.Access(in.Body.Access))
	})
	act(a, "DELETE /knowledge/{id}/shares/{name}", "Stop sharing a knowledge area", func(ctx context.Context, who org.Actor, in *InArea) error {
		return k.Share(ctx, who, in.ID, in.Name, "")
	})
	answer(a, "GET /passages", "Search knowledge", func(ctx context.Context, who org.Actor, in *question) (wire.List[wire.Passage], error) {
		hits, err := k.Search(ctx, who, in.Area, in.Query)
		return list(hits, "", func(h knowledge.Hit) wire.Passage {
			return wire.Passage{Area: h.Area, Source: h.Source, Place: h.Place, Text: h.Text}
		}), err
	})
}

func areaOf(a knowledge.Listed) wire.Area {
	return wire.Area{ID: a.ID, Name: a.Name, Owner: a.OwnerName, Access: string(a.Access), Everyone: a.Everyone, Count: a.Sources}
}

func sourceOf(s knowledge.Source) wire.Source {
	return wire.Source{ID: s.ID, Kind: string(s.Kind), Name: s.Name, Format: s.Format, Size: s.Size, Passages: s.Passages, Note: s.Note, CreatedAt: s.CreatedAt.Time}
}
