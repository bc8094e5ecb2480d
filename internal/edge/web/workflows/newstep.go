package workflows

import (
	"slices"
	"strings"

	"remit/internal/automation/workflow/flow"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
)

// A newStep is one of the choices for adding a step.
type newStep struct {
	Key, Label, About string
	Kind              flow.Kind
}

var newSteps = []newStep{
	{"agent", "Agent", "A saved agent works on a prompt.", flow.Agent},
	{"approval", "Approval", "People read a text, can correct it, and approve or reject it.", flow.Approval},
	{"send", "Delivery", "A text goes out by e-mail or to a channel.", flow.Deliver},
	{"branch", "Branch", "A condition decides which steps follow.", flow.Branch},
	{"each", "Loop over a list", "Some steps run once for each item.", flow.Loop},
	{"repeat", "Loop while", "Some steps run again for as long as a condition holds.", flow.Loop},
}

// start returns a step that works on a value. It has defaults for the fields of every kind, of which the
// workflow keeps those of the step's own.
func (n newStep) start(value, agent string) *flow.Step {
	template := "{{ " + value + " }}"
	s := &flow.Step{
		ID:        n.Key,
		Kind:      n.Kind,
		Agent:     agent,
		Prompt:    template,
		Text:      template,
		If:        "size(" + value + ") > 0",
		ForEach:   value,
		Max:       10,
		Approvers: []string{flow.Owner},
		Quorum:    1,
		Show:      template,
		Hours:     48,
	}
	if n.Key == "repeat" {
		s.While, s.Max = `!previous.mentions("done")`, 3
	}
	return s
}

// likelyInput returns the value that a new step most likely works on.
func likelyInput(d flow.Definition, at flow.Place) string {
	before := d.Step(at.Number)
	if before == nil {
		return "input"
	}
	hasOutput := before.Kind != flow.Deliver && plainValue.MatchString(before.Ref())
	if at.Arm == "" && hasOutput {
		return "steps." + before.Ref() + ".output"
	}
	if at.Arm == "do" && before.ForEach != "" {
		return "item"
	}
	for _, v := range d.Values(before.Number) {
		if strings.HasSuffix(v.Name, ".output") {
			return v.Name
		}
	}
	return "input"
}

func (p pages) addStep(r ui.Request) error {
	d, err := p.workflows.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	i := slices.IndexFunc(newSteps, func(n newStep) bool { return n.Key == r.FormValue("kind") })
	if i < 0 {
		return fault.Invalid("%q is not a kind of step", r.FormValue("kind"))
	}

	at := placeOf(r.FormValue("place"))
	s := newSteps[i].start(likelyInput(d.Program.Definition, at), r.FormValue("agent"))
	d, err = p.workflows.Edit(r.Context(), r.Who, r.ID(), ownNumber(r, "revision"), flow.Insert(at, s))
	if err != nil {
		return err
	}
	return r.Redirect(linkToStep(d, s.ID))
}
