package flow

import (
	"regexp"
	"slices"
	"strings"
)

const (
	maxID        = 40
	maxApprovers = 50
)

var validID = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// check finds what is missing from the steps, and what their expressions cannot mean.
func check(d Definition) []Fault {
	c := newChecker(d)
	c.visit = func(s *Step, sc scope) {
		c.id(s)
		c.fields(s, sc)
	}
	c.block(d.Steps, scope{checker: c})
	return c.faults
}

// A checker walks the steps in order, and keeps track of which can have run.
type checker struct {
	byRef    map[string]*Step
	earlier  map[*Step]bool
	elseward map[*Step]bool // in the other arm of a branch that the walk is in
	visit    func(*Step, scope)
	spent    int // the bytes of expressions that CEL has read
	faults   []Fault
}

func newChecker(d Definition) *checker {
	c := &checker{byRef: map[string]*Step{}, earlier: map[*Step]bool{}, elseward: map[*Step]bool{}}
	for s := range All(d.Steps) {
		if c.byRef[s.Ref()] == nil {
			c.byRef[s.Ref()] = s
		}
	}
	return c
}

func (c *checker) fault(s *Step, key, format string, args ...any) {
	c.faults = append(c.faults, s.Fault(key, format, args...))
}

func (c *checker) block(steps []*Step, sc scope) {
	for _, s := range steps {
		sc.step = s
		c.visit(s, sc)
		c.block(s.Then, sc)
		for taken := range All(s.Then) {
			c.elseward[taken] = true
		}
		c.block(s.Else, sc)
		for taken := range All(s.Then) {
			delete(c.elseward, taken)
		}
		if s.Kind == Loop {
			c.block(s.Do, sc.inside(s))
		}
		c.earlier[s] = true
	}
}

func (c *checker) id(s *Step) {
	switch first := c.byRef[s.Ref()]; {
	case s.ID == "":
		c.fault(s, "id", "a step needs an id")
	case len(s.ID) > maxID || !validID.MatchString(s.ID) || slices.Contains(keywords, s.ID):
		c.fault(s, "id", "an id is a letter, and then letters, digits, - and _, %d in all at most, and none of %s",
			maxID, strings.Join(keywords, ", "))
	case first != s:
		c.fault(s, "id", "the step on line %d has this id already", first.lines[""])
	}
}

func (c *checker) fields(s *Step, sc scope) {
	need := func(holds bool, key, message string) {
		if !holds {
			c.fault(s, key, "%s", message)
		}
	}
	switch s.Kind {
	case Agent:
		need(s.Agent != "", "agent", "it names no agent")
		need(s.Prompt != "", "prompt", "it needs a prompt")
		c.template(sc, "prompt", s.Prompt)
	case Branch:
		need(s.If != "", "if", "a branch needs a condition")
		need(len(s.Then)+len(s.Else) > 0, "then", "a branch needs at least one step")
		c.expression(sc, "if", s.If, Boolean)
	case Loop:
		need((s.ForEach == "") != (s.While == ""), "while", "a loop needs either a list (for_each) or a condition (while)")
		wroteMax := s.lines["max"] > 0 && !absent(valueOf(s.node, "max")) // a wrong one has its own fault
		need(s.Max != 0 || wroteMax, "max", "a loop needs a maximum number of passes (max)")
		need(len(s.Do) > 0, "do", "a loop needs at least one step")
		c.expression(sc, "for_each", s.ForEach, List, Text)
		c.expression(sc.inside(s), "while", s.While, Boolean)
	case Approval:
		need(len(s.Approvers) > 0 && len(s.Approvers) <= maxApprovers, "approvers", "it needs from 1 to 50 approvers")
		need(s.Show != "", "show", "it needs a text to show")
		c.template(sc, "show", s.Show)
	case Deliver:
		need((s.Email == "") != (s.Channel == ""), "deliver", "it needs either an e-mail address or a channel")
		need(!strings.Contains(s.Email+s.Channel, "{{"), "deliver", "a recipient is written out, since only a person sets it")
		need(s.Text != "", "text", "it needs a text")
		c.template(sc, "subject", s.Subject)
		c.template(sc, "text", s.Text)
	}
}

func (c *checker) template(sc scope, key, source string) {
	if len(source) > MaxText {
		c.fault(sc.step, key, "a text holds at most %d KiB", MaxText>>10)
		return
	}
	pieces, err := split(source)
	if err != nil {
		c.fault(sc.step, key, "%v", err)
	}
	for _, p := range pieces {
		if _, err := sc.shapeOf(p.expression); p.expression != "" && err != nil {
			c.fault(sc.step, key, "{{ %.80s }}: %v", p.expression, err)
			return
		}
	}
}

func (c *checker) expression(sc scope, key, source string, wanted ...Type) {
	if source == "" {
		return
	}
	switch shape, err := sc.shapeOf(source); {
	case err != nil && strings.HasPrefix(source, "{{"):
		c.fault(sc.step, key, "%s is an expression already, so leave out {{ and }}", key)
	case err != nil:
		c.fault(sc.step, key, "%s: %v", key, err)
	case shape.Type == Any || slices.Contains(wanted, shape.Type):
	case wanted[0] == Boolean:
		c.fault(sc.step, key, "a condition must be true or false, and this is %s", shape.Type)
	default:
		c.fault(sc.step, key, "for_each takes a list, or a text with an item on each line, and this is %s", shape.Type)
	}
}
