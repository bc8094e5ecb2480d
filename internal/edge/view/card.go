package view

import (
	"cmp"
	"context"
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
	// External is set for an external agent's call, and OwnWorkspace if a decision can be remembered for all of the workspace.
	External, OwnWorkspace bool
	Words                  string // what the model said when it asked for the call
	DecidedByName          string
	Price                  string // with its currency, if the call costs anything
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
func (v *Views) Card(ctx context.Context, who org.Actor, id string) (shown Card, err error) {
	err = v.read(ctx, who, func(r reader) error {
		k, err := card.Get(ctx, r.q, id)
		if err == nil {
			shown, err = r.card(ctx, k)
		}
		return err
	})
	if fault.Is(err, "not_found") {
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

func (v *Views) listed(ctx context.Context, who org.Actor, page store.Page, list listing) (shown store.List[Card], err error) {
	err = v.read(ctx, who, func(r reader) error {
		cards, err := list(ctx, r.q, who, page)
		shown.Next = cards.Next
		if err == nil {
			shown.Items, err = r.cards(ctx, cards.Items)
		}
		return err
	})
	return shown, err
}

// ManyCards is where counting stops.
const ManyCards = 100

// Waiting counts the cards that wait for the person, up to ManyCards.
func (v *Views) Waiting(ctx context.Context, who org.Actor) (int, error) {
	count, err := card.CountInbox(ctx, v.DB.Read, who, ManyCards)
	return int(count), err
}

// cards leaves out those that the actor may not, or no longer, see.
func (r reader) cards(ctx context.Context, cards []card.Card) (shown []Card, _ error) {
	for _, k := range cards {
		c, err := r.card(ctx, k)
		if err == nil {
			shown = append(shown, c)
		} else if !fault.Is(err, "not_found") {
			return nil, err
		}
	}
	return shown, nil
}

func (r reader) card(ctx context.Context, k card.Card) (c Card, err error) {
	c.Card = k
	if k.Overdue() {
		c.State, c.EndedAt = card.Expired, k.ExpiresAt // its run records that within seconds
	}
	if k.SubjectKind != card.Call {
		return r.step(ctx, c)
	}
	c.Call, err = call.Get(ctx, r.q, k.SubjectID)
	if err != nil {
		return c, err
	}
	c.Call = r.screened(c.Call)
	if err := r.situate(ctx, &c); err != nil {
		return c, err
	}
	if price := c.Call.Judgement.Price; price > 0 {
		currency, err := ledger.Currency(ctx, r.q)
		c.Price = price.String() + " " + currency
		if err != nil {
			return c, err
		}
	}
	if k.DecidedBy != "" {
		c.DecidedByName, err = org.Name(ctx, r.q, k.DecidedBy)
	}
	if c.Whose != "" {
		return c, err
	}
	if c.State == card.Expired && !c.External {
		asked, err := run.AskedAgain(ctx, r.q, c.TurnID)
		c.AskAgain = !asked && !c.Deputy && c.Call.Refusal != call.Rejected
		return c, err
	}
	if c.State != card.Waiting {
		return c, err
	}
	in := c.Call.Judgement.Input
	c.RememberAllow, c.RememberReject = policy.Offers(in, policy.Allow, c.Place), policy.Offers(in, policy.Deny, c.Place)
	if level, ok := in.Unasked(); ok && !c.Deputy && !in.Alone() && c.Call.Judgement.Verdict.Effect == policy.Ask {
		shield, err := gate.ReadShield(ctx, r.q, r.who, c.WorkspaceID, c.ConversationID)
		if err != nil {
			return c, err
		}
		if shield.BarredForCard(level) == "" {
			c.RaiseTo, c.RaiseWarnings = level, shield.Warnings(level)
		}
	}
	c.Begun, err = card.Begun(ctx, r.q, r.who, k)
	return c, err
}

// situate says where a card comes from. A colleague learns nothing of its conversation, and an agent nothing of any but its own.
func (r reader) situate(ctx context.Context, c *Card) error {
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
		c.Call, c.Reason = discreet(c.Call), ""
		_, err = card.For(ctx, r.q, r.who, c.ID)
		c.Deputy = err == nil
		if fault.Is(err, "not_found") {
			c.Whose, err = org.Name(ctx, r.q, asking.ActorID)
		}
		return err
	}
	conversation, err := chat.Get(ctx, r.q, r.who, c.ConversationID)
	if err != nil {
		return err
	}
	m, err := chat.GetMessage(ctx, r.q, c.Call.GroupID)
	c.Title = conversation.Title
	if m.Kind == chat.Reply {
		c.Words = m.Text
	}
	return err
}

// Undo says whether undo would cover the call.
func (c Card) Undo() (words string, covered bool) {
	j := c.Call.Judgement
	lasting := slices.ContainsFunc(j.Input.Findings, policy.Finding.Lasting)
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
