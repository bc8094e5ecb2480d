package snapshot

import (
	"path/filepath"
	"strings"

	"remit/internal/lib/rooted"
)

// A Reader looks into versions, and keeps the listings that it has read. It is for one task, on one goroutine.
type Reader struct {
	*Store
	listings map[Hash][]Child
}

// Reader returns a new reader.
func (s *Store) Reader() *Reader { return &Reader{Store: s, listings: map[Hash][]Child{}} }

// List returns a folder's children in the order of their names, and nothing for anything else.
func (r *Reader) List(e Entry) ([]Child, error) {
	if e.Kind != Folder {
		return nil, nil
	}
	if children, ok := r.listings[e.Hash]; ok {
		return children, nil
	}
	children, err := r.listing(e.Hash)
	if err != nil {
		return nil, err
	}
	r.listings[e.Hash] = children
	return children, nil
}

func (s *Store) listing(h Hash) ([]Child, error) {
	data, err := s.get(h)
	if err != nil {
		return nil, err
	}
	var children []Child
	d := decoder{data: data}
	for d.more() {
		children = append(children, d.child())
	}
	if d.broken {
		return nil, ErrDamaged
	}
	return children, nil
}

// RootOf returns the root that a path lies in.
func (v Version) RootOf(path string) (Root, bool) {
	for _, root := range v {
		if rooted.Within(path, root.Path) {
			return root, true
		}
	}
	return Root{}, false
}

// At returns what stands at a path. Outside the version, and under what could not be read, it is Unreadable.
func (r *Reader) At(v Version, path string) (Entry, error) {
	root, ok := v.RootOf(path)
	if !ok {
		return Entry{Kind: Unreadable}, nil
	}
	e := root.Entry
	for name := range strings.FieldsFuncSeq(path[len(root.Path):], func(r rune) bool { return r == filepath.Separator }) {
		if e.Kind == Unreadable {
			return Entry{Kind: Unreadable}, nil
		}
		children, err := r.List(e)
		if err != nil {
			return Entry{}, err
		}
		child, found := Named(children, name)
		if !found {
			return Entry{}, nil
		}
		e = child.Entry
	}
	return e, nil
}

// Diff returns the changes in the folders that both versions hold, each folder before what lies in it.
// Its time grows with the changes, and not with the folders.
func (r *Reader) Diff(from, to Version) ([]Change, error) {
	var changes []Change
	for _, a := range from {
		for _, b := range to {
			if a.Path != b.Path {
				continue
			}
			var err error
			changes, err = r.appendChanges(changes, a.Path, a.Entry, b.Entry)
			if err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// DiffAt is Diff for two entries at one path.
func (r *Reader) DiffAt(path string, from, to Entry) ([]Change, error) {
	return r.appendChanges(nil, path, from, to)
}

func (r *Reader) appendChanges(changes []Change, path string, from, to Entry) ([]Change, error) {
	if from.Own() != to.Own() {
		changes = append(changes, Change{Path: path, From: from.Own(), To: to.Own()})
	}
	if from == to || from.Kind == Unreadable || to.Kind == Unreadable {
		return changes, nil
	}
	left, err := r.List(from)
	if err != nil {
		return nil, err
	}
	right, err := r.List(to)
	if err != nil {
		return nil, err
	}

	// Both listings are sorted. A name that one side lacks is compared with nothing.
	for len(left)+len(right) > 0 {
		name := firstName(left, right)
		var a, b Entry
		if len(left) > 0 && left[0].Name == name {
			a, left = left[0].Entry, left[1:]
		}
		if len(right) > 0 && right[0].Name == name {
			b, right = right[0].Entry, right[1:]
		}
		if a == b {
			continue
		}
		changes, err = r.appendChanges(changes, filepath.Join(path, name), a, b)
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// firstName returns the name that sorts first in two listings, of which one may be empty.
func firstName(left, right []Child) string {
	switch {
	case len(left) == 0:
		return right[0].Name
	case len(right) == 0:
		return left[0].Name
	}
	return min(left[0].Name, right[0].Name)
}
