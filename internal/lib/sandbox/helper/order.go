//go:build unix

package helper

import (
	"errors"
	"io"
	"strconv"
)

// An Order is what to run, and how to confine it. It travels over a socket, so no
// other process can read it from the helper's arguments or environment.
type Order struct {
	Args, Env []string
	Dir       string
	Remove    []string // folders to remove in the end

	// The rest is for Linux. Without a Filter, the command is not confined.

	UIDMap, GIDMap string // if set, the helper maps its own ids
	Unshare        uint64 // the namespaces to enter
	ReadOnly       bool   // all files are, but for the Mounts
	Mounts         []Mount
	// Handled and Scoped are what Landlock denies unless it is granted. Without
	// Handled, Landlock is not used.
	Handled, Scoped uint64
	Grants          []Grant
	Capabilities    uint64 // those that the command keeps
	Filter          string // a seccomp program
	Copies          Copies
}

// Copies are what the command reads in place of some files, where there are no Mounts.
type Copies struct {
	Files  []Copy
	Filter string // a seccomp program that picks the calls which may open one
	// These are the numbers of seccomp, process_vm_readv and memfd_create, which package syscall lacks.
	Seccomp, ReadMemory, MakeFile uint64
}

// A Copy is the content for a file that is opened under the last element of Path.
type Copy struct{ Path, Content string }

// A Mount is one step in building the command's view of the files.
type Mount struct {
	Kind Kind
	Path string
	Data string
}

// A Kind says what a Mount does at its path.
type Kind uint64

// The kinds. All that bind take what was at the path before the first step.
const (
	Bind         Kind = iota + 1 // takes what is at Data instead, if that is set
	BindReadOnly                 // with all mounts below it
	Pin                          // keeps a folder from being renamed
	MaskFolder                   // covers it with one that cannot be opened
	MaskFile
	WatchFile  // as MaskFile, and reports an attempt to open it
	Overlay    // covers a file with one that holds Data
	Temp       // an empty file system whose mode is Data
	Terminals  // a new devpts
	MakeFolder // makes a mount point, and read-only folders on the way
	MakeFile
	Link // a symlink to Data, if nothing is there
	Seal // makes one mount read-only
	Proc // a new /proc, read-only if Data is "ro"; it must come last
)

// A Grant gives Landlock's rights at a path. ForFile applies if that is no folder.
type Grant struct {
	Path               string
	ForFolder, ForFile uint64
}

// Encode returns the order as ReadOrder takes it.
func (o Order) Encode() []byte {
	body := new(codec)
	o.pass(body)
	return append([]byte(pad(len(body.data))), body.data...)
}

const headerSize = 10

func pad(size int) string {
	digits := "0000000000" + strconv.Itoa(size)
	return digits[len(digits)-headerSize:]
}

// ReadOrder reads one order, and no byte beyond it.
func ReadOrder(r io.Reader) (o Order, err error) {
	header := make([]byte, headerSize)
	if _, err := io.ReadFull(r, header); err != nil {
		return o, err
	}
	size, err := strconv.ParseUint(string(header), 10, 30)
	if err != nil {
		return o, err
	}
	body := &codec{reading: true, data: make([]byte, size)}
	if _, err := io.ReadFull(r, body.data); err != nil {
		return o, err
	}
	o.pass(body)
	if body.broken || len(body.data) > 0 {
		return Order{}, errors.New("the order is malformed")
	}
	return o, nil
}

// pass lists the fields once, for writing and for reading.
func (o *Order) pass(c *codec) {
	each(c, &o.Args, c.text)
	each(c, &o.Env, c.text)
	each(c, &o.Remove, c.text)
	for _, text := range []*string{&o.Dir, &o.UIDMap, &o.GIDMap, &o.Filter, &o.Copies.Filter} {
		c.text(text)
	}
	for _, number := range []*uint64{&o.Unshare, &o.Handled, &o.Scoped, &o.Capabilities} {
		c.number(number)
	}
	for _, number := range []*uint64{&o.Copies.Seccomp, &o.Copies.ReadMemory, &o.Copies.MakeFile} {
		c.number(number)
	}
	each(c, &o.Copies.Files, func(f *Copy) {
		c.text(&f.Path)
		c.text(&f.Content)
	})
	c.flag(&o.ReadOnly)
	each(c, &o.Mounts, func(m *Mount) {
		c.number((*uint64)(&m.Kind))
		c.text(&m.Path)
		c.text(&m.Data)
	})
	each(c, &o.Grants, func(g *Grant) {
		c.text(&g.Path)
		c.number(&g.ForFolder)
		c.number(&g.ForFile)
	})
}

// A codec writes values to its data, or reads them from it.
type codec struct {
	reading, broken bool
	data            []byte
}

func (c *codec) take(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.broken = true
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *codec) number(n *uint64) {
	if !c.reading {
		for i := range 8 {
			c.data = append(c.data, byte(*n>>(8*i)))
		}
		return
	}
	for i, b := range c.take(8) {
		*n |= uint64(b) << (8 * i)
	}
}

func (c *codec) flag(set *bool) {
	var n uint64
	if *set {
		n = 1
	}
	c.number(&n)
	*set = n == 1
}

func (c *codec) text(s *string) {
	size := uint64(len(*s))
	c.number(&size)
	if c.reading {
		*s = string(c.take(size))
	} else {
		c.data = append(c.data, *s...)
	}
}

func each[T any](c *codec, list *[]T, pass func(*T)) {
	count := uint64(len(*list))
	c.number(&count)
	for i := uint64(0); i < count && !c.broken; i++ {
		if c.reading {
			*list = append(*list, *new(T))
		}
		pass(&(*list)[i])
	}
}
