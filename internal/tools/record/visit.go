package record

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// reach returns all that a record's link, or a guest's, opens.
func (rs *Records) reach(ctx context.Context, key string) (d desk, open []state, err error) {
	d.q, key = rs.db.Read, text.Storable(key)
	g, err := on(d.q).guestBySecret(ctx, hash(key))
	if store.Missing(err) {
		var r Record
		r, err = on(d.q).recordByLink(ctx, key)
		g = Guest{WorkspaceID: r.WorkspaceID, Records: IDs{r.ID}, Environment: policy.Preview}
		if r.LiveLink == key {
			g.Environment = policy.Live
		}
	} else if err == nil {
		if err = g.vouch(ctx, d.q); err != nil || g.State() != "active" {
			return d, nil, cmp.Or[error](err, errNoLink)
		}
	}
	if store.Missing(err) {
		return d, nil, errNoLink
	}
	d.workspaceID = g.WorkspaceID
	d.closed = []policy.Environment{policy.Dev}
	for _, id := range g.Records {
		r, failure := on(d.q).getRecord(ctx, id)
		if failure == nil && r.In(g.Environment) {
			var s state
			s, failure = d.state(ctx, r, g.Environment)
			s.Record = Record{ID: r.ID, Kind: r.Kind, Name: s.Content.Name} // and nothing of the draft
			open = append(open, s)
		}
		if !store.Missing(failure) {
			err = cmp.Or(err, failure)
		}
	}
	if err == nil && len(open) == 0 {
		err = errNoLink
	}
	return d, open, err
}

// A Visit is what someone with a link is shown.
type Visit struct {
	Shown
	// All holds the id, kind and name of each record that the link opens.
	All []Record
}

// Visit returns the record with that id among those that a link opens, or else the first.
func (rs *Records) Visit(ctx context.Context, key, id string, q Query) (v Visit, err error) {
	d, open, err := rs.reach(ctx, key)
	i := slices.IndexFunc(open, func(s state) bool { return id == "" || s.Record.ID == id })
	if err != nil || i < 0 {
		return v, cmp.Or[error](err, errNoLink)
	}
	for _, s := range open {
		v.All = append(v.All, s.Record)
	}
	v.Shown, err = d.shown(ctx, open[i], q)
	return v, err
}

// VisitImage returns a picture of the workspace that a document behind the link shows.
func (rs *Records) VisitImage(ctx context.Context, key, id string) (Image, error) {
	d, open, err := rs.reach(ctx, key)
	if err != nil || !slices.ContainsFunc(open, func(s state) bool { return strings.Contains(s.Content.Text, imagePrefix+id) }) {
		return Image{}, cmp.Or[error](err, errNoLink)
	}
	image, err := on(d.q).getImage(ctx, text.Storable(id))
	if err == nil {
		_, err = d.find(ctx, image.RecordID)
	}
	if store.Missing(err) || fault.Is(err, "not_found") {
		return Image{}, errNoLink
	}
	if err != nil {
		return Image{}, err
	}
	return image, image.check()
}
