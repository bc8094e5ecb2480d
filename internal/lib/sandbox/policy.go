package sandbox

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// An Access is what a command may do at a path and below it.
type Access int

// The zero value hides, so a forgotten case opens nothing.
const (
	Hidden Access = iota
	Read
	Write
)

// A Rule gives the access at one path.
type Rule struct {
	Access Access
	// Soft marks an exception inside a more open folder that a tier may drop if it
	// cannot make it. Without it, such a tier takes rights from the folder instead.
	Soft bool
}

// Rules maps clean absolute paths, without symlinks, to their rules. The nearest
// rule above a path decides. A rule for a path that does not exist has no effect.
type Rules map[string]Rule

// At returns the rule that decides for a path.
func (r Rules) At(path string) Rule {
	for {
		rule, ok := r[path]
		parent := filepath.Dir(path)
		if ok || parent == path {
			return rule
		}
		path = parent
	}
}

// Cover sets a rule, and drops those below it.
func (r Rules) Cover(path string, rule Rule) {
	maps.DeleteFunc(r, func(p string, _ Rule) bool { return Within(p, path) })
	r[path] = rule
}

// paths returns the rules' paths, each folder before what it holds.
func (r Rules) paths() []string { return slices.Sorted(maps.Keys(r)) }

// Within reports whether a clean path is dir or lies below it.
func Within(path, dir string) bool {
	const separator = string(filepath.Separator)
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, separator))
	return ok && (rest == "" || strings.HasPrefix(rest, separator))
}

// A Policy is what one command may do.
type Policy struct {
	Rules Rules
	// Entries are paths that the command may create, replace or remove, which
	// takes rights on the folder above. The folder's other entries keep their
	// access as far as the tier can see to it.
	Entries []string
	// Trusted lets the Landlock tier open an entry's folder for reading too or, if
	// something hidden lies below it, at least for writing.
	Trusted bool
	// Links are symlinks, from path to target, that work even in a hidden folder.
	Links map[string]string
	// Overlays are files, by path, that the namespace tier shows with other content.
	Overlays map[string]string
	// Copies stand in for hidden files, on both Linux tiers. The Landlock tier
	// makes each open for reading slower if there are any.
	Copies []Copy
	// Watched are hidden files. The namespace tier notes which of them the command tries to open.
	Watched []string
	// Tmp is a folder that the namespace tier shows at /tmp, in place of an empty one.
	Tmp       string
	NoNetwork bool
	// Wide leaves devices, sockets and root's rights over files alone, so that only the rules limit the command.
	Wide bool
}

// A Copy is what a command reads in place of a hidden file.
type Copy struct {
	Path, Target string // the name by which programs open it, and its real one
	Content      string
}

// Base returns the policy to start from: all is readable and nothing writable,
// and the places where devices and other programs' sockets lie are hidden.
func Base() Policy {
	p := Policy{Rules: Rules{"/": {Access: Read}}, Links: map[string]string{}, Overlays: map[string]string{}}
	p.addSystem()
	return p
}

// Open returns the policy that lets a command do everything.
func Open() Policy { return Policy{Rules: Rules{"/": {Access: Write}}, Wide: true} }

// Show makes a path readable through its symlinks, and leaves alone any rule that
// was made for just that place.
func (p Policy) Show(path string) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return
	}
	if _, ruled := p.Rules[target]; !ruled && p.Rules.At(target).Access == Hidden {
		p.Rules[target] = Rule{Access: Read}
	}
	if target != path {
		p.Links[path] = target
	}
}

// ancestors yields the folders above a path, from the nearest.
func ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := filepath.Dir(path); dir != path && yield(dir); {
			path, dir = dir, filepath.Dir(dir)
		}
	}
}

// pinned returns the writable folders that hold something that is not writable.
// Renaming one would carry the exception out of the next command's rules.
func (r Rules) pinned() []string {
	dirs := Rules{}
	for path, rule := range r {
		for dir := range ancestors(path) {
			if rule.Access != Write && r.At(dir).Access == Write {
				dirs[dir] = Rule{}
			}
		}
	}
	return dirs.paths()
}
