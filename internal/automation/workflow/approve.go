package workflow

import (
	"context"
	"fmt"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/automation/workflow/flow"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/card"
	"remit/internal/work/run"
)

// approve shows a text to the step's approvers. Its output is that text as they approved it, as it
// was shown after silence, and nothing after a rejection.
func (m *machine) approve(ctx context.Context, s *flow.Step, p *Pass) error {
	if p.CardID == "" {
		return m.raise(ctx, s, p)
	}
	k, err := m.await(ctx, p)
	if err != nil {
		return err
	}
	switch k.State {
	case card.Allowed:
		return m.approved(ctx, p)
	case card.Rejected:
		return m.rejected(ctx, s, p, k)
	}
	p.State, p.Output = TimedOut, p.Input
	p.Detail = fmt.Sprintf("The step %s was not approved within %s.", s.ID, text.Count(s.Hours, "hour"))
	if s.OnTimeout != flow.Continue {
		return halt{run.Outcome{State: run.Stopped, Cause: run.CardExpired, Detail: p.Detail}}
	}
	return nil
}

func (m *machine) rejected(ctx context.Context, s *flow.Step, p *Pass, k card.Card) error {
	name, err := org.Name(ctx, m.db.Read, k.DecidedBy)
	if err != nil {
		return err
	}
	p.State = Rejected
	p.Detail = name + " rejected the step " + s.ID + "."
	if k.Reason != "" {
		p.Detail = name + " rejected the step " + s.ID + ": " + k.Reason
	}
	if s.OnReject != flow.Continue {
		return halt{run.Outcome{State: run.Stopped, Cause: run.Rejected, Detail: p.Detail}}
	}
	return nil
}

// raise has the next flush make the step's card, and has the run wait.
func (m *machine) raise(ctx context.Context, s *flow.Step, p *Pass) error {
	body, err := m.fill(ctx, s.Show)
	if err != nil {
		return err
	}
	p.Input = body
	approvers, err := m.approversOf(ctx, s)
	if err != nil {
		return err
	}
	if len(approvers) < s.Quorum {
		return fail(s, "%d must agree, and only %d of its approvers may: the others are deactivated, lack the role, or started this run",
			s.Quorum, len(approvers))
	}
	m.save(p)
	m.effects = append(m.effects, func(tx *store.Tx) error {
		m.run.Name, m.run.Model = m.Name, "" // no agent is at work
		if err := m.run.SaveAgent(ctx, tx); err != nil {
			return err
		}
		life := time.Duration(s.Hours) * time.Hour
		return m.show(ctx, tx, p, question{kind: card.Approval, body: body, approvers: approvers, quorum: s.Quorum, life: life})
	})
	return errWait
}

// approversOf returns the ids of those whom a step names, and who may approve it now.
func (m *machine) approversOf(ctx context.Context, s *flow.Step) ([]string, error) {
	people, err := org.Everyone(ctx, m.db.Read)
	if err != nil {
		return nil, err
	}
	named := map[string]bool{}
	for _, word := range s.Approvers {
		if strings.EqualFold(word, flow.Owner) {
			named[m.run.ActorID] = true
		} else {
			named[m.People[word]] = true
		}
	}
	if s.NoStarter {
		delete(named, m.StarterID)
	}
	var approvers []string
	for _, person := range people {
		if named[person.ID] && mayApprove(person) {
			approvers = append(approvers, person.ID)
		}
	}
	return approvers, nil
}

// A question is what a step's card asks, of whom, and for how long.
type question struct {
	kind      card.SubjectKind
	body      string
	approvers []string
	quorum    int
	life      time.Duration
}

// show makes a step's card, and has the step wait for it.
func (m *machine) show(ctx context.Context, tx *store.Tx, p *Pass, q question) error {
	shown := card.Text{Title: m.Name + ": " + p.StepID, Body: q.body, Path: p.Path()}
	if p.Passes != "" {
		shown.Title += ", pass " + p.Passes
	}
	k, err := card.Show(ctx, tx, m.run, q.kind, p.StepID, shown, q.approvers, q.quorum, m.now().Add(q.life))
	if err != nil {
		return err
	}
	p.State, p.CardID, p.DueAt = Waiting, k.ID, k.ExpiresAt
	return nil
}

// await returns a step's card once that has ended, or errWait. It ends a card whose time is up,
// and then returns it as it was before, still waiting.
func (m *machine) await(ctx context.Context, p *Pass) (card.Card, error) {
	k, err := card.Get(ctx, m.db.Read, p.CardID)
	if err != nil {
		return card.Card{}, err
	}
	if k.State != card.Waiting {
		return k, nil
	}
	if m.now().Before(k.ExpiresAt.Time) {
		return card.Card{}, errWait
	}
	err = run.Checkpoint(ctx, m.db, m.run, func(tx *store.Tx) (err error) {
		k, err = card.Get(ctx, tx, p.CardID)
		if err != nil {
			return err
		}
		if k.State != card.Waiting { // an answer came first
			return nil
		}
		return card.Void(ctx, tx, k, card.Expired)
	})
	if err != nil {
		return card.Card{}, err
	}
	return k, nil
}

func (m *machine) approved(ctx context.Context, p *Pass) error {
	shown, err := card.TextOf(ctx, m.db.Read, p.CardID)
	if err != nil {
		return err
	}
	approvers, err := card.Approvers(ctx, m.db.Read, p.CardID)
	if err != nil {
		return err
	}
	var names []string
	corrected := ""
	for _, a := range approvers {
		if a.Agreed {
			names = append(names, a.Name)
		}
		if a.ID == shown.EditorID {
			corrected = " " + a.Name + " corrected the text."
		}
	}
	p.Output = shown.Body
	p.Detail = "Approved by " + strings.Join(names, " and ") + "." + corrected
	return nil
}

// reasonOf returns what was said with a rejection.
func (m *machine) reasonOf(ctx context.Context, p *Pass) (string, error) {
	if p.State != Rejected {
		return "", nil
	}
	k, err := card.Get(ctx, m.db.Read, p.CardID)
	if err != nil {
		return "", err
	}
	return k.Reason, nil
}
