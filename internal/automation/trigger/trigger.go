// Package trigger starts turns that nobody attends: on a schedule, for a signed
// webhook, or for a mail. A task is a schedule with a prompt and no saved agent.
//
// An occasion is one reason to start a run, and a firing is what became of it. A firing and its turn are stored in one
// transaction, under the trigger's lock, so each occasion starts one turn. That lock comes after a run's and before a
// conversation's.
//
// clock.go, webhook.go and mail.go find occasions, and fire.go starts their runs. attempt.go works on a run, and end.go
// delivers its result. save.go, manage.go and show.go hold what people do with triggers.
package trigger

import (
	"context"
	"database/sql/driver"
	"fmt"
	"sync"
	"time"

	"remit/internal/account/provider"
	"remit/internal/account/roster"
	"remit/internal/agents/agent"
	"remit/internal/automation/deliver"
	"remit/internal/automation/schedule"
	"remit/internal/automation/workflow"
	"remit/internal/decide/policy"
	"remit/internal/lib/money"
	"remit/internal/lib/netguard"
	"remit/internal/lib/vault"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// Triggers holds the operations on tasks and triggers, and starts their turns.
type Triggers struct {
	db        *store.DB
	agent     *agent.Agent
	engine    *run.Engine
	providers *provider.Providers
	tools     roster.Tools
	workflows *workflow.Runner
	outbox    *deliver.Outbox
	vault     *vault.Vault
	network   netguard.Network
	now       func() time.Time

	ticking sync.Mutex
	readers sync.WaitGroup
}

// A Config holds what Triggers needs.
type Config struct {
	DB        *store.DB
	Agent     *agent.Agent
	Engine    *run.Engine
	Providers *provider.Providers
	Tools     roster.Tools
	Workflows *workflow.Runner
	Outbox    *deliver.Outbox
	Vault     *vault.Vault
	Network   netguard.Network // on which mailboxes are read
	Now       func() time.Time // the clock of schedules
}

// New returns the operations on triggers. Nothing falls due unless Work runs.
func New(c Config) *Triggers {
	return &Triggers{
		db: c.DB, agent: c.Agent, engine: c.Engine, providers: c.Providers, tools: c.Tools, workflows: c.Workflows,
		outbox: c.Outbox, vault: c.Vault, network: c.Network, now: c.Now,
	}
}

// A Kind says what starts a run.
type Kind string

// The kinds. ByHand is only ever the source of a firing. OfWorkflow never is: such a trigger has
// its workflow's id, and starts it by hand, on its schedule if it has one, and by webhook if it has a secret.
const (
	Scheduled  Kind = "schedule"
	Webhook    Kind = "webhook"
	Mail       Kind = "mail"
	ByHand     Kind = "hand"
	OfWorkflow Kind = "workflow"
)

// Holds names how long a card may wait.
var Holds = map[string]time.Duration{"1h": time.Hour, "1d": 24 * time.Hour, "7d": 7 * 24 * time.Hour}

// What happens when a call needs a card.
const (
	Fail = "fail"
	Hold = "hold"
)

// A Setup is what a person chooses for a trigger.
type Setup struct {
	Name   string `json:"name"`
	Prompt string `json:"prompt"`          // for a workflow, the input of its scheduled runs
	Model  string `json:"model,omitempty"` // empty for its agent's, or the default

	Schedule string  `json:"schedule,omitempty"`
	Zone     string  `json:"zone,omitempty"`
	Mailbox  Mailbox `json:"mailbox,omitzero"`

	WorkspaceID string        `json:"workspace"`
	Level       policy.Level  `json:"level"`
	Tools       []string      `json:"tools"`                // nil only for a workflow, which then has its agents'
	Recipients  []string      `json:"recipients,omitempty"` // where its calls may publish
	Limit       *money.Amount `json:"limit,omitempty"`      // for each run
	// Narrowed is set once it has left out a tool of its agent. It then gets no tool that the agent gains.
	Narrowed bool `json:"narrowed,omitempty"`

	OnAsk    string         `json:"on_ask"`
	HoldFor  string         `json:"hold_for"` // one of Holds
	Deputies []string       `json:"deputies,omitempty"`
	Target   deliver.Target `json:"target,omitzero"`
}

// Value implements driver.Valuer.
func (s Setup) Value() (driver.Value, error) { return store.JSONValue(s) }

// Scan implements sql.Scanner.
func (s *Setup) Scan(column any) error { return store.ScanJSON(column, s) }

// IsTask reports whether the trigger has neither a saved agent nor a workflow.
func (t Trigger) IsTask() bool { return t.AgentID == "" && t.Kind != OfWorkflow }

// Noun is what people call the trigger.
func (t Trigger) Noun() string {
	switch {
	case t.IsTask():
		return "task"
	case t.Kind == OfWorkflow:
		return "workflow"
	}
	return "trigger"
}

// Path is that of its page.
func (t Trigger) Path() string { return "/scheduled/" + t.ID }

func (t Trigger) source() deliver.Source {
	return deliver.Source{ID: t.ID, Noun: t.Noun(), Name: t.Setup.Name}
}

func (t Trigger) active() bool { return !t.Paused && t.DeletedAt.IsZero() }

func (t Trigger) schedule() (schedule.Schedule, error) {
	return schedule.Parse(t.Setup.Schedule, t.Setup.Zone)
}

// arm gives a trigger that is new, rescheduled or resumed its first time. One that is not active has none.
func (t *Trigger) arm(now time.Time) error {
	t.DueAt, t.NextAt = store.Time{}, store.Time{}
	switch {
	case !t.active():
	case t.Kind == Mail:
		t.plan(now)
	case t.Setup.Schedule != "":
		s, err := t.schedule()
		if err != nil {
			return fmt.Errorf("reading the stored schedule: %w", err)
		}
		t.plan(s.First(now))
	}
	return nil
}

// plan sets the next due time. DueAt names the occasion, and NextAt is when it is started, which may be put off.
func (t *Trigger) plan(at time.Time) { t.DueAt, t.NextAt = store.At(at), store.At(at) }

// read returns a trigger, also a deleted one. It checks nobody's rights.
func read(ctx context.Context, q store.Querier, id string) (Trigger, error) {
	t, err := on(q).getTrigger(ctx, id)
	if err != nil {
		return Trigger{}, fmt.Errorf("reading the trigger %s: %w", id, err)
	}
	return t, nil
}

// lockAny is read under the trigger's lock.
func lockAny(ctx context.Context, tx *store.Tx, id string) (Trigger, error) {
	t, err := on(tx).lockTrigger(ctx, id)
	if err != nil {
		return Trigger{}, fmt.Errorf("locking the trigger %s: %w", id, err)
	}
	return t, nil
}

func (t Trigger) save(ctx context.Context, tx *store.Tx) error {
	if err := on(tx).putTrigger(ctx, putTriggerParams(t)); err != nil {
		return fmt.Errorf("saving the trigger %s: %w", t.ID, err)
	}
	return nil
}

func (t Trigger) announce(ctx context.Context, tx *store.Tx) {
	feed.Append(ctx, tx, feed.Event{Kind: feed.Trigger, WorkspaceID: t.Setup.WorkspaceID, Subject: t.ID})
}

func firingOf(ctx context.Context, q store.Querier, r run.Run) (Firing, error) {
	f, err := on(q).firingOfRun(ctx, r.ID)
	if err != nil {
		return Firing{}, fmt.Errorf("reading what started the run %s: %w", r.ID, err)
	}
	return f, nil
}

func (f Firing) save(ctx context.Context, tx *store.Tx) error {
	if err := on(tx).putFiring(ctx, putFiringParams(f)); err != nil {
		return fmt.Errorf("saving a firing of %s: %w", f.TriggerID, err)
	}
	return nil
}
