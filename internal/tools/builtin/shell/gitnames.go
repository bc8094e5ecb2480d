package shell

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// The questions whose answers are names of files.
const (
	diffNames = "diff --name-only -z --no-renames --no-ext-diff --ignore-submodules"
	logNames  = "log --name-only -z --no-renames --format= --no-show-signature --full-history --root -m"
)

// compareWork notes the files with uncommitted changes.
func (t *treeForecast) compareWork(ctx context.Context, g gitCommand) {
	t.list(ctx, g, diffNames+" HEAD", nil)
}

// compareEach notes the files that differ between the current commit and the named ones.
func (t *treeForecast) compareEach(ctx context.Context, g gitCommand, names []string) {
	for _, name := range names {
		t.list(ctx, g, diffNames+" HEAD "+t.commit(ctx, g, name), nil)
	}
}

func (t *treeForecast) listUntracked(ctx context.Context, g gitCommand, ignored bool, paths []string) {
	question := "ls-files -z --full-name --others"
	if !ignored {
		question += " --exclude-standard"
	}
	t.list(ctx, g, question, paths)
}

// list notes the guarded files that git names in answer to a question about some paths, or else about all of them.
func (t *treeForecast) list(ctx context.Context, g gitCommand, question string, paths []string) {
	if len(paths) == 0 {
		paths = t.pathspecs()
	}
	names, err := t.ask(ctx, g.Dir, slices.Concat(strings.Fields(question), []string{"--"}, paths)...)
	if err != nil {
		t.unsure = true
		return
	}
	for name := range strings.SplitSeq(names, "\x00") {
		t.changed[strings.TrimLeft(name, "\n")] = true
	}
}

func (t *treeForecast) pathspecs() []string {
	var pathspecs []string
	for _, name := range t.files {
		pathspecs = append(pathspecs, ":(top,literal)"+name)
	}
	return pathspecs
}

// commit returns the id of the commit that a name will stand for. If that cannot
// be told before the line runs, it notes so and returns HEAD, which changes nothing.
func (t *treeForecast) commit(ctx context.Context, g gitCommand, name string) string {
	if name == "HEAD" {
		return name
	}
	if name == "-" {
		name = "@{-1}"
	}
	id, err := t.ask(ctx, g.Dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	relative := strings.Contains(name, "HEAD") || strings.HasPrefix(name, "@")
	if name == "" || err != nil || t.renamed || t.moved && relative || t.fetched && t.mayBeFetched(ctx, g, name) {
		t.unsure = true
		return "HEAD"
	}
	return strings.TrimSpace(id)
}

// mayBeFetched reports whether a fetch could move what a name stands for.
func (t *treeForecast) mayBeFetched(ctx context.Context, g gitCommand, name string) bool {
	full, _ := t.fullName(ctx, g, name)
	return !strings.HasPrefix(full, "refs/heads/") && !strings.HasPrefix(name, "HEAD") && !strings.HasPrefix(name, "stash")
}

// fullName returns the ref that a name stands for, which is empty for a commit's id.
func (t *treeForecast) fullName(ctx context.Context, g gitCommand, name string) (ref string, found bool) {
	if name == "-" {
		return "", true
	}
	ref, err := t.ask(ctx, g.Dir, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", name)
	return strings.TrimSpace(ref), !errors.Is(err, errGitSaidNo)
}

// remoteBranches returns the remotes' branches from which git would make a local one of that name.
func (t *treeForecast) remoteBranches(ctx context.Context, g gitCommand, name string) []string {
	if _, found := t.fullName(ctx, g, name); found {
		return nil
	}
	refs, _ := t.ask(ctx, g.Dir, "for-each-ref", "--format=%(refname)", "refs/remotes/*/"+name) // the name is then unknown
	return strings.Fields(refs)
}
