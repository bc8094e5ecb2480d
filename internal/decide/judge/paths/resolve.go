package paths

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"strings"
)

// maxLinks is how many symlinks Linux follows in one path.
const maxLinks = 40

// maxMissing bounds how deep below a folder that does not exist a planned link is looked for.
const maxMissing = 16

// An entry is what the file system has at one name.
type entry struct {
	exists, folder bool
	link           string // its text, if it is a symlink
}

// A Disk is a view of the file system that looks at each name once. It can also show the links and moves that a
// command line is about to make, and a private /tmp. The zero value is ready to use.
type Disk struct {
	// Root is the folder that stands for /. It is empty, except where a test lays out a machine of its own.
	Root string

	entries map[string]entry
	names   map[string][]string // of each folder that was listed
	planned map[string]string   // each planned link, to its target
	moved   map[string]string   // each planned move's destination, to the path that it came from
	tmp     privateTmp
	buf     []byte // reused by Resolve
}

// OnMachine spells a path for package os. Every look at the file system goes through it.
func (d *Disk) OnMachine(path string) string { return d.Root + Native(path) }

// Lstat asks the machine about a real path. It knows nothing of plans, or of a private /tmp.
func (d *Disk) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(d.OnMachine(path)) }

// ReadStart returns the first bytes of a regular file, or as many of them as can be read.
func (d *Disk) ReadStart(path string, limit int64) []byte {
	info, err := os.Stat(d.OnMachine(path))
	if err != nil || !info.Mode().IsRegular() { // opening a pipe would block
		return nil
	}
	file, err := os.Open(d.OnMachine(path))
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, limit))
	return content
}

// PlanLink makes the view hold a symlink that does not exist yet.
func (d *Disk) PlanLink(path, target string) {
	if d.planned == nil {
		d.planned = map[string]string{}
	}
	d.planned[path] = target
}

// ForgetPlans undoes every PlanLink and PlanMove.
func (d *Disk) ForgetPlans() { d.planned, d.moved = nil, nil }

// PlanMove notes that what is at one real path will be at another.
func (d *Disk) PlanMove(from, to string) {
	if d.moved == nil {
		d.moved = map[string]string{}
	}
	d.moved[to] = d.Origin(from)
}

// Origin returns where what will be at a real path is now.
func (d *Disk) Origin(path string) string {
	for folder := path; len(d.moved) > 0 && folder != ""; folder = string(parent([]byte(folder))) {
		if from, ok := d.moved[folder]; ok {
			return from + path[len(folder):]
		}
	}
	return path
}

// look returns the entry at a path whose folder is resolved.
func (d *Disk) look(path []byte) entry {
	if link, ok := d.planned[string(path)]; ok {
		return entry{exists: true, link: link}
	}
	e, ok := d.entries[string(path)]
	if ok {
		return e
	}
	name := string(path)
	e = d.readEntry(name)
	if d.entries == nil {
		d.entries = map[string]entry{}
	}
	d.entries[name] = e
	return e
}

func (d *Disk) readEntry(name string) entry {
	if name == tmp && d.tmp.dir != "" { // its folder is made for the first command
		return entry{exists: true, folder: true}
	}
	located := d.Locate(name)
	info, err := d.Lstat(located)
	if err != nil {
		return entry{}
	}
	e := entry{exists: true, folder: info.IsDir()}
	if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		link, _ := os.Readlink(d.OnMachine(located)) // what cannot be read leads nowhere
		e.link = FromNative(link)
	}
	return e
}

// Resolve returns where an absolute path leads, as the kernel would walk it: ..
// applies after a link is followed. Dangling links are followed too. A link in
// the last element is followed only if follow is set or a slash comes after it.
func (d *Disk) Resolve(path string, follow bool) string {
	at, rest := d.buf[:0], path
	missing, links := 0, 0 // missing counts the last elements of at that do not exist
	for more := true; more; {
		var name string
		name, rest, more = strings.Cut(rest, "/")
		switch name {
		case "", ".":
			continue
		case "..":
			at, missing = parent(at), max(missing-1, 0)
			continue
		}
		at = append(append(at, '/'), name...)
		if d.isSurelyMissing(missing) {
			missing++
			continue
		}
		e := d.look(at)
		if !e.exists {
			missing++
		}
		staysAtLink := !more && !follow
		if e.link == "" || staysAtLink || links == maxLinks {
			continue
		}

		// The link's text takes the place of its name.
		at = parent(at)
		if e.link[0] == '/' {
			at, missing = at[:0], 0
		}
		if more {
			e.link += "/" + rest
		}
		rest, more = e.link, true
		links++
	}
	d.buf = at
	if string(at) == path {
		return path
	}
	if len(at) == 0 {
		return "/"
	}
	return string(at)
}

// isSurelyMissing reports whether a name need not be looked at, below that many folders that do not exist.
// Only a planned link could be there.
func (d *Disk) isSurelyMissing(missing int) bool {
	if d.planned == nil {
		return missing > 0
	}
	return missing > maxMissing
}

func parent(path []byte) []byte { return path[:max(bytes.LastIndexByte(path, '/'), 0)] }

// Exists reports whether something, even a dangling link, has that name.
func (d *Disk) Exists(path string) bool { return d.look([]byte(d.Resolve(path, false))).exists }

// IsFolder reports whether the path leads to a folder.
func (d *Disk) IsFolder(path string) bool { return d.look([]byte(d.Resolve(path, true))).folder }

// Names lists a folder in order. One that cannot be read is empty, as it is to a shell.
func (d *Disk) Names(folder string) []string {
	folder = d.Resolve(folder, true)
	names, ok := d.names[folder]
	if ok || !d.IsFolder(folder) {
		return names
	}
	names = d.readDir(folder)
	if d.names == nil {
		d.names = map[string][]string{}
	}
	d.names[folder] = names
	return names
}
