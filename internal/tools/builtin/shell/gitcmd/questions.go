package gitcmd

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// An Asker runs git in a folder without letting it change anything, and returns its standard output.
type Asker func(ctx context.Context, dir string, arguments ...string) (string, error)

// ErrFailed is what an Asker returns if git ran and failed, as it does for a name that is no commit.
var ErrFailed = errors.New("git failed")

// The questions whose answers are names of files.
const (
	diffNames = "diff --name-only -z --no-renames --no-ext-diff --ignore-submodules"
	logNames  = "log --name-only -z --no-renames --format= --no-show-signature --full-history --root -m"
)

// compareWork notes the files with uncommitted changes.
func (f *Forecast) compareWork(ctx context.Context, g Command) {
	f.noteChanged(ctx, g, diffNames+" HEAD", nil)
}

// compareEach notes the files that differ between the current commit and the named ones.
func (f *Forecast) compareEach(ctx context.Context, g Command, names []string) {
	for _, name := range names {
		f.noteChanged(ctx, g, diffNames+" HEAD "+f.commit(ctx, g, name), nil)
	}
}

func (f *Forecast) listUntracked(ctx context.Context, g Command, ignored bool, paths []string) {
	question := "ls-files -z --full-name --others"
	if !ignored {
		question += " --exclude-standard"
	}
	f.noteChanged(ctx, g, question, paths)
}

// noteChanged notes the watched files that git names in answer to a question about some paths, or else about all of them.
func (f *Forecast) noteChanged(ctx context.Context, g Command, question string, paths []string) {
	if len(paths) == 0 {
		paths = f.pathspecs()
	}
	names, err := f.ask(ctx, g.Dir, slices.Concat(strings.Fields(question), []string{"--"}, paths)...)
	if err != nil {
		f.unsure = true
		return
	}
	for name := range strings.SplitSeq(names, "\x00") {
		f.changed[strings.TrimLeft(name, "\n")] = true
	}
}

func (f *Forecast) pathspecs() []string {
	var pathspecs []string
	for _, name := range f.files {
		pathspecs = append(pathspecs, ":(top,literal)"+name)
	}
	return pathspecs
}

// commit returns the id of the commit that a name will stand for. If that cannot
// be told before the line runs, it notes so and returns HEAD, which changes nothing.
func (f *Forecast) commit(ctx context.Context, g Command, name string) string {
	if name == "HEAD" {
		return name
	}
	if name == "-" {
		name = "@{-1}"
	}
	id, err := f.ask(ctx, g.Dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if name == "" || err != nil || f.mayHaveMoved(ctx, g, name) {
		f.unsure = true
		return "HEAD"
	}
	return strings.TrimSpace(id)
}

// mayHaveMoved reports whether the line's earlier commands could make a name stand for another commit.
func (f *Forecast) mayHaveMoved(ctx context.Context, g Command, name string) bool {
	relative := strings.Contains(name, "HEAD") || strings.HasPrefix(name, "@")
	if f.renamed || f.moved && relative {
		return true
	}
	if !f.fetched {
		return false
	}
	full, _ := f.fullName(ctx, g, name)
	return !strings.HasPrefix(full, "refs/heads/") && !strings.HasPrefix(name, "HEAD") && !strings.HasPrefix(name, "stash")
}

// fullName returns the ref that a name stands for, which is empty for a commit's id.
func (f *Forecast) fullName(ctx context.Context, g Command, name string) (ref string, found bool) {
	if name == "-" {
		return "", true
	}
	ref, err := f.ask(ctx, g.Dir, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", name)
	return strings.TrimSpace(ref), !errors.Is(err, ErrFailed)
}

// remoteBranches returns the remotes' branches from which git would make a local one of that name.
func (f *Forecast) remoteBranches(ctx context.Context, g Command, name string) []string {
	if _, found := f.fullName(ctx, g, name); found {
		return nil
	}
	refs, _ := f.ask(ctx, g.Dir, "for-each-ref", "--format=%(refname)", "refs/remotes/*/"+name) // the name is then unknown
	return strings.Fields(refs)
}
