package workflow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"

	"remit/internal/account/org"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/store"
)

// Publish makes a sound draft the next version, unless it is the latest already. Runs under way keep theirs.
func (ws *Workflows) Publish(ctx context.Context, who org.Actor, id string, revision int64) (Draft, error) {
	w, err := own(ctx, ws.db.Read, who, id, revision)
	if err != nil {
		return Draft{}, err
	}
	d, err := review(ctx, ws.db.Read, w)
	if err != nil {
		return Draft{}, err
	}
	if err := d.mustBeSound(); err != nil {
		return Draft{}, err
	}
	if !d.Changed {
		return d, nil
	}
	if err := ws.db.Write(ctx, func(tx *store.Tx) error { return ws.publish(ctx, tx, who, &d) }); err != nil {
		return Draft{}, err
	}
	return d, nil
}

type published struct {
	Version int64  `json:"version"`
	Digest  string `json:"digest"` // of its YAML, which may hold what the log must not
}

func (ws *Workflows) publish(ctx context.Context, tx *store.Tx, who org.Actor, d *Draft) error {
	d.Version++
	d.Changed = false
	if err := ws.put(ctx, tx, who, d); err != nil {
		return err
	}
	if err := ws.triggers.Published(ctx, tx, d.ID); err != nil {
		return err
	}
	author := who.Name
	if !who.Human {
		author += "'s agent"
	}
	summary := fmt.Sprintf("Published version %d of the workflow %s.", d.Version, d.Name)
	details := published{d.Version, fmt.Sprintf("%x", sha256.Sum256([]byte(d.Draft)))}
	audit.RecordWith(ctx, tx, who.Act("workflow.published", d.WorkspaceID, d.ID, summary), details)
	if err := on(tx).insertVersion(ctx, insertVersionParams{d.ID, d.Version, d.Draft, d.Program, author, store.Now()}); err != nil {
		return fmt.Errorf("storing version %d: %w", d.Version, err)
	}
	return nil
}

func version(ctx context.Context, q store.Querier, id string, number int64) (Version, error) {
	v, err := on(q).getVersion(ctx, getVersionParams{id, number})
	return v, store.Found(err, "version", strconv.FormatInt(number, 10))
}

// Version returns one of a workflow's versions.
func (ws *Workflows) Version(ctx context.Context, who org.Actor, id string, number int64) (Version, error) {
	if _, err := get(ctx, ws.db.Read, who, id); err != nil {
		return Version{}, err
	}
	return version(ctx, ws.db.Read, id, number)
}

// Versions lists them without their content, the latest first.
func (ws *Workflows) Versions(ctx context.Context, who org.Actor, id string, page store.Page) (store.List[Version], error) {
	if _, err := get(ctx, ws.db.Read, who, id); err != nil {
		return store.List[Version]{}, err
	}
	before, _, err := page.Before()
	if err != nil {
		return store.List[Version]{}, err
	}
	rows, err := on(ws.db.Read).versionsBefore(ctx, versionsBeforeParams{id, before, page.Rows()})
	if err != nil {
		return store.List[Version]{}, fmt.Errorf("listing the workflow's versions: %w", err)
	}
	all := make([]Version, len(rows))
	for i, v := range rows {
		all[i] = Version{WorkflowID: id, Number: v.Number, Author: v.Author, CreatedAt: v.CreatedAt}
	}
	return store.Paged(page, all, func(v Version) (int64, string) { return v.Number, "" }), nil
}

// Compare returns a unified diff from one version to another. The number 0 is the draft.
func (ws *Workflows) Compare(ctx context.Context, who org.Actor, id string, from, to int64) (string, error) {
	w, err := get(ctx, ws.db.Read, who, id)
	if err != nil {
		return "", err
	}
	before, err := w.sourceAt(ctx, ws.db.Read, from)
	if err != nil {
		return "", err
	}
	after, err := w.sourceAt(ctx, ws.db.Read, to)
	if err != nil {
		return "", err
	}
	return text.Diff(before, after), nil
}

func (w Workflow) sourceAt(ctx context.Context, q store.Querier, number int64) (string, error) {
	if number == 0 {
		return w.Draft, nil
	}
	v, err := version(ctx, q, w.ID, number)
	if err != nil {
		return "", err
	}
	return v.Source, nil
}
