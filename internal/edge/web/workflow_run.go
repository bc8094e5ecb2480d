package web

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"remit/internal/account/ledger"
	"remit/internal/automation/workflow"
	"remit/internal/automation/workflow/flow"
	"remit/internal/edge/view"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// A runView is a run's diagram, beside its cards and one pass through a step.
type runView struct {
	workflow.Run
	Cards    []view.Card
	Chosen   *workflow.Step
	Currency string
}

func (p workflowPages) run(r request) error {
	f, err := p.open(r, "", "workflows")
	if err != nil {
		return err
	}
	var v runView
	v.Run, err = p.workflows.Run(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	v.Cards, err = p.views.OfRun(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	if number := r.whole("step"); number > 0 {
		steps, err := p.workflows.RunSteps(r.ctx, r.who, r.id(), store.Page{Cursor: strconv.FormatInt(number-1, 10), Limit: 1})
		if err != nil {
			return err
		}
		if len(steps.Items) > 0 {
			v.Chosen = &steps.Items[0]
		}
	}
	v.Currency, err = p.views.Currency(r.ctx)
	if err != nil {
		return err
	}
	f.Title = v.Definition.Name
	return f.render(r, workflowRunPage(v))
}

// diagram shows each step's latest pass.
func (v runView) diagram() diagram {
	latest := map[string]workflow.Step{}
	count := map[string]int{}
	lost := map[string]int{}
	for _, s := range v.Steps {
		latest[s.StepID] = s
		count[s.StepID]++
		if s.Delivery.Lost() {
			lost[s.StepID]++
		}
	}
	return diagram{node: func(s *flow.Step) node {
		pass, reached := latest[s.ID]
		if !reached {
			return node{State: "unreached"}
		}
		n := node{Href: pass.Path(), State: string(pass.State), Badge: stateWords(pass.State), Chosen: v.Chosen != nil && v.Chosen.StepID == s.ID}
		switch {
		case lost[s.ID] > 0:
			n.State, n.Badge = string(run.Failed), "not sent"+map[bool]string{true: fmt.Sprint(" · ", lost[s.ID], " of ", count[s.ID])}[count[s.ID] > 1]
		case pass.Outcome() != string(pass.State):
			n.State, n.Badge = string(run.Waiting), pass.Outcome()
		case s.Kind == flow.Loop:
			n.Badge += fmt.Sprint(" · pass ", pass.Rounds)
		case count[s.ID] > 1:
			n.Badge += fmt.Sprint(" · ", count[s.ID], "×")
		}
		return n
	}}
}

func stateWords(s workflow.State) string {
	if s == workflow.Succeeded {
		return "done"
	}
	return strings.ReplaceAll(string(s), "_", " ")
}

// passesShown is how many of a step's passes are linked on each side of the chosen one.
const passesShown = 12

func (v runView) passes() []workflow.Step {
	all := slices.DeleteFunc(slices.Clone(v.Steps), func(s workflow.Step) bool { return s.StepID != v.Chosen.StepID })
	at := slices.IndexFunc(all, func(s workflow.Step) bool { return s.Number == v.Chosen.Number })
	return all[max(at-passesShown, 0):min(at+passesShown+1, len(all))]
}

func (v runView) cost(c ledger.Cost) string {
	if c.Amount == 0 {
		return text.Count(int(c.Tokens), "token")
	}
	return c.Amount.String() + " " + v.Currency + ", " + text.Count(int(c.Tokens), "token")
}

func took(from, to store.Time) string {
	d := to.Sub(from.Time)
	if d < time.Minute {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}

var inputLabels = map[flow.Kind]string{
	flow.Agent: "Prompt", flow.Branch: "Its condition was", flow.Loop: "List", flow.Approval: "Shown", flow.Deliver: "Subject",
}
