package revert

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/rooted"
	"remit/internal/snapshot"
)

// repositoryOf returns the .git folder that a path is or lies in. A file named .git is an ordinary one.
func repositoryOf(path string, h *history) string {
	const name = string(filepath.Separator) + ".git"
	if at := strings.Index(path, name+string(filepath.Separator)); at >= 0 {
		return path[:at+len(name)]
	}
	if strings.HasSuffix(path, name) && (h.first().Kind == snapshot.Folder || h.last().Kind == snapshot.Folder) {
		return path
	}
	return ""
}

// A part is a kind of file in a .git folder, its submodules' and work trees' included.
type part int

const (
	position part = iota // HEAD, refs, the index, their logs, and a merge or rebase under way: one unit
	object               // put back, and never deleted
	remote               // what git knows of other repositories: left alone
	settings             // merged like any file
)

var parts = []struct {
	pattern *regexp.Regexp
	part    part
}{
	{regexp.MustCompile(`^(modules/.+/)?(logs/)?refs/remotes(/|$)|^(modules/.+/|worktrees/[^/]+/)?(FETCH_HEAD|shallow)$`), remote},
	{regexp.MustCompile(`(^|/)refs/`), position},
	{regexp.MustCompile(`^(modules/.+/)?(lfs/)?objects(/|$)`), object},
	{regexp.MustCompile(`^(modules/.+/)?(config|description|hooks|info)(/|$)`), settings},
}

func inside(repository, path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path[len(repository):], string(filepath.Separator)))
}

func partOf(repository, path string) part {
	name := inside(repository, path)
	for _, p := range parts {
		if p.pattern.MatchString(name) {
			return p.part
		}
	}
	return position
}

// unlessGitMoved returns a step's changes, or none if a repository that was there before it has moved.
func unlessGitMoved(r *snapshot.Reader, s Step, changes []snapshot.Change) ([]snapshot.Change, error) {
	seen := map[string]bool{"": true}
	for i, c := range changes {
		path := repositoryOf(c.Path, &history{changes: changes[i : i+1]})
		if seen[path] {
			continue
		}
		seen[path] = true
		before, after := readGit(r, s.Before, path), readGit(r, s.After, path)
		if err := cmp.Or(before.err, after.err); err != nil || len(before.position) > 0 && !maps.Equal(before.position, after.position) {
			return nil, err
		}
	}
	return changes, nil
}

// repository plans a .git folder. Its position goes back only if nobody else has moved it since the first step.
func (p *planner) repository(path string, steps []Step, h *history) error {
	var states []gitState // before and after each step, and now
	for _, i := range h.steps {
		states = append(states, readGit(p.Reader, steps[i].Before, path), readGit(p.Reader, steps[i].After, path))
	}
	states = append(states, readGit(p.Reader, p.now, path))
	for _, s := range states {
		if s.err != nil {
			return s.err
		}
	}
	// The steps after the last move by someone else can still be taken back.
	now, back := states[len(states)-1], len(states)-1
	for back > 0 && maps.Equal(states[back].position, states[back-1].position) {
		back -= 2
	}
	var conflict string
	if slices.ContainsFunc(slices.Collect(slices.Chunk(states[:back], 2)), func(s []gitState) bool { return !maps.Equal(s[0].position, s[1].position) }) {
		conflict = "its branches or index have been moved since, so they stay where they are"
		if !maps.Equal(states[back].position, now.position) {
			conflict = "its branches or index were moved between two calls, so they go back only that far"
		}
	}
	if states[back].folder.Kind != snapshot.Folder && now.folder.Kind == snapshot.Folder {
		setUp, err := p.setUpSince(path, states[back+1:])
		if err != nil {
			return err
		}
		if setUp {
			back, conflict = len(states)-1, "its settings have been changed since, so it stays"
		}
	}
	goal := states[back]
	if err := p.gitChanges(path, now, goal, states[0], h.uncertain); err != nil {
		return err
	}
	if conflict != "" {
		p.items[path] = &Item{Change: snapshot.Change{Path: path, From: now.folder.Own(), To: goal.folder.Own()}, Repository: path, Conflict: conflict}
	}
	if now.pushed(goal, states[back:]) {
		p.pushed = append(p.pushed, path)
	}
	return nil
}

// gitChanges leads a repository from now to the goal's position, and brings back the objects that the first state had.
func (p *planner) gitChanges(path string, now, goal, first gitState, uncertain bool) error {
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
		it := &Item{Change: c, Repository: path, Uncertain: uncertain}
		if it.Unit = path; (!c.From.Saved() || !c.To.Saved()) && !couldBeMoved(c.From, c.To) {
			it.Unsaved, it.To = true, it.From
		}
		p.items[c.Path] = it
	}
	for _, c := range toFirst {
		if c.From.Kind == snapshot.Absent && partOf(path, c.Path) == object && goal.folder.Kind == snapshot.Folder {
			add(c)
		}
	}
	p.leaving[path] = goal.folder.Kind != snapshot.Folder
	modules := modulesAmong(path, toGoal)
	for _, c := range toGoal {
		switch kind := partOf(path, c.Path); {
		case whole, slices.ContainsFunc(modules, func(module string) bool { return rooted.Within(c.Path, module) }), kind == object && c.From.Kind == snapshot.Absent:
			add(c)
		case kind == position && filepath.Base(c.Path) == packedRefs:
			if c.To, err = p.repacked(c.From, c.To); err != nil {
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
		name := inside(repository, c.Path)
		isHead := strings.HasPrefix(name, "modules/") && strings.HasSuffix(name, "/HEAD") && !strings.Contains(name, "/refs/") && !strings.HasSuffix(name, "/logs/HEAD")
		if isHead && (c.From.Kind == snapshot.Absent || c.To.Kind == snapshot.Absent) {
			modules = append(modules, filepath.Dir(c.Path))
		}
	}
	return modules
}

// setUpSince reports whether settings changed between two states of a pair, which is between steps.
func (p *planner) setUpSince(path string, pairs []gitState) (bool, error) {
	for pair := range slices.Chunk(pairs, 2) {
		changes, err := p.DiffAt(path, pair[0].folder, pair[1].folder)
		if err != nil || slices.ContainsFunc(changes, func(c snapshot.Change) bool { return partOf(path, c.Path) == settings }) {
			return err == nil, err
		}
	}
	return false, nil
}

// pushed reports whether a remote-tracking ref names a commit that a branch has had since the goal, and not at it.
func (now gitState) pushed(goal gitState, since []gitState) bool {
	for _, commit := range now.remotes {
		if !goal.names(commit) && slices.ContainsFunc(since, func(s gitState) bool { return s.names(commit) }) && !slices.Contains(slices.Collect(maps.Values(goal.remotes)), commit) {
			return true
		}
	}
	return false
}
