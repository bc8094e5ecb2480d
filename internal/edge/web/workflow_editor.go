package web

import (
	"cmp"
	"encoding/json"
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
	"remit/internal/lib/fault"
)

// An editorView is a draft's diagram, beside the form of a step, the choice of a new one, or what the workflow is about.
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

func (p workflowPages) editor(r request) (err error) {
	var f frame
	var v editorView
	f, v.workflowView, err = p.tab(r, "steps")
	if err != nil {
		return err
	}
	if r.Form.Has("after") && v.Mine {
		v.Adding = new(placeOf(r.FormValue("after")))
	}
	v.Step, v.Moving = v.Program.Step(int(r.whole("step"))), r.ticked("move") && v.Mine
	if v.Step != nil {
		v.Values = v.Program.Values(v.Step.Number)
	}
	v.Agents, err = p.roster.List(r.ctx, r.who)
	if err != nil {
		return err
	}
	v.Agents = slices.DeleteFunc(v.Agents, func(a roster.Listed) bool { // an admin's list has everyone's
		return a.OwnerID != r.who.ID && r.who.IsAdmin() && !slices.ContainsFunc(a.SharedWith, func(p org.Person) bool { return p.ID == r.who.ID })
	})
	people, err := p.org.People(r.ctx, r.who)
	for _, person := range people {
		v.People = append(v.People, person.Person)
	}
	if err == nil {
		v.Channels, err = p.outbox.Channels(r.ctx, r.who)
	}
	if err != nil {
		return err
	}
	return f.render(r, workflowEditorPage(v))
}

func placeValue(at flow.Place) string {
	return strings.TrimSuffix(fmt.Sprint(at.Number, "-", at.Arm), "-")
}

func placeOf(value string) (at flow.Place) {
	number, arm, _ := strings.Cut(value, "-")
	at.Number, _ = strconv.Atoi(number) // the page has written it
	at.Arm = arm
	return at
}

func (v editorView) stepPath() string { return fmt.Sprint(v.Path(), "/steps/", v.Step.Number) }

// stepAction names the step too, so that its form is not taken for that of another one which has come to its place.
func (v editorView) stepAction() string { return v.stepPath() + "?of=" + url.QueryEscape(v.Step.ID) }

func stepLink(w workflow.Workflow, number int) string { return fmt.Sprint(w.Path(), "?step=", number) }

func (v editorView) faultsOf(s *flow.Step) []flow.Fault {
	return slices.DeleteFunc(slices.Clone(v.Faults), func(f flow.Fault) bool { return f.Number != s.Number })
}

func (v editorView) diagram() diagram {
	faulty, moved := map[int]bool{}, map[int]bool{}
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
		for s := range flow.All([]*flow.Step{v.Step}) {
			moved[s.Number] = true
		}
		d.gap = func(at flow.Place) gap {
			if moved[at.Number] {
				return gap{}
			}
			return gap{Form: "move", Value: placeValue(at)}
		}
	case v.Mine:
		d.gap = func(at flow.Place) gap {
			return gap{Href: v.Path() + "?after=" + placeValue(at), Value: placeValue(at), Chosen: v.Adding != nil && *v.Adding == at}
		}
	}
	return d
}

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

// nearest returns the value that a new step most likely works on.
func nearest(d flow.Definition, at flow.Place) string {
	switch s := d.Step(at.Number); {
	case s != nil && at.Arm == "" && s.Kind != flow.Deliver && plainValue.MatchString(s.Ref()):
		return "steps." + s.Ref() + ".output"
	case s != nil && at.Arm == "do" && s.ForEach != "":
		return "item"
	case s != nil:
		for _, v := range d.Values(s.Number) {
			if strings.HasSuffix(v.Name, ".output") {
				return v.Name
			}
		}
	}
	return "input"
}

func (p workflowPages) addStep(r request) error {
	d, err := p.workflows.Get(r.ctx, r.who, r.id())
	if err != nil {
		return err
	}
	i := slices.IndexFunc(newSteps, func(n newStep) bool { return n.Key == r.FormValue("kind") })
	if i < 0 {
		return fault.Invalid("%q is not a kind of step", r.FormValue("kind"))
	}
	at := placeOf(r.FormValue("place"))
	value := nearest(d.Program.Definition, at)
	filled := "{{ " + value + " }}"
	s := &flow.Step{
		ID: newSteps[i].Key, Kind: newSteps[i].Kind, Agent: r.FormValue("agent"), Prompt: filled, Text: filled, If: "size(" + value + ") > 0",
		ForEach: value, Max: 10, Approvers: []string{flow.Owner}, Quorum: 1, Show: filled, Hours: 48,
	}
	if s.ID == "repeat" {
		s.While, s.Max = `!previous.mentions("done")`, 3
	}
	d, err = p.workflows.Edit(r.ctx, r.who, r.id(), r.whole("revision"), flow.Insert(at, s))
	if err != nil {
		return err
	}
	return r.done(linkToStep(d, s.ID))
}

func linkToStep(d workflow.Draft, id string) string {
	for s := range flow.All(d.Program.Steps) {
		if s.ID == id {
			return fmt.Sprint(stepLink(d.Workflow, s.Number), "#step-", s.Number)
		}
	}
	return d.Path()
}

func (p workflowPages) edit(r request, edit flow.Edit, stepID string) error {
	d, err := p.workflows.Edit(r.ctx, r.who, r.id(), r.whole("revision"), edit)
	return p.saved(r, linkToStep(d, stepID), err)
}

func (p workflowPages) describe(r request) error {
	return p.edit(r, flow.Describe(r.FormValue("name"), r.FormValue("description")), "")
}

func (p workflowPages) removeStep(r request) error {
	return p.edit(r, flow.Remove(int(r.whole("number"))), "")
}

func (p workflowPages) moveStep(r request) error {
	return p.edit(r, flow.Move(int(r.whole("number")), placeOf(r.FormValue("place"))), r.FormValue("id"))
}

func (p workflowPages) saveStep(r request) (err error) {
	s := &flow.Step{Number: int(r.whole("number")), ID: strings.Join(strings.Fields(r.FormValue("id")), "_"), Kind: flow.Kind(r.FormValue("kind"))}
	switch s.Kind {
	case flow.Agent:
		s.Agent, s.Prompt = r.FormValue("agent"), r.FormValue("prompt")
		s.Shape, err = r.shape()
	case flow.Branch:
		s.If, err = r.condition()
	case flow.Loop:
		err = r.loop(s)
	case flow.Approval:
		s.Approvers, s.NoStarter, s.Show = r.Form["approver"], !r.ticked("allow_starter"), r.FormValue("show")
		s.OnTimeout, s.OnReject = r.FormValue("on_timeout"), r.FormValue("on_reject")
		s.Quorum, err = r.number("quorum")
		if err == nil {
			s.Hours, err = r.number("hours")
		}
	case flow.Deliver:
		s.Channel, s.Subject, s.Text = r.FormValue("channel"), r.FormValue("subject"), r.FormValue("text")
		if s.Channel == "" {
			s.Email = r.FormValue("email")
		}
	default:
		err = fault.Invalid("%q is not a kind of step", s.Kind)
	}
	if err != nil {
		return err
	}
	return p.edit(r, flow.Replace(s), s.ID)
}

func (r request) loop(s *flow.Step) (err error) {
	s.ForEach = r.FormValue("over")
	switch {
	case r.Form.Has("comparing"):
		s.While, err = r.condition()
		if err == nil && strings.TrimSpace(s.While) == "" {
			err = fault.Invalid("the condition is empty")
		}
	case s.ForEach == "":
		literal, _ := json.Marshal(r.lines("items")) // texts always have a JSON form, and CEL reads it
		s.ForEach = string(literal)
	}
	if err == nil {
		s.Max, err = r.number("max")
	}
	return err
}

// typedItems returns a loop's list, if it is written out.
func typedItems(s *flow.Step) (items []string, ok bool) {
	err := json.Unmarshal([]byte(s.ForEach), &items)
	return items, err == nil
}

// shape reads the rows of fields. A shape that is not of fields is kept unless there are some.
func (r request) shape() (*flow.Shape, error) {
	var fields []string
	for i, name := range r.Form["field"] {
		name = strings.Join(strings.Fields(name), "_")
		if name != "" && i < len(r.Form["type"]) {
			fields = append(fields, strconv.Quote(name)+": "+r.Form["type"][i])
		}
	}
	source := r.FormValue("shape")
	if len(fields) > 0 {
		source = "{" + strings.Join(fields, ", ") + "}"
	} else if source == "" {
		return nil, nil
	}
	shape, err := flow.ParseShape(source)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	return &shape, nil
}

// spareFields is how many empty rows the form for a shape has.
const spareFields = 3

func fieldRows(shape *flow.Shape) []flow.Field {
	spare := slices.Repeat([]flow.Field{{Shape: flow.Shape{Type: flow.Text}}}, spareFields)
	return slices.Concat(cmp.Or(shape, new(flow.Shape)).Fields, spare)
}

// withChosen adds the chosen value to a dropdown's options, if they lack it.
func withChosen(chosen string, options ...string) []string {
	for option := range slices.Chunk(options, 2) {
		if option[0] == chosen {
			return options
		}
	}
	return append(options, chosen, cmp.Or(chosen, "Choose one"))
}

// agentOptions names an agent by its id only if its name is another's too.
func (v editorView) agentOptions() (options []string) {
	for i, a := range v.Agents {
		word, label := a.Name, a.Name
		for j, other := range v.Agents {
			if i != j && strings.EqualFold(a.Name, other.Name) && a.OwnerID != v.OwnerID {
				word, label = a.ID, a.Name+", by "+a.OwnerName
			}
		}
		if v.Step != nil && v.Program.Agents[v.Step.Agent] == a.ID {
			word = v.Step.Agent
		}
		options = append(options, word, label)
	}
	return options
}

func (v editorView) channelOptions() []string {
	options := []string{"", "An e-mail address"}
	for _, c := range v.Channels {
		word := c.Name
		if v.Program.Targets[v.Step.ID].Channel == c.ID {
			word = v.Step.Channel
		}
		options = append(options, word, "The channel "+c.Name)
	}
	return withChosen(v.Step.Channel, options...)
}

// An approverChoice is one box to tick.
type approverChoice struct {
	Word, Label string
	Ticked      bool
}

func (v editorView) approverChoices() []approverChoice {
	choices := []approverChoice{{Word: flow.Owner, Label: "The workflow's owner, " + v.Trigger.OwnerName}}
	named := map[string]bool{v.OwnerID: true}
	for _, word := range v.Step.Approvers {
		if strings.EqualFold(word, flow.Owner) {
			choices[0].Ticked = true
			continue
		}
		p, _ := org.Find(v.People, word) // a word for nobody stays, until it is unticked
		choices = append(choices, approverChoice{word, cmp.Or(p.Name, word), true})
		named[p.ID] = true
	}
	for _, p := range v.People {
		if word := p.Name; !named[p.ID] && p.Active && p.Role.May(org.Work) {
			if _, ambiguous := org.Find(v.People, word); ambiguous != nil || strings.EqualFold(word, flow.Owner) {
				word = cmp.Or(p.Email, p.ID)
			}
			choices = append(choices, approverChoice{Word: word, Label: p.Name})
		}
	}
	return choices
}
