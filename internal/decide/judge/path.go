package judge

import (
	"cmp"
	"path"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/policy"
)

// An access is one way of using a path.
type access struct {
	action policy.Action
	// noContent marks a write that adds no content, such as chmod or mkdir, and so makes no script.
	noContent bool
	// moves marks a write that takes the path away from its place: the source of a move.
	moves bool
	// prunes marks a write that deletes the untracked files at or under the path.
	prunes bool
	// replaces marks a write that puts a new file in a link's place, and so does not follow it.
	replaces bool
	// duplicates marks a write whose name is a secret's only because it is a new copy of one.
	duplicates bool
	// appends marks a write that keeps what the file holds.
	appends bool
	// overwrites marks a write that keeps none of it.
	overwrites bool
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
	touching    = access{action: policy.Write, noContent: true}
	moving      = access{action: policy.Write, noContent: true, moves: true}
	pruning     = access{action: policy.Write, noContent: true, prunes: true}
	deleting    = access{action: policy.Remove}
)

var verbs = map[policy.Action]string{
	policy.List: "lists ", policy.Read: "reads ", policy.Write: "writes ", policy.Remove: "deletes ",
}

func (a access) changes() bool { return a.action != policy.List && a.action != policy.Read }

// removes reports whether the path is gone afterwards, deleted or moved.
func (a access) removes() bool { return a.action == policy.Remove || a.moves }

// removesAll is removes, for the path with all that it holds.
func (a access) removesAll() bool { return a.removes() && !a.partial }

// changesContent is changes, without chmod and its kin.
func (a access) changesContent() bool { return a.changes() && !a.noContent }

// addsContent reports whether the access may put something into a file.
func (a access) addsContent() bool { return a.action == policy.Write && !a.noContent }

// verb starts the sentence of a finding of that class.
func (a access) verb(class policy.Class) string {
	verb := verbs[a.action]
	switch {
	case a.prunes:
		verb = "cleans "
	case a.action == policy.Write && class == policy.Irreversible:
		verb = "overwrites "
	case a.moves:
		verb = "moves "
	}
	if a.partial {
		verb += "files in "
	}
	return verb
}

// join makes a path absolute. It does not clean it, since .. applies after links.
func join(dir, name string) string {
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, unknown) {
		return name
	}
	return dir + "/" + name
}

// judgePath gives an access to an absolute path its finding.
func (j *Judge) judgePath(a access, name string) policy.Finding {
	if strings.Contains(name, unknown) {
		return j.judgeUnknownPath(a, name)
	}
	return j.judgeKnownPath(a, name)
}

// judgeKnownPath judges an absolute path under its own name and its real one; the graver class wins.
func (j *Judge) judgeKnownPath(a access, name string) policy.Finding {
	target := path.Clean(name)
	followsLink := !a.removes() && !a.replaces
	resolved := j.disk.Resolve(name, followsLink)
	if f, hidden := j.judgeHiddenPath(a, target, resolved); hidden {
		return f
	}

	class, note := j.classify(a, target)
	f := policy.Finding{
		Class:   class,
		Action:  a.action,
		Target:  paths.Native(target),
		Outside: !j.inside(target),
		Moves:   a.moves,
		Prunes:  a.prunes,
	}
	shown := j.displayName(target)

	leadsToStream := paths.IsStream(resolved) && !a.removes()
	if resolved != target && !leadsToStream {
		f.Real = paths.Native(resolved)
		f.Outside = f.Outside || !j.inside(resolved)
		if other := j.displayName(resolved); other != shown {
			shown += ", which leads to " + other
		}
		if realClass, realNote := j.classify(a, resolved); realClass.Graver(f.Class) {
			f.Class, note = realClass, realNote
		}
	}

	f.Alters = paths.Native(j.alteredContent(a, resolved))
	if policy.Irreversible.Graver(f.Class) && j.replacesOutside(a, resolved) {
		f.Class, note = policy.Irreversible, ", outside the workspace, where undo does not reach"
	}
	if j.disk.InPrivateTmp(resolved) {
		f.Real = j.disk.Locate(resolved)
	}
	f.Text = a.verb(f.Class) + shown + note
	return j.relaxForToolchain(a, f)
}

// judgeHiddenPath forbids a path in a workspace that is not open to the conversation, or in the temp folder of
// another conversation. The finding names only that folder, so that it says nothing of what the folder holds.
func (j *Judge) judgeHiddenPath(a access, target, resolved string) (policy.Finding, bool) {
	forbidden := func(folder, what string) policy.Finding {
		return policy.Finding{
			Class: policy.Forbidden, Action: a.action, Target: paths.Native(folder), Outside: true, Text: verbs[a.action] + what,
		}
	}
	if folder := cmp.Or(j.hiddenFolder(a, target), j.hiddenFolder(a, resolved)); folder != "" {
		return forbidden(folder, "a workspace that is not open to this conversation"), true
	}
	if inOthersTemp(target, j.temp) || inOthersTemp(resolved, j.temp) {
		return forbidden(path.Dir(j.temp), "the temp folders of other conversations"), true
	}
	return policy.Finding{}, false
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
	case class == policy.Script && f.Target != "" && j.isDisposable(a, paths.FromNative(f.Path())):
		class = policy.Routine
	case strings.HasPrefix(name, "/proc/"+remitProcess):
		class, note = policy.Forbidden, ", in Remit's own process"
	case a.changesContent() && paths.IsDisk(known):
		class, note = policy.Forbidden, ", a disk"
	}
	if class.Graver(f.Class) {
		f.Class = class
		f.Text += note
	}
	f.Unknown = true
	return f
}

// displayName names a clean path as a person would: from the workspace, or else from the home folder.
func (j *Judge) displayName(name string) string {
	root := firstOr(j.roots, "")
	switch {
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
