// Package workflow keeps workflows as drafts and numbered versions, and works on their runs.
//
// A run is one turn, which takes on the agent of each step in turn. Its place is
// the rows of the steps that have not ended, so it needs no memory while it waits.
//
// draft.go and version.go hold what people do with a workflow. machine.go is the interpreter, with a file for
// each kind of step. The language itself is in package flow.
package workflow

import (
	"context"
	"fmt"

	"remit/internal/account/org"
	"remit/internal/lib/fault"
	"remit/internal/storage/feed"
	"remit/internal/storage/store"
)

// Workflows holds the operations on workflows: their drafts, their versions, and what their runs have done.
type Workflows struct {
	db       *store.DB
	triggers Triggers

	programs programs
}

// Triggers start workflows: each workflow has one. It follows a change in the transaction that makes it.
type Triggers interface {
	// Named gives a new workflow its trigger, and renames that of another.
	Named(ctx context.Context, tx *store.Tx, who org.Actor, w Workflow) error
	// Published tells its trigger that a workflow has a new version.
	Published(ctx context.Context, tx *store.Tx, workflowID string) error
}

// New returns the operations on workflows.
func New(db *store.DB, triggers Triggers) *Workflows {
	return &Workflows{db: db, triggers: triggers}
}

// Path is that of its page.
func (w Workflow) Path() string { return "/workflows/" + w.ID }

// RunPath is that of a run's page.
func RunPath(runID string) string { return "/workflow-runs/" + runID }

// get returns a workflow that the person may see: their own or, for an admin, any.
func get(ctx context.Context, q store.Querier, who org.Actor, id string) (Workflow, error) {
	if err := who.MustBeHuman("see workflows"); err != nil {
		return Workflow{}, err
	}
	w, err := on(q).getWorkflow(ctx, id)
	if err != nil {
		return Workflow{}, store.Found(err, "workflow", id)
	}
	maySee := w.OwnerID == who.ID || who.IsAdmin()
	if !maySee || !w.DeletedAt.IsZero() {
		return Workflow{}, fault.NotFound("workflow", id)
	}
	return w, nil
}

// MustExist refuses an id that is not that of a workflow which the person may see.
func (ws *Workflows) MustExist(ctx context.Context, who org.Actor, id string) error {
	_, err := get(ctx, ws.db.Read, who, id)
	return err
}

// own is get for a change. It refuses an admin too, since a workflow runs with its owner's rights.
// A revision that is not 0 must still be the draft's.
func own(ctx context.Context, q store.Querier, who org.Actor, id string, revision int64) (Workflow, error) {
	w, err := get(ctx, q, who, id)
	if err != nil {
		return Workflow{}, err
	}
	if w.OwnerID != who.ID {
		return Workflow{}, fault.Forbidden("not_owner", "only its owner can change this workflow, since it runs with their rights").
			WithHint("An admin can hand it over.")
	}
	if revision != 0 && revision != w.Revision {
		return Workflow{}, errChanged
	}
	if err := who.Role.Must(org.Work); err != nil {
		return Workflow{}, err
	}
	return w, nil
}

var errChanged = fault.Conflict("draft_changed", "the draft has changed since you saw it").WithHint("Look at it again.")

// List returns the person's workflows or, for an admin who asks, everyone's, by name and without their drafts.
func (ws *Workflows) List(ctx context.Context, who org.Actor, everyone bool) ([]Workflow, error) {
	if everyone {
		if err := who.MustAdminister("see everyone's workflows"); err != nil {
			return nil, err
		}
		return list(ctx, ws.db.Read, "")
	}
	if err := who.MustBeHuman("see workflows"); err != nil {
		return nil, err
	}
	return list(ctx, ws.db.Read, who.ID)
}

// list returns a person's workflows or, with an empty id, everyone's.
func list(ctx context.Context, q store.Querier, ownerID string) ([]Workflow, error) {
	rows, err := on(q).workflowsOf(ctx, ownerID)
	if err != nil {
		return nil, fmt.Errorf("listing workflows: %w", err)
	}
	var all []Workflow
	for _, w := range rows {
		all = append(all, Workflow{
			ID: w.ID, OwnerID: w.OwnerID, WorkspaceID: w.WorkspaceID, Name: w.Name, Version: w.Version, CreatedAt: w.CreatedAt,
		})
	}
	return all, nil
}

// Follow keeps a workflow with its locked trigger, when that gets another owner or workspace, or is deleted.
func Follow(ctx context.Context, tx *store.Tx, id, ownerID, workspaceID string, deleted store.Time) error {
	w, err := on(tx).getWorkflow(ctx, id)
	if err != nil {
		return fmt.Errorf("reading the trigger's workflow: %w", err)
	}
	if w.OwnerID == ownerID && w.WorkspaceID == workspaceID && deleted.IsZero() {
		return nil
	}
	w.OwnerID, w.WorkspaceID = ownerID, workspaceID
	if err := w.mustBeUnique(ctx, tx); err != nil {
		return err
	}
	w.announce(ctx, tx)
	return on(tx).moveWorkflow(ctx, moveWorkflowParams{id, ownerID, workspaceID, deleted})
}

func (w Workflow) mustBeUnique(ctx context.Context, q store.Querier) error {
	other, err := on(q).findWorkflow(ctx, findWorkflowParams{w.OwnerID, w.Name})
	if store.Missing(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("looking for a workflow of the same name: %w", err)
	}
	if other.ID != w.ID {
		return fault.Conflict("name_taken", "its owner has a workflow called %q already", w.Name)
	}
	return nil
}

func (w Workflow) announce(ctx context.Context, tx *store.Tx) {
	feed.Append(ctx, tx, feed.Event{Kind: feed.Workflow, WorkspaceID: w.WorkspaceID, Subject: w.ID})
}
