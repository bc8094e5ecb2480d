package undo

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"

	"remit/internal/undo/revert"
)

// digestSize is the length of a pathID.
const digestSize = 16

// pathID names a path in forms and in JSON, which cannot hold every path itself.
func pathID(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:digestSize/2])
}

func absolute(root, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(root, path)
}

// A selection is some rows, named by id or by path, with all that lies in them.
type selection struct {
	root    string
	names   []string
	ids     map[string]bool // false for a row that stands for its own path alone
	matched map[string]bool // the ids that a path has met
	folders map[string]bool // whether all in each is covered
}

func newSelection(root string, names []string) *selection {
	s := &selection{root: root, names: names, ids: map[string]bool{}, matched: map[string]bool{}, folders: map[string]bool{}}
	for _, name := range names {
		s.ids[name], s.ids[pathID(absolute(root, name))] = true, true
	}
	return s
}

// narrow has a row that is named by this id cover nothing in it.
func (s *selection) narrow(id string) {
	if slices.Contains(s.names, id) {
		s.ids[id] = false
	}
}

func (s *selection) covers(path string) bool {
	if len(s.names) == 0 {
		return false
	}
	_, isNamed := s.meet(path)
	return s.coversAllIn(filepath.Dir(path)) || isNamed
}

func (s *selection) coversAllIn(folder string) bool {
	covered, known := s.folders[folder]
	if !known {
		covered, _ = s.meet(folder)
		if parent := filepath.Dir(folder); parent != folder && s.coversAllIn(parent) {
			covered = true
		}
		s.folders[folder] = covered
	}
	return covered
}

func (s *selection) meet(path string) (withAllInIt, isNamed bool) {
	id := pathID(path)
	withAllInIt, isNamed = s.ids[id]
	if isNamed {
		s.matched[id] = true
	}
	return withAllInIt, isNamed
}

// unknown returns a name that covers none of the items, or "".
func (s *selection) unknown(plans ...[]revert.Item) string {
	for _, items := range plans {
		for _, it := range items {
			s.covers(it.Path)
			s.covers(it.Whole())
		}
	}
	for _, name := range s.names {
		if !s.matched[name] && !s.matched[pathID(absolute(s.root, name))] {
			return name
		}
	}
	return ""
}
