package workflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"remit/internal/automation/workflow/flow"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
	"remit/internal/work/run"
)

// A State is how far one pass through a step has come. It can also be that of its run's end.
type State string

// The states. Rejected and TimedOut are ends of an approval.
const (
	Running   State = "running"
	Waiting   State = "waiting"
	Succeeded State = "succeeded"
	Rejected  State = "rejected"
	TimedOut  State = "timed_out"
)

const (
	// MaxPasses bounds the steps that one run goes through.
	MaxPasses = 10_000
	// batch is how many steps that wait for nothing share a commit.
	batch = 64
)

// A machine works on a run until that ends or waits.
//
// What it decides is pending until flush, and so is worked out anew after a crash. It flushes only
// when the innermost open step has not yet had any effect, or can find its own place: so the
// open rows always say where to go on, and a step that has ended never runs again.
type machine struct {
	*Runner
	*loaded
	runRow
	run run.Run

	resume  []Pass // the open steps that it has not yet gone back into, the outermost first
	last    int64  // the number of the latest step
	inLoops []*looping

	pending map[passKey]*Pass
	effects []func(*store.Tx) error
}

type passKey struct{ stepID, passes string }

// A halt is an error that ends the machine's work before the workflow's end: the run waits, fails or is stopped.
type halt struct{ run.Outcome }

func (h halt) Error() string { return h.Detail }

var errWait = halt{run.Outcome{State: run.Waiting}}

func fail(s *flow.Step, format string, args ...any) halt {
	detail := "The step " + s.ID + " failed. " + text.Sentence(fmt.Sprintf(format, args...))
	return halt{run.Outcome{State: run.Failed, Cause: run.StepFailed, Detail: detail}}
}

// Step works on a workflow's run until it ends or waits.
func (ws *Runner) Step(ctx context.Context, r run.Run) (run.Outcome, error) {
	m := &machine{Runner: ws, run: r, pending: map[passKey]*Pass{}}
	if err := m.load(ctx); err != nil {
		return run.Outcome{}, err
	}
	if allEnded := m.last > 0 && len(m.resume) == 0; allEnded { // only the run's own end was not committed
		return run.Outcome{State: run.Succeeded}, nil
	}
	out, err := m.runSteps(ctx)
	if err != nil {
		return run.Outcome{}, err
	}
	if err := m.flush(ctx); err != nil {
		return run.Outcome{}, err
	}
	return out, nil
}

func (m *machine) runSteps(ctx context.Context) (run.Outcome, error) {
	err := m.block(ctx, m.Steps)
	if h, halted := errors.AsType[halt](err); halted {
		return h.Outcome, nil
	}
	if err != nil {
		return run.Outcome{}, err
	}
	if err := m.finish(ctx); err != nil {
		return run.Outcome{}, err
	}
	return run.Outcome{State: run.Succeeded}, nil
}

// load finds the run's program, and its place in it.
func (m *machine) load(ctx context.Context) (err error) {
	q := on(m.db.Read)
	m.runRow, err = q.getRun(ctx, m.run.ID)
	if err != nil {
		return fmt.Errorf("reading the workflow's run: %w", err)
	}
	m.loaded, err = m.programs.load(ctx, m.db.Read, m.WorkflowID, m.Version)
	if err != nil {
		return err
	}
	m.resume, err = q.openPasses(ctx, m.RunID)
	if err != nil {
		return fmt.Errorf("reading the run's open steps: %w", err)
	}
	m.last, err = q.lastNumber(ctx, m.RunID)
	if err != nil {
		return fmt.Errorf("counting the run's steps: %w", err)
	}
	return nil
}

// finish keeps the last step's output as the run's.
func (m *machine) finish(ctx context.Context) error {
	output, err := m.outputOf(ctx, m.Steps, "")
	if err != nil && !errors.Is(err, errTooLong) {
		return err
	}
	m.effects = append(m.effects, func(tx *store.Tx) error {
		return on(tx).finishRun(ctx, finishRunParams{m.RunID, text.Cut(output, flow.MaxText)})
	})
	return nil
}

// block works through steps, from the one that is open if there is one.
func (m *machine) block(ctx context.Context, steps []*flow.Step) error {
	for _, s := range steps {
		if len(m.resume) > 0 && m.resume[0].StepID != s.ID {
			continue
		}
		p, err := m.enter(ctx, s)
		if err != nil {
			return blame(ctx, s, err)
		}
		if err := m.do(ctx, s, p); err != nil {
			return blame(ctx, s, err)
		}
		p.DueAt, p.EndedAt = store.Time{}, store.Now()
		if p.State == Running || p.State == Waiting {
			p.State = Succeeded
		}
		m.save(p)
	}
	return nil
}

// blame makes a faulty expression or a refusal the step's failure. Any other error stays as it is.
func blame(ctx context.Context, s *flow.Step, err error) error {
	if wrong, ok := errors.AsType[*flow.Error](err); ok && ctx.Err() == nil {
		return fail(s, "%v", wrong)
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return fail(s, "%s", refusal.Sentences())
	}
	return err
}

// enter goes back into the step that is open, or else begins a pass through this one.
func (m *machine) enter(ctx context.Context, s *flow.Step) (*Pass, error) {
	if len(m.resume) > 0 {
		p := &m.resume[0]
		m.resume = m.resume[1:]
		return p, nil
	}
	m.last++
	p := &Pass{
		RunID: m.RunID, Number: m.last, StepID: s.ID, Passes: m.passes(),
		State: Running, Epoch: m.run.Epoch, StartedAt: store.Now(),
	}
	m.save(p)
	if len(m.pending) >= batch {
		if err := m.flush(ctx); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (m *machine) do(ctx context.Context, s *flow.Step, p *Pass) error {
	if p.Number > MaxPasses {
		return fail(s, "a run goes through at most %d steps", MaxPasses)
	}
	switch s.Kind {
	case flow.Agent:
		return m.ask(ctx, s, p)
	case flow.Approval:
		return m.approve(ctx, s, p)
	case flow.Deliver:
		return m.deliver(ctx, s, p)
	case flow.Branch:
		return m.branch(ctx, s, p)
	case flow.Loop:
		return m.loop(ctx, s, p)
	}
	return fail(s, "its kind %q is unknown", s.Kind)
}

// save has the next flush store a step as it is by then.
func (m *machine) save(p *Pass) { m.pending[passKey{p.StepID, p.Passes}] = p }

// flush commits the pending effects and steps together.
func (m *machine) flush(ctx context.Context) error {
	if len(m.pending)+len(m.effects) == 0 {
		return nil
	}
	err := run.Checkpoint(ctx, m.db, m.run, func(tx *store.Tx) error {
		for _, effect := range m.effects {
			if err := effect(tx); err != nil {
				return err
			}
		}
		for _, p := range slices.SortedFunc(maps.Values(m.pending), func(a, b *Pass) int { return int(a.Number - b.Number) }) {
			if err := on(tx).putPass(ctx, putPassParams(*p)); err != nil {
				return fmt.Errorf("saving the step %s: %w", p.StepID, err)
			}
		}
		announce(ctx, tx, m.run)
		return nil
	})
	clear(m.pending)
	m.effects = nil
	return err
}

// commit flushes with one more effect.
func (m *machine) commit(ctx context.Context, p *Pass, effect func(*store.Tx) error) error {
	m.save(p)
	m.effects = append(m.effects, effect)
	return m.flush(ctx)
}
