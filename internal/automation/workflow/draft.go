package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/account/workspace"
	"remit/internal/automation/workflow/flow"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// A Draft is a workflow with what its draft says.
type Draft struct {
	Workflow
	Program Program
	Faults  []flow.Fault
	// Changed is set unless the draft is what the latest version says.
	Changed bool
	// Rebound is set if it has the same words, but an agent, a person or a channel that it names is another now.
	Rebound bool
}

// Get returns a workflow with its draft, checked as things stand.
func (ws *Workflows) Get(ctx context.Context, who org.Actor, id string) (Draft, error) {
	w, err := get(ctx, ws.db.Read, who, id)
	if err != nil {
		return Draft{}, err
	}
	return review(ctx, ws.db.Read, w)
}

// review reads a workflow's draft, and looks up whom it names.
func review(ctx context.Context, q store.Querier, w Workflow) (d Draft, err error) {
	d, err = read(w.Draft)
	if err != nil {
		return d, err
	}
	d.Workflow = w
	return d, d.resolve(ctx, q)
}

func read(source string) (d Draft, err error) {
	if len(source) > flow.MaxSource {
		return d, fault.TooLarge("a workflow holds at most %d MiB", flow.MaxSource>>20)
	}
	d.Program.Definition, d.Faults, err = flow.Parse(source)
	if err != nil {
		return d, faulty(err)
	}
	d.Draft, d.Name = flow.Tidy(source), d.Program.Name
	return d, nil
}

// CodeFaulty is the code of a refused draft.
const CodeFaulty = "faulty_workflow"

// faultsTold is how many faults a refusal lists.
const faultsTold = 20

func faulty[E error](faults ...E) error {
	var lines []string
	for _, f := range faults[:min(len(faults), faultsTold)] {
		lines = append(lines, f.Error())
	}
	if more := len(faults) - faultsTold; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	if len(faults) > 1 {
		lines[0] = "the workflow has " + text.Count(len(faults), "fault") + ":\n" + lines[0]
	}
	return fault.New(http.StatusUnprocessableEntity, CodeFaulty, "%s", strings.Join(lines, "\n"))
}

func (d Draft) mustBeSound() error {
	if len(d.Faults) > 0 {
		return faulty(d.Faults...)
	}
	return nil
}

// Create starts a workflow that has no step yet.
func (ws *Workflows) Create(ctx context.Context, who org.Actor, workspaceID, name, description string) (Draft, error) {
	source, err := flow.New(name, description)
	if err = cmp.Or(who.MustBeHuman("save a workflow"), err); err != nil {
		return Draft{}, err
	}
	d, err := drafted(ctx, ws.db.Read, who, Workflow{OwnerID: who.ID, WorkspaceID: workspaceID}, source)
	if err != nil {
		return d, err
	}
	return d, ws.db.Write(ctx, func(tx *store.Tx) error { return ws.put(ctx, tx, who, &d) })
}

// Apply makes a file the draft of the person's workflow of its name, or of a new one in the workspace. A faulty one changes nothing.
func (ws *Workflows) Apply(ctx context.Context, who org.Actor, workspaceID, source string) (Draft, error) {
	if err := who.MustBeHuman("save a workflow"); err != nil {
		return Draft{}, err
	}
	d, _, err := applied(ctx, ws.db.Read, who, workspaceID, source)
	if err != nil {
		return d, err
	}
	return d, ws.db.Write(ctx, func(tx *store.Tx) error { return ws.put(ctx, tx, who, &d) })
}

// applied returns what Apply would store, and the workflow as it is now.
func applied(ctx context.Context, q store.Querier, who org.Actor, workspaceID, source string) (d Draft, was Workflow, err error) {
	d, err = read(source)
	if err != nil {
		return d, was, cmp.Or(who.Role.Must(org.Work), err)
	}
	was, err = on(q).findWorkflow(ctx, findWorkflowParams{who.ID, d.Name})
	if store.Missing(err) {
		was, err = Workflow{OwnerID: who.ID, WorkspaceID: workspaceID}, nil
	}
	if err == nil {
		err = d.become(ctx, q, who, was)
	}
	return d, was, cmp.Or(err, d.mustBeSound())
}

// drafted returns a workflow with another draft, which may have faults, and stores nothing.
func drafted(ctx context.Context, q store.Querier, who org.Actor, w Workflow, source string) (Draft, error) {
	d, err := read(source)
	if err != nil {
		return d, err
	}
	return d, d.become(ctx, q, who, w)
}

// become makes a draft that has been read that of a workflow.
func (d *Draft) become(ctx context.Context, q store.Querier, who org.Actor, w Workflow) (err error) {
	if err := who.Role.Must(org.Work); err != nil {
		return err
	}
	if w.ID == "" {
		if _, err := workspace.ForWork(ctx, q, who, w.WorkspaceID); err != nil {
			return err
		}
	}
	w.Name, err = roster.Name(d.Name)
	if err != nil {
		return faulty(append(d.Faults, flow.Fault{Line: 1, Message: err.Error()})[0])
	}
	w.Draft = d.Draft
	d.Workflow = w
	return d.resolve(ctx, q)
}

// SaveDraft replaces a workflow's draft, also with one that has faults.
func (ws *Workflows) SaveDraft(ctx context.Context, who org.Actor, id string, revision int64, source string) (Draft, error) {
	return ws.change(ctx, who, id, revision, func(Workflow) (string, error) { return source, nil })
}

// Edit changes one thing in a workflow's draft.
func (ws *Workflows) Edit(ctx context.Context, who org.Actor, id string, revision int64, edit flow.Edit) (Draft, error) {
	return ws.change(ctx, who, id, revision, func(w Workflow) (string, error) {
		source, err := edit.Apply(w.Draft)
		if _, located := errors.AsType[flow.Fault](err); err != nil && !located {
			return "", fault.Invalid("%v", err)
		} else if err != nil {
			return "", faulty(err)
		}
		return source, nil
	})
}

// Restore makes an earlier version the draft, under the present name. It runs once it is published again.
func (ws *Workflows) Restore(ctx context.Context, who org.Actor, id string, number int64) (Draft, error) {
	return ws.change(ctx, who, id, 0, func(w Workflow) (string, error) {
		v, err := version(ctx, ws.db.Read, id, number)
		if err != nil || v.Program.Name == w.Name {
			return v.Source, err
		}
		return flow.Describe(w.Name, v.Program.Description).Apply(v.Source)
	})
}

func (ws *Workflows) change(ctx context.Context, who org.Actor, id string, revision int64, next func(Workflow) (string, error)) (Draft, error) {
	w, err := own(ctx, ws.db.Read, who, id, revision)
	if err != nil {
		return Draft{}, err
	}
	source, err := next(w)
	if err != nil {
		return Draft{}, err
	}
	d, err := drafted(ctx, ws.db.Read, who, w, source)
	if err != nil {
		return d, err
	}
	return d, ws.db.Write(ctx, func(tx *store.Tx) error { return ws.put(ctx, tx, who, &d) })
}

// put stores a workflow, unless it has changed since it was read.
func (ws *Workflows) put(ctx context.Context, tx *store.Tx, who org.Actor, d *Draft) error {
	fresh := d.ID == ""
	if fresh {
		d.ID, d.CreatedAt = store.NewID("flow"), store.Now()
	}
	if err := d.mustBeUnique(ctx, tx); err != nil {
		return err
	}
	if err := ws.triggers.Named(ctx, tx, who, d.Workflow); err != nil { // first, as its trigger's lock is
		return err
	}
	d.announce(ctx, tx)
	d.Revision++
	if fresh {
		audit.Record(ctx, tx, who.Act("workflow.created", d.WorkspaceID, d.ID, "Created the workflow "+d.Name+"."))
		return on(tx).insertWorkflow(ctx, insertWorkflowParams(d.Workflow))
	}
	changed, err := on(tx).reviseWorkflow(ctx, reviseWorkflowParams{d.ID, d.Name, d.Draft, d.Version, d.Revision - 1})
	if err == nil && changed == 0 {
		return errChanged
	}
	return err
}
