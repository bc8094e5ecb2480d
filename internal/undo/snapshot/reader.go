package snapshot

import (
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/lib/rooted"
)

// A Reader looks into versions, and keeps the listings that it has read. It is for one task, on one goroutine.
type Reader struct {
	*Store
	listings map[Hash][]Child
}

// Reader returns a new reader.
func (s *Store) Reader() *Reader { return &Reader{s, map[Hash][]Child{}} }

// List returns a folder's children in the order of their names, and nothing for anything else.
func (r *Reader) List(e Entry) (children []Child, err error) {
	if e.Kind != Folder {
		return nil, nil
	}
	children, ok := r.listings[e.Hash]
	if !ok {
		children, err = r.listing(e.Hash)
		if err == nil {
			r.listings[e.Hash] = children
		}
	}
	return children, err
}

func (s *Store) listing(h Hash) (children []Child, err error) {
	d := decoder{}
	for d.data, err = s.get(h); d.more(); {
		children = append(children, d.child())
	}
	if d.broken {
		return nil, ErrDamaged
	}
	return children, err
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
		i, found := slices.BinarySearchFunc(children, name, func(c Child, name string) int { return strings.Compare(c.Name, name) })
		if !found {
			return Entry{}, err
		}
		e = children[i].Entry
	}
	return e, nil
}

// Diff returns the changes in the folders that both versions hold, each folder before what lies in it.
// Its time grows with the changes, and not with the folders.
func (r *Reader) Diff(from, to Version) (changes []Change, err error) {
	for _, a := range from {
		for _, b := range to {
			if a.Path == b.Path && err == nil {
				changes, err = r.appendChanges(changes, a.Path, a.Entry, b.Entry)
			}
		}
	}
	return changes, err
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
	for err == nil && len(left)+len(right) > 0 {
		var a, b Child
		switch {
		case len(right) == 0 || len(left) > 0 && left[0].Name < right[0].Name:
			a, left = left[0], left[1:]
		case len(left) == 0 || right[0].Name < left[0].Name:
			b, right = right[0], right[1:]
		default:
			a = left[0]
			b = right[0]
			left = left[1:]
			right = right[1:]
		}
		if a != b {
			changes, err = r.appendChanges(changes, filepath.Join(path, max(a.Name, b.Name)), a.Entry, b.Entry)
		}
	}
	return changes, err
}
