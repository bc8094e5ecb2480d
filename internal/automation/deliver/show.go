package deliver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// Words says where the delivery stands, in a sentence or two.
func (d Delivery) Words() string {
	switch {
	case d.State == Sent:
		return "Sent to " + d.Recipient + "."
	case d.Lost():
		return "Not sent to " + d.Recipient + ". " + d.Detail
	case d.delayed():
		return "Will be sent to " + d.Recipient + " again. " + d.Detail
	}
	return "On its way to " + d.Recipient + "."
}

// Lost reports whether it has not been sent, and will not be.
func (d Delivery) Lost() bool { return d.State == Blocked || d.State == Failed || d.State == Withdrawn }

// delayed reports whether an attempt has failed, and another will follow.
func (d Delivery) delayed() bool { return d.EndedAt.IsZero() && d.Detail != "" }

// Losses words those of some deliveries that are lost, or is empty.
func Losses(all []Delivery) string {
	lost := slices.DeleteFunc(slices.Clone(all), func(d Delivery) bool { return !d.Lost() })
	switch len(lost) {
	case 0:
		return ""
	case 1:
		return lost[0].Words()
	}
	return fmt.Sprintf("%d deliveries have failed. %s", len(lost), lost[0].Words())
}

// Worst returns the delivery that stands for all of a run's: a lost one, else a delayed one, else one that is on its way.
// It is the zero value if there is none.
func Worst(all []Delivery) Delivery {
	unsent := func(d Delivery) bool { return d.State != Sent }
	for _, matches := range []func(Delivery) bool{Delivery.Lost, Delivery.delayed, unsent} {
		if i := slices.IndexFunc(all, matches); i >= 0 {
			return all[i]
		}
	}
	if len(all) == 0 {
		return Delivery{}
	}
	return all[len(all)-1]
}

// Outcome returns the word for a run or a step in that state, with those deliveries. It is its state,
// unless it has succeeded and one of its results is "undelivered" or "delayed".
func Outcome(state run.State, deliveries ...Delivery) string {
	switch worst := Worst(deliveries); {
	case state == run.Succeeded && worst.Lost():
		return "undelivered"
	case state == run.Succeeded && worst.delayed():
		return "delayed"
	}
	return string(state)
}

// withoutContent leaves out all that may come from a run: the subject, and a mail server's own words.
func (d Delivery) withoutContent() Delivery {
	switch d.Purpose {
	case ForResult:
		d.Subject = d.resultWords()
	case ForNotice:
		d.Subject = "A notice"
	}
	if ours, _, quotes := strings.Cut(d.Detail, notTaken); quotes {
		d.Detail = ours + notTaken + "."
	}
	return d
}

// seenBy leaves a person the content of their own deliveries alone.
func seenBy(who org.Actor, all []Delivery) []Delivery {
	for i, d := range all {
		if d.PersonID != who.ID {
			all[i] = d.withoutContent()
		}
	}
	return all
}

// OfRun returns a run's deliveries as the person may see them, the oldest first.
func OfRun(ctx context.Context, q store.Querier, who org.Actor, runID string) ([]Delivery, error) {
	all, err := on(q).deliveriesOfRun(ctx, runID)
	if err != nil {
		return nil, fmt.Errorf("reading a run's deliveries: %w", err)
	}
	return seenBy(who, all), nil
}

// List returns the person's deliveries, the latest first. An admin also sees what became of everyone else's.
func (o *Outbox) List(ctx context.Context, who org.Actor, page store.Page) (store.List[Delivery], error) {
	if err := who.MustBeHuman("list deliveries"); err != nil {
		return store.List[Delivery]{}, err
	}
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Delivery]{}, err
	}
	whose := who.ID
	if who.IsAdmin() {
		whose = ""
	}
	rows, err := on(o.db.Read).deliveriesBefore(ctx, deliveriesBeforeParams{whose, at, id, page.Rows()})
	if err != nil {
		return store.List[Delivery]{}, fmt.Errorf("listing deliveries: %w", err)
	}
	return store.Paged(page, seenBy(who, rows), func(d Delivery) (int64, string) { return d.CreatedAt.UnixMilli(), d.ID }), nil
}
