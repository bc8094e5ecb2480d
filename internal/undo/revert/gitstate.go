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

// A gitState is what a git folder means. `git status`, `git fetch` and `git gc` rewrite its files, and leave its
// position as it is.
type gitState struct {
	folder   snapshot.Entry
	position map[string]string // of a ref or a file to what it says
	remotes  map[string]string
	stashes  []string // their commits
	others   string   // identifies the state of the work trees outside the workspace
	// outside identifies the files outside the workspace as git last saw them, if the workspace is only a part
	// of its work tree.
	outside string
}

// traces record how the position came about, or help git along. They go back with it, and do not count as a move.
var traces = regexp.MustCompile(`^((modules|worktrees)/.+/)?` +
	`(logs|ORIG_HEAD|COMMIT_EDITMSG|gc\.\w+|sharedindex\.\w+|rr-cache|fsmonitor.*|[a-z]+\.cache)$`)

// readRepository returns a git folder's state in each of the versions.
func readRepository(r *snapshot.Reader, gitDir string, versions []snapshot.Version) (repository, []gitState, error) {
	repo, err := newRepository(r, gitDir, versions)
	if err != nil {
		return repository{}, nil, err
	}
	states, err := repo.statesIn(r, versions)
	if err != nil {
		return repository{}, nil, err
	}
	return repo, states, nil
}

func (repo repository) statesIn(r *snapshot.Reader, versions []snapshot.Version) ([]gitState, error) {
	var states []gitState
	for _, v := range versions {
		folder, err := r.At(v, repo.path)
		if err != nil {
			return nil, err
		}
		empty := gitState{folder: folder, position: map[string]string{}, remotes: map[string]string{}}
		s := stateReader{Reader: r, repo: repo, version: v, gitState: empty}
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

// read adds to the state what stands at a name in the git folder, and all that lies in it.
func (s *stateReader) read(name string, e snapshot.Entry) error {
	kind := s.repo.partOf(name)
	if kind == foreign && treeOf(name) != "" {
		s.others += fmt.Sprintf("%s %x\n", name, e.Hash)
	}
	isTrace := !strings.Contains(name, "refs/") && traces.MatchString(name)
	if isTrace || kind != position && kind != remote {
		return nil
	}

	children, err := s.List(e)
	if err != nil {
		return fmt.Errorf("listing %s: %w", name, err)
	}
	for _, c := range children { // packed-refs sorts before refs, whose loose files replace its lines
		if err := s.read(path.Join(name, c.Name), c.Entry); err != nil {
			return err
		}
	}
	if e.Kind == snapshot.Folder || e.Kind == snapshot.Absent {
		return nil
	}

	content, err := s.Content(e)
	if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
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
	return nil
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
		isOutside := func(file string) bool { return !inWorkspace(s.version, filepath.Join(root.Tree, file)) }
		s.outside += lastSeen(index, isOutside)
	}
}

// readStashes reads the stash's log, in which each line starts with the commit before and the entry's own.
func (s *stateReader) readStashes() error {
	log, err := textAt(s.Reader, s.version, filepath.Join(s.repo.path, "logs", "refs", "stash"))
	if err != nil {
		return err
	}
	for line := range strings.Lines(log) {
		if fields := strings.Fields(line); len(fields) > 1 {
			s.stashes = append(s.stashes, fields[1])
		}
	}
	return nil
}

// names reports whether a ref of the position names the commit.
func (s gitState) names(commit string) bool {
	return slices.Contains(slices.Collect(maps.Values(s.position)), commit)
}

// parsePacked returns each ref's line, with the line after it that peels a tag.
func parsePacked(content []byte) map[string]string {
	refs := map[string]string{}
	last := ""
	for line := range strings.Lines(string(content)) {
		_, ref, isRef := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case isRef && line[0] != '#':
			last = ref
			refs[ref] = line
		case line[0] == '^' && last != "":
			refs[last] += line
		}
	}
	return refs
}

// repacked returns a packed-refs with the old one's position, and the rest of the present one.
func (p *planner) repacked(repo repository, present, old snapshot.Entry) (snapshot.Entry, error) {
	presentRefs, err := p.packedIn(present)
	if err != nil {
		return snapshot.Entry{}, err
	}
	oldRefs, err := p.packedIn(old)
	if err != nil {
		return snapshot.Entry{}, err
	}

	merged := map[string]string{}
	for ref, lines := range oldRefs {
		if repo.partOf(ref) == position {
			merged[ref] = lines
		}
	}
	for ref, lines := range presentRefs {
		if repo.partOf(ref) != position {
			merged[ref] = lines
		}
	}
	if maps.Equal(merged, oldRefs) {
		return old, nil
	}

	content := []byte("# pack-refs with: sorted \n")
	for _, ref := range slices.Sorted(maps.Keys(merged)) {
		content = append(content, merged[ref]...)
	}
	e, err := p.Put(content)
	if err != nil {
		return snapshot.Entry{}, fmt.Errorf("storing %s: %w", packedRefs, err)
	}
	e.Mode = max(present.Mode, old.Mode)
	return e, nil
}

func (p *planner) packedIn(file snapshot.Entry) (map[string]string, error) {
	content, err := p.Content(file)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", packedRefs, err)
	}
	return parsePacked(content), nil
}
