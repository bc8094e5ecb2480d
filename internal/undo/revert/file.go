package revert

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"remit/internal/lib/text"
	"remit/internal/undo/snapshot"
)

// maxMerge is the largest file that is merged.
const maxMerge = 8 << 20

// takeBack plans one path, from its latest change to its first. A change that
// cannot be taken back stays, and the earlier ones are still tried.
func (p *planner) takeBack(path string, h *history) error {
	now, err := p.At(p.now, path)
	if err != nil {
		return err
	}
	it := &Item{Change: unchanged(path, now), Doubt: h.doubt, Repository: h.repository}
	it.wasUnsaved = h.first().Kind == snapshot.TooLarge || h.first().Kind == snapshot.Unreadable
	p.items[path] = it

	for _, c := range slices.Backward(h.changes) {
		if c.From == c.To || it.To == c.From {
			continue
		}
		if err := p.takeOneBack(it, c.From, c.To); err != nil {
			return err
		}
	}
	return nil
}

// unchanged returns the change that leaves a path as it is.
func unchanged(path string, now snapshot.Entry) snapshot.Change {
	return snapshot.Change{Path: path, From: now.Own(), To: now.Own()}
}

// takeOneBack adds to an item the undoing of one change, which led from before to after.
func (p *planner) takeOneBack(it *Item, before, after snapshot.Entry) error {
	now := it.To
	switch {
	case now == after && wasMadeUnreadable(before, now):
		it.To = before // only its mode can be set, which lets the user read it again
		it.Unsaved = now.Size != before.Size
	case now == after && couldBeMoved(now, before):
		it.To = before
	case !before.Saved() || !after.Saved() || !now.Saved():
		it.Unsaved = true
		if before.Saved() {
			it.Old = before
		}
	case now == after:
		it.To = before
	case userTookFolderOver(before, after, now):
		if before.Kind == snapshot.File || before.Kind == snapshot.Link {
			it.conflicts("it has been changed since", before)
		}
	case now.Kind == snapshot.File && before.Kind == snapshot.File && after.Kind == snapshot.File:
		return p.mergeFile(it, before, after)
	default:
		it.conflicts(whatHappenedSince(after, now), before)
	}
	return nil
}

// wasMadeUnreadable reports whether a file or a folder is still there, with a mode that keeps the user out.
func wasMadeUnreadable(before, now snapshot.Entry) bool {
	if now.Kind != snapshot.Unreadable || before.Kind == snapshot.Absent || before.Kind == snapshot.Link {
		return false
	}
	return now.Mode.IsDir() == (before.Kind == snapshot.Folder)
}

// userTookFolderOver reports whether the user has since made a folder their own, so that it stays as they left it.
func userTookFolderOver(before, after, now snapshot.Entry) bool {
	wasFolder := before.Kind == snapshot.Folder
	leftFolder := after.Kind == snapshot.Folder
	switch {
	case !wasFolder && leftFolder: // the step made it, and the user gave it a mode
		return now.Kind == snapshot.Folder
	case wasFolder && leftFolder: // the step gave it a mode, and the user removed it
		return now.Kind == snapshot.Absent
	case wasFolder: // the step removed it, and the user made it again
		return now.Kind == snapshot.Folder
	}
	return false
}

// couldBeMoved reports whether a change makes a file that is too large come or go. It may be half of a move.
func couldBeMoved(from, to snapshot.Entry) bool {
	comes := from.Kind == snapshot.Absent && to.Kind == snapshot.TooLarge
	goes := from.Kind == snapshot.TooLarge && to.Kind == snapshot.Absent
	return comes || goes
}

func whatHappenedSince(after, now snapshot.Entry) string {
	switch {
	case now.Kind == snapshot.Absent:
		return "it has been deleted since"
	case after.Kind == snapshot.Absent:
		return "another has been put in its place"
	case now.Kind != after.Kind:
		return "it has been replaced since"
	}
	return "it has been changed since"
}

// mergeFile takes back a change to a file that has been changed again since. The mode and the content go back
// independently.
func (p *planner) mergeFile(it *Item, before, after snapshot.Entry) error {
	now := it.To

	mode := now.Mode
	switch {
	case now.Mode == after.Mode:
		mode = before.Mode
	case now.Mode != before.Mode && before.Mode != after.Mode:
		it.conflicts("its mode has been changed since", before)
	}

	content := now
	switch {
	case now.Hash == after.Hash:
		content = before
	case before.Hash != after.Hash && before.Hash != now.Hash:
		merged, conflict, err := p.merge(after, now, before)
		if err != nil {
			return fmt.Errorf("merging: %w", err)
		}
		if conflict != "" {
			it.conflicts(conflict, before)
		} else {
			content = merged
			it.Merged = true
		}
	}

	it.To = content
	it.To.Mode = mode
	return nil
}

// merge returns base with the changes that lead to each of the others, or else why it cannot.
func (p *planner) merge(base, ours, theirs snapshot.Entry) (merged snapshot.Entry, conflict string, _ error) {
	var none snapshot.Entry
	var texts []string
	for _, e := range []snapshot.Entry{base, ours, theirs} {
		if e.Size > maxMerge {
			return none, "it has been changed since, and is too large to merge", nil
		}
		content, err := p.Content(e)
		if errors.Is(err, snapshot.ErrDamaged) {
			return none, "it has been changed since, and " + snapshot.ErrDamaged.Error(), nil
		}
		if err != nil {
			return none, "", err
		}
		if bytes.IndexByte(content, 0) >= 0 {
			return none, "it has been changed since, and is not text that can be merged", nil
		}
		texts = append(texts, string(content))
	}
	lines, ok := text.Merge(texts[0], texts[1], texts[2])
	if !ok {
		return none, "the same lines have been changed since", nil
	}
	merged, err := p.Put([]byte(lines))
	if err != nil {
		return none, "", fmt.Errorf("storing the result: %w", err)
	}
	return merged, "", nil
}
