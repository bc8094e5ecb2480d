package shell

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/judge/gitdir"
	"remit/internal/policy"
	"remit/internal/rooted"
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
	moved, fetched, stashed bool
	committed, added        bool
	made                    map[string]string // the start of each new branch, which is empty if it is not known
}

// follow notes what one more command does.
func (t *treeForecast) follow(ctx context.Context, g gitCommand) {
	if t.guardsConfig && !t.changesConfig {
		t.changesConfig = writesConfig(g) || t.setsUpTracking(ctx, g)
	}
	if len(t.files) > 0 && g.repo == t.repo {
		t.followFiles(ctx, g)
	}
	t.moved = t.moved || g.does("checkout co switch reset merge pull rebase cherry-pick revert am commit bisect")
	t.fetched = t.fetched || g.Is("fetch pull") || g.Name == "git remote update"
	t.committed = t.committed || g.Is("commit")
	t.added = t.added || g.Is("add stage")
	for _, name := range g.Values("-b -B -c -C --create --force-create") {
		if g.Is("checkout switch") {
			t.made[name] = "HEAD" // its start has been compared
		}
	}
	if g.Is("branch") && len(g.Operands) > 0 && !g.Has("-d -D --delete -u --set-upstream-to -l --list") {
		t.made[g.Operands[0]] = "HEAD"
		if len(g.Operands) > 1 {
			t.made[g.Operands[0]] = g.Operands[1]
		}
	}
	for _, refspec := range g.Operands {
		if _, local, found := strings.Cut(refspec, ":"); found && g.Is("fetch") {
			t.made[local] = ""
		}
	}
}

func (t *treeForecast) followFiles(ctx context.Context, g gitCommand) {
	const rewriting = "checkout switch restore reset merge rebase cherry-pick revert"
	if g.Is(rewriting) && t.committed || g.Is("merge rebase") && t.stashesFirst(g) {
		t.compareWork(ctx, g, t.added) // what is uncommitted now is part of a commit by then
	}
	switch {
	case g.Is("pull read-tree checkout-index sparse-checkout subtree filter-* flow") || g.does("checkout co sync") && !g.Is("*"):
		t.unsure = true
	case g.Is("bisect"):
		t.unsure = t.unsure || !slices.Contains([]string{"log", "view", "visualize", "terms"}, g.operand(0))
	case g.Is("reset") && !g.Has("--hard --merge --keep"), g.Is("restore") && g.Has("-S --staged") && !g.Has("-W --worktree"):
	case g.Is(rewriting+" stash clean apply am") && (g.Vague || g.Has("--pathspec-from-file")):
		t.unsure = true
	case g.Is("merge rebase cherry-pick revert am") && g.Has("--continue --abort --skip --quit"):
		t.followUnfinished(ctx, g)
	case g.Is("checkout switch"):
		t.followCheckout(ctx, g)
	case g.Is("restore"):
		t.restore(ctx, g, g.Values("-s --source"), g.Operands)
	case g.Is("reset"):
		t.compareWork(ctx, g, false)
		t.compareEach(ctx, g, g.Operands)
	case g.Is("merge"):
		t.followMerge(ctx, g)
	case g.Is("rebase"):
		t.followRebase(ctx, g)
	case g.Is("cherry-pick revert"):
		t.followPicks(ctx, g)
	case g.Name == "git stash":
		t.followStash(ctx, g)
	case g.Is("clean"):
		t.listUntracked(ctx, g, g.Has("-x -X"), g.Operands)
	case g.Is("apply am"):
		t.followPatches(ctx, g)
	}
}

func (t *treeForecast) stashesFirst(g gitCommand) bool {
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
		t.compareWork(ctx, g, false)
	}
	t.unsure = t.unsure || g.Is("switch") && g.Has("--orphan") // which empties the work tree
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

func (t *treeForecast) followMerge(ctx context.Context, g gitCommand) {
	others := g.Operands
	if len(others) == 0 {
		others = []string{"@{upstream}"}
	}
	if t.moved {
		t.compareEach(ctx, g, others)
		return
	}
	for _, name := range others {
		t.list(ctx, g, diffNames+" HEAD..."+t.commit(ctx, g, name), nil) // only what the other side has changed
	}
}

func (t *treeForecast) followRebase(ctx context.Context, g gitCommand) {
	if g.Has("--root") {
		t.unsure = true
		return
	}
	upstream, branch := "@{upstream}", "HEAD"
	if len(g.Operands) > 0 {
		upstream = g.Operands[0]
	}
	if len(g.Operands) > 1 {
		branch = g.Operands[1]
	}
	t.compareEach(ctx, g, append(g.Values("--onto"), upstream, branch))
	// The commits that are replayed may change a file and change it back, also on a branch that the line has switched to.
	for _, tip := range append(t.visited(), branch) {
		t.list(ctx, g, logNames+" "+t.commit(ctx, g, upstream)+".."+t.commit(ctx, g, tip), nil)
	}
}

// visited returns the branches that the line switches to.
func (t *treeForecast) visited() []string {
	var names []string
	for _, g := range t.commands {
		if t.moved && g.Is("switch checkout") && len(g.Operands) == 1 && g.Dashes < 0 {
			names = append(names, g.Operands[0])
		}
	}
	return names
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

// followUnfinished is for a command that continues or abandons one that has stopped at a conflict.
func (t *treeForecast) followUnfinished(ctx context.Context, g gitCommand) {
	if g.Has("--quit") {
		return
	}
	if !g.Has("--continue") {
		t.compareWork(ctx, g, false)
	}
	state := func(name string) string {
		return strings.TrimSpace(rooted.SmallFile(filepath.Join(t.repo.Dir, "rebase-merge", name)))
	}
	switch {
	case g.Is("rebase") && state("onto") != "" && state("autostash") == "":
		t.list(ctx, g, logNames+" "+t.commit(ctx, g, state("onto"))+"..."+t.commit(ctx, g, state("orig-head")), nil)
	case g.Is("rebase am") || exists(filepath.Join(t.repo.Dir, "sequencer")):
		t.unsure = true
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
	case "branch":
		t.unsure = true
	}
}

// followPatches asks for the files' names in the patches. One that comes from a pipe, or that the line writes, is unknown.
func (t *treeForecast) followPatches(ctx context.Context, g gitCommand) {
	if g.Is("apply") && g.Has("--check --stat --numstat --summary --cached") && !g.Has("--apply") {
		return
	}
	writesPatch := slices.ContainsFunc(t.call.report.Findings, func(f policy.Finding) bool {
		return f.Changes() && slices.ContainsFunc(g.Operands, func(name string) bool { return filepath.Base(name) == filepath.Base(f.Target) })
	})
	if len(g.Operands) == 0 || writesPatch || slices.Contains(g.Operands, "-") || g.Has("-p --directory") {
		t.unsure = true
		return
	}
	for _, direction := range []string{"--no-reverse", "--reverse"} { // a rename is listed under one of its names
		lines, err := t.ask(ctx, g.Dir, slices.Concat([]string{"apply", "--numstat", "-z", direction, "--"}, g.Operands)...)
		t.unsure = t.unsure || err != nil
		for line := range strings.SplitSeq(lines, "\x00") {
			t.changed[line[strings.LastIndexByte(line, '\t')+1:]] = true
		}
	}
}
