package trigger

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/account/workspace"
	"remit/internal/automation/deliver"
	"remit/internal/automation/schedule"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
)

const (
	maxPrompt   = 64 << 10
	maxDeputies = 20
)

// A Draft is a trigger as a person describes it. Deputies are named as for org.Find, and nil tools are the usual ones, or its agent's.
type Draft struct {
	Setup
	// AgentID and Kind count only when it is created. Without an agent it is a task.
	AgentID  string
	Kind     Kind
	Paused   bool   // when it is created
	Password string // of a mailbox; empty keeps the stored one
}

// ParseLimit reads a spending limit as people type it. Nothing means no limit.
func ParseLimit(typed string) (*money.Amount, error) {
	if strings.TrimSpace(typed) == "" {
		return nil, nil
	}
	terms, err := grant.ParseTerms(typed, "")
	return &terms.Limit, err
}

// Save creates a trigger or, given its id, replaces the setup of one of the person's own. A run under way keeps its terms,
// but loses a deputy who is removed.
func (ts *Triggers) Save(ctx context.Context, who org.Actor, id string, d Draft) (Shown, error) {
	if err := cmp.Or(who.MustBeHuman("set up a task or a trigger"), who.Role.Must(org.Work)); err != nil {
		return Shown{}, err
	}
	old, err := ts.base(ctx, who, id, d)
	if err != nil {
		return Shown{}, err
	}
	next := old
	next.Setup, err = ts.check(ctx, who, old, d.Setup)
	if err == nil && old.Kind == Mail {
		err = ts.connect(ctx, &next, old.Setup.Mailbox, d.Password)
	}
	if err != nil {
		return Shown{}, err
	}
	err = ts.db.Write(ctx, func(tx *store.Tx) (err error) {
		t := old
		if id != "" {
			t, err = lock(ctx, tx, id)
			if err != nil || t.OwnerID != who.ID {
				return cmp.Or(err, error(fault.NotFound(t.Noun(), id)))
			}
		} else if err := t.admit(ctx, tx); err != nil {
			return err
		}
		if err := ts.revise(ctx, tx, who, &t, next); err != nil {
			return err
		}
		if err := t.dismiss(ctx, tx); err != nil {
			return err
		}
		terms := t.Setup
		terms.Prompt = "" // it may hold what the log must not
		audit.RecordWith(ctx, tx, who.Act("trigger.saved", t.Setup.WorkspaceID, t.ID, "Saved the "+t.Noun()+" "+t.Setup.Name+"."), terms)
		t.announce(ctx, tx)
		return cmp.Or(t.lead(ctx, tx), t.save(ctx, tx))
	})
	if err != nil {
		return Shown{}, err
	}
	return ts.Get(ctx, who, next.ID)
}

// base returns the trigger that a draft changes, or a new one that has no setup yet.
func (ts *Triggers) base(ctx context.Context, who org.Actor, id string, d Draft) (t Trigger, err error) {
	if id != "" {
		t, err = get(ctx, ts.db.Read, who, id)
		if err == nil && t.OwnerID != who.ID {
			err = fault.Forbidden("not_owner", "only its owner can edit this %s, since it runs with their rights", t.Noun())
		}
		return t, err
	}
	t = Trigger{ID: store.NewID("trigger"), OwnerID: who.ID, AgentID: d.AgentID, Kind: cmp.Or(d.Kind, Scheduled), Paused: d.Paused, CreatedAt: store.At(ts.now())}
	switch {
	case !slices.Contains([]Kind{Scheduled, Webhook, Mail}, t.Kind):
		err = fault.Invalid("%q is not a kind of trigger: use schedule, webhook or mail", t.Kind)
	case !t.IsTask():
		_, err = roster.Managed(ctx, ts.db.Read, who, t.AgentID, "give it a trigger")
	case t.Kind != Scheduled:
		err = fault.Invalid("a task runs on a schedule").WithHint("Save an agent, and give that the %s trigger.", t.Kind)
	}
	return t, err
}

// revise gives a locked trigger a checked setup.
func (ts *Triggers) revise(ctx context.Context, tx *store.Tx, who org.Actor, t *Trigger, next Trigger) error {
	was := t.Setup
	if t.Kind == OfWorkflow { // these have operations of their own
		next.Setup.Name = was.Name
		next.Setup.Prompt = was.Prompt
		next.Setup.Schedule = was.Schedule
		next.Setup.Zone = was.Zone
	}
	t.Setup = next.Setup
	if t.Kind == Mail {
		t.Secret, t.Problem = next.Secret, ""
		if !was.Mailbox.same(t.Setup.Mailbox) {
			t.MailValidity = next.MailValidity
			t.MailUID = next.MailUID
			t.MailSinceAt = next.MailSinceAt
		}
	}
	if was.WorkspaceID != t.Setup.WorkspaceID {
		if err := t.converse(ctx, tx, who); err != nil {
			return err
		}
	} else if t.IsTask() && was.Name != t.Setup.Name {
		c, err := chat.Lock(ctx, tx, who, t.ConversationID)
		c.Title = chat.Title(t.Setup.Name)
		if err != nil {
			return err
		}
		if err := chat.Save(ctx, tx, c); err != nil {
			return err
		}
	}
	if was.Name != "" && was.Schedule == t.Setup.Schedule && was.Zone == t.Setup.Zone {
		t.endBackOff(ts.now())
		return nil
	}
	t.Failures = 0
	return t.arm(ts.now())
}

// converse opens a task's conversation. It gets another only with another workspace or owner.
func (t *Trigger) converse(ctx context.Context, tx *store.Tx, owner org.Actor) error {
	if !t.IsTask() {
		return nil
	}
	c, err := chat.Open(ctx, tx, owner, t.opening())
	t.ConversationID = c.ID
	return err
}

func (t Trigger) opening() chat.Opening {
	return chat.Opening{WorkspaceID: t.Setup.WorkspaceID, Title: t.Setup.Name, AgentID: t.AgentID, TriggerID: t.ID, Unlisted: !t.IsTask()}
}

// admit refuses an active task that would take its owner past the organisation's limit.
func (t Trigger) admit(ctx context.Context, tx *store.Tx) error {
	if !t.IsTask() || !t.active() {
		return nil
	}
	if err := on(tx).lockPerson(ctx, t.OwnerID); err != nil {
		return err
	}
	settings, err := org.ReadSettings(ctx, tx)
	if err != nil {
		return err
	}
	active, err := on(tx).countActiveTasks(ctx, countActiveTasksParams{t.OwnerID, t.ID})
	if err != nil || int(active) < settings.ActiveTasks() {
		return err
	}
	return fault.Conflict("task_limit", "the organisation allows %s for each person", text.Count(settings.ActiveTasks(), "active task")).
		WithHint("Paused tasks do not count: pause or delete one, or ask an admin to raise the limit.")
}

// check returns a setup as it is stored, or says what is wrong with it.
func (ts *Triggers) check(ctx context.Context, who org.Actor, t Trigger, s Setup) (_ Setup, err error) {
	q := ts.db.Read
	shield, err := gate.ReadShield(ctx, q, who, s.WorkspaceID, "")
	if err = cmp.Or(err, shield.Access.MustWork(who)); err != nil {
		return s, err
	}
	if err := cmp.Or(s.checkWork(t), s.checkTime(t.Kind), s.checkAsking(t, shield.InForce), ts.checkScope(ctx, t, &s)); err != nil {
		return s, err
	}
	if s.Model != t.Setup.Model {
		if err := ts.providers.CheckChoice(ctx, s.Model); err != nil {
			return s, err
		}
	}
	s.Deputies, err = deputies(ctx, q, who.ID, s, t.Setup.Deputies)
	if err != nil || s.Target == t.Setup.Target {
		return s, err
	}
	s.Target, err = deliver.CheckTarget(ctx, q, who, s.Target)
	return s, err
}

func (s *Setup) checkWork(t Trigger) (err error) {
	if t.Kind == OfWorkflow {
		if s.Model != "" || !s.Target.IsZero() {
			return fault.Invalid("a workflow's agents have their own models, and its steps deliver its results")
		}
		return nil
	}
	s.Name, err = roster.Name(s.Name)
	if err != nil {
		return err
	}
	s.Prompt = strings.TrimSpace(text.Storable(strings.ReplaceAll(s.Prompt, "\r\n", "\n")))
	switch {
	case s.Prompt == "" || s.Prompt == "!":
		return fault.Invalid("the prompt is empty")
	case len(s.Prompt) > maxPrompt:
		return fault.TooLarge("a prompt holds at most %d KiB", maxPrompt>>10)
	case strings.HasPrefix(s.Prompt, "!") && t.Kind != Scheduled:
		return fault.Invalid("a prompt that starts with ! is a command, which cannot read what a %s brings", t.Kind)
	}
	s.Model, err = roster.Model(s.Model)
	return err
}

func (s *Setup) checkTime(kind Kind) error {
	if kind != Mail {
		s.Mailbox = Mailbox{}
	}
	if kind != Scheduled {
		s.Schedule, s.Zone = "", ""
		return nil
	}
	s.Zone = cmp.Or(strings.TrimSpace(s.Zone), "UTC")
	parsed, err := schedule.Parse(s.Schedule, s.Zone)
	s.Schedule = parsed.String()
	if err != nil {
		return fault.Invalid("%v", err)
	}
	return nil
}

func (s *Setup) checkAsking(t Trigger, inForce policy.Level) (err error) {
	if s.OnAsk == "" {
		s.OnAsk = Hold
		if t.IsTask() && s.HoldFor == "" {
			s.OnAsk = Fail
		}
	}
	s.Level, err = policy.ParseLevel(string(cmp.Or(s.Level, inForce)))
	if err != nil {
		return fault.Invalid("%v", err)
	}
	s.HoldFor = cmp.Or(s.HoldFor, "7d")
	switch {
	case s.OnAsk != Fail && s.OnAsk != Hold:
		return fault.Invalid("%q does not say what to do when a call needs a card: use fail or hold", s.OnAsk)
	case Holds[s.HoldFor] == 0:
		return fault.Invalid("a card is held for 1h, 1d or 7d, not %q", s.HoldFor)
	case s.Level.Looser(inForce) && (s.Level != t.Setup.Level || s.WorkspaceID != t.Setup.WorkspaceID):
		return fault.Forbidden("level_barred", "a %s can be stricter than its workspace, which is at %s, and never looser", t.Noun(), inForce)
	}
	return nil
}

func (ts *Triggers) checkScope(ctx context.Context, t Trigger, s *Setup) (err error) {
	known := t.Setup.Tools
	var a roster.Agent
	if t.AgentID != "" {
		a, err = roster.Any(ctx, ts.db.Read, t.AgentID)
		if err != nil {
			return err
		}
		if s.Tools == nil {
			s.Tools, t.Setup.Narrowed = a.Tools, false
		}
		known = slices.Concat(known, a.AllTools())
		if i := slices.IndexFunc(s.Tools, func(name string) bool { return !slices.Contains(known, name) }); i >= 0 {
			return fault.Invalid("the agent %s does not have the tool %q", a.Name, s.Tools[i])
		}
	}
	if s.Tools != nil || t.Kind != OfWorkflow {
		s.Tools, err = roster.ChooseTools(ts.tools, s.Tools, known)
		if err != nil {
			return err
		}
	}
	s.Narrowed = s.narrows(t.Setup, a)
	terms, err := grant.Terms{Scope: policy.Scope{Recipients: s.Recipients}, Limit: *cmp.Or(s.Limit, new(money.Amount))}.Tidy(nil)
	s.Recipients = terms.Recipients
	return err
}

// deputies returns the ids of the named people. Each must be able to work in the workspace, or they could decide nothing.
func deputies(ctx context.Context, q store.Querier, ownerID string, s Setup, before []string) (ids []string, _ error) {
	if len(s.Deputies) > maxDeputies {
		return nil, fault.TooLarge("there are at most %d deputies", maxDeputies)
	}
	people, err := org.Everyone(ctx, q)
	if err != nil {
		return nil, err
	}
	for _, word := range s.Deputies {
		p, err := org.Find(people, strings.TrimSpace(word))
		switch {
		case err != nil:
			return nil, err
		case p.ID == ownerID || slices.Contains(ids, p.ID):
			continue
		case !slices.Contains(before, p.ID) && mayWork(ctx, q, p.ID, s.WorkspaceID) != nil:
			return nil, fault.Invalid("%s cannot work in this workspace, so they cannot be a deputy", p.Name).WithHint("Its owner can share it with them, to work.")
		}
		ids = append(ids, p.ID)
	}
	return ids, nil
}

// mayWork refuses a person who cannot, at this moment, have anything run in the workspace.
func mayWork(ctx context.Context, q store.Querier, personID, workspaceID string) error {
	who, err := org.AgentOf(ctx, q, personID)
	if err != nil {
		return err
	}
	if _, err = workspace.ForWork(ctx, q, who, workspaceID); fault.Is(err, "not_found") {
		return fault.Forbidden("not_shared", "its workspace is not shared with %s", who.Name)
	}
	return cmp.Or(who.Role.Must(org.Work), err)
}
