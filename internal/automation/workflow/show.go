package workflow

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/automation/deliver"
	"remit/internal/automation/workflow/flow"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/card"
	"remit/internal/work/run"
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
	// Whole is set for its owner. Everyone else sees where it stands, and none of its texts.
	Whole bool
	// Priced is set for those who see its cost: its owner and admins.
	Priced bool
	// Listed is set if the person can open the list of its workflow's runs.
	Listed     bool
	Cost       ledger.Cost
	Deliveries []deliver.Delivery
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

// Outcome is the word for how the run went, which also tells of a result that did not arrive.
func (r Run) Outcome() string { return deliver.Outcome(r.State, r.Deliveries...) }

// Outcome is the same for a step.
func (s Step) Outcome() string { return deliver.Outcome(run.State(s.State), s.Delivery) }

// Outline returns the version and the output of any run.
func Outline(ctx context.Context, q store.Querier, runID string) (version int64, output string, _ error) {
	row, err := on(q).outlineRun(ctx, runID)
	return row.Version, row.Output, err
}

// Run returns a run, for its owner and its workflow's, for admins, and for its deputies and those whom it has asked.
func (ws *Workflows) Run(ctx context.Context, who org.Actor, id string) (r Run, err error) {
	err = ws.db.View(ctx, func(q store.Querier) error {
		var see func(Pass) Step
		r, see, err = ws.seen(ctx, q, who, id)
		if err != nil {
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
	err = ws.db.View(ctx, func(q store.Querier) error {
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

// admit returns a run as far as its row goes, if the person may know of it.
func admit(ctx context.Context, q store.Querier, who org.Actor, id string) (r Run, err error) {
	if err := who.MustBeHuman("see a workflow's runs"); err != nil {
		return r, err
	}
	row, err := on(q).getRun(ctx, id)
	if err != nil {
		return r, store.Found(err, "run", id)
	}
	r.WorkflowID, r.Version = row.WorkflowID, row.Version
	r.Run, err = run.Get(ctx, q, id)
	if err != nil {
		return r, err
	}
	_, err = get(ctx, q, who, row.WorkflowID)
	if err != nil && !fault.Is(err, "not_found") {
		return r, err
	}
	r.Listed, r.Whole = err == nil, r.ActorID == who.ID
	r.Priced = r.Whole || who.IsAdmin()
	if !r.Listed && !r.Priced {
		involved, err := card.Involves(ctx, q, id, who.ID)
		if err != nil {
			return Run{}, err
		}
		if !involved {
			return Run{}, fault.NotFound("run", id)
		}
	}
	if r.Whole {
		r.Input, r.Output = row.Input, row.Output
	} else {
		r.ConversationID, r.Detail = "", PlainDetail(r.Run)
	}
	r.StarterName, err = org.Name(ctx, q, row.StarterID)
	return r, err
}

// PlainDetail says why a run failed to people other than its owner, or is empty. Its own detail may quote what it worked on.
func PlainDetail(r run.Run) string {
	why := deliver.CauseWords(r.Cause)
	if why == "" {
		return ""
	}
	return text.Sentence(why)
}

// seen returns a run without its steps, and what shows one of those to the person.
func (ws *Workflows) seen(ctx context.Context, q store.Querier, who org.Actor, id string) (Run, func(Pass) Step, error) {
	r, err := admit(ctx, q, who, id)
	if err != nil {
		return r, nil, err
	}
	p, err := ws.programs.load(ctx, q, r.WorkflowID, r.Version)
	if err != nil {
		return r, nil, err
	}
	r.Definition = p.Definition
	var costs map[int64]ledger.Cost
	if r.Priced {
		costs, err = ledger.OfSteps(ctx, q, id)
		if err != nil {
			return r, nil, err
		}
	}
	for _, cost := range costs {
		r.Cost.Amount, r.Cost.Tokens = r.Cost.Amount+cost.Amount, r.Cost.Tokens+cost.Tokens
	}
	retry := ""
	if r.Whole && r.State == run.Waiting {
		retry, err = on(q).awaitedAttempt(ctx, id)
		if err != nil && !store.Missing(err) {
			return r, nil, err
		}
	}
	r.Deliveries, err = deliver.OfRun(ctx, q, who, id)
	if err != nil {
		return r, nil, err
	}
	r.Detail = cmp.Or(r.Detail, retry, deliver.Losses(r.Deliveries))
	sent := map[string]deliver.Delivery{}
	for _, d := range r.Deliveries {
		sent[d.Link[strings.LastIndex(d.Link, RunPath(id)):]] = d
	}
	return r, func(pass Pass) Step {
		if !r.Whole {
			pass.Input, pass.Output, pass.Detail = "", "", ""
		}
		if pass.State == Running && r.State == run.Waiting {
			pass.State = Waiting // for a call's card, or for its next attempt
		}
		s := Step{Pass: pass, Kind: p.byRef[(&flow.Step{ID: pass.StepID}).Ref()].Kind, Cost: costs[pass.Number], Delivery: sent[pass.Path()]}
		switch {
		case s.Delivery.ID != "":
			s.Detail = s.Delivery.Words()
		case s.Kind == flow.Agent && s.EndedAt.IsZero():
			s.Detail = cmp.Or(retry, s.Detail)
		}
		return s
	}, nil
}
