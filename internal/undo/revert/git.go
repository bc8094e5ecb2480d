package revert

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/lib/rooted"
	"remit/internal/lib/text"
	"remit/internal/undo/snapshot"
)

// unlessGitMoved returns a step's changes, or none if a repository that was there before it has moved.
func unlessGitMoved(r *snapshot.Reader, s Step, changes []snapshot.Change) ([]snapshot.Change, error) {
	seen := map[string]bool{"": true}
	for _, c := range changes {
		path := repositoryOf(s.After, c)
		if seen[path] {
			continue
		}
		seen[path] = true
		_, states, err := readRepository(r, path, []snapshot.Version{s.Before, s.After})
		if err != nil {
			return nil, err
		}
		if len(states[0].position) > 0 && moved(states) {
			return nil, nil
		}
	}
	return changes, nil
}

// moved reports whether the position (see the constant of that name) differs between two states.
func moved(pair []gitState) bool { return !maps.Equal(pair[0].position, pair[1].position) }

// repository plans a git folder. Its position goes back only if nobody else has moved it since the first step.
func (p *planner) repository(path string, h *history) error {
	var versions []snapshot.Version // before and after each step, and now
	for _, i := range h.steps {
		versions = append(versions, p.steps[i].Before, p.steps[i].After)
	}
	versions = append(versions, p.now)
	repo, states, err := readRepository(p.Reader, path, versions)
	if err != nil {
		return err
	}
	var disputed []string
	if len(repo.otherTrees) > 0 {
		disputed = repo.leaveSharedRefs(states)
		states, err = repo.statesIn(p.Reader, versions)
		if err != nil {
			return err
		}
	}
	back, conflict, err := p.wayBack(path, states)
	if err != nil {
		return err
	}
	if conflict == "" && len(disputed) > 0 {
		refs := text.Shorten(strings.Join(disputed, ", "), 200)
		conflict = "another work tree was in use meanwhile, so these stay: " + refs
	}
	now, goal := states[len(states)-1], states[back]
	if err := p.gitChanges(repo, now, goal, states[0], h.doubt); err != nil {
		return err
	}
	if conflict != "" {
		change := snapshot.Change{Path: path, From: now.folder.Own(), To: goal.folder.Own()}
		p.items[path] = &Item{Change: change, Repository: path, Conflict: conflict}
	}
	if now.pushed(goal, states[back:]) {
		p.pushed = append(p.pushed, path)
	}
	if p.Skip(path) || repo.otherRefs["refs/stash"] {
		goal = now
	}
	p.keepUnstashed(h.steps, states, goal)
	for n, i := range h.steps {
		before, after := states[2*n], states[2*n+1]
		if len(without(after.stashes, before.stashes)) > 0 {
			p.stashed[i] = path
		}
	}
	return nil
}

// wayBack returns the index of the state that a repository can go back to. If that is not as good as the first
// state, it also says why.
func (p *planner) wayBack(path string, states []gitState) (back int, conflict string, _ error) {
	now := len(states) - 1
	steps := slices.Collect(slices.Chunk(states[:now], 2))
	changedOutside := func(pair []gitState) bool { return moved(pair) && pair[0].outside != pair[1].outside }
	if slices.ContainsFunc(steps, changedOutside) {
		return now, "git has also changed files outside the workspace, which no version holds, " +
			"so its branches, stash and index stay", nil
	}

	// The steps after the last move by someone else can still be taken back.
	back = now
	for back > 0 && !moved(states[back-1:]) {
		back -= 2
	}
	if states[back].folder.Kind != snapshot.Folder && states[now].folder.Kind == snapshot.Folder {
		reconfigured, err := p.settingsChanged(path, states[back+1:])
		if err != nil {
			return 0, "", err
		}
		if reconfigured {
			return now, "its settings have been changed since, so it stays", nil
		}
	}
	switch {
	case !slices.ContainsFunc(steps[:back/2], moved):
		return back, "", nil
	case maps.Equal(states[back].position, states[now].position):
		return back, "its branches or index have been moved since, so they stay where they are", nil
	}
	return back, "its branches or index were moved between two calls, so they go back only that far", nil
}

// keepUnstashed keeps the files of each step that emptied a stash which does not come back. Otherwise the
// stashed work would be neither in the files nor in the stash.
func (p *planner) keepUnstashed(steps []int, states []gitState, goal gitState) {
	var stuck []int
	var own []string // the stashes that the steps made themselves
	for n, i := range steps {
		before, after := states[2*n].stashes, states[2*n+1].stashes
		if len(without(before, after, goal.stashes, own)) > 0 {
			stuck = append(stuck, i)
		}
		own = append(own, without(after, before)...)
	}
	if len(stuck) == 0 {
		return
	}
	for path, h := range p.histories {
		it := p.items[path]
		if it == nil || !it.Acts() || it.Repository != "" {
			continue
		}
		if slices.ContainsFunc(h.steps, func(i int) bool { return slices.Contains(stuck, i) }) {
			it.stay("it may hold work from a stash that does not come back")
		}
	}
}

func without(commits []string, others ...[]string) []string {
	all := slices.Concat(others...)
	return slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return slices.Contains(all, commit) })
}

// gitChanges leads a repository from now to the goal's position, and brings back the objects that the first state had.
func (p *planner) gitChanges(repo repository, now, goal, first gitState, doubt string) error {
	path := repo.path
	whole := now.folder.Kind != snapshot.Folder || goal.folder.Kind != snapshot.Folder
	if whole || first.folder.Kind != snapshot.Folder { // its settings come, go or stay with it
		maps.DeleteFunc(p.items, func(_ string, it *Item) bool { return it.Repository == path })
	}
	toGoal, err := p.DiffAt(path, now.folder, goal.folder)
	if err != nil {
		return err
	}
	toFirst, err := p.DiffAt(path, now.folder, first.folder)
	if err != nil {
		return err
	}
	add := func(c snapshot.Change) {
		it := unitItem(path, c, doubt)
		it.Repository = path
		p.items[c.Path] = it
	}
	for _, c := range toFirst {
		isLostObject := c.From.Kind == snapshot.Absent && partOf(inside(path, c.Path)) == object
		if isLostObject && goal.folder.Kind == snapshot.Folder {
			add(c)
		}
	}
	p.leaving[path] = goal.folder.Kind != snapshot.Folder
	modules := modulesAmong(path, toGoal)
	for _, c := range toGoal {
		kind := repo.partOf(inside(path, c.Path))
		holdsIt := func(module string) bool { return rooted.Within(c.Path, module) }
		inModule := kind != foreign && slices.ContainsFunc(modules, holdsIt)
		switch {
		case whole, inModule, kind == object && c.From.Kind == snapshot.Absent:
			add(c)
		case kind == position && filepath.Base(c.Path) == packedRefs:
			c.To, err = p.repacked(repo, c.From, c.To)
			if err != nil {
				return err
			}
			add(c)
		case kind == position:
			add(c)
		}
	}
	return nil
}

// modulesAmong returns the submodules' repositories that come or go, which they do as a whole.
func modulesAmong(repository string, changes []snapshot.Change) (modules []string) {
	for _, c := range changes {
		comesOrGoes := c.From.Kind == snapshot.Absent || c.To.Kind == snapshot.Absent
		if comesOrGoes && isModuleHead(inside(repository, c.Path)) {
			modules = append(modules, filepath.Dir(c.Path))
		}
	}
	return modules
}

// isModuleHead reports whether a name in a git folder is the HEAD of a submodule, and not a ref or a log called so.
func isModuleHead(name string) bool {
	if strings.Contains(name, "/refs/") || strings.HasSuffix(name, "/logs/HEAD") {
		return false
	}
	return strings.HasPrefix(name, "modules/") && strings.HasSuffix(name, "/HEAD")
}

// settingsChanged reports whether a repository's settings differ within any pair of states.
func (p *planner) settingsChanged(path string, pairs []gitState) (bool, error) {
	for pair := range slices.Chunk(pairs, 2) {
		changes, err := p.DiffAt(path, pair[0].folder, pair[1].folder)
		if err != nil {
			return false, err
		}
		for _, c := range changes {
			if partOf(inside(path, c.Path)) == settings {
				return true, nil
			}
		}
	}
	return false, nil
}

// pushed reports whether a commit that going back to the goal would drop has reached a remote: a
// remote-tracking ref names it, and so has a branch in one of the states since.
func (s gitState) pushed(goal gitState, since []gitState) bool {
	knownBefore := slices.Collect(maps.Values(goal.remotes))
	for _, commit := range s.remotes {
		if goal.names(commit) || slices.Contains(knownBefore, commit) {
			continue
		}
		if slices.ContainsFunc(since, func(state gitState) bool { return state.names(commit) }) {
			return true
		}
	}
	return false
}
