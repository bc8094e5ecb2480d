package flow

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An Edit changes a draft's YAML in place, so that its comments stay.
type Edit func(Definition) error

// Apply returns the source with the edit made.
func (edit Edit) Apply(source string) (string, error) {
	d, _, err := Parse(source)
	if err != nil {
		return "", err
	}
	if err := edit(d); err != nil {
		return "", err
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(d.root); err != nil {
		return "", fmt.Errorf("writing the draft: %w", err)
	}
	if err := encoder.Close(); err != nil {
		return "", fmt.Errorf("writing the draft: %w", err)
	}
	return out.String(), nil
}

// New returns the source of a workflow that has no step yet.
func New(name, description string) (string, error) {
	return Describe(name, description).Apply("name:\ndescription:\nsteps: []")
}

// Describe sets the name and the description.
func Describe(name, description string) Edit {
	return func(d Definition) error {
		set(d.root.Content[0], "name", scalar(name))
		set(d.root.Content[0], "description", optional(description))
		return nil
	}
}

// A Place is after the step with that Number or, with an Arm, at the start of that list of its. The zero value is before all steps.
type Place struct {
	Number int
	Arm    string
}

var errNoStep = errors.New("the draft has no such step")

// Insert adds a step. Its id gets a number if it is taken.
func Insert(at Place, s *Step) Edit {
	return func(d Definition) error {
		taken := newChecker(d).byRef
		for id, n := s.ID, 2; taken[s.Ref()] != nil; n++ {
			s.ID = fmt.Sprintf("%s_%d", id, n)
		}
		s.node = &yaml.Node{Kind: yaml.MappingNode}
		s.write(s.node)
		return d.place(s, at)
	}
}

// place puts a step's node into the list at a place, which then has a step on each line.
func (d Definition) place(s *Step, at Place) error {
	list, index, err := d.locate(at)
	if err != nil {
		return err
	}
	list.Style = 0
	list.Content = slices.Insert(list.Content, index, s.node)
	return nil
}

func (d Definition) locate(at Place) (list *yaml.Node, index int, _ error) {
	s := d.Step(at.Number)
	switch {
	case at.Number == 0:
		return listIn(d.root.Content[0], "steps"), 0, nil
	case s != nil && at.Arm == "":
		return s.list, slices.Index(s.list.Content, s.node) + 1, nil
	case s != nil && slices.ContainsFunc(s.Arms(), func(a Arm) bool { return a.Key == at.Arm }):
		return listIn(s.node, at.Arm), 0, nil
	}
	return nil, 0, errNoStep
}

func listIn(mapping *yaml.Node, key string) *yaml.Node {
	if list := valueOf(mapping, key); list == nil || list.Kind != yaml.SequenceNode {
		set(mapping, key, &yaml.Node{Kind: yaml.SequenceNode})
	}
	return valueOf(mapping, key)
}

func onStep(number int, f func(Definition, *Step)) Edit {
	return func(d Definition) error {
		s := d.Step(number)
		if s == nil {
			return errNoStep
		}
		f(d, s)
		return nil
	}
}

// Remove takes a step out, with all that is inside it.
func Remove(number int) Edit {
	return onStep(number, func(_ Definition, s *Step) {
		s.list.Content = slices.DeleteFunc(s.list.Content, func(n *yaml.Node) bool { return n == s.node })
	})
}

// Move takes a step to a place that is not inside it.
func Move(number int, to Place) Edit {
	return func(d Definition) error {
		s := d.Step(number)
		if s == nil {
			return errNoStep
		}
		for inner := range All([]*Step{s}) {
			if inner.Number == to.Number {
				return errors.New("a step cannot be moved into itself")
			}
		}
		_ = Remove(number)(d) // it is there
		return d.place(s, to)
	}
}

// Replace gives the step with s's Number the fields of s, and keeps the steps inside it. Where its id was used, the new one is.
func Replace(s *Step) Edit {
	return onStep(s.Number, func(d Definition, old *Step) {
		if old.node.Kind != yaml.MappingNode {
			*old.node = yaml.Node{Kind: yaml.MappingNode}
		}
		s.write(old.node)
		if taken := newChecker(d).byRef; taken[old.Ref()] == old && taken[s.Ref()] == nil && validID.MatchString(s.ID) {
			rename(d.root, regexp.MustCompile(`\bsteps\.`+regexp.QuoteMeta(old.Ref())+`\.`), "steps."+s.Ref()+".")
		}
	})
}

// rename changes expressions alone, and not the words around them.
func rename(n *yaml.Node, old *regexp.Regexp, to string) {
	change := func(s string) string { return old.ReplaceAllLiteralString(s, to) }
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 && slices.Contains([]string{"if", "while", "for_each"}, n.Content[i-1].Value) {
			child.Value = change(child.Value)
		} else {
			child.Value = braced.ReplaceAllStringFunc(child.Value, change)
		}
		rename(child, old, to)
	}
}

var braced = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

// An entry is a key with its value, which is nil if the key is to be left out.
type entry struct {
	key   string
	value *yaml.Node
}

// write makes a mapping say what the step does.
func (s *Step) write(n *yaml.Node) {
	inner := func(key string, entries ...entry) entry {
		mapping := valueOf(n, key)
		if mapping == nil || mapping.Kind != yaml.MappingNode {
			mapping = &yaml.Node{Kind: yaml.MappingNode}
		}
		return entry{key, fill(mapping, entries)}
	}
	kept := func(key string) entry { return entry{key, valueOf(n, key)} }
	entries := []entry{{"id", scalar(s.ID)}}
	switch s.Kind {
	case Agent:
		entries = append(entries, entry{"agent", scalar(s.Agent)}, entry{"prompt", scalar(s.Prompt)}, entry{"shape", s.Shape.node()})
	case Branch:
		entries = append(entries, entry{"if", scalar(s.If)}, kept("then"), kept("else"))
	case Loop:
		over := entry{"for_each", scalar(s.ForEach)}
		if s.While != "" {
			over = entry{"while", scalar(s.While)}
		}
		entries = append(entries, over, entry{"max", number(s.Max)}, kept("do"))
	case Approval:
		approvers := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, word := range s.Approvers {
			approvers.Content = append(approvers.Content, scalar(word))
		}
		allowStarter := &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatBool(!s.NoStarter)}
		entries = append(entries, inner("approval",
			entry{"approvers", approvers}, entry{"quorum", number(s.Quorum)}, entry{"allow_starter", allowStarter},
			entry{"show", scalar(s.Show)}, entry{"hours", number(s.Hours)},
			entry{"on_timeout", optional(s.OnTimeout)}, entry{"on_reject", optional(s.OnReject)},
		))
	case Deliver:
		entries = append(entries, inner("deliver",
			entry{"email", optional(s.Email)}, entry{"channel", optional(s.Channel)},
			entry{"subject", optional(s.Subject)}, entry{"text", scalar(s.Text)},
		))
	}
	fill(n, entries)
}

// fill gives a mapping these entries, in this order, and no others.
func fill(mapping *yaml.Node, entries []entry) *yaml.Node {
	var content []*yaml.Node
	for _, e := range entries {
		set(mapping, e.key, e.value)
		if i := slices.Index(mapping.Content, e.value); i > 0 {
			content = append(content, mapping.Content[i-1:i+1]...)
		}
	}
	if mapping.LineComment != "" && len(content) > 1 && content[1].LineComment == "" { // it stood behind the braces, which go
		content[1].LineComment, mapping.LineComment = mapping.LineComment, ""
	}
	mapping.Style, mapping.Content = 0, content
	return mapping
}

// set gives a key a value, and keeps its comments. A nil value removes the key.
func set(mapping *yaml.Node, key string, value *yaml.Node) {
	old := valueOf(mapping, key)
	switch i := slices.Index(mapping.Content, old); {
	case old == nil && value != nil:
		mapping.Content = append(mapping.Content, scalar(key), value)
	case old != nil && value == nil:
		mapping.Content = slices.Delete(mapping.Content, i-1, i+1)
	case old != nil:
		value.LineComment, mapping.Content[i] = old.LineComment, value
	}
}

func scalar(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.TrimSpace(Tidy(s))}
	if strings.ContainsAny(n.Value, "\u0085\u2028\u2029") { // outside quotes, YAML takes them for line ends
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func optional(s string) *yaml.Node {
	if strings.TrimSpace(s) == "" {
		return nil
	}
	return scalar(s)
}

func number(n int) *yaml.Node {
	if n == 0 {
		return nil
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(n)}
}

func (s *Shape) node() *yaml.Node {
	switch {
	case s == nil:
		return nil
	case s.Type == List:
		return &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{s.Item.node()}}
	case s.Type != Object:
		return scalar(string(s.Type))
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range s.Fields {
		n.Content = append(n.Content, scalar(f.Name), f.Shape.node())
	}
	return n
}
