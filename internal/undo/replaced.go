package undo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/policy"
	"remit/internal/snapshot"
	"remit/internal/store"
)

// Replaced names the first of the files that had a version which came and went within one call, or while only a job ran.
// Such a version may be a person's save that the program overwrote, and no undo brings it back.
type Replaced struct {
	Files []ReplacedFile
	More  int
}

// A ReplacedFile is one of those.
type ReplacedFile struct {
	Name, Path string

	isPassing bool // it was there neither before nor after
}

const (
	maxReplaced = 10
	// maxInterim is how many of a turn's latest interim snapshots are searched.
	maxInterim = 1000
)

// replaced finds such files in some turns. Those that a build makes and removes are many and lie deep, so they come last.
func (s *space) replaced(ctx context.Context, place policy.Place, turnIDs []string) (Replaced, error) {
	found := map[string]ReplacedFile{}
	for _, turnID := range turnIDs {
		if err := s.findReplaced(ctx, found, turnID); err != nil {
			return Replaced{}, err
		}
	}
	var lasting, passing []ReplacedFile
	for _, path := range slices.SortedFunc(maps.Keys(found), shorterFirst) {
		file := found[path]
		file.Name = nameOf(place, path)
		if file.isPassing {
			passing = append(passing, file)
		} else {
			lasting = append(lasting, file)
		}
	}
	files := slices.Concat(lasting, passing)
	shown := min(len(files), maxReplaced)
	return Replaced{Files: files[:shown], More: len(files) - shown}, nil
}

func shorterFirst(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// findReplaced goes back through a turn's interim snapshots, and notes each file with a content that neither began nor ended a step.
func (s *space) findReplaced(ctx context.Context, found map[string]ReplacedFile, turnID string) error {
	interim, err := on(s.db.Read).interimVersions(ctx, interimVersionsParams{turnID, maxInterim})
	if err != nil || len(interim) < 2 { // what the latest holds has not gone
		return err
	}
	later := snapshot.Version(interim[0])
	ends, err := s.endsOf(ctx, turnID, later)
	if err != nil {
		return err
	}
	for _, v := range interim[1:] {
		earlier := snapshot.Version(v)
		changes, err := ends.reader.Store.Reader().Diff(earlier, later) // a new reader, since one keeps every listing
		if err != nil && !errors.Is(err, snapshot.ErrDamaged) {         // damage here keeps nobody from undoing
			return unsaved(err)
		}
		for _, c := range changes {
			if c.From.Kind != snapshot.File || isGits(earlier, c.Path) {
				continue
			}
			contents := ends.contentsOf(c.Path)
			if !slices.Contains(contents, ContentID(c.From)) && !hasOnlyGrown(ends.reader, c) {
				found[c.Path] = ReplacedFile{Path: c.Path, isPassing: len(contents) == 0}
			}
		}
		later = earlier
	}
	return nil
}

// ends are the versions that an undo of a turn knows.
type ends struct {
	reader   *snapshot.Reader
	versions []snapshot.Version
}

// endsOf returns the version before a turn, those before and after each of its steps, and its latest.
func (s *space) endsOf(ctx context.Context, turnID string, latest snapshot.Version) (e ends, _ error) {
	before, err := on(s.db.Read).versionBeforeTurn(ctx, turnID)
	if err != nil && !store.Missing(err) {
		return e, err
	}
	steps, err := on(s.db.Read).stepsOfTurn(ctx, turnID)
	if err != nil {
		return e, err
	}
	e.versions = []snapshot.Version{snapshot.Version(before), latest}
	for _, st := range steps {
		e.versions = append(e.versions, snapshot.Version(st.VersionBefore), snapshot.Version(st.VersionAfter))
	}
	e.reader, err = s.reader()
	return e, err
}

func (e ends) contentsOf(path string) (ids []string) {
	for _, v := range e.versions {
		if entry, err := e.reader.At(v, path); err == nil && entry.Kind == snapshot.File {
			ids = append(ids, ContentID(entry))
		}
	}
	return ids
}

// hasOnlyGrown reports whether a file was only being written. Of a large one, only the size is compared.
func hasOnlyGrown(reader *snapshot.Reader, c snapshot.Change) bool {
	switch {
	case c.From.Size == 0:
		return true
	case c.To.Kind != snapshot.File || c.To.Size < c.From.Size:
		return false
	case c.To.Size > maxDiffFile:
		return c.To.Size > c.From.Size
	}
	before, errBefore := reader.Content(c.From)
	after, errAfter := reader.Content(c.To)
	return errBefore == nil && errAfter == nil && bytes.HasPrefix(after, before)
}

func isGits(v snapshot.Version, path string) bool {
	root, _ := v.RootOf(path)
	return root.Tree != "" || strings.Contains(filepath.ToSlash(path), "/.git/")
}
