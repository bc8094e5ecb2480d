package revert

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"remit/internal/snapshot"
)

const packedRefs = "packed-refs"

// A gitState is a .git folder by its meaning, which `git status`, `git fetch` and `git gc` do not change, though they rewrite its files.
type gitState struct {
	folder   snapshot.Entry
	position map[string]string // of a ref or a file to what it says
	remotes  map[string]string
	err      error
}

// traces record how the position came about, or help git along. They go back with it, and do not count as a move.
var traces = regexp.MustCompile(`^((modules|worktrees)/.+/)?(logs|ORIG_HEAD|COMMIT_EDITMSG|gc\.\w+|sharedindex\.\w+|rr-cache|fsmonitor.*|[a-z]+\.cache)$`)

func readGit(r *snapshot.Reader, v snapshot.Version, repository string) gitState {
	s := gitState{position: map[string]string{}, remotes: map[string]string{}}
	if s.folder, s.err = r.At(v, repository); s.err == nil {
		s.err = s.read(r, "", s.folder)
	}
	return s
}

func (s gitState) read(r *snapshot.Reader, name string, e snapshot.Entry) error {
	kind := partOf("", name)
	if kind == object || kind == settings || !strings.Contains(name, "refs/") && traces.MatchString(name) {
		return nil
	}
	children, err := r.List(e)
	for _, c := range children { // packed-refs sorts before refs, whose loose files replace its lines
		if err := s.read(r, path.Join(name, c.Name), c.Entry); err != nil {
			return err
		}
	}
	if e.Kind == snapshot.Folder || e.Kind == snapshot.Absent {
		return err
	}
	content, err := r.Content(e)
	switch base := path.Base(name); {
	case strings.Contains(name, "refs/"):
		s.note(name, strings.TrimSpace(string(content)))
	case base == packedRefs:
		for ref, lines := range parsePacked(content) {
			commit, _, _ := strings.Cut(lines, " ")
			s.note(path.Join(path.Dir(name), ref), commit)
		}
	case base == "index":
		s.position[name] = staged(content)
	case kind == position:
		s.position[name] = fmt.Sprintf("%x", e.Hash)
	}
	return err
}

func (s gitState) note(ref, value string) {
	if partOf("", ref) == remote {
		s.remotes[ref] = value
	} else {
		s.position[ref] = value
	}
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

// repacked returns a packed-refs with the old one's own refs, and the present one's remote-tracking refs.
func (p *planner) repacked(present, old snapshot.Entry) (snapshot.Entry, error) {
	var refs [2]map[string]string
	for i, e := range []snapshot.Entry{present, old} {
		content, err := p.Content(e)
		if err != nil {
			return e, err
		}
		refs[i] = parsePacked(content)
	}
	merged := maps.Clone(refs[1])
	maps.DeleteFunc(merged, func(ref, _ string) bool { return partOf("", ref) == remote })
	maps.DeleteFunc(refs[0], func(ref, _ string) bool { return partOf("", ref) != remote })
	if maps.Copy(merged, refs[0]); maps.Equal(merged, refs[1]) {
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

// staged returns a digest of what an index stages: each entry's mode, object, stage
// and name, without the times and extensions that git refreshes. An index that
// it cannot read counts by all of its bytes.
func staged(index []byte) string {
	for _, hashSize := range []int{20, 32} {
		if digest, ok := stagedWith(index, hashSize); ok {
			return digest
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(index))
}

func stagedWith(index []byte, hashSize int) (string, bool) {
	const header, stat, extended, nameLength = 12, 40, 0x4000, 0xfff
	if len(index) < header || string(index[:4]) != "DIRC" {
		return "", false
	}
	version, entries, digest := binary.BigEndian.Uint32(index[4:]), index[header:], sha256.New()
	var name []byte
	for range binary.BigEndian.Uint32(index[8:]) {
		at := stat + hashSize + 2
		if len(entries) < at+3 {
			return "", false
		}
		flags := binary.BigEndian.Uint16(entries[at-2:])
		if flags&extended != 0 {
			at += 2
		}
		digest.Write(entries[24:28])
		digest.Write(entries[stat:at])
		dropped := len(name)
		if version == 4 { // a name starts like the one before it
			for dropped, at = int(entries[at]&0x7f), at+1; entries[at-1]&0x80 != 0 && at < len(entries); at++ {
				dropped = (dropped+1)<<7 | int(entries[at]&0x7f)
			}
		}
		length := bytes.IndexByte(entries[at:], 0)
		if length < 0 || dropped < 0 || dropped > len(name) {
			return "", false
		}
		name, at = append(name[:len(name)-dropped], entries[at:at+length]...), at+length+1
		if version < 4 {
			at = (at + 7) &^ 7
		}
		if int(flags&nameLength) != min(len(name), nameLength) || len(name) == 0 || at > len(entries) {
			return "", false
		}
		digest.Write(name)
		entries = entries[at:]
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), true
}
