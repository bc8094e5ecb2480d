package snapshot

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// A Hash names an object.
type Hash [32]byte

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != 2*len(h) {
		return errors.New("a hash has 64 digits")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// A Kind is what stands at a path. The numbers are stored.
type Kind uint8

// The kinds. The content of the last three is not saved; their hash only shows that they changed.
const (
	Absent Kind = iota
	File
	Folder
	Link
	TooLarge
	Unreadable
	Special // a pipe, a socket or a device
)

func (k Kind) String() string {
	return [...]string{"absent", "file", "folder", "link", "too large", "unreadable", "special"}[min(k, Special)]
}

// An Entry is what stands at a path. The zero value is nothing.
type Entry struct {
	Kind Kind        `json:"kind"`
	Mode fs.FileMode `json:"mode"` // the permissions, and ModeDir for a folder that is unreadable
	Size int64       `json:"size"`
	Hash Hash        `json:"hash"` // of a file's content, a link's target or a folder's listing
}

// Saved reports whether the store can put the entry back.
func (e Entry) Saved() bool { return e.Kind <= Link }

// Own returns the entry without what lies in it: of a folder, only the mode is left.
func (e Entry) Own() Entry {
	if e.Kind == Folder {
		return Entry{Kind: Folder, Mode: e.Mode}
	}
	return e
}

// A Child is an entry of a folder.
type Child struct {
	Name string
	Entry
}

// Named finds a child among those of a folder, which are in the order of their names.
func Named(children []Child, name string) (Child, bool) {
	i, found := slices.BinarySearchFunc(children, name, func(c Child, name string) int {
		return strings.Compare(c.Name, name)
	})
	if !found {
		return Child{}, false
	}
	return children[i], true
}

// A Root is one saved folder.
type Root struct {
	Path string `json:"path"`
	Entry
	// Tree is set if the folder is a git repository that is saved for the sake of the other roots. It is their work tree.
	Tree string `json:"tree,omitempty"`
}

// A Version is some folders at one moment.
type Version []Root

// A Change is a path that differs. A folder differs only by its own mode.
type Change struct {
	Path     string // absolute, and not always UTF-8
	From, To Entry
	// Unit, if set, names changes that are made together or not at all.
	Unit string
}

// childSize is about what a child takes in a listing.
const childSize = 64

// A listing is its children in the order of their names. Each is the length of
// its name, the name, the kind, the mode and the size, as varints, and the hash.
func appendChild(listing []byte, c Child) []byte {
	listing = append(binary.AppendUvarint(listing, uint64(len(c.Name))), c.Name...)
	for _, n := range []uint64{uint64(c.Kind), uint64(c.Mode), uint64(c.Size)} {
		listing = binary.AppendUvarint(listing, n)
	}
	return append(listing, c.Hash[:]...)
}

// A decoder reads what appendChild and binary.AppendUvarint wrote. Past the end it reads zeros, and is broken.
type decoder struct {
	data   []byte
	broken bool
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.broken = true
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) bytes(n uint64) []byte {
	if d.broken || n > uint64(len(d.data)) {
		d.broken = true
		return nil
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) child() Child {
	var c Child
	c.Name = string(d.bytes(d.number()))
	c.Kind = Kind(d.number())
	c.Mode = fs.FileMode(d.number())
	c.Size = int64(d.number())
	copy(c.Hash[:], d.bytes(uint64(len(c.Hash))))
	return c
}

func (d *decoder) more() bool { return len(d.data) > 0 && !d.broken }
