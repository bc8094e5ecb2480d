package workflow

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"remit/internal/automation/workflow/flow"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// branch keeps its decision as its input.
func (m *machine) branch(ctx context.Context, s *flow.Step, p *Pass) error {
	if p.Input == "" {
		holds, err := m.Holds(ctx, s.If, m.lookup(ctx))
		if err != nil {
			return err
		}
		p.Input = strconv.FormatBool(holds)
		m.save(p)
	}
	return m.block(ctx, armOf(s, p))
}

func armOf(s *flow.Step, p *Pass) []*flow.Step {
	if p.Input == "true" {
		return s.Then
	}
	return s.Else
}

// A looping is a loop that the run is in.
type looping struct {
	step  *flow.Step
	pass  *Pass
	items []any
	// ended is how many of its passes have. The step's Rounds counts the one under way too.
	ended int64
}

// passes names the present pass of each loop.
func (m *machine) passes() string {
	if len(m.inLoops) == 0 {
		return ""
	}
	inner := m.inLoops[len(m.inLoops)-1].pass
	return within(inner.Passes, inner.Rounds)
}

func within(passes string, pass int64) string {
	return strings.TrimPrefix(passes+"."+strconv.FormatInt(pass, 10), ".")
}

// loop keeps its list as its input, so that every pass goes over the same one.
func (m *machine) loop(ctx context.Context, s *flow.Step, p *Pass) error {
	items, err := m.itemsOf(ctx, s, p)
	if err != nil {
		return err
	}
	l := &looping{step: s, pass: p, items: items}
	m.inLoops = append(m.inLoops, l)
	defer func() { m.inLoops = m.inLoops[:len(m.inLoops)-1] }()
	for {
		if len(m.resume) == 0 { // otherwise it goes back into the pass that was under way
			l.ended = p.Rounds
			again, err := m.again(ctx, l)
			if err != nil {
				return err
			}
			if !again {
				return nil
			}
			p.Rounds++
			m.effects = append(m.effects, func(tx *store.Tx) error {
				return on(tx).countRounds(ctx, countRoundsParams{p.RunID, p.Number, p.Rounds})
			})
		}
		l.ended = p.Rounds - 1
		if err := m.block(ctx, s.Do); err != nil {
			return err
		}
	}
}

func (m *machine) itemsOf(ctx context.Context, s *flow.Step, p *Pass) ([]any, error) {
	if s.ForEach == "" {
		return nil, nil
	}
	if p.Input == "" {
		list, count, err := m.Items(ctx, s.ForEach, m.lookup(ctx))
		if err != nil {
			return nil, err
		}
		if count > s.Max {
			return nil, fail(s, "its list has %s, and its maximum is %d", text.Count(count, "item"), s.Max)
		}
		p.Input = list
		m.save(p)
	}
	list, err := flow.Decode(p.Input)
	if err != nil {
		return nil, fmt.Errorf("reading the list of the step %s: %w", s.ID, err)
	}
	items, _ := list.([]any) // Items has written it
	return items, nil
}

func (m *machine) again(ctx context.Context, l *looping) (bool, error) {
	if l.step.ForEach != "" {
		return l.pass.Rounds < int64(len(l.items)), nil
	}
	holds, err := m.Holds(ctx, l.step.While, m.lookup(ctx))
	if err != nil {
		return false, err
	}
	if holds && l.pass.Rounds == int64(l.step.Max) {
		l.pass.Detail = fmt.Sprintf("Its condition still held after its maximum of %d, and the run went on.", l.step.Max)
		return false, nil
	}
	return holds, nil
}
