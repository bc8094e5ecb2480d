package policy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// WithoutUndo is the How of the finding that a call endangers files of the workspace which no snapshot holds.
const WithoutUndo = "without undo"

// maxNamed bounds the files that such a finding names.
const maxNamed = 3

// Endangered returns a finding that says what a call could do to files that undo does not cover, and the files
// among them that the call can reach. Unforeseen is set if the call may also change files that its findings do not name.
//
// Plainly overwriting or deleting such a file is irreversible. That a script could do so is asked about like a
// deletion, and so can be remembered: otherwise no test could run unasked in a project with one huge file.
func Endangered(uncovered []string, findings []Finding, unforeseen bool, place Place) (f Finding, reached []string) {
	var destroyed []string
	for _, path := range uncovered {
		if slices.ContainsFunc(findings, func(f Finding) bool { return f.destroys(path) }) {
			destroyed = append(destroyed, path)
		}
		if unforeseen || slices.ContainsFunc(findings, func(f Finding) bool { return f.mayAlter(path) }) {
			reached = append(reached, path)
		}
	}
	const note = ", which undo does not cover"
	if len(destroyed) > 0 {
		text := "destroys " + place.list(destroyed) + note
		return Finding{Class: Irreversible, Action: Remove, Target: destroyed[0], How: WithoutUndo, Text: text}, reached
	}
	if len(reached) == 0 {
		return Finding{}, nil
	}
	names := place.list(reached)
	return Finding{
		Class: Delete, Action: Run, Target: anyProgram + " " + names, Wider: anyProgram, How: WithoutUndo,
		Text: "could change " + names + note,
	}, reached
}

// anyProgram starts the target of such a finding, which is about the files and not about the call.
const anyProgram = "any program to change"

// OnlyEndangers reports whether the finding is that a call could change uncovered files, although it does not say so.
func (f Finding) OnlyEndangers() bool { return f.How == WithoutUndo && f.Action == Run }

func (f Finding) alters(path string) bool {
	if f.Prunes && InGitFolder(path) { // git cleans only its work tree
		return false
	}
	return f.Alters == path || within(Write, path, f.Alters)
}

func (f Finding) destroys(path string) bool {
	takesAll := f.Action == Remove || f.Prunes
	return f.Changes() && !f.Unknown && f.alters(path) && (takesAll || f.Alters == path)
}

func (f Finding) mayAlter(path string) bool {
	discards := f.Action == Run && f.Class == Delete // as git reset --hard does
	changesUnknownPath := f.Changes() && f.Unknown
	return discards || changesUnknownPath || f.alters(path)
}

// list names some paths, and counts the rest.
func (p Place) list(paths []string) string {
	var names []string
	for _, path := range paths[:min(len(paths), maxNamed)] {
		names = append(names, p.Name(path))
	}
	if more := len(paths) - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// InGitFolder reports whether a path lies in a folder named .git.
func InGitFolder(path string) bool { return strings.Contains(filepath.ToSlash(path), "/.git/") }
