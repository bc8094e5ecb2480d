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

// A toolCall is one call of a record tool, while it is planned and run.
type toolCall struct {
	reader
	rs   *Records
	env  tool.Env
	in   policy.Environment // that the call concerns
	name string             // of the tool
}

// args are a tool's arguments, which know the environment that they concern.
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

// A planFunc plans one call of a tool.
type planFunc[A any] = func(context.Context, toolCall, A) (tool.Plan, error)

// define makes a tool. It reads nothing of an environment that is closed to the call, so no error can tell of it.
func define[A args](rs *Records, name, description string, hints tool.Annotations, prepare planFunc[A]) tool.Tool {
	spec := tool.Spec{Name: name, Description: description, Annotations: hints}
	return tool.Typed(spec, func(ctx context.Context, env tool.Env, a A) (tool.Plan, error) {
		in, err := environment(a.environment())
		if err != nil {
			return tool.Plan{}, worded(err)
		}
		tc, err := rs.newCall(ctx, env, in, name)
		if err != nil {
			return refusedPlan(in, err)
		}
		p, err := prepare(ctx, tc, a)
		if err != nil {
			return refusedPlan(in, err)
		}
		p.Environment = in
		p.KeepsFiles = true
		return p, nil
	})
}

// refusedPlan makes a call that is barred a denial, and any other failure an error for the model.
func refusedPlan(in policy.Environment, err error) (tool.Plan, error) {
	p := tool.Plan{Environment: in, KeepsFiles: true}
	barred, ok := errors.AsType[errBarred](err)
	if !ok {
		return p, worded(err)
	}
	p.Barred = worded(barred.error).Error()
	return p, nil
}

func (rs *Records) newCall(ctx context.Context, env tool.Env, in policy.Environment, name string) (toolCall, error) {
	who, err := org.AgentOf(ctx, rs.db.Read, env.PersonID)
	if err != nil {
		return toolCall{}, err
	}
	rd, err := newReader(ctx, rs.db.Read, who, env.WorkspaceID)
	if err != nil {
		return toolCall{}, err
	}
	if len(env.Scope.Roots) == 0 {
		return toolCall{}, fault.Invalid("this agent was started outside any workspace, so it has no records")
	}
	rd.runID = env.RunID
	rd.closed = env.Closed
	if err := rd.assume(env.Ahead); err != nil {
		return toolCall{}, err
	}
	tc := toolCall{reader: rd, rs: rs, env: env, in: in, name: name}
	if err := tc.reaches(in); err != nil {
		return toolCall{}, err
	}
	return tc, nil
}

// reaches bars the call unless its grant names that environment.
func (tc toolCall) reaches(env policy.Environment) error {
	if slices.Contains(tc.env.Closed, env) {
		//nolint:revive,staticcheck // it is shown as a sentence
		return errBarred{fmt.Errorf("The grant does not name the environment %s.", env)}
	}
	return nil
}

// writes bars the call unless the person may change its environment.
func (tc toolCall) writes() error {
	if err := tc.mayWrite(tc.in); err != nil {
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

func (tc toolCall) finding(class policy.Class, subject, words string) policy.Finding {
	operation := tc.name + " " + string(tc.in)
	return policy.Finding{
		Class:  class,
		Action: policy.Run,
		Target: strings.TrimSpace(operation + " " + subject),
		Wider:  operation,
		Text:   words,
	}
}

// reading plans a call that changes no record.
func (tc toolCall) reading(verb, subject string, read func(context.Context) (string, error)) tool.Plan {
	return tool.Plan{
		Findings: []policy.Finding{tc.finding(policy.Routine, subject, fmt.Sprintf("reads %s in %s", subject, Place(tc.in)))},
		Preview:  tool.Preview{Verb: verb, Subject: subject + " · " + string(tc.in)},
		Run:      func(ctx context.Context) tool.Result { return result(read(ctx)) },
	}
}

// writing plans changes. Outside the draft they are publish as well as their own class, and so is a new link between tables.
func (tc toolCall) writing(ctx context.Context, verb string, class policy.Class, changes ...change) (tool.Plan, error) {
	if err := tc.writes(); err != nil {
		return tool.Plan{}, err
	}
	p := tool.Plan{Version: digestOf(changes), Leaves: map[string]tool.File{}, Preview: tool.Preview{Verb: verb}}
	var names []string
	for _, c := range changes {
		diff, err := tc.show(ctx, c, changes)
		if err != nil {
			return tool.Plan{}, err
		}
		names = append(names, diff.Record)
		p.Preview.Changes = append(p.Preview.Changes, diff)
		p.Findings = append(p.Findings, tc.findings(class, c, diff.Record)...)
		if c.rows == nil || c.after.Grid.Rows == 0 { // rows that are still to be staged cannot be assumed
			left, _ := json.Marshal(state{c.Record, c.Environment, c.after}) // it holds only strings, numbers and times
			p.Leaves[aheadPrefix+c.Record.ID+":"+string(c.Environment)] = tool.File{Content: left}
		}
	}
	p.Preview.Subject = strings.Join(names, ", ") + " · " + string(tc.in)
	p.Run = func(ctx context.Context) tool.Result { return result(tc.commit(ctx, changes...)) }
	return p, nil
}

func (tc toolCall) findings(class policy.Class, c change, name string) (all []policy.Finding) {
	add := func(class policy.Class, words string) {
		f := tc.finding(class, name, words)
		f.Versioned = true
		all = append(all, f)
	}
	what := fmt.Sprintf("the %s %s", c.Record.Kind, quote(name))
	switch {
	case c.reshapes:
		add(policy.Bulk, fmt.Sprintf("changes the columns of %s in %s", what, tc.in))
	case tc.in != policy.Dev && class != policy.Bulk: // the finding of a publication says it all
	case c.Content.Absent():
		add(class, fmt.Sprintf("puts %s into %s", what, Place(tc.in)))
	case c.after.Absent():
		add(class, "moves "+what+" to the bin")
	default:
		add(class, fmt.Sprintf("changes %s in %s", what, Place(tc.in)))
	}
	if tc.in != policy.Dev {
		add(policy.Publish, fmt.Sprintf("changes what visitors see of %s in %s", what, tc.in))
		return all
	}
	for _, column := range c.after.Grid.Columns {
		linksThere := func(old sheet.Column) bool { return old.Table == column.Table }
		if column.Table != "" && !slices.ContainsFunc(c.Content.Grid.Columns, linksThere) {
			add(policy.Publish, fmt.Sprintf("links %s to another table", what))
		}
	}
	return all
}

// commit stores changes as the running call's, and tells the model of them.
func (tc toolCall) commit(ctx context.Context, changes ...change) (string, error) {
	caller := tool.CallerOf(ctx)
	m, err := chat.GetMessage(ctx, tc.q, caller.MessageID)
	if err != nil {
		return "", err
	}
	by := author{Actor: tc.who, conversationID: m.ConversationID, turnID: m.TurnID, callID: caller.CallID, seq: m.Seq}
	if _, err := tc.rs.commit(ctx, by, changes...); err != nil {
		return "", err
	}

	var lines []string
	for _, c := range changes {
		r, err := tc.find(ctx, c.Record.ID)
		if err != nil {
			return "", err
		}
		lines = append(lines, tc.report(c, r))
	}
	return strings.Join(lines, "\n"), nil
}

// report tells the model what a change has done to a record, which is as it was stored.
func (tc toolCall) report(c change, r Record) string {
	if c.Environment != policy.Dev {
		r.Name = cmp.Or(c.after.Name, c.Content.Name)
	}
	line := fmt.Sprintf("%s %s (%s), in %s: %s.", title(string(c.Record.Kind)), quote(r.Name), r.ID, c.Environment, c.summary)
	firstNew, lastNew := c.Content.Grid.LastID+1, c.after.Grid.LastID
	switch {
	case c.changesNothing():
		line = quote(r.Name) + " was like that already, so nothing changed."
	case firstNew <= lastNew && c.Environment == tc.in && c.source == 0:
		line += fmt.Sprintf(" New rows have the ids %d to %d.", firstNew, lastNew)
	}
	if link := tc.rs.Link(r, c.Environment); link != "" {
		line += " Its link is " + link
	}
	if c.plan != nil && c.Record.Kind.isView() { // what it shows now depends on its table
		line = strings.Join(append([]string{line}, c.plan.Warnings...), " ")
	}
	return line
}
