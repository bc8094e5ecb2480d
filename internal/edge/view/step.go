package view

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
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

// step fills in a card about a workflow's step. Its Call only carries the text, so that lists treat all cards alike.
func (r reader) step(ctx context.Context, c Card) (_ Card, err error) {
	s := new(Step)
	s.Approvers, err = card.Approvers(ctx, r.q, c.ID)
	if err != nil {
		return c, err
	}
	if i := slices.IndexFunc(s.Approvers, func(a card.Approver) bool { return a.ID == r.who.ID }); i >= 0 {
		s.Mine, s.Agreed = true, s.Approvers[i].Agreed
	}
	asking, err := run.Get(ctx, r.q, c.RunID)
	if err != nil {
		return c, err
	}
	s.Hidden = !s.Mine && asking.ActorID != r.who.ID
	switch w, err := workspace.Get(ctx, r.q, r.who, c.WorkspaceID); {
	case !r.who.Human:
		return c, fault.NotFound("card", c.ID)
	case err == nil:
		c.WorkspaceName = w.Settings.Name
	case s.Hidden || !fault.Is(err, "not_found"):
		return c, err
	}
	s.Text, err = card.TextOf(ctx, r.q, c.ID)
	if err != nil {
		return c, err
	}
	if s.Hidden {
		s.Body, c.Reason = "", ""
	}
	for _, a := range s.Approvers {
		if a.ID == s.EditorID {
			s.EditorName = a.Name
		}
	}
	if !s.Mine {
		c.Whose = s.Names(false)
	}
	if c.DecidedBy != "" {
		c.DecidedByName, err = org.Name(ctx, r.q, c.DecidedBy)
		if err != nil {
			return c, err
		}
	}
	preview := tool.Preview{Verb: "Approve", Subject: s.Title, Body: s.Body}
	if c.SubjectKind == card.Unknown {
		preview.Verb = "Go on with"
	} else if len(s.Approvers) > 1 {
		preview.Notes = []string{fmt.Sprintf("%d of %d approvers must agree.", c.Quorum, len(s.Approvers))}
	}
	if able := slices.DeleteFunc(slices.Clone(s.Approvers), func(a card.Approver) bool { return !a.Active && !a.Agreed }); c.State == card.Waiting && int64(len(able)) < c.Quorum {
		s.Stuck = "Too few of its approvers are active. It cannot be approved until an admin activates one again."
		preview.Notes = append(preview.Notes, s.Stuck)
	}
	c.Step, c.Call = s, call.Call{Judgement: call.Judgement{Preview: preview, Digest: c.Digest}}
	c.Call.Args, err = json.Marshal(gate.Correction{Text: s.Body})
	return c, err
}

// Names lists the approvers who have agreed, or those who have not.
func (s Step) Names(agreed bool) (names string) {
	for _, a := range s.Approvers {
		if a.Agreed == agreed {
			names += ", " + a.Name + map[bool]string{false: " (deactivated)"}[a.Active]
		}
	}
	return strings.TrimPrefix(names, ", ")
}

// OfRun returns those of a run's waiting cards that the person may see.
func (v *Views) OfRun(ctx context.Context, who org.Actor, runID string) (shown []Card, err error) {
	err = v.read(ctx, who, func(r reader) error {
		cards, err := card.OfRun(ctx, r.q, runID)
		if err == nil {
			shown, err = r.cards(ctx, cards)
		}
		return err
	})
	return shown, err
}
