package gitcmd

import (
	"context"
	"path/filepath"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/programs"
)

// A Forecast follows a line's git commands in one repository, to find which of some files they change.
//
// Every question is about the repository as it is before the line. That is enough: a file that is
// the same now as in every commit which the line names stays as it is, in whatever order they come.
type Forecast struct {
	ask         Asker
	repo        gitdir.Repository
	files       []string // the watched files, by their names from the top
	watchConfig bool

	changed       map[string]bool
	unsure        bool // a command could change any tracked file
	changesConfig bool

	// What the commands so far have done.
	moved, added, committed, stashed bool
	fetched, renamed                 bool // remotes' branches, or any names, may stand for other commits
}

// NewForecast watches files, which are named from the repository's top, and if asked the repository's settings.
func NewForecast(ask Asker, repo gitdir.Repository, files []string, watchConfig bool) *Forecast {
	return &Forecast{ask: ask, repo: repo, files: files, watchConfig: watchConfig, changed: map[string]bool{}}
}

// Follow notes what one more command does.
func (f *Forecast) Follow(ctx context.Context, g Command) {
	if f.watchConfig && !f.changesConfig {
		f.changesConfig = WritesConfig(g) || f.setsUpTracking(ctx, g)
	}
	if len(f.files) > 0 && g.Repo == f.repo && g.rewritesFiles() {
		f.followFiles(ctx, g)
	}
	f.moved = f.moved || g.does("checkout co switch reset merge pull rebase cherry-pick revert am commit bisect")
	f.committed = f.committed || g.Is("commit")
	f.added = f.added || g.Is("add stage")
	f.fetched = f.fetched || g.Is("fetch pull") || g.Name == "git remote update"
	f.renamed = f.renamed || g.movesRefs()
}

// Changes reports whether the commands that were followed change a watched file.
func (f *Forecast) Changes(name string) bool { return f.changed[name] }

// ChangesConfig reports whether they change the repository's settings, if those are watched.
func (f *Forecast) ChangesConfig() bool { return f.changesConfig }

// Doubtful returns the watched files that git tracks, if the effect of some command could not be foreseen.
func (f *Forecast) Doubtful(ctx context.Context) []string {
	if !f.unsure || len(f.files) == 0 {
		return nil
	}
	question := append([]string{"ls-files", "-z", "--full-name", "--"}, f.pathspecs()...)
	names, err := f.ask(ctx, f.repo.Top, question...)
	if err != nil {
		return f.files
	}
	return strings.Split(names, "\x00")
}

// movesRefs reports whether a command may point a branch or a tag at another commit.
func (g Command) movesRefs() bool {
	setsRef := g.Is("branch tag update-ref") && len(g.Operands) > 1
	fetchesIntoRef := g.Is("fetch") && strings.Contains(strings.Join(g.Operands, ""), ":")
	return setsRef || fetchesIntoRef || g.Has("-B -C --force-create")
}

// ChangesOnlyTheIndex holds for a command that is meant to leave the index different from the work tree.
func (g Command) ChangesOnlyTheIndex() bool {
	leavesFiles := g.Is("reset restore apply") && !g.rewritesFiles()
	untracks := g.Is("rm") && g.Has("--cached")
	return leavesFiles || untracks || g.Is("update-index read-tree")
}

// rewritesFiles reports whether a command may change files of the work tree that its words do not name.
func (g Command) rewritesFiles() bool {
	switch {
	case g.Is("reset"):
		return g.Has("--hard --merge --keep")
	case g.Is("restore"):
		return !g.Has("-S --staged") || g.Has("-W --worktree")
	case g.Is("apply"):
		return !g.Has("--check --stat --numstat --summary --cached") || g.Has("--apply")
	case g.Is("stash"):
		return g.Name == "git stash" && !programs.Lists("list show create store", g.operand(0))
	case g.Is("*"):
		return g.Is("checkout switch merge pull rebase cherry-pick revert am clean bisect") ||
			g.Is("read-tree checkout-index sparse-checkout subtree flow filter-*")
	}
	return g.does("checkout co sync") // of a forge's client
}

// followFiles asks git about the usual commands. Of any other, it assumes that it may change every file.
func (f *Forecast) followFiles(ctx context.Context, g Command) {
	if f.committed || stashesFirst(g) { // what is uncommitted now is part of a commit or a stash by then
		f.compareWork(ctx, g)
	}
	if f.committed && f.added {
		f.listUntracked(ctx, g, false, nil)
	}
	switch {
	case g.Vague, g.Has("--pathspec-from-file --continue --abort --skip --root"), g.Is("switch") && g.Has("--orphan"):
		f.unsure = true
	case g.Is("checkout switch"):
		f.followCheckout(ctx, g)
	case g.Is("restore"):
		f.restore(ctx, g, g.Values("-s --source"), g.Operands)
	case g.Is("reset"):
		f.compareWork(ctx, g)
		f.compareEach(ctx, g, g.Operands)
	case g.Is("merge") && len(g.Operands) == 1 && f.moved:
		f.compareEach(ctx, g, g.Operands)
	case g.Is("merge") && len(g.Operands) == 1: // only what the other side has changed
		f.noteChanged(ctx, g, diffNames+" HEAD..."+f.commit(ctx, g, g.Operands[0]), nil)
	case g.Is("rebase") && len(g.Operands) == 1 && !f.moved && !g.Has("--onto"):
		// Each commit counts: one may change a file, and the next change it back.
		f.noteChanged(ctx, g, logNames+" HEAD..."+f.commit(ctx, g, g.Operands[0]), nil)
	case g.Is("cherry-pick revert"):
		f.followPicks(ctx, g)
	case g.Is("stash"):
		f.followStash(ctx, g)
	case g.Is("clean"):
		f.listUntracked(ctx, g, g.Has("-x -X"), g.Operands)
	default:
		f.unsure = true
	}
}

func stashesFirst(g Command) bool {
	byMerge := g.Is("merge") && g.Config.MayBeOn("merge.autostash")
	byRebase := g.Is("rebase") && g.Config.MayBeOn("rebase.autostash")
	return g.Has("--autostash") || byMerge || byRebase
}

func (f *Forecast) followCheckout(ctx context.Context, g Command) {
	target, paths := f.checkoutTarget(ctx, g)
	if len(paths) > 0 {
		f.restore(ctx, g, target, paths)
		return
	}
	if g.Has("-f --force --discard-changes") {
		f.compareWork(ctx, g)
	}
	for _, name := range target {
		if name == "-" && f.moved {
			continue // back to where the line has been
		}
		if guessed := f.remoteBranches(ctx, g, name); len(guessed) > 0 {
			f.compareEach(ctx, g, guessed)
		} else {
			f.compareEach(ctx, g, []string{name})
		}
	}
}

// checkoutTarget splits the operands into a commit, if there is one, and paths.
func (f *Forecast) checkoutTarget(ctx context.Context, g Command) (target, paths []string) {
	switch {
	case g.Is("switch") || len(g.Operands) == 0:
		return g.Operands, nil
	case g.Dashes >= 0:
		return g.Operands[:g.Dashes], g.Operands[g.Dashes:]
	}
	first := g.Operands[0]
	looksLikePath := exists(filepath.Join(g.Dir, first)) || strings.ContainsAny(first, "*?:")
	if _, isCommit := f.fullName(ctx, g, first); looksLikePath && !isCommit {
		return nil, g.Operands
	}
	return g.Operands[:1], g.Operands[1:]
}

// restore notes the files among the paths that differ from the source, which is the index if there is none.
func (f *Forecast) restore(ctx context.Context, g Command, source, paths []string) {
	if len(source) == 0 && g.Has("-S --staged") {
		source = []string{"HEAD"}
	}
	if len(source) == 0 {
		f.noteChanged(ctx, g, diffNames, paths)
	}
	for _, name := range source {
		f.noteChanged(ctx, g, diffNames+" "+f.commit(ctx, g, name), paths)
	}
}

func (f *Forecast) followPicks(ctx context.Context, g Command) {
	for _, name := range g.Operands {
		from, to, isRange := strings.Cut(name, "..")
		commits := f.commit(ctx, g, from)
		if isRange {
			commits += ".." + f.commit(ctx, g, to)
		}
		f.noteChanged(ctx, g, logNames+" --no-walk "+commits, nil)
	}
}

func (f *Forecast) followStash(ctx context.Context, g Command) {
	verb, rest := "push", g.Operands
	if len(g.Operands) > 0 && g.Dashes != 0 {
		verb, rest = g.Operands[0], g.Operands[1:]
	}
	switch verb {
	case "push", "save":
		if verb == "save" {
			rest = nil // its message
		}
		f.stashed = true
		f.noteChanged(ctx, g, diffNames+" HEAD", rest)
		if g.Has("-u --include-untracked -a --all") {
			f.listUntracked(ctx, g, g.Has("-a --all"), rest)
		}
	case "pop", "apply":
		if len(rest) == 0 && f.stashed {
			return // it brings back what the line took away
		}
		stash := "stash@{0}"
		if len(rest) > 0 && strings.Trim(rest[0], "0123456789") == "" {
			stash = "stash@{" + rest[0] + "}"
		} else if len(rest) > 0 {
			stash = rest[0]
		}
		stash = f.commit(ctx, g, stash)
		f.noteChanged(ctx, g, diffNames+" "+stash+"^ "+stash, nil)
	default:
		f.unsure = true
	}
}
