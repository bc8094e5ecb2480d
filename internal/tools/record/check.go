package record

import (
	"context"
	"fmt"

	"remit/internal/decide/policy"
	"remit/internal/storage/store"
)

// Check reads all that is stored of every record, and returns a line for each one that is damaged.
// It is for whoever holds the data folder, and so takes no actor. The reads of q must agree with each other.
func Check(ctx context.Context, q store.Querier) ([]string, error) {
	all, err := on(q).allRecords(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the records: %w", err)
	}
	var damage []string
	for _, r := range all {
		err := reader{q: q}.check(ctx, r)
		if store.IsDamage(err) {
			damage = append(damage, fmt.Sprintf("The %s %s (%s): %v.", r.Kind, quote(r.Name), r.ID, err))
			continue
		}
		if err != nil {
			return damage, fmt.Errorf("checking the record %s: %w", r.ID, err)
		}
	}
	return damage, nil
}

func (rd reader) check(ctx context.Context, r Record) error {
	for _, env := range policy.Environments {
		if _, err := rd.state(ctx, r, env); err != nil {
			return err
		}
	}
	// A batch's latest step reads all its chunks and all its edits.
	latest := map[string]Grid{}
	for number := range r.latest() {
		v, err := rd.version(ctx, r, number+1)
		if err != nil {
			return err
		}
		if g := v.Content.Grid; g.Batch != "" && g.Step >= latest[g.Batch].Step {
			latest[g.Batch] = g
		}
	}
	for _, g := range latest {
		if err := g.check(ctx, rd.q); err != nil {
			return err
		}
	}
	return rd.checkImages(ctx, r)
}

func (rd reader) checkImages(ctx context.Context, r Record) error {
	if r.Kind != Document {
		return nil
	}
	ids, err := on(rd.q).imagesOf(ctx, r.ID)
	if err != nil {
		return fmt.Errorf("listing its pictures: %w", err)
	}
	for _, id := range ids {
		image, err := on(rd.q).getImage(ctx, id)
		if err != nil {
			return fmt.Errorf("reading picture %s: %w", id, err)
		}
		if err := image.check(); err != nil {
			return err
		}
	}
	return nil
}
