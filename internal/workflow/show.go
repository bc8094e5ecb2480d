package workflow

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"remit/internal/card"
	"remit/internal/deliver"
	"remit/internal/fault"
	"remit/internal/ledger"
	"remit/internal/org"
	"remit/internal/run"
	"remit/internal/store"
	"remit/internal/workflow/flow"
)

// Path is that of the run's page, with this step chosen.
func (p Pass) Path() string { return fmt.Sprintf("%s?step=%d", RunPath(p.RunID), p.Number) }

// A Run is a workflow's run as one person may see it.
type Run struct {
	run.Run
	WorkflowID    string
	Definition    flow.Definition
	Version       int64
	StarterName   string
	Input, Output string
	// Whole is set for its owner and for admins. Its deputies and approvers see where it stands, and none of its texts.
	Whole bool
	Cost  ledger.Cost
	// Steps are those that it has gone through, in order and without their texts.
	Steps []Step
}

// A Step is one pass through a step, with what it cost.
type Step struct {
	Pass
	Kind     flow.Kind
	Cost     ledger.Cost
	Delivery deliver.Delivery // the zero value unless it has sent something
}

// Outline returns the version and the output of any run.
func Outline(ctx context.Context, q store.Querier, runID string) (version int64, output string, _ error) {
	row, err := on(q).outlineRun(ctx, runID)
	return row.Version, row.Output, err
}

// Run returns a run, for its owner, for admins, and for its deputies and those whom it has asked.
func (ws *Workflows) Run(ctx context.Context, who org.Actor, id string) (r Run, err error) {
	err = ws.DB.View(ctx, func(q store.Querier) error {
		var see func(Pass) Step
		if r, see, err = ws.seen(ctx, q, who, id); err != nil {
			return err
		}
		rows, err := on(q).outlinePasses(ctx, id)
		for _, p := range rows {
			r.Steps = append(r.Steps, see(Pass{
				RunID: id, Number: p.Number, StepID: p.StepID, Passes: p.Passes, State: p.State, Rounds: p.Rounds, StartedAt: p.StartedAt, EndedAt: p.EndedAt,
			}))
		}
		return err
	})
	return r, err
}

// RunSteps returns a page of a run's steps with their texts, in order. Its cursor is the number of the step before.
func (ws *Workflows) RunSteps(ctx context.Context, who org.Actor, id string, page store.Page) (steps store.List[Step], _ error) {
	after, err := strconv.ParseInt(cmp.Or(page.Cursor, "0"), 10, 64)
	if err != nil {
		return steps, fault.Invalid("%q is not the number of a step", page.Cursor)
	}
	err = ws.DB.View(ctx, func(q store.Querier) error {
		_, see, err := ws.seen(ctx, q, who, id)
		if err != nil {
			return err
		}
		rows, err := on(q).passesAfter(ctx, passesAfterParams{id, after, page.Rows()})
		if size := page.Size(); len(rows) > size {
			rows, steps.Next = rows[:size], strconv.FormatInt(rows[size-1].Number, 10)
		}
		for _, p := range rows {
			steps.Items = append(steps.Items, see(p))
		}
		return err
	})
	return steps, err
}

// seen returns a run without its steps, and what shows one of those to the person.
func (ws *Workflows) seen(ctx context.Context, q store.Querier, who org.Actor, id string) (r Run, _ func(Pass) Step, _ error) {
	row, err := on(q).getRun(ctx, id)
	if err = cmp.Or(who.MustBeHuman("see a workflow's runs"), store.Found(err, "run", id)); err != nil {
		return r, nil, err
	}
	if r.Run, err = run.Get(ctx, q, id); err != nil {
		return r, nil, err
	}
	if r.Whole = r.ActorID == who.ID || who.IsAdmin(); !r.Whole {
		if involved, err := card.Involves(ctx, q, id, who.ID); err != nil || !involved {
			return Run{}, nil, cmp.Or(err, error(fault.NotFound("run", id)))
		}
	}
	p, err := ws.programs.load(ctx, q, row.WorkflowID, row.Version)
	if err != nil {
		return r, nil, err
	}
	r.WorkflowID, r.Version, r.Definition = row.WorkflowID, row.Version, p.Definition
	if r.StarterName, err = org.Name(ctx, q, row.StarterID); err != nil {
		return r, nil, err
	}
	if r.ActorID != who.ID {
		r.ConversationID = ""
	}
	base := func(pass Pass) Step {
		if pass.State == Running && r.State == run.Waiting {
			pass.State = Waiting // for a call's card, or for its next attempt
		}
		return Step{Pass: pass, Kind: p.byRef[(&flow.Step{ID: pass.StepID}).Ref()].Kind}
	}
	if !r.Whole {
		r.Detail = ""
		return r, func(pass Pass) Step { pass.Input, pass.Output, pass.Detail = "", "", ""; return base(pass) }, nil
	}
	r.Input, r.Output = row.Input, row.Output
	costs, err := ledger.OfSteps(ctx, q, id)
	if err != nil {
		return r, nil, err
	}
	for _, cost := range costs {
		r.Cost.Amount, r.Cost.Tokens = r.Cost.Amount+cost.Amount, r.Cost.Tokens+cost.Tokens
	}
	retry, err := on(q).awaitedAttempt(ctx, id)
	if err != nil && !store.Missing(err) {
		return r, nil, err
	}
	if r.State != run.Waiting {
		retry = ""
	}
	deliveries, err := deliver.OfRun(ctx, q, id)
	r.Detail = cmp.Or(r.Detail, retry, deliver.Losses(deliveries))
	sent := map[string]deliver.Delivery{}
	for _, d := range deliveries {
		sent[d.Link[strings.LastIndex(d.Link, RunPath(id)):]] = d
	}
	return r, func(pass Pass) Step {
		s := base(pass)
		switch s.Cost, s.Delivery = costs[pass.Number], sent[pass.Path()]; {
		case s.Delivery.ID != "":
			s.Detail = s.Delivery.Words()
		case s.Kind == flow.Agent && s.EndedAt.IsZero():
			s.Detail = cmp.Or(retry, s.Detail)
		}
		return s
	}, err
}
