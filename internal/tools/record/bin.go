package record

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
	"remit/internal/storage/store"
)

// removal takes a record out of its environment: a draft goes to the bin.
func (s state) removal() change {
	if s.Environment == policy.Dev {
		return change{state: s, summary: "Moved to the bin"}
	}
	return change{state: s, summary: "Unpublished"}
}

// Remove takes a record out of those environments. Out of dev, it is in the bin.
func (rs *Records) Remove(ctx context.Context, who org.Actor, id string, envs ...policy.Environment) (Record, error) {
	rd, r, err := rs.readerOf(ctx, who, id)
	if err != nil {
		return Record{}, err
	}
	var changes []change
	for _, named := range envs {
		env, err := environment(named)
		if err != nil {
			return Record{}, err
		}
		s, err := rd.stateToReplace(ctx, r, env)
		if err != nil {
			return Record{}, err
		}
		if r.In(env) || len(changes) == 0 {
			changes = append(changes, s.removal())
		}
	}
	return rs.save(ctx, rd, changes...)
}

// Delete unpublishes a record, and moves it to the bin.
func (rs *Records) Delete(ctx context.Context, who org.Actor, id string) (Record, error) {
	return rs.Remove(ctx, who, id, policy.Environments...)
}

func (rd reader) binned(ctx context.Context) ([]Record, error) {
	all, err := rd.all(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(r Record) bool { return !r.Binned() }), nil
}

func (r Record) published() bool { return r.In(policy.Live) || r.In(policy.Preview) }

// EmptyBin destroys those records, which the person has seen in the bin, with all their versions.
func (rs *Records) EmptyBin(ctx context.Context, who org.Actor, workspaceID string, ids []string) error {
	rd, err := rs.readerToWrite(ctx, who, workspaceID, policy.Dev)
	if err != nil {
		return err
	}
	return rs.destroy(ctx, rd, ids)
}

// destroy deletes all of the records or none, and afterwards the rows that were stored for them.
func (rs *Records) destroy(ctx context.Context, rd reader, ids []string) error {
	var batches []string
	err := rs.db.Write(ctx, func(tx *store.Tx) error {
		for _, id := range ids {
			own, err := destroyOne(ctx, tx, rd, id)
			if err != nil {
				return err
			}
			batches = append(batches, own...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return rs.dropBatches(context.WithoutCancel(ctx), batches...)
}

// destroyOne deletes a record that is in the bin, and returns the batches that held its rows.
func destroyOne(ctx context.Context, tx *store.Tx, rd reader, id string) ([]string, error) {
	r, err := on(tx).lockRecord(ctx, text.Storable(id))
	if err != nil {
		return nil, store.Found(err, "record", id)
	}
	switch {
	case r.WorkspaceID != rd.workspaceID:
		return nil, fault.NotFound("record", id)
	case !r.Binned():
		return nil, errStale(r.Name)
	case r.published():
		return nil, fault.Conflict("still_published", "%s is still published, so nothing was destroyed", quote(r.Name)).
			WithHint("Unpublish it first.")
	}

	batches, err := on(tx).releaseBatches(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("releasing the rows of record %s: %w", id, err)
	}
	if err := on(tx).deleteRecord(ctx, id); err != nil {
		return nil, fmt.Errorf("deleting record %s: %w", id, err)
	}
	summary := fmt.Sprintf("Destroyed the %s %s, with its history.", r.Kind, quote(r.Name))
	announce(ctx, tx, rd.who.Act("record.destroyed", r.WorkspaceID, id, summary))
	return batches, nil
}
