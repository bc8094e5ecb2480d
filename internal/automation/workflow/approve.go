package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
		name, err := org.Name(ctx, m.db.Read, k.DecidedBy)
		if err != nil {
			return err
		}
		p.Detail = name + " rejected the step " + s.ID + "."
		if k.Reason != "" {
			p.Detail = name + " rejected the step " + s.ID + ": " + k.Reason
		}
		p.State = Rejected
		if s.OnReject != flow.Continue {
			return halt{run.Outcome{State: run.Stopped, Cause: run.Rejected, Detail: p.Detail}}
		}
	default:
		p.Detail = fmt.Sprintf("The step %s was not approved within %s.", s.ID, text.Count(s.Hours, "hour"))
		p.State, p.Output = TimedOut, p.Input
		if s.OnTimeout != flow.Continue {
			return halt{run.Outcome{State: run.Stopped, Cause: run.CardExpired, Detail: p.Detail}}
		}
	}
	return nil
}

func (m *machine) raise(ctx context.Context, s *flow.Step, p *Pass) (err error) {
	p.Input, err = m.fill(ctx, s.Show)
	if err != nil {
		return err
	}
	people, err := org.Everyone(ctx, m.db.Read)
	if err != nil {
		return err
	}
	var approvers []string
	for _, person := range people {
		named := slices.ContainsFunc(s.Approvers, func(word string) bool {
			return m.People[word] == person.ID || strings.EqualFold(word, flow.Owner) && person.ID == m.run.ActorID
		})
		if named && mayApprove(person) && (!s.NoStarter || person.ID != m.StarterID) {
			approvers = append(approvers, person.ID)
		}
	}
	if len(approvers) < s.Quorum {
		return fail(s, "%d must agree, and only %d of its approvers may: the others are deactivated, lack the role, or started this run", s.Quorum, len(approvers))
	}
	m.save(p)
	m.effects = append(m.effects, func(tx *store.Tx) error {
		m.run.Name, m.run.Model = m.Name, "" // no agent is at work
		return cmp.Or(m.run.Assume(ctx, tx), m.show(ctx, tx, p, card.Approval, p.Input, approvers, s.Quorum, time.Duration(s.Hours)*time.Hour))
	})
	return errWait
}

func (m *machine) show(ctx context.Context, tx *store.Tx, p *Pass, kind card.SubjectKind, body string, approvers []string, quorum int, life time.Duration) error {
	title := m.Name + ": " + p.StepID
	if p.Passes != "" {
		title += ", pass " + p.Passes
	}
	k, err := card.Show(ctx, tx, m.run, kind, p.StepID, card.Text{Title: title, Body: body, Path: p.Path()}, approvers, quorum, m.now().Add(life))
	p.State, p.CardID, p.DueAt = Waiting, k.ID, k.ExpiresAt
	return err
}

// await returns a step's card once that has ended, and ends it when its time is up.
func (m *machine) await(ctx context.Context, p *Pass) (k card.Card, err error) {
	k, err = card.Get(ctx, m.db.Read, p.CardID)
	if err != nil || k.State != card.Waiting {
		return k, err
	}
	if m.now().Before(k.ExpiresAt.Time) {
		return k, errWait
	}
	err = run.Checkpoint(ctx, m.db, m.run, func(tx *store.Tx) error {
		k, err = card.Get(ctx, tx, p.CardID)
		if err != nil || k.State != card.Waiting { // an answer came first
			return err
		}
		return card.Void(ctx, tx, k, card.Expired)
	})
	return k, err
}

func (m *machine) approved(ctx context.Context, p *Pass) error {
	shown, err := card.TextOf(ctx, m.db.Read, p.CardID)
	if err != nil {
		return err
	}
	approvers, err := card.Approvers(ctx, m.db.Read, p.CardID)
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
	p.Output, p.Detail = shown.Body, "Approved by "+strings.Join(names, " and ")+"."+corrected
	return err
}

// reasonOf returns what was said with a rejection.
func (m *machine) reasonOf(ctx context.Context, p *Pass) (string, error) {
	if p.State != Rejected {
		return "", nil
	}
	k, err := card.Get(ctx, m.db.Read, p.CardID)
	return k.Reason, err
}
