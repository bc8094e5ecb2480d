package record

import (
	"context"
	"errors"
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
	d, r, err := rs.deskOf(ctx, who, id)
	if err != nil {
		return r, err
	}
	var changes []change
	for _, env := range envs {
		env, err = environment(env)
		if err != nil {
			return r, err
		}
		s, err := d.stateToReplace(ctx, r, env)
		if err != nil {
			return r, err
		}
		if r.In(env) || len(changes) == 0 {
			changes = append(changes, s.removal())
		}
	}
	return rs.save(ctx, d, changes...)
}

// Delete unpublishes a record, and moves it to the bin.
func (rs *Records) Delete(ctx context.Context, who org.Actor, id string) (Record, error) {
	return rs.Remove(ctx, who, id, policy.Environments...)
}

func (d desk) binned(ctx context.Context) ([]Record, error) {
	all, err := on(d.q).listRecords(ctx, d.workspaceID)
	return slices.DeleteFunc(all, func(r Record) bool { return !r.Binned() }), err
}

func (r Record) published() bool { return r.In(policy.Live) || r.In(policy.Preview) }

// EmptyBin destroys those records, which the person has seen in the bin, with all their versions.
func (rs *Records) EmptyBin(ctx context.Context, who org.Actor, workspaceID string, ids []string) error {
	d, err := rs.deskToWrite(ctx, who, workspaceID, policy.Dev)
	if err != nil {
		return err
	}
	return rs.destroy(ctx, d, ids)
}

func (rs *Records) destroy(ctx context.Context, d desk, ids []string) error {
	var batches []string
	err := rs.db.Write(ctx, func(tx *store.Tx) error {
		for _, id := range ids {
			r, err := on(tx).lockRecord(ctx, text.Storable(id))
			switch {
			case store.Missing(err), err == nil && r.WorkspaceID != d.workspaceID:
				return fault.NotFound("record", id)
			case err != nil:
				return err
			case !r.Binned():
				return errStale(r.Name)
			case r.published():
				return fault.Conflict("still_published", "%s is still published, so nothing was destroyed", quote(r.Name)).WithHint("Unpublish it first.")
			}
			own, err := on(tx).releaseBatches(ctx, id)
			if err = errors.Join(err, on(tx).deleteRecord(ctx, id)); err != nil {
				return err
			}
			batches = append(batches, own...)
			announce(ctx, tx, d.who.Act("record.destroyed", r.WorkspaceID, id, fmt.Sprintf("Destroyed the %s %s, with its history.", r.Kind, quote(r.Name))))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return rs.dropBatches(context.WithoutCancel(ctx), batches...)
}
