package paths

import (
	"bytes"
	"io/fs"
	"os"
	"strings"
)

// maxLinks is how many symlinks Linux follows in one path.
const maxLinks = 40

// maxMissing bounds how deep below a folder that does not exist a planned link is looked for.
const maxMissing = 16

type entry struct {
	exists, folder bool
	link           string
}

// A Disk is a view of the file system that looks at each name once.
// The zero value is ready to use.
type Disk struct {
	entries map[string]entry
	names   map[string][]string
	planned map[string]string
	moved   map[string]string // to the path that each came from
	tmp     privateTmp
	buf     []byte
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

func (d *Disk) look(path []byte) entry {
	if link, ok := d.planned[string(path)]; ok {
		return entry{exists: true, link: link}
	}
	e, ok := d.entries[string(path)]
	if ok {
		return e
	}
	name := string(path)
	if info, err := os.Lstat(Native(d.Locate(name))); err == nil {
		e = entry{exists: true, folder: info.IsDir()}
		if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			link, _ := os.Readlink(Native(d.Locate(name))) // what cannot be read leads nowhere
			e.link = FromNative(link)
		}
	}
	if name == tmp && d.tmp.dir != "" { // its folder is made for the first command
		e = entry{exists: true, folder: true}
	}
	if d.entries == nil {
		d.entries = map[string]entry{}
	}
	d.entries[name] = e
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
		if missing > 0 && d.planned == nil || missing > maxMissing {
			missing++
			continue
		}
		e := d.look(at)
		if !e.exists {
			missing++
		}
		if e.link == "" || !more && !follow || links == maxLinks {
			continue
		}
		at = parent(at)
		if e.link[0] == '/' {
			at, missing = at[:0], 0
		}
		if more {
			e.link += "/" + rest
		}
		rest, more, links = e.link, true, links+1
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
