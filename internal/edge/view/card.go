package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// A Card is a card with all that a person needs to decide it.
type Card struct {
	card.Card
	// Call is as it stands now, which is not what a stale card showed.
	Call call.Call
	// Step is set for a card about a workflow's step.
	Step          *Step
	Place         policy.Place // for naming its paths
	WorkspaceName string
	Title         string // of its conversation
	Agent         string // the name of the sub-agent or the external agent that asks
	// Whose is the name of the person responsible, if that is not who looks. They can then only read it.
	Whose string
	// Deputy is set for someone who decides it for its trigger's owner.
	Deputy bool
	// External is set for an external agent's call.
	External bool
	// OwnWorkspace is set if a decision can be remembered for all of the workspace.
	OwnWorkspace  bool
	Words         string // what the model said when it asked for the call
	DecidedByName string
	Price         string // with its currency, if the call costs anything
	// AskAgain is set for an expired card whose calls nobody has asked for again yet.
	AskAgain bool
	// Begun is set when the person has taken the first of two steps.
	Begun bool
	// RememberAllow and RememberReject are how each answer can be remembered, the narrowest first.
	RememberAllow, RememberReject []policy.Offer
	// RaiseTo is the strictest level at which the call would run unasked, if a raise may release it.
	RaiseTo       policy.Level
	RaiseWarnings []string
}

// A Mark draws the eye to a kind of risk.
type Mark string

// The marks.
const (
	HighRisk      Mark = "high risk"
	Secret        Mark = "secret"
	Outside       Mark = "outside the workspace"
	HardToReverse Mark = "hard to reverse"
)

// Marks returns the marks that the card's findings call for.
func (c Card) Marks() []Mark {
	in := c.Call.Judgement.Input
	var marks []Mark
	if in.Has(policy.System, policy.Irreversible, policy.Opaque) {
		marks = append(marks, HighRisk)
	}
	if in.Has(policy.Secret) {
		marks = append(marks, Secret)
	}
	if slices.ContainsFunc(c.Findings(), func(f policy.Finding) bool { return f.Outside }) {
		marks = append(marks, Outside)
	}
	if in.Has(policy.Irreversible, policy.Publish, policy.System) {
		marks = append(marks, HardToReverse)
	}
	return marks
}

// Findings returns the call's findings that are more than routine, the gravest first.
func (c Card) Findings() []policy.Finding { return policy.Notable(c.Call.Judgement.Input.Findings) }

// Card returns one of the person's cards, or a colleague's in a workspace that they may see.
func (v *Views) Card(ctx context.Context, who org.Actor, id string) (Card, error) {
	shown, err := read(ctx, v, who, func(r reader) (Card, error) {
		k, err := card.Get(ctx, r.q, id)
		if err != nil {
			return Card{}, err
		}
		return r.card(ctx, k)
	})
	if fault.Is(err, "not_found") { // the answer must not name its workspace or conversation
		return Card{}, fault.NotFound("card", id)
	}
	return shown, err
}

// Inbox returns the cards that wait for the person, the oldest first.
func (v *Views) Inbox(ctx context.Context, who org.Actor, page store.Page) (store.List[Card], error) {
	return v.listed(ctx, who, page, card.Inbox)
}

// Colleagues returns the cards that wait for other people in the person's workspaces, the oldest first.
func (v *Views) Colleagues(ctx context.Context, who org.Actor, page store.Page) (store.List[Card], error) {
	return v.listed(ctx, who, page, card.Others)
}

// History returns the person's cards that have ended, the latest first.
func (v *Views) History(ctx context.Context, who org.Actor, page store.Page) (store.List[Card], error) {
	return v.listed(ctx, who, page, card.History)
}

type listing func(context.Context, store.Querier, org.Actor, store.Page) (store.List[card.Card], error)

func (v *Views) listed(ctx context.Context, who org.Actor, page store.Page, list listing) (store.List[Card], error) {
	return read(ctx, v, who, func(r reader) (store.List[Card], error) {
		cards, err := list(ctx, r.q, who, page)
		if err != nil {
			return store.List[Card]{}, err
		}
		shown, err := r.cards(ctx, cards.Items)
		if err != nil {
			return store.List[Card]{}, err
		}
		return store.List[Card]{Items: shown, Next: cards.Next}, nil
	})
}

// ManyCards is where counting stops.
const ManyCards = 100

// Waiting counts the cards that wait for the person, up to ManyCards.
func (v *Views) Waiting(ctx context.Context, who org.Actor) (int, error) {
	count, err := card.CountInbox(ctx, v.db.Read, who, ManyCards)
	if err != nil {
		return 0, fmt.Errorf("counting the waiting cards: %w", err)
	}
	return int(count), nil
}

// cards leaves out those that the actor may not, or no longer, see.
func (r reader) cards(ctx context.Context, cards []card.Card) ([]Card, error) {
	var shown []Card
	for _, k := range cards {
		c, err := r.card(ctx, k)
		if fault.Is(err, "not_found") {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading the card %s: %w", k.ID, err)
		}
		shown = append(shown, c)
	}
	return shown, nil
}

// card adds to a card all that the actor may see of it. If that is nothing, the error has the code not_found.
func (r reader) card(ctx context.Context, k card.Card) (Card, error) {
	c := Card{Card: k}
	if k.Overdue() {
		c.State, c.EndedAt = card.Expired, k.ExpiresAt // its run records that within seconds
	}
	addSubject := r.addCall
	if k.SubjectKind != card.Call {
		addSubject = r.addStep
	}
	if err := addSubject(ctx, &c); err != nil {
		return Card{}, err
	}
	if k.DecidedBy != "" {
		name, err := org.Name(ctx, r.q, k.DecidedBy)
		if err != nil {
			return Card{}, fmt.Errorf("reading who decided the card: %w", err)
		}
		c.DecidedByName = name
	}
	return c, nil
}

// addCall fills in a card about a call.
func (r reader) addCall(ctx context.Context, c *Card) error {
	asked, err := call.Get(ctx, r.q, c.SubjectID)
	if err != nil {
		return err
	}
	c.Call = r.redactForAgent(asked)
	if err := r.addOrigin(ctx, c); err != nil {
		return err
	}
	if price := c.Call.Judgement.Price; price > 0 {
		currency, err := ledger.Currency(ctx, r.q)
		if err != nil {
			return fmt.Errorf("reading the currency: %w", err)
		}
		c.Price = price.String() + " " + currency
	}

	switch {
	case c.Whose != "": // the person can only read it
		return nil
	case c.State == card.Waiting:
		return r.addChoices(ctx, c)
	case c.State == card.Expired && !c.External:
		askedAgain, err := run.AskedAgain(ctx, r.q, c.TurnID)
		if err != nil {
			return fmt.Errorf("looking whether the turn was asked for again: %w", err)
		}
		c.AskAgain = !askedAgain && !c.Deputy && c.Call.Refusal != call.Rejected
	}
	return nil
}

// addChoices says what the person can do with a waiting card, beyond allowing or rejecting it once.
func (r reader) addChoices(ctx context.Context, c *Card) error {
	in := c.Call.Judgement.Input
	c.RememberAllow = policy.Offers(in, policy.Allow, c.Place)
	c.RememberReject = policy.Offers(in, policy.Deny, c.Place)

	level, runsUnasked := in.Unasked()
	mayRelease := !c.Deputy && !in.NeedsOwnCard() && c.Call.Judgement.Verdict.Effect == policy.Ask
	if runsUnasked && mayRelease {
		shield, err := gate.ReadShield(ctx, r.q, r.who, c.WorkspaceID, c.ConversationID)
		if err != nil {
			return err
		}
		if shield.BarredForCard(level) == "" {
			c.RaiseTo, c.RaiseWarnings = level, shield.Warnings(level)
		}
	}

	begun, err := card.Begun(ctx, r.q, r.who, c.Card)
	if err != nil {
		return fmt.Errorf("looking for the first of two steps: %w", err)
	}
	c.Begun = begun
	return nil
}

// addOrigin says where a card comes from. A colleague learns nothing of its conversation, and an agent nothing of
// any but its own.
func (r reader) addOrigin(ctx context.Context, c *Card) error {
	w, err := workspace.Get(ctx, r.q, r.who, c.WorkspaceID)
	if err != nil {
		return err
	}
	asking, err := run.Get(ctx, r.q, c.RunID)
	if err != nil {
		return err
	}
	c.Place = r.workspaces.Place(w)
	c.WorkspaceName = w.Settings.Name
	c.OwnWorkspace = w.OwnerID == r.who.ID
	c.Agent = cmp.Or(c.Call.Judgement.Agent, asking.Name)
	c.External = asking.Kind == run.External
	if asking.ActorID != r.who.ID && r.who.Human {
		return r.asColleague(ctx, c, asking.ActorID)
	}

	conversation, err := chat.Get(ctx, r.q, r.who, c.ConversationID)
	if err != nil {
		return err
	}
	c.Title = conversation.Title
	m, err := chat.GetMessage(ctx, r.q, c.Call.GroupID)
	if err != nil {
		return err
	}
	if m.Kind == chat.Reply {
		c.Words = m.Text
	}
	return nil
}

// asColleague makes a card of someone else's run fit to show: to a deputy, who decides it, or to a mere reader.
func (r reader) asColleague(ctx context.Context, c *Card, responsibleID string) error {
	c.Call = redactForColleague(c.Call)
	c.Reason = ""

	_, err := card.For(ctx, r.q, r.who, c.ID)
	c.Deputy, err = found(err)
	if err != nil {
		return fmt.Errorf("looking whether the person is a deputy: %w", err)
	}
	if c.Deputy {
		return nil
	}
	c.Whose, err = org.Name(ctx, r.q, responsibleID)
	if err != nil {
		return fmt.Errorf("reading who is responsible for the card: %w", err)
	}
	return nil
}

// Undo says whether undo would cover the call.
func (c Card) Undo() (words string, covered bool) {
	j := c.Call.Judgement
	lasting := slices.ContainsFunc(j.Input.Findings, policy.Finding.BeyondUndo)
	switch {
	case c.Step != nil:
		return "It allows no call: each later one is judged as ever.", true
	case j.Input.Unsaved != "":
		return "This cannot be undone. " + j.Input.Unsaved, false
	case len(j.Uncovered) > 0:
		return "Undo does not cover what is too large or unreadable: " + strings.Join(j.Uncovered, ", ") +
			". An admin can raise the largest file's size, and the room for versions, under Settings, Organisation.", false
	case len(j.Preview.Changes) > 0 && lasting:
		return "Undo cannot take this back.", false
	case len(j.Preview.Changes) > 0:
		return "Undo and the record's history can take this back.", true
	case lasting:
		return "Undo cannot take back what this does outside the workspace.", false
	case len(c.Place.Roots) == 0 && !j.KeepsFiles:
		return "This agent was started outside any workspace, so there is no undo.", false
	case j.KeepsFiles:
		return "It changes no file.", true
	}
	return "Undo covers what it changes in the workspace.", true
}
