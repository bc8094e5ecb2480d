package revert

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/undo/snapshot"
)

const packedRefs = "packed-refs"

// A gitState is a git folder by its meaning, which `git status`, `git fetch` and `git gc` do not change, though they rewrite its files.
type gitState struct {
	folder   snapshot.Entry
	position map[string]string // of a ref or a file to what it says
	remotes  map[string]string
	stashes  []string // their commits
	others   string   // identifies the state of the work trees outside the workspace
	// beside identifies the files outside the workspace as git last saw them, if the workspace is only a part of its work tree.
	beside string
}

// traces record how the position came about, or help git along. They go back with it, and do not count as a move.
var traces = regexp.MustCompile(`^((modules|worktrees)/.+/)?(logs|ORIG_HEAD|COMMIT_EDITMSG|gc\.\w+|sharedindex\.\w+|rr-cache|fsmonitor.*|[a-z]+\.cache)$`)

// readRepository returns a git folder's state in each of the versions.
func readRepository(r *snapshot.Reader, gitDir string, versions []snapshot.Version) (repository, []gitState, error) {
	repo, err := newRepository(r, gitDir, versions)
	if err != nil {
		return repo, nil, err
	}
	states, err := repo.statesIn(r, versions)
	return repo, states, err
}

func (repo repository) statesIn(r *snapshot.Reader, versions []snapshot.Version) (states []gitState, err error) {
	for _, v := range versions {
		s := stateReader{r, repo, v, gitState{position: map[string]string{}, remotes: map[string]string{}}}
		s.folder, err = r.At(v, repo.path)
		if err != nil {
			return nil, err
		}
		if err := s.read("", s.folder); err != nil {
			return nil, err
		}
		if err := s.readStashes(); err != nil {
			return nil, err
		}
		states = append(states, s.gitState)
	}
	return states, nil
}

type stateReader struct {
	*snapshot.Reader
	repo    repository
	version snapshot.Version
	gitState
}

func (s *stateReader) read(name string, e snapshot.Entry) error {
	kind := s.repo.partOf(name)
	if kind == foreign && treeOf(name) != "" {
		s.others += fmt.Sprintf("%s %x\n", name, e.Hash)
	}
	if kind != position && kind != remote || !strings.Contains(name, "refs/") && traces.MatchString(name) {
		return nil
	}
	children, err := s.List(e)
	for _, c := range children { // packed-refs sorts before refs, whose loose files replace its lines
		if err := s.read(path.Join(name, c.Name), c.Entry); err != nil {
			return err
		}
	}
	if e.Kind == snapshot.Folder || e.Kind == snapshot.Absent {
		return err
	}
	content, err := s.Content(e)
	switch base := path.Base(name); {
	case strings.Contains(name, "refs/"):
		s.note(name, strings.TrimSpace(string(content)))
	case base == packedRefs:
		for ref, lines := range parsePacked(content) {
			commit, _, _ := strings.Cut(lines, " ")
			s.note(path.Join(path.Dir(name), ref), commit)
		}
	case base == "index":
		s.readIndex(name, content)
	case kind == position:
		s.position[name] = fmt.Sprintf("%x", e.Hash)
	}
	return err
}

func (s *stateReader) note(ref, value string) {
	switch s.repo.partOf(ref) {
	case remote:
		s.remotes[ref] = value
	case position:
		s.position[ref] = value
	}
}

func (s *stateReader) readIndex(name string, index []byte) {
	s.position[name] = staged(index)
	root, _ := s.version.RootOf(s.repo.path)
	if root.Tree != "" && !inWorkspace(s.version, root.Tree) && !strings.Contains(name, "modules/") {
		s.beside += lastSeen(index, func(file string) bool { return !inWorkspace(s.version, filepath.Join(root.Tree, file)) })
	}
}

// readStashes reads the stash's log, in which each line starts with the commit before and the entry's own.
func (s *stateReader) readStashes() error {
	log, err := textAt(s.Reader, s.version, filepath.Join(s.repo.path, "logs", "refs", "stash"))
	for line := range strings.Lines(log) {
		if fields := strings.Fields(line); len(fields) > 1 {
			s.stashes = append(s.stashes, fields[1])
		}
	}
	return err
}

func (s gitState) names(commit string) bool {
	return slices.Contains(slices.Collect(maps.Values(s.position)), commit)
}

// parsePacked returns each ref's line, with the line after it that peels a tag.
func parsePacked(content []byte) map[string]string {
	refs, last := map[string]string{}, ""
	for line := range strings.Lines(string(content)) {
		if _, ref, ok := strings.Cut(strings.TrimSpace(line), " "); ok && line[0] != '#' {
			last, refs[ref] = ref, line
		} else if line[0] == '^' && last != "" {
			refs[last] += line
		}
	}
	return refs
}

// repacked returns a packed-refs with the old one's position, and the rest of the present one.
func (p *planner) repacked(repo repository, present, old snapshot.Entry) (snapshot.Entry, error) {
	var refs [2]map[string]string
	for i, e := range []snapshot.Entry{present, old} {
		content, err := p.Content(e)
		if err != nil {
			return e, err
		}
		refs[i] = parsePacked(content)
	}
	merged := maps.Clone(refs[1])
	maps.DeleteFunc(merged, func(ref, _ string) bool { return repo.partOf(ref) != position })
	maps.DeleteFunc(refs[0], func(ref, _ string) bool { return repo.partOf(ref) == position })
	maps.Copy(merged, refs[0])
	if maps.Equal(merged, refs[1]) {
		return old, nil
	}
	content := []byte("# pack-refs with: sorted \n")
	for _, ref := range slices.Sorted(maps.Keys(merged)) {
		content = append(content, merged[ref]...)
	}
	e, err := p.Put(content)
	e.Mode = max(present.Mode, old.Mode)
	return e, err
}
