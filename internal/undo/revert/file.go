package revert

import (
	"bytes"
	"errors"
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
	it := &Item{Change: snapshot.Change{Path: path, From: now.Own(), To: now.Own()}, Doubt: h.doubt, Repository: h.repository}
	it.wasUnsaved = h.first().Kind == snapshot.TooLarge || h.first().Kind == snapshot.Unreadable
	p.items[path] = it
	for _, c := range slices.Backward(h.changes) {
		if err == nil && c.From != c.To && it.To != c.From {
			err = p.takeOneBack(it, c.From, c.To)
		}
	}
	return err
}

func (p *planner) takeOneBack(it *Item, before, after snapshot.Entry) error {
	now := it.To
	switch {
	case now == after && now.Kind == snapshot.Unreadable && before.Kind != snapshot.Absent && before.Kind != snapshot.Link && now.Mode.IsDir() == (before.Kind == snapshot.Folder):
		it.To = before // only its mode can be set, which lets the user at it again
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
	case now.Kind == snapshot.Folder && after.Kind == snapshot.Folder && before.Kind != snapshot.Folder,
		now.Kind == snapshot.Absent && before.Kind == snapshot.Folder && after.Kind == snapshot.Folder,
		now.Kind == snapshot.Folder && before.Kind == snapshot.Folder && after.Kind != snapshot.Folder:
		// The user has made a folder their own: given it a mode, removed it, or made it again.
		if before.Kind == snapshot.File || before.Kind == snapshot.Link {
			it.Conflict, it.Old = "it has been changed since", before
		}
	case now.Kind == snapshot.File && before.Kind == snapshot.File && after.Kind == snapshot.File:
		return p.mergeFile(it, before, after)
	default:
		it.Conflict, it.Old = since(now, after), before
	}
	return nil
}

// couldBeMoved reports whether a change makes a file that is too large come or go. It may be half of a move.
func couldBeMoved(from, to snapshot.Entry) bool {
	return min(from.Kind, to.Kind) == snapshot.Absent && max(from.Kind, to.Kind) == snapshot.TooLarge
}

func since(now, after snapshot.Entry) string {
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

// mergeFile takes back the mode and the content, each for itself.
func (p *planner) mergeFile(it *Item, before, after snapshot.Entry) error {
	now := it.To
	mode, content := now.Mode, now
	switch now.Mode {
	case after.Mode:
		mode = before.Mode
	case before.Mode:
	default:
		if before.Mode != after.Mode {
			it.Conflict, it.Old = "its mode has been changed since", before
		}
	}
	switch {
	case now.Hash == after.Hash:
		content = before
	case before.Hash != after.Hash && before.Hash != now.Hash:
		merged, conflict, err := p.merge(after, now, before)
		if err != nil {
			return err
		}
		if conflict != "" {
			it.Conflict, it.Old = conflict, before
		} else {
			content, it.Merged = merged, true
		}
	}
	it.To, it.To.Mode = content, mode
	return nil
}

// merge returns base with the changes that lead to each of the others, or else why it cannot.
func (p *planner) merge(base, ours, theirs snapshot.Entry) (merged snapshot.Entry, conflict string, _ error) {
	var texts [3]string
	for i, e := range []snapshot.Entry{base, ours, theirs} {
		if e.Size > maxMerge {
			return merged, "it has been changed since, and is too large to merge", nil
		}
		content, err := p.Content(e)
		switch {
		case errors.Is(err, snapshot.ErrDamaged):
			return merged, "it has been changed since, and " + err.Error(), nil
		case err != nil:
			return merged, "", err
		case bytes.IndexByte(content, 0) >= 0:
			return merged, "it has been changed since, and is not text that can be merged", nil
		}
		texts[i] = string(content)
	}
	lines, ok := text.Merge(texts[0], texts[1], texts[2])
	if !ok {
		return merged, "the same lines have been changed since", nil
	}
	merged, err := p.Put([]byte(lines))
	return merged, "", err
}
