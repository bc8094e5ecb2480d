package workflows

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
	"remit/internal/edge/web/ui"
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

func (p pages) run(r ui.Request) error {
	f, err := r.OpenFrame("", "workflows")
	if err != nil {
		return err
	}
	var v runView
	v.Run, err = p.workflows.Run(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	v.Cards, err = p.views.OfRun(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	if number := ownNumber(r, "step"); number > 0 {
		thatStep := store.Page{Cursor: strconv.FormatInt(number-1, 10), Limit: 1}
		steps, err := p.workflows.RunSteps(r.Context(), r.Who, r.ID(), thatStep)
		if err != nil {
			return err
		}
		if len(steps.Items) > 0 {
			v.Chosen = &steps.Items[0]
		}
	}
	v.Currency, err = p.views.Currency(r.Context())
	if err != nil {
		return err
	}
	f.Title = v.Definition.Name
	return r.Render(f, workflowRunPage(v))
}

// A stepRecord is what a run has done in one of its steps, over all passes.
type stepRecord struct {
	latest workflow.Step
	passes int
	lost   int // the deliveries that were not sent
}

// diagram shows each step's latest pass.
func (v runView) diagram() diagram {
	reached := map[string]stepRecord{}
	for _, s := range v.Steps {
		done := reached[s.StepID]
		done.latest = s
		done.passes++
		if s.Delivery.Lost() {
			done.lost++
		}
		reached[s.StepID] = done
	}
	return diagram{node: func(s *flow.Step) node {
		done, ok := reached[s.ID]
		if !ok {
			return node{State: "unreached"}
		}
		n := node{Href: done.latest.Path(), Chosen: v.Chosen != nil && v.Chosen.StepID == s.ID}
		n.State, n.Badge = done.status(s.Kind)
		return n
	}}
}

// status returns the CSS class of the step's box, and the words on it.
func (r stepRecord) status(kind flow.Kind) (state, badge string) {
	state, badge = string(r.latest.State), stateWords(r.latest.State)
	switch {
	case r.lost > 0 && r.passes > 1:
		return string(run.Failed), fmt.Sprintf("not sent · %d of %d", r.lost, r.passes)
	case r.lost > 0:
		return string(run.Failed), "not sent"
	case r.latest.Outcome() != state: // it has ended, and its delivery has not
		return string(run.Waiting), r.latest.Outcome()
	case kind == flow.Loop:
		return state, fmt.Sprintf("%s · pass %d", badge, r.latest.Rounds)
	case r.passes > 1:
		return state, fmt.Sprintf("%s · %d×", badge, r.passes)
	}
	return state, badge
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
	flow.Agent:    "Prompt",
	flow.Branch:   "Its condition was",
	flow.Loop:     "List",
	flow.Approval: "Shown",
	flow.Deliver:  "Subject",
}
