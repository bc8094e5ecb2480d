package trigger

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/deliver"
	"remit/internal/automation/schedule"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
)

// A Shown trigger has no secret, and comes with what is needed to read it.
type Shown struct {
	Trigger
	OwnerName, AgentName string
	HasSecret            bool
	// Withheld are the tools of its agent that it leaves out.
	Withheld []string
	Outlook
	// Last is its latest firing. Its ID is empty if it has had none.
	Last Run
}

// An Outlook is what a schedule will do.
type Outlook struct {
	Next []time.Time
	// Warning is set if a held card could make it skip runs.
	Warning string
}

// Foresee returns what a schedule that is set up now would do, or why it cannot be.
func (ts *Triggers) Foresee(s Setup, count int) (Outlook, error) {
	parsed, err := schedule.Parse(s.Schedule, cmp.Or(s.Zone, "UTC"))
	if err != nil {
		return Outlook{}, fault.Invalid("%v", err)
	}
	return s.outlook(parsed, parsed.First(ts.now()), count), nil
}

// gapsSeen is how many due times are searched for one that a held card would reach.
const gapsSeen = 16

func (s Setup) outlook(parsed schedule.Schedule, first time.Time, count int) Outlook {
	times := parsed.From(first, max(count, gapsSeen))
	o := Outlook{Next: times[:min(count, len(times))]}
	if s.OnAsk != Hold {
		return o
	}
	for i := 1; i < len(times); i++ {
		if times[i].Sub(times[i-1]) <= Holds[cmp.Or(s.HoldFor, "7d")] {
			o.Warning = "A card may wait past the next due time. Runs are skipped for as long as it waits."
		}
	}
	return o
}

// Get returns a trigger, for its owner, its deputies and admins.
func (ts *Triggers) Get(ctx context.Context, who org.Actor, id string) (Shown, error) {
	t, err := get(ctx, ts.db.Read, who, id)
	if err != nil {
		return Shown{}, err
	}
	return show(ctx, ts.db.Read, who, t)
}

// A Filter narrows a listing of triggers. The zero value lists the person's own.
type Filter struct {
	AgentID  string
	Everyone bool // for an admin, who sees all of an agent's anyway
}

// whose returns the owner that the filter holds the person to, or "" for any.
func (f Filter) whose(ctx context.Context, q store.Querier, who org.Actor) (string, error) {
	switch {
	case f.Everyone:
		return "", who.MustAdminister("see everyone's tasks and triggers")
	case f.AgentID == "":
		return who.ID, who.MustBeHuman("see tasks and triggers")
	}
	if _, err := roster.Managed(ctx, q, who, f.AgentID, "see its triggers and runs"); err != nil {
		return "", err
	}
	if who.IsAdmin() {
		return "", nil
	}
	return who.ID, nil
}

// List returns triggers, the latest first.
func (ts *Triggers) List(ctx context.Context, who org.Actor, f Filter, page store.Page) (store.List[Shown], error) {
	whose, err := f.whose(ctx, ts.db.Read, who)
	if err != nil {
		return store.List[Shown]{}, err
	}
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Shown]{}, err
	}
	rows, err := on(ts.db.Read).triggersBefore(ctx, triggersBeforeParams{whose, f.AgentID, at, id, page.Rows()})
	if err != nil {
		return store.List[Shown]{}, fmt.Errorf("listing triggers: %w", err)
	}
	found := store.Paged(page, rows, func(t Trigger) (int64, string) { return t.CreatedAt.UnixMilli(), t.ID })
	list := store.List[Shown]{Next: found.Next}
	for _, t := range found.Items {
		s, err := show(ctx, ts.db.Read, who, t)
		if err != nil {
			return store.List[Shown]{}, err
		}
		list.Items = append(list.Items, s)
	}
	return list, nil
}

// show leaves out what only a trigger's owner may see.
func show(ctx context.Context, q store.Querier, who org.Actor, t Trigger) (Shown, error) {
	owner, err := org.Name(ctx, q, t.OwnerID)
	if err != nil {
		return Shown{}, err
	}
	s := Shown{Trigger: t, OwnerName: owner, HasSecret: t.Secret != ""}
	s.Secret = ""
	if t.OwnerID != who.ID {
		s.ConversationID = ""
		if t.Kind == OfWorkflow {
			s.Setup.Prompt = "" // it is the input of its scheduled runs
		}
	}
	if t.AgentID != "" {
		a, err := roster.Any(ctx, q, t.AgentID)
		if err != nil {
			return Shown{}, err
		}
		s.AgentName, s.Withheld = a.Name, missing(t.Setup.Tools, a.Tools)
	}
	if parsed, err := t.schedule(); err == nil && t.active() { // a webhook or a mailbox has none
		s.Outlook = t.Setup.outlook(parsed, t.NextAt.Time, 3)
	}
	last, err := firings(ctx, q, who, t, store.Page{Limit: 1})
	if err != nil {
		return Shown{}, err
	}
	if len(last.Items) > 0 {
		s.Last = last.Items[0]
	}
	return s, nil
}

// A Forecast says whether a trigger's result would be delivered.
type Forecast struct {
	Name string
	// Blocked says why it would not be, if its run met personal data.
	Blocked string
}

// Forecasts returns one for each of the agent's triggers that delivers its result.
func (ts *Triggers) Forecasts(ctx context.Context, who org.Actor, agentID string) ([]Forecast, error) {
	triggers, err := ts.List(ctx, who, Filter{AgentID: agentID}, store.Page{Limit: store.MaxPage})
	if err != nil {
		return nil, err
	}
	settings, err := org.ReadSettings(ctx, ts.db.Read)
	if err != nil {
		return nil, err
	}
	detector, err := settings.Protection.Detector()
	if err != nil {
		return nil, err
	}
	var all []Forecast
	for _, t := range triggers.Items {
		if t.Setup.Target.IsZero() {
			continue
		}
		why, err := deliver.Blocks(ctx, ts.db.Read, t.Setup.Target, detector.On())
		if err != nil {
			return nil, err
		}
		all = append(all, Forecast{t.Setup.Name, why})
	}
	return all, nil
}
