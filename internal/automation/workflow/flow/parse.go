package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"remit/internal/lib/text"
)

// defaultHours is how long an approval waits unless it says otherwise.
const defaultHours = 7 * 24

// Parse reads a draft, and finds all of its faults that do not depend on who and what exists.
// Its error, also a Fault, is for a source that is not YAML or is past a limit.
func Parse(source string) (d Definition, _ []Fault, err error) {
	d.root, err = document(source)
	if err != nil {
		return d, nil, err
	}
	top := d.root.Content[0]
	if top.Kind != yaml.MappingNode {
		return d, nil, Fault{Line: top.Line, Message: "a workflow starts with “name:” and “steps:”"}
	}
	p := new(parser)
	whole := reading{p, &Step{lines: map[string]int{"": top.Line}}}
	whole.mapping(top, "a workflow", map[string]field{
		"name": whole.text(&d.Name), "description": whole.text(&d.Description), "steps": whole.steps(&d.Steps, 1),
	})
	if p.refusal != nil {
		return d, nil, p.refusal
	}
	d.Name = strings.Join(strings.Fields(d.Name), " ")
	if d.Name == "" {
		whole.fault("name", "a workflow needs a name")
	}
	if len(d.Steps) == 0 {
		whole.fault("steps", "a workflow needs at least one step")
	}
	return d, Sorted(append(p.faults, check(d)...)), nil
}

type parser struct {
	count   int
	faults  []Fault
	refusal error
}

// A reading reads the keys of one step.
type reading struct {
	*parser
	step *Step
}

// A field reads the value of one key.
type field func(key string, value *yaml.Node)

func (r reading) fault(key, format string, args ...any) {
	r.faults = append(r.faults, r.step.Fault(key, format, args...))
}

func (r reading) mapping(n *yaml.Node, what string, fields map[string]field) {
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := text.Shorten(pair[0].Value, 60)
		r.step.lines[key] = pair[0].Line
		switch read, known := fields[key]; {
		case key == "<<":
			r.fault(key, "merging with << is not supported: write the keys out")
		case !known:
			r.fault(key, "%s has no key %q%s", what, key, Suggest(key, slices.Sorted(maps.Keys(fields))))
		case seen[key]:
			r.fault(key, "%s is given twice", key)
		case !absent(pair[1]):
			read(key, pair[1])
		}
		seen[key] = true
	}
}

// text takes a scalar as it is written, so that 007 and no stay what they look like.
func (r reading) text(to *string) field {
	return func(key string, n *yaml.Node) {
		switch {
		case n.Kind != yaml.ScalarNode:
			r.fault(key, "%s must be a text; one that starts with “{{” or “[” needs quotes around it", key)
		case !strings.HasPrefix(n.Tag, "!!"):
			r.fault(key, "YAML reads a leading “!” as a tag: put quotes around the value of %s", key)
		case n.Value != text.Storable(n.Value):
			r.fault(key, "%s holds a character that is not text", key)
		default:
			*to = strings.TrimSpace(n.Value)
		}
	}
}

func (r reading) texts(to *[]string) field {
	return func(key string, n *yaml.Node) {
		items := n.Content
		if n.Kind != yaml.SequenceNode {
			items = []*yaml.Node{n}
		}
		*to = make([]string, len(items))
		for i, item := range items {
			r.text(&(*to)[i])(key, item)
		}
	}
}

func (r reading) number(to *int, most int) field {
	return func(key string, n *yaml.Node) {
		value, err := strconv.Atoi(n.Value)
		*to = value
		if err != nil || value < 1 || value > most {
			r.fault(key, "%s must be a whole number from 1 to %d", key, most)
		}
	}
}

func (r reading) choice(to *string, choices ...string) field {
	return func(key string, n *yaml.Node) {
		*to = strings.ToLower(n.Value)
		if !slices.Contains(choices, *to) {
			r.fault(key, "%s must be %s", key, strings.Join(choices, " or "))
		}
	}
}

// list takes an expression, or a list of texts that is written out.
func (r reading) list(to *string) field {
	return func(key string, n *yaml.Node) {
		if n.Kind != yaml.SequenceNode {
			r.text(to)(key, n)
			return
		}
		var items []string
		r.texts(&items)(key, n)
		literal, _ := json.Marshal(items) // texts always have a JSON form, and CEL reads it
		*to = string(literal)
	}
}

func (r reading) within(fields map[string]field) field {
	return func(key string, n *yaml.Node) {
		if n.Kind != yaml.MappingNode {
			r.fault(key, "%s takes the keys %s", key, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
			return
		}
		r.mapping(n, key, fields)
	}
}

func (r reading) steps(to *[]*Step, depth int) field {
	return func(key string, n *yaml.Node) {
		if n.Kind != yaml.SequenceNode {
			r.fault(key, "%s must be a list of steps, each starting with “- id:”", key)
			return
		}
		for _, item := range n.Content {
			r.count++
			switch {
			case r.refusal != nil:
				return
			case r.count > MaxSteps:
				r.refusal = Fault{Line: item.Line, Message: fmt.Sprintf("a workflow has at most %d steps", MaxSteps)}
			case depth > MaxDepth:
				r.refusal = Fault{Line: item.Line, Message: fmt.Sprintf("steps have at most %d levels of nesting", MaxDepth)}
			default:
				s := &Step{Number: r.count, node: item, list: n, lines: map[string]int{"": item.Line}}
				*to = append(*to, s)
				reading{r.parser, s}.read(depth)
			}
		}
	}
}

// kindKeys holds the keys that give a step its kind. The first that it has counts.
// Those on the second line only hint at a kind, so that a step which lacks its main key is told so.
var kindKeys = []struct {
	key  string
	kind Kind
}{
	{"agent", Agent}, {"if", Branch}, {"for_each", Loop}, {"while", Loop}, {"approval", Approval}, {"deliver", Deliver},
	{"prompt", Agent}, {"then", Branch}, {"do", Loop},
}

func (r reading) read(depth int) {
	s := r.step
	if s.node.Kind != yaml.MappingNode {
		r.fault("", "a step has an id, and one of agent, if, for_each, while, approval and deliver")
		return
	}
	if id := valueOf(s.node, "id"); id != nil { // so that every fault can name it
		s.ID = text.Shorten(id.Value, 2*maxID)
	}
	for _, k := range kindKeys {
		if s.Kind == "" && valueOf(s.node, k.key) != nil {
			s.Kind = k.kind
		}
	}
	starter := "true"
	fields := map[string]field{"id": func(string, *yaml.Node) {}}
	switch s.Kind {
	case Agent:
		fields["agent"], fields["prompt"], fields["shape"] = r.text(&s.Agent), r.text(&s.Prompt), r.shape(&s.Shape)
	case Branch:
		fields["if"], fields["then"], fields["else"] = r.text(&s.If), r.steps(&s.Then, depth+1), r.steps(&s.Else, depth+1)
	case Loop:
		fields["for_each"], fields["while"] = r.list(&s.ForEach), r.text(&s.While)
		fields["max"], fields["do"] = r.number(&s.Max, MaxPasses), r.steps(&s.Do, depth+1)
	case Approval:
		s.Quorum = 1
		s.Hours = defaultHours
		s.OnTimeout = End
		s.OnReject = End
		fields["approval"] = r.within(map[string]field{
			"approvers": r.texts(&s.Approvers), "quorum": r.number(&s.Quorum, maxApprovers),
			"allow_starter": r.choice(&starter, "true", "false"),
			"show":          r.text(&s.Show), "hours": r.number(&s.Hours, MaxHours),
			"on_timeout": r.choice(&s.OnTimeout, End, Continue), "on_reject": r.choice(&s.OnReject, End, Continue),
		})
	case Deliver:
		fields["deliver"] = r.within(map[string]field{
			"email": r.text(&s.Email), "channel": r.text(&s.Channel), "subject": r.text(&s.Subject), "text": r.text(&s.Text),
		})
	default:
		for _, k := range kindKeys {
			fields[k.key] = nil
		}
		r.fault("", "a step needs one of agent, if, for_each, while, approval and deliver")
	}
	r.mapping(s.node, cmp.Or(nouns[s.Kind], "a step"), fields)
	s.NoStarter = starter != "true"
}

var nouns = map[Kind]string{
	Agent: "an agent step", Branch: "a branch", Loop: "a loop", Approval: "an approval step", Deliver: "a delivery step",
}
