package undo

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/undo/revert"
	"remit/internal/undo/snapshot"
)

// Stands reports whether the undo has been made, and not been redone.
func (u Undo) Stands() bool {
	return u.Kind != Redo && u.PairID == "" && (u.State == Succeeded || u.State == Partial)
}

// remaining returns what is still to be taken back of some steps. Of one that has been undone, that is
// the paths which the latest undo of it has left. Those start unticked in an undo that reaches further back.
func (t target) remaining(ctx context.Context, rows []step) ([]revert.Step, error) {
	undos, err := on(t.db.Read).undosOf(ctx, t.conversation.ID)
	if err != nil {
		return nil, fmt.Errorf("reading the earlier undos: %w", err)
	}
	undos = slices.DeleteFunc(undos, func(u Undo) bool { return !u.Stands() || u.Report.RecordsOnly })
	left := map[string]map[string]bool{} // by the id of an undo
	var steps []revert.Step
	for _, row := range rows {
		s, isSaved := row.revertible()
		if !isSaved {
			continue
		}
		if row.UndoneBy == "" {
			steps = append(steps, s)
			continue
		}
		i := slices.IndexFunc(undos, func(u Undo) bool { return u.FromSeq <= row.Seq && row.Seq <= u.ToSeq })
		if i < 0 || undos[i].Report.Left == 0 {
			continue
		}
		u := undos[i]
		if left[u.ID] == nil {
			left[u.ID], err = t.pathsIn(u, u.Report.LeftPaths)
			if err != nil {
				return nil, err
			}
		}
		s.Only = left[u.ID]
		if t.from < u.FromSeq && !s.Optional {
			s.Optional, s.Doubt = true, leftBefore
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// changesIn reads one of an undo's lists, with its paths at the place where their folder is now.
func (u Undo) changesIn(opened *snapshot.Store, list snapshot.Entry) ([]snapshot.Change, error) {
	changes, err := opened.Changes(list)
	if err != nil {
		return nil, err
	}
	for _, move := range u.Report.Moves {
		for i, c := range changes {
			changes[i].Path = move.Apply(c.Path)
		}
	}
	return changes, nil
}

func (s *workspaceStore) pathsIn(u Undo, list snapshot.Entry) (map[string]bool, error) {
	opened, err := s.open()
	if err != nil {
		return nil, err
	}
	changes, err := u.changesIn(opened, list)
	if err != nil {
		return nil, unsaved(err)
	}
	paths := map[string]bool{}
	for _, c := range changes {
		paths[c.Path] = true
	}
	return paths, nil
}

// noteLeft puts in the report, and in the store, the paths that the chosen plan does not take all the way back.
func (f *filePlans) noteLeft(report *Report, failed map[string]error) error {
	chosen := byPath(f.chosen.Items)
	known := map[string]bool{}
	var left []snapshot.Change
	report.Left = 0
	for _, it := range f.whole.Items {
		done, isPlanned := chosen[it.Path]
		isDone := isPlanned && done.To == it.To && done.Conflict == "" && failed[it.Path] == nil
		if isDone || it.Unsaved || known[it.Whole()] {
			continue
		}
		known[it.Whole()] = true
		left = append(left, snapshot.Change{Path: it.Whole()})
		if it.Whole() != it.Path || !isFolder(it) {
			report.Left++
		}
	}
	if len(left) == 0 {
		return nil
	}
	paths, err := f.reader.PutChanges(left)
	if err != nil {
		return fmt.Errorf("storing the paths that are left: %w", err)
	}
	report.Left = max(report.Left, 1) // they may all be folders
	report.LeftPaths = paths
	return nil
}
