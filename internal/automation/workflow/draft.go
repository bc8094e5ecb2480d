package workflow

import (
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
func review(ctx context.Context, q store.Querier, w Workflow) (Draft, error) {
	d, err := parse(w.Draft)
	if err != nil {
		return Draft{}, err
	}
	d.Workflow = w
	if err := d.resolve(ctx, q); err != nil {
		return Draft{}, err
	}
	return d, nil
}

// parse returns a draft that belongs to no workflow yet, and whose names have not been looked up.
func parse(source string) (Draft, error) {
	if len(source) > flow.MaxSource {
		return Draft{}, fault.TooLarge("a workflow holds at most %d MiB", flow.MaxSource>>20)
	}
	definition, faults, err := flow.Parse(source)
	if err != nil {
		return Draft{}, faulty(err)
	}
	return Draft{
		Workflow: Workflow{Name: definition.Name, Draft: flow.Tidy(source)},
		Program:  Program{Definition: definition},
		Faults:   faults,
	}, nil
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
	if err := who.MustBeHuman("save a workflow"); err != nil {
		return Draft{}, err
	}
	source, err := flow.New(name, description)
	if err != nil {
		return Draft{}, err
	}
	return ws.saveSource(ctx, who, Workflow{OwnerID: who.ID, WorkspaceID: workspaceID}, source)
}

// Apply makes a file the draft of the person's workflow of its name, or of a new one in the workspace.
// A faulty one changes nothing.
func (ws *Workflows) Apply(ctx context.Context, who org.Actor, workspaceID, source string) (Draft, error) {
	if err := who.MustBeHuman("save a workflow"); err != nil {
		return Draft{}, err
	}
	d, _, err := applied(ctx, ws.db.Read, who, workspaceID, source)
	if err != nil {
		return Draft{}, err
	}
	return ws.save(ctx, who, d)
}

// applied returns what Apply would store, and the workflow as it is now.
func applied(ctx context.Context, q store.Querier, who org.Actor, workspaceID, source string) (Draft, Workflow, error) {
	if err := who.Role.Must(org.Work); err != nil {
		return Draft{}, Workflow{}, err
	}
	d, err := parse(source)
	if err != nil {
		return Draft{}, Workflow{}, err
	}
	was, err := on(q).findWorkflow(ctx, findWorkflowParams{who.ID, d.Name})
	if store.Missing(err) {
		was = Workflow{OwnerID: who.ID, WorkspaceID: workspaceID}
	} else if err != nil {
		return Draft{}, Workflow{}, fmt.Errorf("looking for the workflow %q: %w", d.Name, err)
	}
	if err := d.attachTo(ctx, q, who, was); err != nil {
		return Draft{}, Workflow{}, err
	}
	if err := d.mustBeSound(); err != nil {
		return Draft{}, Workflow{}, err
	}
	return d, was, nil
}

// attachTo makes a parsed draft that of a workflow, which is new if it has no id, and looks up whom it names.
func (d *Draft) attachTo(ctx context.Context, q store.Querier, who org.Actor, w Workflow) error {
	if err := who.Role.Must(org.Work); err != nil {
		return err
	}
	if w.ID == "" {
		if _, err := workspace.ForWork(ctx, q, who, w.WorkspaceID); err != nil {
			return err
		}
	}
	name, err := roster.Name(d.Name)
	if err != nil { // without a name, not even a draft can be stored
		if len(d.Faults) > 0 {
			return faulty(d.Faults[0])
		}
		return faulty(flow.Fault{Line: 1, Message: err.Error()})
	}
	w.Name, w.Draft = name, d.Draft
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
		if _, located := errors.AsType[flow.Fault](err); located {
			return "", faulty(err)
		}
		if err != nil {
			return "", fault.Invalid("%v", err)
		}
		return source, nil
	})
}

// Restore makes an earlier version the draft, under the present name. It runs once it is published again.
func (ws *Workflows) Restore(ctx context.Context, who org.Actor, id string, number int64) (Draft, error) {
	return ws.change(ctx, who, id, 0, func(w Workflow) (string, error) {
		v, err := version(ctx, ws.db.Read, id, number)
		if err != nil {
			return "", err
		}
		if v.Program.Name == w.Name {
			return v.Source, nil
		}
		return flow.Describe(w.Name, v.Program.Description).Apply(v.Source)
	})
}

// A rewrite returns a workflow's next draft.
type rewrite func(Workflow) (string, error)

func (ws *Workflows) change(ctx context.Context, who org.Actor, id string, revision int64, next rewrite) (Draft, error) {
	w, err := own(ctx, ws.db.Read, who, id, revision)
	if err != nil {
		return Draft{}, err
	}
	source, err := next(w)
	if err != nil {
		return Draft{}, err
	}
	return ws.saveSource(ctx, who, w, source)
}

// saveSource stores a workflow with another draft, which may have faults.
func (ws *Workflows) saveSource(ctx context.Context, who org.Actor, w Workflow, source string) (Draft, error) {
	d, err := parse(source)
	if err != nil {
		return Draft{}, err
	}
	if err := d.attachTo(ctx, ws.db.Read, who, w); err != nil {
		return Draft{}, err
	}
	return ws.save(ctx, who, d)
}

// save returns the draft as it is stored, with its id and its next revision.
func (ws *Workflows) save(ctx context.Context, who org.Actor, d Draft) (Draft, error) {
	if err := ws.db.Write(ctx, func(tx *store.Tx) error { return ws.put(ctx, tx, who, &d) }); err != nil {
		return Draft{}, err
	}
	return d, nil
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
	// The trigger's lock comes before the workflow's.
	if err := ws.triggers.Named(ctx, tx, who, d.Workflow); err != nil {
		return err
	}
	d.announce(ctx, tx)
	d.Revision++
	if fresh {
		audit.Record(ctx, tx, who.Act("workflow.created", d.WorkspaceID, d.ID, "Created the workflow "+d.Name+"."))
		return on(tx).insertWorkflow(ctx, insertWorkflowParams(d.Workflow))
	}
	changed, err := on(tx).reviseWorkflow(ctx, reviseWorkflowParams{d.ID, d.Name, d.Draft, d.Version, d.Revision - 1})
	if err != nil {
		return fmt.Errorf("saving the workflow's draft: %w", err)
	}
	if changed == 0 {
		return errChanged
	}
	return nil
}
