package record

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/tools/record/sheet"
	"remit/internal/work/chat"
	"remit/internal/work/tool"
)

// Tools returns the tools through which agents use records.
func (rs *Records) Tools() []tool.Tool {
	return rs.withoutPersonalData(slices.Concat(rs.readTools(), rs.writeTools(), rs.publishTools(), rs.modelTools()))
}

// A job is one call of a tool, being planned.
type job struct {
	desk
	rs   *Records
	env  tool.Env
	in   policy.Environment // that the call concerns
	name string             // of the tool
}

// args know the environment that they concern.
type args interface{ environment() policy.Environment }

// In is the part of a tool's arguments that names the environment.
type In struct {
	Environment policy.Environment `json:"environment,omitempty" jsonschema:"dev (the draft) if left out, preview or live"`
}

func (in In) environment() policy.Environment { return in.Environment }

type inDraft struct{}

func (inDraft) environment() policy.Environment { return policy.Dev }

// errBarred carries a refusal that makes a call denied, and not invalid.
type errBarred struct{ error }

// define makes a tool. It reads nothing of an environment that is closed to the call, so no error can tell of it.
func define[A args](rs *Records, name, description string, hints tool.Annotations, prepare func(context.Context, job, A) (tool.Plan, error)) tool.Tool {
	return tool.Typed(tool.Spec{Name: name, Description: description, Annotations: hints}, func(ctx context.Context, env tool.Env, a A) (p tool.Plan, err error) {
		j := job{rs: rs, env: env, name: name}
		j.in, err = environment(a.environment())
		if err == nil {
			err = j.enter(ctx)
		}
		if err == nil {
			p, err = prepare(ctx, j, a)
		}
		if barred, ok := errors.AsType[errBarred](err); ok {
			p, err = tool.Plan{Barred: worded(barred.error).Error()}, nil
		}
		p.Environment, p.KeepsFiles = j.in, true
		return p, worded(err)
	})
}

func (j *job) enter(ctx context.Context) error {
	who, err := org.AgentOf(ctx, j.rs.db.Read, j.env.PersonID)
	if err == nil {
		j.desk, err = openDesk(ctx, j.rs.db.Read, who, j.env.WorkspaceID)
	}
	if err == nil && len(j.env.Scope.Roots) == 0 {
		err = fault.Invalid("this agent was started outside any workspace, so it has no records")
	}
	j.runID, j.closed = j.env.RunID, j.env.Closed
	return cmp.Or(err, j.reaches(j.in), j.assume(j.env.Ahead))
}

func (j job) reaches(env policy.Environment) error {
	if slices.Contains(j.env.Closed, env) {
		return errBarred{fmt.Errorf("The grant does not name the environment %s.", env)} //nolint:revive,staticcheck // it is shown as a sentence
	}
	return nil
}

// writes bars the call unless the person may change its environment.
func (j job) writes() error {
	if err := j.mayWrite(j.in); err != nil {
		return errBarred{err}
	}
	return nil
}

// worded adds a fault's hint to its text, which is all that the model gets.
func worded(err error) error {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return errors.New(f.Sentences())
	}
	return err
}

func result(text string, err error) tool.Result {
	if err != nil {
		return tool.Failure(worded(err))
	}
	return tool.Result{Text: text}
}

func (j job) finding(class policy.Class, subject, words string) policy.Finding {
	operation := j.name + " " + string(j.in)
	return policy.Finding{Class: class, Action: policy.Run, Target: strings.TrimSpace(operation + " " + subject), Wider: operation, Text: words}
}

// reading plans a call that changes no record.
func (j job) reading(verb, subject string, read func(context.Context) (string, error)) tool.Plan {
	return tool.Plan{
		Findings: []policy.Finding{j.finding(policy.Routine, subject, fmt.Sprintf("reads %s in %s", subject, Place(j.in)))},
		Preview:  tool.Preview{Verb: verb, Subject: subject + " · " + string(j.in)},
		Run:      func(ctx context.Context) tool.Result { return result(read(ctx)) },
	}
}

// writing plans changes. Outside the draft they are publish as well as their own class, and so is a new link between tables.
func (j job) writing(ctx context.Context, verb string, class policy.Class, changes ...change) (p tool.Plan, err error) {
	if err := j.writes(); err != nil {
		return p, err
	}
	p = tool.Plan{Version: digestOf(changes), Leaves: map[string]tool.File{}, Preview: tool.Preview{Verb: verb}}
	var names []string
	for _, c := range changes {
		diff, err := j.show(ctx, c, changes)
		if err != nil {
			return p, err
		}
		p.Preview.Changes, names = append(p.Preview.Changes, diff), append(names, diff.Record)
		p.Findings = append(p.Findings, j.findings(class, c, diff.Record)...)
		if c.rows == nil || c.after.Grid.Rows == 0 { // rows that are still to be staged cannot be assumed
			left, _ := json.Marshal(state{c.Record, c.Environment, c.after}) // it holds only strings, numbers and times
			p.Leaves[aheadPrefix+c.Record.ID+":"+string(c.Environment)] = tool.File{Content: left}
		}
	}
	p.Preview.Subject = strings.Join(names, ", ") + " · " + string(j.in)
	p.Run = func(ctx context.Context) tool.Result { return result(j.commit(ctx, changes...)) }
	return p, nil
}

func (j job) findings(class policy.Class, c change, name string) (all []policy.Finding) {
	add := func(class policy.Class, words string) {
		f := j.finding(class, name, words)
		f.Versioned = true
		all = append(all, f)
	}
	what := fmt.Sprintf("the %s %s", c.Record.Kind, quote(name))
	switch {
	case c.reshapes:
		add(policy.Bulk, fmt.Sprintf("changes the columns of %s in %s", what, j.in))
	case j.in != policy.Dev && class != policy.Bulk:
	case c.Content.Absent():
		add(class, fmt.Sprintf("puts %s into %s", what, Place(j.in)))
	case c.after.Absent():
		add(class, "moves "+what+" to the bin")
	default:
		add(class, fmt.Sprintf("changes %s in %s", what, Place(j.in)))
	}
	if j.in != policy.Dev {
		add(policy.Publish, fmt.Sprintf("changes what visitors see of %s in %s", what, j.in))
	}
	for _, column := range c.after.Grid.Columns {
		if j.in == policy.Dev && column.Table != "" && !slices.ContainsFunc(c.Content.Grid.Columns, func(old sheet.Column) bool { return old.Table == column.Table }) {
			add(policy.Publish, fmt.Sprintf("links %s to another table", what))
		}
	}
	return all
}

// commit stores changes as the running call's, and tells the model of them.
func (j job) commit(ctx context.Context, changes ...change) (string, error) {
	caller := tool.CallerOf(ctx)
	m, err := chat.GetMessage(ctx, j.q, caller.MessageID)
	if err == nil {
		_, err = j.rs.commit(ctx, author{j.who, m.ConversationID, m.TurnID, caller.CallID, m.Seq}, changes...)
	}
	var told []string
	for _, c := range changes {
		r, failure := j.find(ctx, c.Record.ID)
		if c.Environment != policy.Dev {
			r.Name = cmp.Or(c.after.Name, c.Content.Name)
		}
		line := fmt.Sprintf("%s %s (%s), in %s: %s.", title(string(c.Record.Kind)), quote(r.Name), r.ID, c.Environment, c.summary)
		if c.idle() {
			line = quote(r.Name) + " was like that already, so nothing changed."
		} else if added := c.after.Grid.LastID - c.Content.Grid.LastID; added > 0 && c.Environment == j.in && c.source == 0 {
			line += fmt.Sprintf(" New rows have the ids %d to %d.", c.Content.Grid.LastID+1, c.after.Grid.LastID)
		}
		if link := j.rs.Link(r, c.Environment); link != "" {
			line += " Its link is " + link
		}
		if c.plan != nil && c.Record.Kind.isView() { // what it shows now depends on its table
			line = strings.Join(append([]string{line}, c.plan.Warnings...), " ")
		}
		told, err = append(told, line), cmp.Or(err, failure)
	}
	return strings.Join(told, "\n"), err
}
