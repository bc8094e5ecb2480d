package workflows

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/automation/workflow/flow"
	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
)

func (p pages) saveStep(r ui.Request) error {
	s := &flow.Step{
		Number: int(ownNumber(r, "number")),
		ID:     identifier(r.FormValue("id")),
		Kind:   flow.Kind(r.FormValue("kind")),
	}
	if err := readStepFields(r, s); err != nil {
		return err
	}
	return p.edit(r, flow.Replace(s), s.ID)
}

// identifier joins the words of a typed name, so that expressions can use it.
func identifier(typed string) string { return strings.Join(strings.Fields(typed), "_") }

// readStepFields gives a step the form's fields of its kind.
func readStepFields(r ui.Request, s *flow.Step) error {
	switch s.Kind {
	case flow.Agent:
		return readAgentStep(r, s)
	case flow.Branch:
		return readBranch(r, s)
	case flow.Loop:
		return readLoop(r, s)
	case flow.Approval:
		return readApproval(r, s)
	case flow.Deliver:
		readDelivery(r, s)
		return nil
	}
	return fault.Invalid("%q is not a kind of step", s.Kind)
}

func readAgentStep(r ui.Request, s *flow.Step) error {
	shape, err := readShape(r)
	if err != nil {
		return err
	}
	s.Agent = r.FormValue("agent")
	s.Prompt = r.FormValue("prompt")
	s.Shape = shape
	return nil
}

func readBranch(r ui.Request, s *flow.Step) error {
	cel, err := readCondition(r)
	if err != nil {
		return err
	}
	s.If = cel
	return nil
}

// readLoop reads a condition, a value to go through, or a list that is written out.
func readLoop(r ui.Request, s *flow.Step) error {
	s.ForEach = r.FormValue("over")
	if r.Form.Has("comparing") {
		cel, err := readCondition(r)
		if err != nil {
			return err
		}
		if strings.TrimSpace(cel) == "" {
			return fault.Invalid("the condition is empty")
		}
		s.While = cel
	} else if s.ForEach == "" {
		literal, _ := json.Marshal(r.Lines("items")) // texts always have a JSON form, and CEL reads it
		s.ForEach = string(literal)
	}

	most, err := r.Number("max")
	if err != nil {
		return err
	}
	s.Max = most
	return nil
}

func readApproval(r ui.Request, s *flow.Step) error {
	quorum, err := r.Number("quorum")
	if err != nil {
		return err
	}
	hours, err := r.Number("hours")
	if err != nil {
		return err
	}
	s.Show = r.FormValue("show")
	s.Approvers = r.Form["approver"]
	s.NoStarter = !r.Ticked("allow_starter")
	s.Quorum = quorum
	s.Hours = hours
	s.OnTimeout = r.FormValue("on_timeout")
	s.OnReject = r.FormValue("on_reject")
	return nil
}

func readDelivery(r ui.Request, s *flow.Step) {
	s.Subject = r.FormValue("subject")
	s.Text = r.FormValue("text")
	s.Channel = r.FormValue("channel")
	if s.Channel == "" {
		s.Email = r.FormValue("email")
	}
}

// typedItems returns a loop's list, if it is written out.
func typedItems(s *flow.Step) ([]string, bool) {
	var items []string
	err := json.Unmarshal([]byte(s.ForEach), &items)
	return items, err == nil
}

// loopValues returns what a loop can go through. A list that is written out has an option of its own.
func loopValues(values []flow.Value, s *flow.Step) []flow.Value {
	chosen := s.ForEach
	if _, typed := typedItems(s); typed {
		chosen = ""
	}
	return offered(values, chosen, flow.List, flow.Text)
}

// readShape reads the rows of fields. A shape that is not of fields is kept unless there are some.
func readShape(r ui.Request) (*flow.Shape, error) {
	var fields []string
	for i, name := range r.Form["field"] {
		name = identifier(name)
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

// What the menus of a step's form offer.
var (
	fieldTypes = []ui.Option{
		{Value: "text", Label: "a text"},
		{Value: "number", Label: "a number"},
		{Value: "boolean", Label: "yes or no"},
		{Value: "[text]", Label: "a list of texts"},
		{Value: "[number]", Label: "a list of numbers"},
	}
	afterTimeout = []ui.Option{{Value: flow.End, Label: "End the run"}, {Value: flow.Continue, Label: "Go on"}}
	afterReject  = []ui.Option{{Value: flow.End, Label: "End the run"}, {Value: flow.Continue, Label: "Go on, with no text"}}
)

// withChosen adds the chosen value to a dropdown's options, if they lack it.
func withChosen(chosen string, options []ui.Option) []ui.Option {
	if slices.ContainsFunc(options, func(o ui.Option) bool { return o.Value == chosen }) {
		return options
	}
	return append(slices.Clone(options), ui.Option{Value: chosen, Label: cmp.Or(chosen, "Choose one")})
}

// agentOptions names an agent by its id only if it is a colleague's, and its name is another's too.
func (v editorView) agentOptions() []ui.Option {
	var options []ui.Option
	for _, a := range v.Agents {
		option := ui.Option{Value: a.Name, Label: a.Name}
		hasNamesake := slices.ContainsFunc(v.Agents, func(other roster.Listed) bool {
			return other.ID != a.ID && strings.EqualFold(other.Name, a.Name)
		})
		if hasNamesake && a.OwnerID != v.OwnerID {
			option = ui.Option{Value: a.ID, Label: a.Name + ", by " + a.OwnerName}
		}
		if v.Step != nil && v.Program.Agents[v.Step.Agent] == a.ID { // the step keeps its own word for it
			option.Value = v.Step.Agent
		}
		options = append(options, option)
	}
	return options
}

func (v editorView) channelOptions() []ui.Option {
	options := []ui.Option{{Value: "", Label: "An e-mail address"}}
	for _, c := range v.Channels {
		option := ui.Option{Value: c.Name, Label: "The channel " + c.Name}
		if v.Program.Targets[v.Step.ID].Channel == c.ID { // the step keeps its own word for it
			option.Value = v.Step.Channel
		}
		options = append(options, option)
	}
	return withChosen(v.Step.Channel, options)
}

// An approverChoice is one box to tick.
type approverChoice struct {
	Word, Label string
	Ticked      bool
}

// approverChoices returns the owner, then those whom the step names, and then all others who could approve.
func (v editorView) approverChoices() []approverChoice {
	choices := []approverChoice{{Word: flow.Owner, Label: "The workflow's owner, " + v.Trigger.OwnerName}}
	named := map[string]bool{v.OwnerID: true}
	for _, word := range v.Step.Approvers {
		if strings.EqualFold(word, flow.Owner) {
			choices[0].Ticked = true
			continue
		}
		p, _ := org.Find(v.People, word) // a word for nobody stays, until it is unticked
		choices = append(choices, approverChoice{Word: word, Label: cmp.Or(p.Name, word), Ticked: true})
		named[p.ID] = true
	}
	for _, p := range v.People {
		if !named[p.ID] && p.Active && p.Role.May(org.Work) {
			choices = append(choices, approverChoice{Word: v.wordFor(p), Label: p.Name})
		}
	}
	return choices
}

// wordFor returns how a step names a person: by name, unless that could mean someone else.
func (v editorView) wordFor(p org.Person) string {
	_, err := org.Find(v.People, p.Name)
	if err != nil || strings.EqualFold(p.Name, flow.Owner) {
		return cmp.Or(p.Email, p.ID)
	}
	return p.Name
}
