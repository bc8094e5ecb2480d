package view

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/gate"
	"remit/internal/lib/fault"
	"remit/internal/work/call"
	"remit/internal/work/card"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// A Step is what a card about a workflow's step shows.
type Step struct {
	card.Text
	EditorName string
	Approvers  []card.Approver
	// Mine is set for one of those, and Agreed once they have.
	Mine, Agreed bool
	// Hidden is set for a colleague who may see the workspace, and not the run.
	Hidden bool
	// Stuck says why it cannot be approved now, if it cannot.
	Stuck string
}

// addStep fills in a card about a workflow's step. Its Call only carries the text, so that lists treat all cards
// alike.
func (r reader) addStep(ctx context.Context, c *Card) error {
	if !r.who.Human {
		return fault.NotFound("card", c.ID)
	}
	s, err := r.step(ctx, c.Card)
	if err != nil {
		return err
	}

	w, err := workspace.Get(ctx, r.q, r.who, c.WorkspaceID)
	switch {
	case err == nil:
		c.WorkspaceName = w.Settings.Name
	case fault.Is(err, "not_found") && !s.Hidden: // an approver needs no share in the workspace
	default:
		return err
	}

	if s.Hidden {
		s.Body, c.Reason = "", ""
	}
	if !s.Mine {
		c.Whose = s.Names(false)
	}
	if c.State == card.Waiting && s.ableToAgree() < c.Quorum {
		s.Stuck = "Too few of its approvers are active. It cannot be approved until an admin activates one again."
	}
	args, err := json.Marshal(gate.Correction{Text: s.Body})
	if err != nil {
		return fmt.Errorf("encoding the step's text: %w", err)
	}
	c.Step = &s
	c.Call = call.Call{Judgement: call.Judgement{Preview: s.preview(c.Card), Digest: c.Digest}}
	c.Call.Args = args
	return nil
}

// step reads a card's text and approvers, and what the actor is to them.
func (r reader) step(ctx context.Context, k card.Card) (Step, error) {
	approvers, err := card.Approvers(ctx, r.q, k.ID)
	if err != nil {
		return Step{}, fmt.Errorf("reading the step's approvers: %w", err)
	}
	text, err := card.TextOf(ctx, r.q, k.ID)
	if err != nil {
		return Step{}, fmt.Errorf("reading the step's text: %w", err)
	}
	asking, err := run.Get(ctx, r.q, k.RunID)
	if err != nil {
		return Step{}, err
	}

	s := Step{Text: text, Approvers: approvers}
	for _, a := range approvers {
		if a.ID == r.who.ID {
			s.Mine, s.Agreed = true, a.Agreed
		}
		if a.ID == s.EditorID {
			s.EditorName = a.Name
		}
	}
	s.Hidden = !s.Mine && asking.ActorID != r.who.ID
	return s, nil
}

// ableToAgree counts the approvers who have agreed, or still can.
func (s Step) ableToAgree() int64 {
	var count int64
	for _, a := range s.Approvers {
		if a.Active || a.Agreed {
			count++
		}
	}
	return count
}

// preview words the step as a call's preview would.
func (s Step) preview(k card.Card) tool.Preview {
	preview := tool.Preview{Verb: "Approve", Subject: s.Title, Body: s.Body}
	if k.SubjectKind == card.Unknown {
		preview.Verb = "Go on with"
	} else if len(s.Approvers) > 1 {
		preview.Notes = []string{fmt.Sprintf("%d of %d approvers must agree.", k.Quorum, len(s.Approvers))}
	}
	if s.Stuck != "" {
		preview.Notes = append(preview.Notes, s.Stuck)
	}
	return preview
}

// Names lists the approvers who have agreed, or those who have not.
func (s Step) Names(agreed bool) string {
	var names []string
	for _, a := range s.Approvers {
		if a.Agreed != agreed {
			continue
		}
		if a.Active {
			names = append(names, a.Name)
		} else {
			names = append(names, a.Name+" (deactivated)")
		}
	}
	return strings.Join(names, ", ")
}

// OfRun returns those of a run's waiting cards that the person may see.
func (v *Views) OfRun(ctx context.Context, who org.Actor, runID string) ([]Card, error) {
	return read(ctx, v, who, func(r reader) ([]Card, error) {
		cards, err := card.OfRun(ctx, r.q, runID)
		if err != nil {
			return nil, fmt.Errorf("listing the cards of the run %s: %w", runID, err)
		}
		return r.cards(ctx, cards)
	})
}
