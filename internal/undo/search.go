package undo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/storage/store"
	"remit/internal/undo/snapshot"
)

// A search goes back through a turn's interim snapshots, for contents that neither began nor ended one of its steps.
type search struct {
	reader *snapshot.Reader
	before snapshot.Version   // the turn
	ends   []snapshot.Version // which an undo knows, and the latest
	found  map[string]likelihood
	gone   map[string]string // by path, the contents whose coming it has yet to reach
}

// searchTurn adds what it finds in a turn's latest interim snapshots.
func (s *workspaceStore) searchTurn(ctx context.Context, found map[string]likelihood, turnID string, depth int32) error {
	interim, err := on(s.db.Read).interimVersions(ctx, interimVersionsParams{turnID, depth})
	if err != nil {
		return fmt.Errorf("reading the turn's interim snapshots: %w", err)
	}
	if len(interim) < 2 { // what the latest holds has not gone
		return nil
	}
	before, err := on(s.db.Read).versionBeforeTurn(ctx, turnID)
	if err != nil && !store.Missing(err) {
		return fmt.Errorf("reading the snapshot before the turn: %w", err)
	}
	steps, err := stepsOf(ctx, s.db.Read, turnID)
	if err != nil {
		return err
	}
	h := search{before: snapshot.Version(before), found: found, gone: map[string]string{}}
	h.reader, err = s.reader()
	if err != nil {
		return err
	}
	h.ends = []snapshot.Version{h.before, snapshot.Version(interim[0])}
	for _, st := range steps {
		h.ends = append(h.ends, snapshot.Version(st.VersionBefore), snapshot.Version(st.VersionAfter))
	}
	versions := slices.Concat(interim, []version{before})
	for i := 1; i < len(versions); i++ {
		err := h.stepBack(snapshot.Version(versions[i]), snapshot.Version(versions[i-1]))
		if err != nil && !errors.Is(err, snapshot.ErrDamaged) { // damage here keeps nobody from undoing
			return unsaved(err)
		}
	}
	return nil
}

// stepBack weighs the contents that came between two versions, and notes those that went.
func (h *search) stepBack(earlier, later snapshot.Version) error {
	isEnd := slices.ContainsFunc(h.ends, func(end snapshot.Version) bool { return slices.Equal(end, earlier) })
	if isEnd && len(h.gone) == 0 {
		return nil
	}
	changes, err := h.reader.Store.Reader().Diff(earlier, later) // a new reader, since one keeps every listing
	if err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(c snapshot.Change) bool { return isGits(later, c.Path) })
	if len(h.gone) > 0 {
		h.weigh(changes)
	}
	for _, c := range changes {
		if !isEnd && c.From.Kind == snapshot.File && !h.isAtAnEnd(c.Path, c.From) && !hasOnlyGrown(h.reader, c) {
			h.gone[c.Path] = ContentID(c.From)
			h.found[c.Path] = max(h.found[c.Path], unlikely)
		}
	}
	return nil
}

// weigh gives the contents that have gone their likelihood, if they came with these changes.
func (h *search) weigh(changes []snapshot.Change) {
	together := h.batchOf(changes)
	for _, c := range changes {
		if content, isGone := h.gone[c.Path]; isGone && content == ContentID(c.To) {
			delete(h.gone, c.Path)
			h.found[c.Path] = max(h.found[c.Path], h.likelihoodOf(c, together))
		}
	}
}

func (h *search) isAtAnEnd(path string, content snapshot.Entry) bool {
	return slices.ContainsFunc(h.ends, func(end snapshot.Version) bool {
		e, err := h.reader.At(end, path)
		return err == nil && ContentID(e) == ContentID(content)
	})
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
	return root.Tree != "" || policy.InGitFolder(path)
}
