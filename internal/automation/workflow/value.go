package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/internal/automation/workflow/flow"
	"remit/internal/storage/store"
)

var errTooLong = &flow.Error{
	Expression: "output", Err: fmt.Errorf("a loop's passes together give more than %d KiB", flow.MaxText>>10),
}

// lookup gives expressions their values. It reads a step only when one names it.
func (m *machine) lookup(ctx context.Context) flow.Lookup {
	return func(name string) (any, bool, error) {
		if rest, ok := strings.CutPrefix(name, "steps."); ok {
			ref, field, _ := strings.Cut(rest, ".")
			if s := m.byRef[ref]; s != nil && slices.Contains(fields, field) {
				value, err := m.valueOf(ctx, s, field)
				return value, true, err
			}
		}
		switch name {
		case "input":
			return m.Input, true, nil
		case "input_json":
			value, err := flow.Decode(m.Input)
			if err != nil {
				return nil, true, &flow.Error{Expression: name, Err: errors.New("the run's input is not JSON")}
			}
			return value, true, nil
		}
		for _, l := range slices.Backward(m.inLoops) {
			switch {
			case name == "pass", name == "item" && l.step.ForEach != "":
				return l.value(name), true, nil
			case name == "previous":
				output, err := m.outputOf(ctx, l.step.Do, within(l.pass.Passes, l.ended))
				return output, true, err
			}
		}
		return nil, false, nil
	}
}

var fields = []string{"output", "ran", "json", "approved", "timed_out", "reason", "passes", "pass", "item"}

func (l *looping) value(field string) any {
	if field == "item" {
		return l.items[l.ended]
	}
	return l.ended + 1
}

func (m *machine) valueOf(ctx context.Context, s *flow.Step, field string) (any, error) {
	if l := m.looping(s); l != nil {
		return l.value(field), nil
	}
	passes, err := m.passesOf(ctx, s)
	if err != nil {
		return nil, err
	}
	if field == "output" {
		return m.outputOf(ctx, []*flow.Step{s}, passes)
	}
	p, err := m.find(ctx, s, passes)
	if err != nil {
		return nil, err
	}
	ran := p.Number > 0
	switch field {
	case "ran":
		return ran, nil
	case "json":
		if !ran {
			return s.Shape.Zero(), nil
		}
		return flow.Decode(p.Output)
	case "approved":
		return p.State == Succeeded, nil
	case "timed_out":
		return p.State == TimedOut, nil
	case "reason":
		return m.reasonOf(ctx, p)
	case "passes":
		return p.Rounds, nil
	}
	return false, nil // the pass or the item of a loop that has ended, which the checks let no version name
}

func (m *machine) looping(s *flow.Step) *looping {
	if i := slices.IndexFunc(m.inLoops, func(l *looping) bool { return l.step == s }); i >= 0 {
		return m.inLoops[i]
	}
	return nil
}

// passesOf names the pass of a step that expressions see: the present one of each loop around it,
// or the last of one that has ended.
func (m *machine) passesOf(ctx context.Context, s *flow.Step) (string, error) {
	passes := ""
	for _, around := range m.loops[s] {
		if l := m.looping(around); l != nil {
			passes = within(passes, l.pass.Rounds)
			continue
		}
		p, err := m.find(ctx, around, passes)
		if err != nil {
			return "", err
		}
		passes = within(passes, p.Rounds)
	}
	return passes, nil
}

// find returns the zero value for a step that has not run in that pass.
func (m *machine) find(ctx context.Context, s *flow.Step, passes string) (*Pass, error) {
	if p := m.pending[passKey{s.ID, passes}]; p != nil {
		return p, nil
	}
	p, err := on(m.db.Read).findPass(ctx, findPassParams{m.RunID, s.ID, passes})
	if store.Missing(err) {
		return new(Pass), nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the step %s: %w", s.ID, err)
	}
	return &p, nil
}

// outputOf returns the output of the last of some steps. A branch's is that of the side that it
// took, and a loop's that of each of its passes, with a blank line between them. With errTooLong it returns the start.
func (m *machine) outputOf(ctx context.Context, steps []*flow.Step, passes string) (string, error) {
	if len(steps) == 0 {
		return "", nil
	}
	s := steps[len(steps)-1]
	p, err := m.find(ctx, s, passes)
	if err != nil {
		return "", err
	}
	switch {
	case p.Number == 0:
		return "", nil
	case s.Kind == flow.Branch:
		return m.outputOf(ctx, armOf(s, p), passes)
	case s.Kind != flow.Loop:
		return p.Output, nil
	}
	var all strings.Builder
	for pass := range p.Rounds {
		one, err := m.outputOf(ctx, s.Do, within(passes, pass+1))
		if one != "" && all.Len() > 0 {
			all.WriteString("\n\n")
		}
		all.WriteString(one)
		if all.Len() > flow.MaxText {
			return all.String(), errTooLong
		}
		if err != nil {
			return "", err
		}
	}
	return all.String(), nil
}
