package trigger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/grant"
	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/lib/fault"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
	"remit/internal/work/chat"
)

// A Draft is a trigger as a person describes it. Deputies are named as for org.Find.
// Nil tools are the usual ones, or its agent's.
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
	if err != nil {
		return nil, err
	}
	return &terms.Limit, nil
}

// Save creates a trigger or, given its id, replaces the setup of one of the person's own. A run under way keeps its terms,
// but loses a deputy who is removed.
func (ts *Triggers) Save(ctx context.Context, who org.Actor, id string, d Draft) (Shown, error) {
	if err := who.MustBeHuman("set up a task or a trigger"); err != nil {
		return Shown{}, err
	}
	if err := who.Role.Must(org.Work); err != nil {
		return Shown{}, err
	}
	isNew := id == ""
	var old Trigger
	var err error
	if isNew {
		old, err = ts.blank(ctx, who, d)
	} else {
		old, err = ts.own(ctx, who, id)
	}
	if err != nil {
		return Shown{}, err
	}

	// Checking may reach a mail server, so it comes before the transaction.
	next := old
	next.Setup, err = ts.check(ctx, who, old, d.Setup)
	if err != nil {
		return Shown{}, err
	}
	if old.Kind == Mail {
		if err := ts.connect(ctx, &next, old.Setup.Mailbox, d.Password); err != nil {
			return Shown{}, err
		}
	}

	err = ts.db.Write(ctx, func(tx *store.Tx) error {
		if isNew {
			if err := old.mustFitLimit(ctx, tx); err != nil {
				return err
			}
			return ts.commit(ctx, tx, who, old, next)
		}
		current, err := lock(ctx, tx, id)
		if err != nil {
			return err
		}
		if current.OwnerID != who.ID { // it was handed over meanwhile
			return fault.NotFound(current.Noun(), id)
		}
		return ts.commit(ctx, tx, who, current, next)
	})
	if err != nil {
		return Shown{}, err
	}
	return ts.Get(ctx, who, next.ID)
}

// own returns a trigger that the person may edit.
func (ts *Triggers) own(ctx context.Context, who org.Actor, id string) (Trigger, error) {
	t, err := get(ctx, ts.db.Read, who, id)
	if err != nil {
		return Trigger{}, err
	}
	if t.OwnerID != who.ID {
		return Trigger{}, fault.Forbidden("not_owner", "only its owner can edit this %s, since it runs with their rights", t.Noun())
	}
	return t, nil
}

// blank returns a new trigger of a draft's kind, which has no setup yet.
func (ts *Triggers) blank(ctx context.Context, who org.Actor, d Draft) (Trigger, error) {
	t := Trigger{
		ID: store.NewID("trigger"), OwnerID: who.ID, AgentID: d.AgentID,
		Kind: cmp.Or(d.Kind, Scheduled), Paused: d.Paused, CreatedAt: store.At(ts.now()),
	}
	if !slices.Contains([]Kind{Scheduled, Webhook, Mail}, t.Kind) {
		return Trigger{}, fault.Invalid("%q is not a kind of trigger: use schedule, webhook or mail", t.Kind)
	}
	if t.IsTask() {
		if t.Kind != Scheduled {
			return Trigger{}, fault.Invalid("a task runs on a schedule").WithHint("Save an agent, and give that the %s trigger.", t.Kind)
		}
		return t, nil
	}
	if _, err := roster.Managed(ctx, ts.db.Read, who, t.AgentID, "give it a trigger"); err != nil {
		return Trigger{}, err
	}
	return t, nil
}

// commit stores a locked or new trigger with the checked setup of next.
func (ts *Triggers) commit(ctx context.Context, tx *store.Tx, who org.Actor, t, next Trigger) error {
	if err := ts.revise(ctx, tx, who, &t, next); err != nil {
		return err
	}
	if err := t.dismissDeputies(ctx, tx); err != nil {
		return err
	}
	terms := t.Setup
	terms.Prompt = "" // it may hold what the log must not
	audit.RecordWith(ctx, tx, who.Act("trigger.saved", t.Setup.WorkspaceID, t.ID, "Saved the "+t.Noun()+" "+t.Setup.Name+"."), terms)
	t.announce(ctx, tx)
	if err := t.lead(ctx, tx); err != nil {
		return err
	}
	return t.save(ctx, tx)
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
	if err := t.followInConversation(ctx, tx, who, was); err != nil {
		return err
	}
	if was.Name != "" && was.Schedule == t.Setup.Schedule && was.Zone == t.Setup.Zone {
		t.endBackOff(ts.now())
		return nil
	}
	t.Failures = 0
	return t.arm(ts.now())
}

// followInConversation gives a task's conversation its new name, or opens one in its new workspace.
func (t *Trigger) followInConversation(ctx context.Context, tx *store.Tx, owner org.Actor, was Setup) error {
	if was.WorkspaceID != t.Setup.WorkspaceID {
		return t.openConversation(ctx, tx, owner)
	}
	if !t.IsTask() || was.Name == t.Setup.Name {
		return nil
	}
	c, err := chat.Lock(ctx, tx, owner, t.ConversationID)
	if err != nil {
		return err
	}
	c.Title = chat.Title(t.Setup.Name)
	return chat.Save(ctx, tx, c)
}

// openConversation opens a task's conversation. It gets another only with another workspace or owner.
func (t *Trigger) openConversation(ctx context.Context, tx *store.Tx, owner org.Actor) error {
	if !t.IsTask() {
		return nil
	}
	c, err := chat.Open(ctx, tx, owner, t.opening())
	if err != nil {
		return err
	}
	t.ConversationID = c.ID
	return nil
}

func (t Trigger) opening() chat.Opening {
	return chat.Opening{WorkspaceID: t.Setup.WorkspaceID, Title: t.Setup.Name, AgentID: t.AgentID, TriggerID: t.ID, Unlisted: !t.IsTask()}
}

// mustFitLimit refuses an active task that would take its owner past the organisation's limit.
func (t Trigger) mustFitLimit(ctx context.Context, tx *store.Tx) error {
	if !t.IsTask() || !t.active() {
		return nil
	}
	if err := on(tx).lockPerson(ctx, t.OwnerID); err != nil {
		return fmt.Errorf("locking the task's owner: %w", err)
	}
	settings, err := org.ReadSettings(ctx, tx)
	if err != nil {
		return err
	}
	active, err := on(tx).countActiveTasks(ctx, countActiveTasksParams{t.OwnerID, t.ID})
	if err != nil {
		return fmt.Errorf("counting the owner's active tasks: %w", err)
	}
	if int(active) < settings.ActiveTasks() {
		return nil
	}
	return fault.Conflict("task_limit", "the organisation allows %s for each person", text.Count(settings.ActiveTasks(), "active task")).
		WithHint("Paused tasks do not count: pause or delete one, or ask an admin to raise the limit.")
}
