// Package output collects what a command prints, without its secrets and in bounded memory.
// Start reading at Buffer.
package output

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"remit/internal/lib/text"
	"remit/internal/tools/builtin/tokens"
)

// Redacted is shown in place of a secret that the command was given.
const Redacted = "[redacted]"

const (
	// Long output keeps its start and, since errors come last, more of its end.
	keepHead, keepTail = 12 << 10, 28 << 10
	// maxPending is how much of an unfinished line is held back.
	maxPending = 64 << 10
)

// A Buffer collects what a command prints. It redacts before it cuts, so neither a cut nor a
// Take between two writes shows part of a secret. It is safe for concurrent use.
type Buffer struct {
	redactor *tokens.Replacer // nil without secrets
	secrets  []string         // from the longest

	mu         sync.Mutex
	pending    []byte // an unfinished line, which may end in the start of a secret
	head, tail []byte
	cut        int
}

// New returns a buffer that redacts the secrets which a command was given, and hides the workspace's tokens.
func New(secrets []string, hidden tokens.Set) *Buffer {
	all := tokens.Set{}
	for _, secret := range secrets {
		for _, line := range strings.FieldsFunc(secret, func(r rune) bool { return r == '\n' || r == '\r' }) {
			all[line] = Redacted
		}
	}
	all = hidden.With(all)
	if len(all) == 0 {
		return &Buffer{}
	}
	return &Buffer{redactor: all.Replacer(), secrets: all.Texts()}
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.redactor == nil {
		b.keep(p)
		return len(p), nil
	}
	b.pending = append(b.pending, p...)
	if i := bytes.LastIndexAny(p, "\r\n"); i >= 0 {
		b.release(len(b.pending) - len(p) + i + 1)
	}
	if len(b.pending) > maxPending+2*len(b.secrets[0]) {
		b.release(b.safeEnd())
	}
	return len(p), nil
}

// safeEnd returns a place near the end of a long line that is inside no secret.
func (b *Buffer) safeEnd() int {
	last := len(b.pending) - len(b.secrets[0])
	for end := last; end > last-maxPending/2-len(b.secrets[0]); {
		from := end
		for _, secret := range b.secrets {
			start := max(end-len(secret)+1, 0)
			if i := bytes.Index(b.pending[start:end+len(secret)-1], []byte(secret)); i >= 0 {
				from = min(from, start+i)
			}
		}
		if from == end {
			return end
		}
		end = from
	}
	return last // a secret that overlaps itself without end, such as aaaa
}

// release redacts and keeps the pending bytes up to end.
func (b *Buffer) release(end int) {
	b.keep([]byte(b.redactor.Replace(string(b.pending[:end]))))
	b.pending = slices.Delete(b.pending, 0, end)
}

// keep adds redacted bytes to the head until that is full, and then to the tail, whose start it cuts.
func (b *Buffer) keep(p []byte) {
	n := min(keepHead-len(b.head), len(p))
	b.head = append(b.head, p[:n]...)
	b.tail = append(b.tail, p[n:]...)
	if extra := len(b.tail) - keepTail; extra > 0 {
		b.tail = b.tail[extra:]
		b.cut += extra
	}
}

// Flush releases the last line, once the command has ended.
func (b *Buffer) Flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.pending) > 0 {
		b.release(len(b.pending))
	}
}

// Take returns what was printed since the last call.
func (b *Buffer) Take() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var gap string
	if b.cut > 0 {
		gap = fmt.Sprintf("\n[… %d bytes cut …]\n", b.cut)
	}
	printed := string(b.head) + gap + string(b.tail)
	b.head, b.tail, b.cut = nil, nil, 0
	return text.Storable(printed)
}
