package trigger

import (
	"cmp"
	"context"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/account/workspace"
	"remit/internal/automation/deliver"
	"remit/internal/automation/schedule"
	"remit/internal/automation/workflow"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/run"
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

func (s Setup) outlook(parsed schedule.Schedule, first time.Time, count int) (o Outlook) {
	times := parsed.From(first, max(count, gapsSeen))
	o.Next = times[:min(count, len(times))]
	for i := 1; i < len(times) && s.OnAsk == Hold; i++ {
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
func (f Filter) whose(ctx context.Context, q store.Querier, who org.Actor) (_ string, err error) {
	switch {
	case f.Everyone:
		return "", who.MustAdminister("see everyone's tasks and triggers")
	case f.AgentID == "":
		return who.ID, who.MustBeHuman("see tasks and triggers")
	}
	if _, err = roster.Managed(ctx, q, who, f.AgentID, "see its triggers and runs"); who.IsAdmin() {
		return "", err
	}
	return who.ID, err
}

// List returns triggers, the latest first.
func (ts *Triggers) List(ctx context.Context, who org.Actor, f Filter, page store.Page) (list store.List[Shown], _ error) {
	whose, err := f.whose(ctx, ts.db.Read, who)
	at, id, bad := page.BeforeTime()
	if err = cmp.Or(err, bad); err != nil {
		return list, err
	}
	rows, err := on(ts.db.Read).triggersBefore(ctx, triggersBeforeParams{whose, f.AgentID, at, id, page.Rows()})
	found := store.Paged(page, rows, func(t Trigger) (int64, string) { return t.CreatedAt.UnixMilli(), t.ID })
	list.Next = found.Next
	for _, t := range found.Items {
		s, err := show(ctx, ts.db.Read, who, t)
		if err != nil {
			return list, err
		}
		list.Items = append(list.Items, s)
	}
	return list, err
}

func show(ctx context.Context, q store.Querier, who org.Actor, t Trigger) (s Shown, err error) {
	s = Shown{Trigger: t, HasSecret: t.Secret != ""}
	s.Secret = ""
	if t.OwnerID != who.ID {
		s.ConversationID = ""
	}
	if t.Kind == OfWorkflow && t.OwnerID != who.ID {
		s.Setup.Prompt = "" // it is the input of its scheduled runs
	}
	s.OwnerName, err = org.Name(ctx, q, t.OwnerID)
	if err != nil {
		return s, err
	}
	if t.AgentID != "" {
		a, err := roster.Any(ctx, q, t.AgentID)
		if err != nil {
			return s, err
		}
		s.AgentName, s.Withheld = a.Name, missing(t.Setup.Tools, a.Tools)
	}
	if parsed, err := t.schedule(); err == nil && t.active() {
		s.Outlook = t.Setup.outlook(parsed, t.NextAt.Time, 3)
	}
	last, err := firings(ctx, q, who, t, store.Page{Limit: 1})
	if len(last.Items) > 0 {
		s.Last = last.Items[0]
	}
	return s, err
}

// A Run is a firing, with where its turn stands.
type Run struct {
	Firing
	Name           string // of its trigger
	Version        int64  // of a workflow
	Cause          run.Cause
	ConversationID string // for the person whose it is
	Result         string
	Deliveries     []deliver.Delivery
}

// Outcome is the word for how the run went, which also tells of a result that did not arrive.
func (r Run) Outcome() string { return deliver.Outcome(r.State, r.Deliveries...) }

// Runs returns a trigger's firings, the latest first.
func (ts *Triggers) Runs(ctx context.Context, who org.Actor, id string, page store.Page) (store.List[Run], error) {
	t, err := get(ctx, ts.db.Read, who, id)
	if err != nil {
		return store.List[Run]{}, err
	}
	return firings(ctx, ts.db.Read, who, t, page)
}

func firings(ctx context.Context, q store.Querier, who org.Actor, t Trigger, page store.Page) (store.List[Run], error) {
	at, id, err := page.BeforeTime()
	if err != nil {
		return store.List[Run]{}, err
	}
	rows, err := on(q).firingsBefore(ctx, firingsBeforeParams{t.ID, at, id, page.Rows()})
	if err != nil {
		return store.List[Run]{}, err
	}
	return showRuns(ctx, q, who, page, rows)
}

// RunsOfAgent returns the firings of an agent's triggers, also of deleted ones, the latest first.
func (ts *Triggers) RunsOfAgent(ctx context.Context, who org.Actor, agentID string, page store.Page) (store.List[Run], error) {
	whose, err := Filter{AgentID: agentID}.whose(ctx, ts.db.Read, who)
	at, id, bad := page.BeforeTime()
	if err = cmp.Or(err, bad); err != nil {
		return store.List[Run]{}, err
	}
	rows, err := on(ts.db.Read).agentFiringsBefore(ctx, agentFiringsBeforeParams{agentID, whose, at, id, page.Rows()})
	if err != nil {
		return store.List[Run]{}, err
	}
	return showRuns(ctx, ts.db.Read, who, page, rows)
}

func showRuns(ctx context.Context, q store.Querier, who org.Actor, page store.Page, rows []Firing) (list store.List[Run], _ error) {
	found := store.Paged(page, rows, func(f Firing) (int64, string) { return f.CreatedAt.UnixMilli(), f.ID })
	list.Next = found.Next
	for _, f := range found.Items {
		t, err := on(q).getTrigger(ctx, f.TriggerID)
		if err != nil {
			return list, err
		}
		r, err := showRun(ctx, q, who, t, f)
		if err != nil {
			return list, err
		}
		list.Items = append(list.Items, r)
	}
	return list, nil
}

// readsResult reports whether the person may read what a run has made. That is for the person whose run it was.
// An agent's runs also belong to the admins with whom its workspace is shared.
func readsResult(ctx context.Context, q store.Querier, who org.Actor, t Trigger, r run.Run) (bool, error) {
	if r.ActorID == who.ID {
		return true, nil
	}
	if t.AgentID == "" || !who.IsAdmin() {
		return false, nil
	}
	_, err := workspace.Get(ctx, q, who, r.WorkspaceID)
	if fault.Is(err, "not_found") {
		return false, nil
	}
	return err == nil, err
}

// showRun returns a firing as the person may see it. All who see it learn how it went, and what became of its deliveries.
func showRun(ctx context.Context, q store.Querier, who org.Actor, t Trigger, f Firing) (shown Run, _ error) {
	shown = (Run{Firing: f, Name: t.Setup.Name})
	if f.RunID == "" {
		return shown, nil
	}
	r, err := run.Get(ctx, q, f.RunID)
	if err != nil {
		return shown, err
	}
	if isWorkflow(r) {
		shown.Version, _, err = workflow.Outline(ctx, q, r.ID)
		if err != nil {
			return shown, err
		}
	}
	// The run may have ended since its firing was read. Only while it waits for an attempt does that say more.
	shown.State, shown.Cause = r.State, r.Cause
	if r.State != run.Waiting || f.RetryAt.IsZero() {
		shown.Detail = r.Detail
	}
	if r.ActorID == who.ID {
		shown.ConversationID = r.ConversationID
	}
	reads, err := readsResult(ctx, q, who, t, r)
	if err != nil {
		return shown, err
	}
	if !reads {
		shown.Detail = workflow.PlainDetail(r)
	}
	shown.Deliveries, err = deliver.OfRun(ctx, q, who, r.ID)
	if err != nil || r.State != run.Succeeded {
		return shown, err
	}
	if isWorkflow(r) {
		shown.Detail = deliver.Losses(shown.Deliveries)
	}
	if reads {
		shown.Result, err = resultOf(ctx, q, r)
	}
	return shown, err
}

// A Forecast says whether a trigger's result would be delivered.
type Forecast struct {
	Name string
	// Blocked says why it would not be, if its run met personal data.
	Blocked string
}

// Forecasts returns one for each of the agent's triggers that delivers its result.
func (ts *Triggers) Forecasts(ctx context.Context, who org.Actor, agentID string) (all []Forecast, _ error) {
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
