package undo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/lib/inuse"
	"remit/internal/undo/revert"
	"remit/internal/undo/snapshot"
)

// filePlans are the ways to take some steps back from the files as they are now.
type filePlans struct {
	ws      *workspaceStore
	place   policy.Place
	reader  *snapshot.Reader
	writers inuse.Writers
	steps   []revert.Step
	now     snapshot.Version

	// usual takes back what starts ticked, whole takes back everything, and chosen what the person has ticked.
	usual, whole, chosen revert.Plan
	skipped              *selection
}

// planFiles is for the holder of the lease. With mindWriters, a file that a program has open to write stays as it is.
func (s *workspaceStore) planFiles(ctx context.Context, steps []revert.Step, now version, mindWriters bool) (filePlans, error) {
	place, err := s.place(ctx)
	if err != nil {
		return filePlans{}, err
	}
	if len(place.Roots) == 0 {
		return filePlans{}, fault.Conflict("nothing_to_undo", "this conversation has no workspace, so no version of its files was saved")
	}
	reader, err := s.reader()
	if err != nil {
		return filePlans{}, err
	}
	f := filePlans{ws: s, place: place, reader: reader, steps: steps, now: snapshot.Version(now), skipped: newSelection("", nil)}
	if mindWriters {
		f.writers, err = inuse.Find(ctx)
		if err != nil {
			return filePlans{}, fmt.Errorf("looking for programs that write the files: %w", err)
		}
	}

	nothing := func(string) bool { return false }
	everything := func(string) bool { return true }
	f.usual, err = f.make(ctx, nothing, nothing)
	if err != nil {
		return filePlans{}, err
	}
	f.whole, f.chosen = f.usual, f.usual
	if slices.ContainsFunc(steps, func(s revert.Step) bool { return s.Optional }) {
		f.whole, err = f.make(ctx, nothing, everything)
		if err != nil {
			return filePlans{}, err
		}
	}
	return f, nil
}

func (f *filePlans) make(ctx context.Context, skip, also func(path string) bool) (plan revert.Plan, err error) {
	err = f.storing(ctx, func() error { // it stores what it merges
		plan, err = revert.Make(f.reader, f.steps, f.now, revert.Options{Skip: skip, Also: also, Writer: f.writers.Of})
		return err
	})
	return plan, err
}

// storing commits what put adds to the store.
func (f *filePlans) storing(ctx context.Context, put func() error) error {
	return unsaved(f.ws.writing(ctx, func() error {
		putErr := put()
		if err := f.reader.Commit(); err != nil {
			return err
		}
		return putErr
	}))
}

// choose applies the person's ticks. A mistyped name must not have the very file undone that was meant to stay.
func (f *filePlans) choose(ctx context.Context, skip, also []string) (err error) {
	if len(skip)+len(also) == 0 {
		return nil
	}
	root := f.place.Roots[0]
	skipped, added := newSelection(root, skip), newSelection(root, also)
	for _, row := range f.optionalRows().List {
		if row.Heads() {
			added.narrow(row.ID)
		}
	}
	for _, names := range []*selection{skipped, added} {
		if name := names.unknown(f.usual.Items, f.whole.Items); name != "" {
			return fault.Invalid("%q is not among what this undo changes, so nothing was undone", name)
		}
	}
	f.skipped = skipped
	f.chosen, err = f.make(ctx, skipped.covers, added.covers)
	return err
}

// rows returns what the chosen plan does, and then what ticking more would.
func (f *filePlans) rows() Rows {
	whole := byPath(f.whole.Items)
	items := slices.DeleteFunc(slices.Clone(f.chosen.Items), func(it revert.Item) bool {
		return !it.Acts() && whole[it.Path].Acts() // it has a row among the optional ones
	})
	rows, optional := rowsOf(f.place, items, nil), f.optionalRows()
	return Rows{slices.Concat(rows.List, optional.List), rows.More + optional.More}
}

func (f *filePlans) optionalRows() Rows {
	chosen := byPath(f.chosen.Items)
	var items []revert.Item
	for _, it := range f.whole.Items {
		planned, isPlanned := chosen[it.Path]
		goesFurther := it.Acts() && (!isPlanned || planned.To != it.To)
		if goesFurther && !f.skipped.covers(it.Path) && !f.skipped.covers(it.Whole()) {
			items = append(items, it)
		}
	}
	rows := rowsOf(f.place, items, nil)
	for i := range rows.List {
		rows.List[i].Optional = true
	}
	return rows
}

func byPath(items []revert.Item) map[string]revert.Item {
	all := make(map[string]revert.Item, len(items))
	for _, it := range items {
		all[it.Path] = it
	}
	return all
}

// digest covers all that a preview shows of the files: first what starts ticked, and then all.
func (f *filePlans) digest() string { return digestOf(f.usual) + digestOf(f.whole) }

// digestOf leaves a repository's position out, since `git status` rewrites its index.
func digestOf(plan revert.Plan) string {
	var lines strings.Builder
	fmt.Fprintln(&lines, len(plan.Pushed))
	for _, it := range plan.Items {
		if it.Repository == "" || it.Unit == "" {
			fmt.Fprintf(&lines, "%q %d %x %o %d %x %o %q\n",
				it.Path, it.From.Kind, it.From.Hash, it.From.Mode, it.To.Kind, it.To.Hash, it.To.Mode, it.Conflict)
		}
	}
	return pathID(lines.String())
}
