package scan

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
)

const maxIndex = 256 << 20

// An index holds the entries of a git index: each object's id, by path.
type index struct {
	stamp   Stamp
	objects map[string]string
}

// Committed reports whether git has a file with just this content. Masking it
// would hide nothing, and make it look modified. Being listed in the index is not
// enough, because a command can add a name there without reading the file.
func (s *Scanner) Committed(path string) bool { return hasID(path, s.Indexed(path)) }

// WithoutMoved drops each file whose name and content git has in another folder, from which it is gone.
func (s *Scanner) WithoutMoved(files []string) []string {
	byRepository := map[gitdir.Repository]map[string][]string{} // and then by name
	for _, file := range files {
		repo, ok := gitdir.Find(filepath.Dir(file))
		if !ok {
			continue
		}
		if byRepository[repo] == nil {
			byRepository[repo] = map[string][]string{}
		}
		name := filepath.Base(file)
		byRepository[repo][name] = append(byRepository[repo][name], file)
	}
	moved := map[string]bool{}
	for repo, byName := range byRepository {
		for old, id := range s.index(repo.Dir).objects {
			namesakes := byName[filepath.Base(old)]
			if len(namesakes) == 0 || !isGone(filepath.Join(repo.Top, old)) {
				continue
			}
			for _, file := range namesakes {
				moved[file] = moved[file] || hasID(file, id)
			}
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return moved[file] })
}

// hasID reports whether a file's content is that of one of git's objects.
func hasID(path, id string) bool {
	if id == "" {
		return false
	}
	content, ok := rooted.ReadRegular(path, rooted.MaxSmallFile)
	h := sha1.New()
	if len(id) == sha256.Size {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00%s", len(content), content)
	return ok && string(h.Sum(nil)) == id
}

// Indexed returns the id of the content that git's index has for a file, or nothing.
func (s *Scanner) Indexed(path string) string {
	repo, ok := gitdir.Find(filepath.Dir(path))
	if !ok {
		return ""
	}
	return s.index(repo.Dir).objects[strings.TrimPrefix(path, repo.Top+"/")]
}

func (s *Scanner) index(gitDir string) index {
	path := filepath.Join(gitDir, "index")
	info, err := os.Lstat(path)
	if err != nil {
		return index{}
	}
	s.mu.Lock()
	known := s.indexes[path]
	s.mu.Unlock()
	if known.stamp.Matches(info) {
		return known
	}
	idSize := sha1.Size
	if strings.Contains(rooted.SmallFile(filepath.Join(gitDir, "config")), "objectformat = sha256") {
		idSize = sha256.Size
	}
	data, _ := rooted.ReadRegular(path, maxIndex)
	ix := index{stamp: NewStamp(info), objects: parseIndex(data, idSize)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.indexes = remember(s.indexes, path, ix)
	return ix
}

// parseIndex reads versions 2 to 4, as gitformat-index(5) describes them. It stops
// at anything odd, so the rest counts as untracked and is masked.
func parseIndex(data []byte, idSize int) map[string]string {
	const (
		header   = 12   // the signature, the version and the number of entries
		statSize = 40   // what comes before an entry's id
		extended = 0x40 // in the first byte of an entry's flags: two more bytes of flags follow
		maxPath  = 4096
	)
	if len(data) < header || string(data[:4]) != "DIRC" {
		return nil
	}
	version := binary.BigEndian.Uint32(data[4:])
	count := binary.BigEndian.Uint32(data[8:])
	objects := map[string]string{}
	var path []byte
	for rest := data[header:]; count > 0 && len(rest) > statSize+idSize+4; count-- {
		id := rest[statSize : statSize+idSize]
		at := statSize + idSize + 2 // past the flags
		if rest[at-2]&extended != 0 {
			at += 2
		}
		drop := len(path)
		if version == 4 { // a path is the one before it, less some bytes, plus a new end
			var size int
			drop, size = offsetNumber(rest[at:])
			at += size
		}
		end := bytes.IndexByte(rest[at:], 0)
		if end < 0 || drop > len(path) || len(path)-drop+end > maxPath {
			break
		}
		path = append(path[:len(path)-drop], rest[at:at+end]...)
		objects[string(path)] = string(id)
		at += end + 1
		if version != 4 {
			at = (at + 7) &^ 7
		}
		rest = rest[min(at, len(rest)):]
	}
	return objects
}

// offsetNumber decodes up to three bytes of git's variable-length offsets.
func offsetNumber(data []byte) (n, size int) {
	for size < min(len(data), 3) {
		b := data[size]
		n |= int(b & 0x7f)
		size++
		if b < 0x80 {
			break
		}
		n = (n + 1) << 7
	}
	return n, size
}
