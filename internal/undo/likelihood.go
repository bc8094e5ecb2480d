package undo

import (
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/lib/text"
	"remit/internal/undo/revert"
	"remit/internal/undo/snapshot"
)

// A likelihood is how much a version looks like a person's save. It only orders and picks the names that people are shown.
type likelihood int

const (
	unlikely likelihood = iota
	possible            // its file is older than the turn, or came alone
	likelyNew
	likelyEdit
)

// People save a few files at a time, even with "Save all", and programs write many.
const (
	mostNewInFolder   = 3
	mostEditsInFolder = 10
	mostEdits         = 20
)

// A batch counts the files that were written between two snapshots.
type batch struct {
	inFolder map[string]int
	edits    int // of files that are older than the turn, outside the folders where many were written
}

func (h *search) batchOf(changes []snapshot.Change) batch {
	b := batch{inFolder: map[string]int{}}
	for _, c := range changes {
		if c.To.Kind == snapshot.File {
			b.inFolder[filepath.Dir(c.Path)]++
		}
	}
	for _, c := range changes {
		if c.To.Kind == snapshot.File && b.inFolder[filepath.Dir(c.Path)] <= mostEditsInFolder && h.existed(c.Path) {
			b.edits++
		}
	}
	return b
}

func (h *search) likelihoodOf(c snapshot.Change, together batch) likelihood {
	dir := filepath.Dir(c.Path)
	if h.existed(c.Path) {
		if together.inFolder[dir] > mostEditsInFolder || together.edits > mostEdits || revert.IsSQLite(h.smallContent(c.To)) {
			return possible
		}
		return likelyEdit
	}
	if together.inFolder[dir] > mostNewInFolder || isSideFile(c.Path) || !h.existed(dir) {
		return unlikely
	}
	content := h.smallContent(c.To)
	if _, err := text.Decode(content); err != nil || len(content) == 0 {
		return possible
	}
	return likelyNew
}

func (h *search) existed(path string) bool {
	e, err := h.reader.At(h.before, path)
	return err == nil && e.Kind != snapshot.Absent && e.Kind != snapshot.Unreadable
}

// smallContent is empty for a large file, and for a damaged one.
func (h *search) smallContent(e snapshot.Entry) []byte {
	if e.Size > maxDiffFile {
		return nil
	}
	content, err := h.reader.Content(e)
	if err != nil {
		return nil
	}
	return content
}

// isSideFile reports whether a file is named as those that editors and programs keep beside another.
func isSideFile(path string) bool {
	name := filepath.Base(path)
	hasEnding := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return strings.HasPrefix(name, ".") || slices.ContainsFunc([]string{"~", ".tmp", ".bak", ".lock", ".log"}, hasEnding)
}
