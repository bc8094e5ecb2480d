package shell

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"remit/internal/lib/text"
	"remit/internal/tools/builtin/tokens"
)

const (
	// Output keeps its start and, since errors come last, more of its end.
	keepHead, keepTail = 12 << 10, 28 << 10
	maxPending         = 64 << 10
	redacted           = "[redacted]"
)

// An output collects what a command prints, in bounded memory. It redacts before
// it cuts, so neither a cut nor a read between two writes shows part of a secret.
type output struct {
	redactor *tokens.Replacer // nil without secrets
	secrets  []string         // from the longest

	mu         sync.Mutex
	pending    []byte // an unfinished line, which may end in the start of a secret
	head, tail []byte
	cut        int
}

// newOutput redacts the secrets that a command was given, and hides the workspace's tokens.
func newOutput(secrets []string, hidden tokens.Set) *output {
	all := tokens.Set{}
	for _, secret := range secrets {
		for _, line := range strings.FieldsFunc(secret, func(r rune) bool { return r == '\n' || r == '\r' }) {
			all[line] = redacted
		}
	}
	all = hidden.With(all)
	if len(all) == 0 {
		return &output{}
	}
	return &output{redactor: all.Replacer(), secrets: all.Texts()}
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.redactor == nil {
		o.keep(p)
		return len(p), nil
	}
	o.pending = append(o.pending, p...)
	if i := bytes.LastIndexAny(p, "\r\n"); i >= 0 {
		o.release(len(o.pending) - len(p) + i + 1)
	}
	if len(o.pending) > maxPending+2*len(o.secrets[0]) {
		o.release(o.safeEnd())
	}
	return len(p), nil
}

// safeEnd returns a place near the end of a long line that is inside no secret.
func (o *output) safeEnd() int {
	last := len(o.pending) - len(o.secrets[0])
	for end := last; end > last-maxPending/2-len(o.secrets[0]); {
		from := end
		for _, secret := range o.secrets {
			start := max(end-len(secret)+1, 0)
			if i := bytes.Index(o.pending[start:end+len(secret)-1], []byte(secret)); i >= 0 {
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
func (o *output) release(end int) {
	o.keep([]byte(o.redactor.Replace(string(o.pending[:end]))))
	o.pending = slices.Delete(o.pending, 0, end)
}

func (o *output) keep(p []byte) {
	n := min(keepHead-len(o.head), len(p))
	o.head, o.tail = append(o.head, p[:n]...), append(o.tail, p[n:]...)
	if extra := len(o.tail) - keepTail; extra > 0 {
		o.tail, o.cut = o.tail[extra:], o.cut+extra
	}
}

// flush releases the last line, once the command has ended.
func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.pending) > 0 {
		o.release(len(o.pending))
	}
}

// take returns what was printed since the last call.
func (o *output) take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var gap string
	if o.cut > 0 {
		gap = fmt.Sprintf("\n[… %d bytes cut …]\n", o.cut)
	}
	printed := string(o.head) + gap + string(o.tail)
	o.head, o.tail, o.cut = nil, nil, 0
	return text.Storable(printed)
}

// paragraphs joins the parts that are not empty.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		part = strings.TrimRight(part, "\n")
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}
