package shell

import (
	"context"
	"path/filepath"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/programs"
)

// A treeForecast follows a line's git commands in one repository, to find the guarded files that they change.
//
// Every question is about the repository as it is before the line. That is enough: a file that is
// the same now as in every commit which the line names stays as it is, in whatever order they come.
type treeForecast struct {
	*forecast
	repo         gitdir.Repository
	files        []string        // the guarded files, by their names from the top
	sealed       map[string]bool // those that are Remit's own
	guardsConfig bool

	changed       map[string]bool
	unsure        bool // a command could change any tracked file
	changesConfig bool

	// What the commands so far have done.
	moved, added, committed, stashed bool
	fetched, renamed                 bool // remotes' branches, or any names, may stand for other commits
}

// follow notes what one more command does.
func (t *treeForecast) follow(ctx context.Context, g gitCommand) {
	if t.guardsConfig && !t.changesConfig {
		t.changesConfig = writesConfig(g) || t.setsUpTracking(ctx, g)
	}
	if len(t.files) > 0 && g.repo == t.repo && g.rewritesFiles() {
		t.followFiles(ctx, g)
	}
	t.moved = t.moved || g.does("checkout co switch reset merge pull rebase cherry-pick revert am commit bisect")
	t.committed = t.committed || g.Is("commit")
	t.added = t.added || g.Is("add stage")
	t.fetched = t.fetched || g.Is("fetch pull") || g.Name == "git remote update"
	t.renamed = t.renamed || g.Is("branch tag update-ref") && len(g.Operands) > 1 || g.Has("-B -C --force-create") ||
		g.Is("fetch") && strings.Contains(strings.Join(g.Operands, ""), ":")
}

// rewritesFiles reports whether a command may change files of the work tree that its words do not name.
func (g gitCommand) rewritesFiles() bool {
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
		return g.Is("checkout switch merge pull rebase cherry-pick revert am clean bisect read-tree checkout-index sparse-checkout subtree flow filter-*")
	}
	return g.does("checkout co sync") // of a forge's client
}

// followFiles asks git about the usual commands. Of any other, it takes the worst.
func (t *treeForecast) followFiles(ctx context.Context, g gitCommand) {
	if t.committed || stashesFirst(g) { // what is uncommitted now is part of a commit or a stash by then
		t.compareWork(ctx, g)
	}
	if t.committed && t.added {
		t.listUntracked(ctx, g, false, nil)
	}
	switch {
	case g.Vague || g.Has("--pathspec-from-file --continue --abort --skip --root") || g.Is("switch") && g.Has("--orphan"):
		t.unsure = true
	case g.Is("checkout switch"):
		t.followCheckout(ctx, g)
	case g.Is("restore"):
		t.restore(ctx, g, g.Values("-s --source"), g.Operands)
	case g.Is("reset"):
		t.compareWork(ctx, g)
		t.compareEach(ctx, g, g.Operands)
	case g.Is("merge") && len(g.Operands) == 1 && t.moved:
		t.compareEach(ctx, g, g.Operands)
	case g.Is("merge") && len(g.Operands) == 1: // only what the other side has changed
		t.list(ctx, g, diffNames+" HEAD..."+t.commit(ctx, g, g.Operands[0]), nil)
	case g.Is("rebase") && len(g.Operands) == 1 && !t.moved && !g.Has("--onto"): // a commit may change a file, and the next change it back
		t.list(ctx, g, logNames+" HEAD..."+t.commit(ctx, g, g.Operands[0]), nil)
	case g.Is("cherry-pick revert"):
		t.followPicks(ctx, g)
	case g.Is("stash"):
		t.followStash(ctx, g)
	case g.Is("clean"):
		t.listUntracked(ctx, g, g.Has("-x -X"), g.Operands)
	default:
		t.unsure = true
	}
}

func stashesFirst(g gitCommand) bool {
	return g.Has("--autostash") || g.Is("merge") && g.settings.MayBeOn("merge.autostash") ||
		g.Is("rebase") && g.settings.MayBeOn("rebase.autostash")
}

func (t *treeForecast) followCheckout(ctx context.Context, g gitCommand) {
	target, paths := t.checkoutTarget(ctx, g)
	if len(paths) > 0 {
		t.restore(ctx, g, target, paths)
		return
	}
	if g.Has("-f --force --discard-changes") {
		t.compareWork(ctx, g)
	}
	for _, name := range target {
		if name == "-" && t.moved {
			continue // back to where the line has been
		}
		if guessed := t.remoteBranches(ctx, g, name); len(guessed) > 0 {
			t.compareEach(ctx, g, guessed)
		} else {
			t.compareEach(ctx, g, []string{name})
		}
	}
}

// checkoutTarget splits the operands into a commit, if there is one, and paths.
func (t *treeForecast) checkoutTarget(ctx context.Context, g gitCommand) (target, paths []string) {
	switch {
	case g.Is("switch") || len(g.Operands) == 0:
		return g.Operands, nil
	case g.Dashes >= 0:
		return g.Operands[:g.Dashes], g.Operands[g.Dashes:]
	}
	first := g.Operands[0]
	looksLikePath := exists(filepath.Join(g.Dir, first)) || strings.ContainsAny(first, "*?:")
	if _, isCommit := t.fullName(ctx, g, first); looksLikePath && !isCommit {
		return nil, g.Operands
	}
	return g.Operands[:1], g.Operands[1:]
}

// restore notes the files among the paths that differ from the source, which is the index if there is none.
func (t *treeForecast) restore(ctx context.Context, g gitCommand, source, paths []string) {
	if len(source) == 0 && g.Has("-S --staged") {
		source = []string{"HEAD"}
	}
	if len(source) == 0 {
		t.list(ctx, g, diffNames, paths)
	}
	for _, name := range source {
		t.list(ctx, g, diffNames+" "+t.commit(ctx, g, name), paths)
	}
}

func (t *treeForecast) followPicks(ctx context.Context, g gitCommand) {
	for _, name := range g.Operands {
		from, to, isRange := strings.Cut(name, "..")
		commits := t.commit(ctx, g, from)
		if isRange {
			commits += ".." + t.commit(ctx, g, to)
		}
		t.list(ctx, g, logNames+" --no-walk "+commits, nil)
	}
}

func (t *treeForecast) followStash(ctx context.Context, g gitCommand) {
	verb, rest := "push", g.Operands
	if len(g.Operands) > 0 && g.Dashes != 0 {
		verb, rest = g.Operands[0], g.Operands[1:]
	}
	switch verb {
	case "push", "save":
		if verb == "save" {
			rest = nil // its message
		}
		t.stashed = true
		t.list(ctx, g, diffNames+" HEAD", rest)
		if g.Has("-u --include-untracked -a --all") {
			t.listUntracked(ctx, g, g.Has("-a --all"), rest)
		}
	case "pop", "apply":
		if len(rest) == 0 && t.stashed {
			return // it brings back what the line took away
		}
		stash := "stash@{0}"
		if len(rest) > 0 && strings.Trim(rest[0], "0123456789") == "" {
			stash = "stash@{" + rest[0] + "}"
		} else if len(rest) > 0 {
			stash = rest[0]
		}
		stash = t.commit(ctx, g, stash)
		t.list(ctx, g, diffNames+" "+stash+"^ "+stash, nil)
	default:
		t.unsure = true
	}
}
