package judge

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/policy"
)

// An access is one way of using a path.
type access struct {
	action policy.Action
	// inert marks a write that adds no content, such as chmod or mkdir, and so makes no script.
	inert bool
	// vacates marks a write that takes the path away from its place: the source of a move.
	vacates bool
	// prunes marks a write that deletes the untracked files at or under the path.
	prunes bool
	// replaces marks a write that puts a new file in a link's place, and so does not follow it.
	replaces bool
	// duplicates marks a write whose name is a secret's only because it is a new copy of one.
	duplicates bool
	// appends marks a write that keeps what the file holds, and overwrites one that keeps none of it.
	appends, overwrites bool
	// partial marks an act on some of what a folder holds, known only at run time.
	partial bool
	// runs marks a read that runs the file as a program.
	runs bool
}

var (
	listing     = access{action: policy.List}
	reading     = access{action: policy.Read}
	running     = access{action: policy.Read, runs: true}
	writing     = access{action: policy.Write}
	appending   = access{action: policy.Write, appends: true}
	overwriting = access{action: policy.Write, overwrites: true}
	touching    = access{action: policy.Write, inert: true}
	moving      = access{action: policy.Write, inert: true, vacates: true}
	pruning     = access{action: policy.Write, inert: true, prunes: true}
	deleting    = access{action: policy.Remove}
)

var verbs = map[policy.Action]string{policy.List: "lists ", policy.Read: "reads ", policy.Write: "writes ", policy.Remove: "deletes "}

func (a access) changes() bool { return a.action != policy.List && a.action != policy.Read }
func (a access) removes() bool { return a.action == policy.Remove || a.vacates }

// join makes a path absolute. It does not clean it, since .. applies after links.
func join(dir, name string) string {
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, unknown) {
		return name
	}
	return dir + "/" + name
}

func (j *Judge) judgePath(a access, name string) policy.Finding {
	if strings.Contains(name, unknown) {
		return j.judgeUnknownPath(a, name)
	}
	return j.judgeKnownPath(a, name)
}

// judgeKnownPath judges an absolute path under its own name and its real one; the graver class wins.
func (j *Judge) judgeKnownPath(a access, name string) policy.Finding {
	target := path.Clean(name)
	resolved := j.disk.Resolve(name, !a.removes() && !a.replaces)
	if folder := cmp.Or(j.hides(a, target), j.hides(a, resolved)); folder != "" { // it says nothing of what the folder holds
		return policy.Finding{
			Class: policy.Forbidden, Action: a.action, Target: paths.Native(folder), Outside: true, Text: verbs[a.action] + "a workspace that is not open to this conversation",
		}
	}
	if othersTemp(target, j.temp) || othersTemp(resolved, j.temp) {
		return policy.Finding{
			Class: policy.Forbidden, Action: a.action, Target: paths.Native(path.Dir(j.temp)), Outside: true,
			Text: verbs[a.action] + "the temp folders of other conversations",
		}
	}
	class, note := j.classify(a, target)
	f := policy.Finding{Class: class, Action: a.action, Target: paths.Native(target), Outside: !j.inside(target), Moves: a.vacates, Prunes: a.prunes}
	shown := j.show(target)
	if resolved != target && (!paths.IsStream(resolved) || a.removes()) {
		f.Real, f.Outside = paths.Native(resolved), f.Outside || !j.inside(resolved)
		if other := j.show(resolved); other != shown {
			shown += ", which leads to " + other
		}
		if class, realNote := j.classify(a, resolved); class.Graver(f.Class) {
			f.Class, note = class, realNote
		}
	}
	f.Alters = paths.Native(j.altered(a, resolved))
	if policy.Irreversible.Graver(f.Class) && j.replacesOutside(a, resolved) {
		f.Class = policy.Irreversible
		note = ", outside the workspace, where undo does not reach"
	}
	if j.disk.InPrivateTmp(resolved) {
		f.Real = j.disk.Locate(resolved)
	}
	verb := verbs[a.action]
	if a.vacates {
		verb = "moves "
	}
	if a.prunes {
		verb = "cleans "
	}
	if f.Class == policy.Irreversible && a.action == policy.Write && !a.prunes {
		verb = "overwrites "
	}
	if a.partial {
		verb += "files in "
	}
	f.Text = verb + shown + note
	return j.asToolchain(a, f)
}

// judgeUnknownPath judges the folder that a path is known to start with, and what is known of its name.
func (j *Judge) judgeUnknownPath(a access, name string) policy.Finding {
	known, _, _ := strings.Cut(name, unknown)
	f := policy.Finding{Class: policy.Routine, Action: a.action, Text: verbs[a.action] + "a path that is only known at run time"}
	if a.action == policy.Remove {
		f.Class = policy.Delete
	}
	if folder := known[:strings.LastIndexByte(known, '/')+1]; folder != "" {
		a.partial = true
		f = j.judgePath(a, folder)
	}
	class, note := classifyName(a, name, !f.Outside)
	switch {
	case class == policy.Script && f.Target != "" && j.disposable(a, paths.FromNative(f.Path())):
		class = policy.Routine
	case strings.HasPrefix(name, "/proc/"+remitProcess):
		class, note = policy.Forbidden, ", in Remit's own process"
	case a.changes() && !a.inert && paths.IsDisk(known):
		class, note = policy.Forbidden, ", a disk"
	}
	if class.Graver(f.Class) {
		f.Class, f.Text = class, f.Text+note
	}
	f.Unknown = true
	return f
}

// classify gives a clean path its class, and a note that says why.
func (j *Judge) classify(a access, name string) (policy.Class, string) {
	switch {
	case a.removes() && !a.partial && j.holdsHome(name):
		return policy.Forbidden, " and all that it holds"
	case j.isRemit(a, name):
		return policy.Forbidden, ", which Remit itself depends on"
	case a.changes() && !a.inert && paths.IsDisk(name):
		return policy.Forbidden, ", a disk"
	}
	inside := j.inside(name)
	class, note := classifyName(a, name, inside)
	switch {
	case class == policy.System:
	case !inside && a.changes() && (name == "/" && !a.partial || paths.IsSystem(name)):
		return policy.System, ", in a system folder"
	case !inside && a.action == policy.Remove:
		return policy.Irreversible, ", outside the workspace"
	case class != policy.Secret && j.disposable(a, name):
		return policy.Routine, ""
	case class != policy.Routine:
	case !inside && a.action == policy.Write && !a.inert && j.steersGit(name):
		return policy.Script, ", which decides what git runs"
	case !inside:
		return policy.Outside, ", outside the workspace"
	case a.action == policy.Remove:
		return policy.Delete, ""
	}
	return class, note
}

// classifyName finds secrets and scripts.
func classifyName(a access, name string, inside bool) (policy.Class, string) {
	secret := (a.action != policy.List || !inside) && paths.IsSecret(name) || a.action != policy.List && !inside && paths.MayHoldTokens(name)
	switch {
	case secret && !inside && a.changes() && !a.duplicates:
		return policy.System, ", a secret outside the workspace"
	case secret:
		return policy.Secret, ", a secret"
	case a.action == policy.Write && !a.inert && paths.IsScript(name):
		return policy.Script, ", which is run later"
	}
	return policy.Routine, ""
}

// inside reports whether a clean path lies in the workspace, or in the conversation's temp folder.
func (j *Judge) inside(name string) bool {
	return slices.ContainsFunc(j.roots, func(root string) bool { return paths.Within(name, root) }) || j.inTemp(name)
}

// holdsHome reports whether a clean path is the home folder, a folder above it, or a whole drive.
func (j *Judge) holdsHome(name string) bool {
	return paths.IsTop(name) || slices.ContainsFunc(j.homes, func(home string) bool {
		return paths.WithinFold(home, name) || paths.IsTop(path.Dir(name)) && path.Dir(name) != "/" && path.Base(name) == path.Base(home)
	})
}

// isRemit reports whether the access reaches Remit's data, or changes its program or the hooks that call it.
func (j *Judge) isRemit(a access, name string) bool {
	reaches := func(own string) bool {
		return paths.WithinFold(name, own) || a.removes() && !a.partial && paths.WithinFold(own, name)
	}
	if slices.ContainsFunc(j.data, reaches) {
		return true
	}
	reachesHook := func(hook string) bool {
		return reaches(hook) && (len(name) >= len(path.Dir(hook)) || j.disk.Exists(hook))
	}
	return a.changes() && (slices.Contains(j.exe, name) || slices.ContainsFunc(j.hooks, reachesHook) ||
		paths.IsAgentSettings(name) && j.holdsHook(name))
}

func (j *Judge) holdsHook(name string) bool {
	if _, ok := j.hooked[name]; !ok {
		j.hooked[name] = callsRemit(name)
	}
	return j.hooked[name]
}

// callsRemit reports whether a settings file holds a hook entry that calls Remit.
func callsRemit(name string) bool {
	if info, err := os.Stat(paths.Native(name)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(paths.Native(name))
	if err != nil {
		return false
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 1<<20)) // what could be read is enough to search
	return bytes.Contains(bytes.Map(dropQuotes, content), []byte("remit hook"))
}

func dropQuotes(r rune) rune {
	if strings.ContainsRune(`"'\`, r) {
		return -1
	}
	return r
}

// show names a clean path as a person would: from the workspace, or else from the home folder.
func (j *Judge) show(name string) string {
	switch root := first(j.roots, ""); {
	case name == root:
		return "the workspace"
	case paths.Within(name, root):
		return name[len(root)+1:]
	case paths.Within(name, j.temp):
		return "$TMPDIR" + name[len(j.temp):]
	case j.home != "/" && paths.Within(name, j.home):
		return "~" + name[len(j.home):]
	}
	return paths.Native(name)
}
