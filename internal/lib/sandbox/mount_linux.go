package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/lib/sandbox/helper"
)

// maxNeighbours bounds the mounts that protect the other entries of an entry's folder.
const maxNeighbours = 10000

// existingParent returns the nearest folder above a path that exists, and its entry that leads to the path.
func existingParent(path string) (dir, entry string) {
	entry = path
	for dir = range ancestors(path) {
		if _, err := os.Lstat(dir); err == nil {
			break
		}
		entry = dir
	}
	return dir, entry
}

// withEntries makes each entry's folder writable, and gives the folder's other
// entries rules that keep them as they were.
func (p Policy) withEntries() (Policy, error) {
	p.Rules = maps.Clone(p.Rules)
	for _, path := range p.Entries {
		dir, entry := existingParent(path)
		if was := p.Rules.At(dir); was.Access != Write {
			neighbours := names(dir)
			if len(neighbours) > maxNeighbours {
				return Policy{}, fmt.Errorf("%s holds more than %d entries; ask to write to all of it", dir, maxNeighbours)
			}
			for _, name := range neighbours {
				if _, ruled := p.Rules[filepath.Join(dir, name)]; !ruled {
					p.Rules[filepath.Join(dir, name)] = was
				}
			}
			p.Rules[dir] = Rule{Access: Write}
		}
		p.Rules[entry] = Rule{Access: Write}
	}
	return p, nil
}

// coverLocked hides each folder that we cannot enter on the way to an exception,
// since a command that owns the folder could unlock it.
func (r Rules) coverLocked() {
	for _, path := range r.paths() {
		if rule, ok := r[path]; ok && rule.Access != Write {
			if _, err := os.Lstat(path); errors.Is(err, os.ErrPermission) {
				dir, _ := existingParent(path)
				r.Cover(dir, Rule{Access: Hidden})
			}
		}
	}
}

// A view plans a command's file tree: a mount wherever a rule differs from the one above it.
type view struct {
	Policy
	mounts       []helper.Mount
	holdsVisible map[string]bool // the folders with something visible inside
	sealed       []string        // the hidden ones among them, which become read-only once they are filled
}

// mounts returns the steps that give a command the policy's view of the files.
func (p Policy) mounts() ([]helper.Mount, error) {
	v := view{Policy: p, holdsVisible: map[string]bool{}}
	for _, dir := range p.Rules.pinned() {
		if dir != "/" {
			v.add(helper.Pin, dir, "")
		}
	}
	types := v.differences()
	for _, path := range slices.Sorted(maps.Keys(types)) {
		switch {
		case path == tmp && p.Tmp != "":
			if err := v.showTmp(types); err != nil {
				return nil, err
			}
		case v.visible(path, types[path]):
			v.show(path, types[path])
		default:
			v.hide(path, types[path])
		}
	}
	for path, target := range p.Links {
		if p.Rules.At(path).Access == Hidden {
			v.add(helper.Link, path, target)
		}
	}
	for path, content := range p.Overlays {
		if p.Rules.At(path).Access != Hidden {
			v.add(helper.Overlay, path, content)
		}
	}
	for _, dir := range v.sealed {
		v.add(helper.Seal, dir, "")
	}
	if p.Wide {
		v.add(helper.Proc, "/proc", "")
	} else {
		v.add(helper.Proc, "/proc", "ro")
	}
	return v.mounts, nil
}

func (v *view) add(kind helper.Kind, path, data string) {
	v.mounts = append(v.mounts, helper.Mount{Kind: kind, Path: path, Data: data})
}

// differences returns the types of the paths that need a mount, and fills holdsVisible.
func (v *view) differences() map[string]os.FileMode {
	types := map[string]os.FileMode{}
	visible := slices.Collect(maps.Keys(v.Links))
	for path, rule := range v.Rules {
		if path == "/" || Within(path, "/proc") || rule.Access == v.around(path) {
			continue
		}
		if info, err := os.Lstat(path); err == nil {
			types[path] = info.Mode().Type()
			if v.visible(path, types[path]) {
				visible = append(visible, path)
			}
		}
	}
	for _, path := range visible {
		for dir := range ancestors(path) {
			v.holdsVisible[dir] = true
		}
	}
	return types
}

// visible holds for a symlink too: it is only held in place, and its target has its own rule.
func (v *view) visible(path string, kind os.FileMode) bool {
	return v.Rules[path].Access != Hidden || kind == os.ModeSymlink
}

// around returns the access to what is really in a path's folder. The command's
// own /dev/shm hides the real one.
func (v *view) around(path string) Access {
	for dir := range ancestors(path) {
		if rule, ok := v.Rules[dir]; ok && dir != "/dev/shm" {
			return rule.Access
		}
	}
	return Hidden
}

func (v *view) hide(path string, kind os.FileMode) {
	switch {
	case isScratch(path):
		v.add(helper.Temp, path, "1777")
	case kind.IsRegular() && slices.Contains(v.Watched, path):
		v.add(helper.WatchFile, path, "")
	case !kind.IsDir():
		v.add(helper.MaskFile, path, "")
	case v.holdsVisible[path]:
		v.add(helper.Temp, path, "0555")
		v.sealed = append(v.sealed, path)
	default:
		v.add(helper.MaskFolder, path, "")
	}
}

// show mounts a visible path. Inside a hidden folder, it first makes something to mount it on.
func (v *view) show(path string, kind os.FileMode) {
	switch inHidden := v.around(path) == Hidden; {
	case inHidden && path == "/dev/ptmx":
		v.add(helper.Link, path, "pts/ptmx")
		return
	case inHidden && kind.IsDir():
		v.add(helper.MakeFolder, path, "")
	case inHidden:
		v.add(helper.MakeFile, path, "")
	}
	switch {
	case path == "/dev/shm":
		v.add(helper.Temp, path, "1777")
	case path == "/dev/pts":
		v.add(helper.Terminals, path, "")
	case v.Rules[path].Access == Write:
		v.add(helper.Bind, path, "")
	default:
		v.add(helper.BindReadOnly, path, "")
	}
}
