package workflows

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/deliver"
	"remit/internal/automation/workflow"
	"remit/internal/automation/workflow/flow"
	"remit/internal/edge/web/ui"
)

// An editorView is a draft's diagram, beside the form of a step, the choice of a new one, or what the workflow is
// about.
type editorView struct {
	workflowView
	Step   *flow.Step
	Moving bool
	Adding *flow.Place

	Values   []flow.Value
	Agents   []roster.Listed
	People   []org.Person
	Channels []deliver.Channel
}

// editsStep reports whether the side panel holds a step's form or the choice of a new step.
func (v editorView) editsStep() bool {
	if v.Adding != nil {
		return true
	}
	return v.Step != nil && !v.Moving
}

func (p pages) editor(r ui.Request) error {
	f, tab, err := p.tab(r, "steps")
	if err != nil {
		return err
	}
	v := editorView{
		workflowView: tab,
		Step:         tab.Program.Step(int(ownNumber(r, "step"))),
		Moving:       r.Ticked("move") && tab.Mine,
	}
	if r.Form.Has("after") && v.Mine {
		v.Adding = new(placeOf(r.FormValue("after")))
	}
	if v.Step != nil {
		v.Values = v.Program.Values(v.Step.Number)
	}

	v.Agents, err = p.usableAgents(r)
	if err != nil {
		return err
	}
	people, err := p.org.People(r.Context(), r.Who)
	if err != nil {
		return err
	}
	for _, person := range people {
		v.People = append(v.People, person.Person)
	}
	v.Channels, err = p.outbox.Channels(r.Context(), r.Who)
	if err != nil {
		return err
	}
	return r.Render(f, workflowEditorPage(v))
}

// usableAgents returns the person's own agents, and those that are shared with them.
func (p pages) usableAgents(r ui.Request) ([]roster.Listed, error) {
	all, err := p.roster.List(r.Context(), r.Who)
	if err != nil {
		return nil, err
	}
	if !r.Who.IsAdmin() {
		return all, nil
	}
	return slices.DeleteFunc(all, func(a roster.Listed) bool { // an admin's list has everyone's
		shared := slices.ContainsFunc(a.SharedWith, func(person org.Person) bool { return person.ID == r.Who.ID })
		return a.OwnerID != r.Who.ID && !shared
	}), nil
}

// placeValue writes a place for an address or a form, and placeOf reads it.
func placeValue(at flow.Place) string {
	return strings.TrimSuffix(fmt.Sprint(at.Number, "-", at.Arm), "-")
}

func placeOf(value string) flow.Place {
	digits, arm, _ := strings.Cut(value, "-")
	number, _ := strconv.Atoi(digits) // the page has written it
	return flow.Place{Number: number, Arm: arm}
}

func (v editorView) stepPath() string { return fmt.Sprint(v.Path(), "/steps/", v.Step.Number) }

// stepAction names the step too, so that its form is not taken for that of another one which has come to its place.
func (v editorView) stepAction() string { return v.stepPath() + "?of=" + url.QueryEscape(v.Step.ID) }

func stepLink(w workflow.Workflow, number int) string { return fmt.Sprint(w.Path(), "?step=", number) }

func (v editorView) faultsOf(s *flow.Step) []flow.Fault {
	return slices.DeleteFunc(slices.Clone(v.Faults), func(f flow.Fault) bool { return f.Number != s.Number })
}

func (v editorView) diagram() diagram {
	faulty := map[int]bool{}
	for _, f := range v.Faults {
		faulty[f.Number] = true
	}
	d := diagram{node: func(s *flow.Step) node {
		n := node{Href: stepLink(v.Workflow, s.Number), Chosen: s == v.Step}
		if faulty[s.Number] {
			n.State, n.Badge = "failed", "to mend"
		}
		return n
	}}
	switch {
	case v.Moving && v.Step != nil:
		d.gap = moveTargets(v.Step)
	case v.Mine:
		d.gap = v.addLink
	}
	return d
}

// moveTargets offers every place for a step but those inside it and right after it.
func moveTargets(moving *flow.Step) func(flow.Place) gap {
	moved := map[int]bool{}
	for s := range flow.All([]*flow.Step{moving}) {
		moved[s.Number] = true
	}
	return func(at flow.Place) gap {
		if moved[at.Number] {
			return gap{}
		}
		return gap{Form: "move", Value: placeValue(at)}
	}
}

// addLink offers to add a step at a place.
func (v editorView) addLink(at flow.Place) gap {
	value := placeValue(at)
	return gap{Href: v.Path() + "?after=" + value, Value: value, Chosen: v.Adding != nil && *v.Adding == at}
}

func linkToStep(d workflow.Draft, id string) string {
	for s := range flow.All(d.Program.Steps) {
		if s.ID == id {
			return fmt.Sprint(stepLink(d.Workflow, s.Number), "#step-", s.Number)
		}
	}
	return d.Path()
}

// edit changes the draft, and leads to the step with that id, if there is one.
func (p pages) edit(r ui.Request, edit flow.Edit, stepID string) error {
	d, err := p.workflows.Edit(r.Context(), r.Who, r.ID(), ownNumber(r, "revision"), edit)
	if err != nil {
		return err
	}
	return p.saved(r, linkToStep(d, stepID))
}

func (p pages) describe(r ui.Request) error {
	return p.edit(r, flow.Describe(r.FormValue("name"), r.FormValue("description")), "")
}

func (p pages) removeStep(r ui.Request) error {
	return p.edit(r, flow.Remove(int(ownNumber(r, "number"))), "")
}

func (p pages) moveStep(r ui.Request) error {
	return p.edit(r, flow.Move(int(ownNumber(r, "number")), placeOf(r.FormValue("place"))), r.FormValue("id"))
}
