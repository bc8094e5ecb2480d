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
func Outline(ctx context.Context, q store.Querier, runID string) (version int64, output string, err error) {
	row, err := on(q).outlineRun(ctx, runID)
	if err != nil {
		return 0, "", fmt.Errorf("reading the workflow's run %s: %w", runID, err)
	}
	return row.Version, row.Output, nil
}

// Run returns a run, for its owner and its workflow's, for admins, and for its deputies and those whom it has asked.
func (ws *Workflows) Run(ctx context.Context, who org.Actor, id string) (Run, error) {
	var r Run
	err := ws.db.View(ctx, func(q store.Querier) error {
		v, err := ws.view(ctx, q, who, id)
		if err != nil {
			return err
		}
		rows, err := on(q).outlinePasses(ctx, id)
		if err != nil {
			return fmt.Errorf("reading the run's steps: %w", err)
		}
		r = v.Run
		for _, p := range rows {
			r.Steps = append(r.Steps, v.step(Pass{
				RunID: id, Number: p.Number, StepID: p.StepID, Passes: p.Passes,
				State: p.State, Rounds: p.Rounds, StartedAt: p.StartedAt, EndedAt: p.EndedAt,
			}))
		}
		return nil
	})
	return r, err
}

// RunSteps returns a page of a run's steps with their texts, in order. Its cursor is the number of the step before.
func (ws *Workflows) RunSteps(ctx context.Context, who org.Actor, id string, page store.Page) (store.List[Step], error) {
	after, err := strconv.ParseInt(cmp.Or(page.Cursor, "0"), 10, 64)
	if err != nil {
		return store.List[Step]{}, fault.Invalid("%q is not the number of a step", page.Cursor)
	}
	var steps store.List[Step]
	err = ws.db.View(ctx, func(q store.Querier) error {
		v, err := ws.view(ctx, q, who, id)
		if err != nil {
			return err
		}
		rows, err := on(q).passesAfter(ctx, passesAfterParams{id, after, page.Rows()})
		if err != nil {
			return fmt.Errorf("reading the run's steps: %w", err)
		}
		if size := page.Size(); len(rows) > size {
			rows = rows[:size]
			steps.Next = strconv.FormatInt(rows[size-1].Number, 10)
		}
		for _, p := range rows {
			steps.Items = append(steps.Items, v.step(p))
		}
		return nil
	})
	return steps, err
}

// admit returns a run as far as its row goes, if the person may know of it.
func admit(ctx context.Context, q store.Querier, who org.Actor, id string) (Run, error) {
	if err := who.MustBeHuman("see a workflow's runs"); err != nil {
		return Run{}, err
	}
	row, err := on(q).getRun(ctx, id)
	if err != nil {
		return Run{}, store.Found(err, "run", id)
	}
	turn, err := run.Get(ctx, q, id)
	if err != nil {
		return Run{}, err
	}
	_, err = get(ctx, q, who, row.WorkflowID)
	if err != nil && !fault.Is(err, "not_found") {
		return Run{}, err
	}
	r := Run{Run: turn, WorkflowID: row.WorkflowID, Version: row.Version, Listed: err == nil, Whole: turn.ActorID == who.ID}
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
	if err != nil {
		return Run{}, err
	}
	return r, nil
}

// PlainDetail says why a run failed to people other than its owner, or is empty. Its own detail may quote what it worked on.
func PlainDetail(r run.Run) string {
	why := deliver.CauseWords(r.Cause)
	if why == "" {
		return ""
	}
	return text.Sentence(why)
}

// A runView is a run without its steps, with what is needed to show them to one person.
type runView struct {
	Run
	program *loaded
	costs   map[int64]ledger.Cost       // by a step's number
	sent    map[string]deliver.Delivery // by a step's path
	retry   string                      // says when the next attempt follows, if the run waits for one
}

func (ws *Workflows) view(ctx context.Context, q store.Querier, who org.Actor, id string) (runView, error) {
	r, err := admit(ctx, q, who, id)
	if err != nil {
		return runView{}, err
	}
	program, err := ws.programs.load(ctx, q, r.WorkflowID, r.Version)
	if err != nil {
		return runView{}, err
	}
	v := runView{Run: r, program: program, sent: map[string]deliver.Delivery{}}
	v.Definition = program.Definition
	if v.Priced {
		v.costs, err = ledger.OfSteps(ctx, q, id)
		if err != nil {
			return runView{}, err
		}
	}
	for _, cost := range v.costs {
		v.Cost.Amount += cost.Amount
		v.Cost.Tokens += cost.Tokens
	}
	if v.Whole && v.State == run.Waiting {
		v.retry, err = on(q).awaitedAttempt(ctx, id)
		if err != nil && !store.Missing(err) {
			return runView{}, fmt.Errorf("reading the run's next attempt: %w", err)
		}
	}
	v.Deliveries, err = deliver.OfRun(ctx, q, who, id)
	if err != nil {
		return runView{}, err
	}
	for _, d := range v.Deliveries {
		v.sent[d.Link[strings.LastIndex(d.Link, RunPath(id)):]] = d
	}
	v.Detail = cmp.Or(v.Detail, v.retry, deliver.Losses(v.Deliveries))
	return v, nil
}

func (v runView) step(pass Pass) Step {
	if !v.Whole {
		pass.Input, pass.Output, pass.Detail = "", "", ""
	}
	if pass.State == Running && v.State == run.Waiting {
		pass.State = Waiting // for a call's card, or for its next attempt
	}
	ref := (&flow.Step{ID: pass.StepID}).Ref()
	s := Step{Pass: pass, Kind: v.program.byRef[ref].Kind, Cost: v.costs[pass.Number], Delivery: v.sent[pass.Path()]}
	switch {
	case s.Delivery.ID != "":
		s.Detail = s.Delivery.Words()
	case s.Kind == flow.Agent && s.EndedAt.IsZero():
		s.Detail = cmp.Or(v.retry, s.Detail)
	}
	return s
}
