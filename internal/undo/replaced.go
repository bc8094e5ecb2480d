package undo

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// Replaced names files that had a version which came and went within one call, or while only a job ran.
// Such a version may be a person's save that the program overwrote, and no undo brings it back.
type Replaced struct {
	Files []ReplacedFile // the likeliest to be a person's first
	More  int
}

// A ReplacedFile is one of those.
type ReplacedFile struct{ Name, Path string }

// How many of a turn's latest interim snapshots are searched: for a preview,
// and for its results, which every page of its chat shows.
const (
	deepSearch  = 1000
	quickSearch = 100
)

// replaced searches some turns, and leaves out what is less likely to be a person's than least.
func (s *workspaceStore) replaced(ctx context.Context, turnIDs []string, depth int32, least likelihood) (Replaced, error) {
	found := map[string]likelihood{}
	for _, turnID := range turnIDs {
		if err := s.searchTurn(ctx, found, turnID, depth); err != nil {
			return Replaced{}, err
		}
	}
	maps.DeleteFunc(found, func(_ string, l likelihood) bool { return l < least })
	if len(found) == 0 {
		return Replaced{}, nil
	}
	place, err := s.place(ctx)
	if err != nil {
		return Replaced{}, err
	}
	paths := slices.SortedFunc(maps.Keys(found), func(a, b string) int {
		return cmp.Or(cmp.Compare(found[b], found[a]), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	r := Replaced{More: max(len(paths)-maxRows, 0)}
	for _, path := range paths[:len(paths)-r.More] {
		r.Files = append(r.Files, ReplacedFile{Name: nameOf(place, path), Path: path})
	}
	return r, nil
}
