package paths

import (
	"os"
	"path"
	"slices"
	"strings"

	"remit/internal/lib/sandbox"
)

const tmp = "/tmp"

// A privateTmp is a folder that commands see at /tmp. An entry that only the
// machine's own /tmp has still means that one, so that a person can point an agent
// at a file there. Such a path is outside, and the sandbox shows it only once it is allowed.
type privateTmp struct {
	dir    string
	always []string        // the entries that are the machine's, whatever the folder holds
	shared map[string]bool // what has been decided about each entry
}

// MountTmp makes the view show a folder at /tmp. The entries of /tmp that lead
// to the shared paths stay the machine's.
func (d *Disk) MountTmp(dir string, shared []string) {
	d.tmp = privateTmp{dir: dir, shared: map[string]bool{}}
	d.entries, d.names = nil, nil
	for _, name := range shared {
		if top := tmpEntry(name); top != "" {
			d.tmp.always = append(d.tmp.always, top)
			d.tmp.shared[top] = true
		}
	}
}

// tmpEntry returns the entry of /tmp in which a clean path lies, or nothing.
func tmpEntry(name string) string {
	rest, ok := strings.CutPrefix(name, tmp+"/")
	if !ok {
		return ""
	}
	top, _, _ := strings.Cut(rest, "/")
	return top
}

// InPrivateTmp reports whether a clean path is a private /tmp, or lies in it.
func (d *Disk) InPrivateTmp(name string) bool {
	if d.tmp.dir == "" || !Within(name, tmp) {
		return false
	}
	top := tmpEntry(name)
	if top == "" {
		return true
	}
	shared, decided := d.tmp.shared[top]
	if !decided {
		_, err := d.Lstat(tmp + "/" + top)
		shared = err == nil && !d.privateTmpHas(top)
		d.tmp.shared[top] = shared
	}
	return !shared
}

// privateTmpHas reports whether the private folder has an entry of its own, and not just a place to mount the machine's.
func (d *Disk) privateTmpHas(entry string) bool {
	info, err := d.Lstat(d.tmp.dir + "/" + entry)
	return err == nil && !sandbox.IsMountPoint(info)
}

// Overwrite notes that a path gets all new content. Directly in /tmp that makes
// a private file, even if the machine has one of that name.
func (d *Disk) Overwrite(name string) {
	if d.tmp.dir == "" || path.Dir(name) != tmp {
		return
	}
	if _, decided := d.tmp.shared[path.Base(name)]; decided {
		return
	}
	if info, err := d.Lstat(name); err == nil && info.Mode().IsRegular() {
		d.tmp.shared[path.Base(name)] = false
	}
}

// Locate returns where a resolved path of the view is for Remit itself.
func (d *Disk) Locate(name string) string {
	if d.InPrivateTmp(name) {
		return d.tmp.dir + name[len(tmp):]
	}
	return name
}

// readDir lists a resolved folder as a command sees it.
func (d *Disk) readDir(folder string) []string {
	entries, _ := os.ReadDir(d.OnMachine(d.Locate(folder))) // one that cannot be read is empty to a shell too
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	if d.tmp.dir == "" || folder != tmp {
		return names
	}

	names = slices.DeleteFunc(names, func(name string) bool { return !d.privateTmpHas(name) })
	names = append(names, d.tmp.always...)
	slices.Sort(names)
	return slices.Compact(names)
}
