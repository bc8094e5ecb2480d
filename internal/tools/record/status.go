package record

import (
	"context"

	"remit/internal/decide/policy"
	"remit/internal/storage/store"
)

// A Status says how a record's draft stands to what is live.
type Status string

// The statuses. Only a view is Outdated or Broken, since what it shows depends on its table.
const (
	InBin     Status = "binned"
	DraftOnly Status = "draft"
	UpToDate  Status = "live"
	Changed   Status = "changed"  // it is live, and the draft differs
	Outdated  Status = "outdated" // it is live, and its table's draft differs
	Broken    Status = "broken"   // it is live, and cannot be shown there
)

var statusWords = map[Status]string{
	InBin:     "In the bin",
	DraftOnly: "Draft",
	UpToDate:  "Live",
	Changed:   "Live, with unpublished changes",
	Outdated:  "Live, but its table has unpublished changes",
	Broken:    "Live, but it cannot be shown",
}

// Words says a status to people and to models.
func (s Status) Words() string { return statusWords[s] }

// Status returns that of a record which an operation has handed out.
func (rs *Records) Status(ctx context.Context, r Record) (Status, error) {
	return reader{q: rs.db.Read, workspaceID: r.WorkspaceID}.status(ctx, r)
}

func (rd reader) status(ctx context.Context, r Record) (Status, error) {
	own := UpToDate
	switch {
	case r.Binned():
		return InBin, nil
	case !r.In(policy.Live):
		return DraftOnly, nil
	case r.Behind(policy.Live):
		own = Changed
	}
	if !r.Kind.isView() {
		return own, nil
	}
	table, fits, err := rd.liveTable(ctx, r)
	if err != nil && !store.IsDamage(err) {
		return "", err
	}
	switch {
	case !fits:
		return Broken, nil
	case own == UpToDate && table.Behind(policy.Live):
		return Outdated, nil
	}
	return own, nil
}

// liveTable returns the table of a live view, and whether the view can be drawn from it.
func (rd reader) liveTable(ctx context.Context, r Record) (Record, bool, error) {
	view, err := rd.state(ctx, r, policy.Live)
	if err != nil {
		return Record{}, false, err
	}
	table, err := rd.tableOf(ctx, view.Content.View, policy.Live)
	if err != nil {
		return Record{}, false, err
	}
	return table.Record, view.Content.View.fits(table.Content), nil
}

// Behind reports whether an environment holds the record, and publishing its draft would change it there.
func (r Record) Behind(env policy.Environment) bool {
	_, digest := r.slot(env)
	return r.In(env) && !r.Binned() && *digest != r.DevDigest
}
