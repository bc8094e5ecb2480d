package record

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// holderOf returns whoever holds a link: a guest, or for a record's own link a stand-in who is invited to that record.
func (rs *Records) holderOf(ctx context.Context, key string) (Guest, error) {
	g, err := on(rs.db.Read).guestBySecret(ctx, hash(key))
	if store.Missing(err) {
		return rs.visitorOf(ctx, key)
	}
	if err != nil {
		return Guest{}, fmt.Errorf("looking up the link's guest: %w", err)
	}
	if err := g.checkInviter(ctx, rs.db.Read); err != nil {
		return Guest{}, err
	}
	if g.State() != "active" {
		return Guest{}, errNoLink
	}
	return g, nil
}

func (rs *Records) visitorOf(ctx context.Context, key string) (Guest, error) {
	r, err := on(rs.db.Read).recordByLink(ctx, key)
	if store.Missing(err) {
		return Guest{}, errNoLink
	}
	if err != nil {
		return Guest{}, fmt.Errorf("looking up the link's record: %w", err)
	}
	g := Guest{WorkspaceID: r.WorkspaceID, Records: IDs{r.ID}, Environment: policy.Preview}
	if r.LiveLink == key {
		g.Environment = policy.Live
	}
	return g, nil
}

// behindLink returns all that a record's link, or a guest's, opens. Nothing of it tells of the draft.
func (rs *Records) behindLink(ctx context.Context, key string) (reader, []state, error) {
	g, err := rs.holderOf(ctx, text.Storable(key))
	if err != nil {
		return reader{}, nil, err
	}
	rd := reader{q: rs.db.Read, workspaceID: g.WorkspaceID, closed: []policy.Environment{policy.Dev}}

	var open []state
	for _, id := range g.Records {
		r, err := on(rd.q).getRecord(ctx, id)
		if store.Missing(err) {
			continue
		}
		if err != nil {
			return reader{}, nil, fmt.Errorf("reading record %s: %w", id, err)
		}
		if !r.In(g.Environment) {
			continue
		}
		s, err := rd.state(ctx, r, g.Environment)
		if err != nil {
			return reader{}, nil, err
		}
		s.Record = Record{ID: r.ID, Kind: r.Kind, Name: s.Content.Name}
		open = append(open, s)
	}
	if len(open) == 0 {
		return reader{}, nil, errNoLink
	}
	return rd, open, nil
}

// A Visit is what someone with a link is shown.
type Visit struct {
	Shown
	// All holds the id, kind and name of each record that the link opens.
	All []Record
}

// Visit returns the record with that id among those that a link opens, or else the first.
func (rs *Records) Visit(ctx context.Context, key, id string, q Query) (Visit, error) {
	rd, open, err := rs.behindLink(ctx, key)
	if err != nil {
		return Visit{}, err
	}
	i := slices.IndexFunc(open, func(s state) bool { return id == "" || s.Record.ID == id })
	if i < 0 {
		return Visit{}, errNoLink
	}
	shown, err := rd.shown(ctx, open[i], q)
	if err != nil {
		return Visit{}, err
	}
	v := Visit{Shown: shown}
	for _, s := range open {
		v.All = append(v.All, s.Record)
	}
	return v, nil
}

// VisitImage returns a picture of the workspace that a document behind the link shows.
func (rs *Records) VisitImage(ctx context.Context, key, id string) (Image, error) {
	rd, open, err := rs.behindLink(ctx, key)
	if err != nil {
		return Image{}, err
	}
	showsIt := func(s state) bool { return strings.Contains(s.Content.Text, imagePrefix+id) }
	if !slices.ContainsFunc(open, showsIt) {
		return Image{}, errNoLink
	}

	image, err := on(rd.q).getImage(ctx, text.Storable(id))
	if store.Missing(err) {
		return Image{}, errNoLink
	}
	if err != nil {
		return Image{}, fmt.Errorf("reading the picture: %w", err)
	}
	_, err = rd.find(ctx, image.RecordID)
	if fault.Is(err, "not_found") { // it is another workspace's
		return Image{}, errNoLink
	}
	if err != nil {
		return Image{}, err
	}
	if err := image.check(); err != nil {
		return Image{}, err
	}
	return image, nil
}
