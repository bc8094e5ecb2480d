package judge

import "strings"

// nestsTooDeep reports, without parsing, whether bash code has more than MaxDepth
// brackets and compound commands open at once. Quoted text, comments and
// here-documents are data and do not count.
func nestsTooDeep(code string) bool {
	if len(code) <= MaxDepth {
		return false
	}
	n := nesting{rest: code, atCommand: true}
	for n.rest != "" && n.depth <= MaxDepth {
		if n.top() == '"' {
			n.quoted()
		} else {
			n.unquoted()
		}
	}
	return n.depth > MaxDepth
}

type nesting struct {
	rest      string
	open      []byte // the closers that are due; keywordCloser for fi, done and esac
	depth     int    // of open, without quotes
	atCommand bool
	documents []string // the ends of the here-documents that start on the next line
}

const (
	keywordCloser = 'k'
	wordEnds      = " \t\n;&|()<>'\"`\\$}"
)

func (n *nesting) top() byte { return first(n.open[max(len(n.open)-1, 0):], 0) }

func (n *nesting) push(closer byte) {
	n.open = append(n.open, closer)
	if closer != '"' {
		n.depth++
	}
}

func (n *nesting) pop(closer byte) {
	if n.top() != closer {
		return
	}
	n.open = n.open[:len(n.open)-1]
	if closer != '"' {
		n.depth--
	}
}

func (n *nesting) skip(count int) { n.rest = n.rest[min(count, len(n.rest)):] }

func (n *nesting) quoted() {
	switch n.rest[0] {
	case '"':
		n.pop('"')
		n.atCommand = false
	case '\\':
		n.skip(1)
	case '$':
		n.dollar()
	}
	n.skip(1)
}

func (n *nesting) dollar() {
	switch {
	case strings.HasPrefix(n.rest, "$("):
		n.push(')')
		n.atCommand = true
	case strings.HasPrefix(n.rest, "${"):
		n.push('}')
		n.atCommand = false
	case !strings.HasPrefix(n.rest, "$#"):
		return
	}
	n.skip(1)
}

func (n *nesting) unquoted() {
	switch c := n.rest[0]; c {
	case '\\':
		n.skip(1)
	case '\'':
		_, n.rest, _ = strings.Cut(n.rest[1:], "'")
		n.atCommand = false
		return
	case '"':
		n.push('"')
	case '$':
		if strings.HasPrefix(n.rest, "$'") {
			n.skip(2 + max(indexActive(n.rest[2:], "'"), 0))
			break
		}
		n.dollar()
	case '(':
		n.push(')')
		n.atCommand = true
	case ')', '}':
		n.pop(c)
		n.atCommand = true
	case ';', '&', '|', '`':
		n.atCommand = true
	case '\n':
		n.newline()
		return
	case '<':
		n.document()
		return
	case ' ', '\t', '>':
	default:
		n.word()
		return
	}
	n.skip(1)
}

func (n *nesting) until(ends string) string {
	end := strings.IndexAny(n.rest, ends)
	if end < 0 {
		end = len(n.rest)
	}
	text := n.rest[:end]
	n.skip(end)
	return text
}

func (n *nesting) word() {
	if n.rest[0] == '#' && (n.top() != '}' || n.atCommand) {
		n.until("\n")
		return
	}
	word := n.until(wordEnds)
	if !n.atCommand {
		return
	}
	switch word {
	case "{":
		n.push('}')
	case "if", "while", "until", "for", "select", "case":
		n.push(keywordCloser)
	case "fi", "done", "esac":
		n.pop(keywordCloser)
	case "then", "else", "elif", "do", "!", "time":
	default:
		n.atCommand = false
	}
}

func (n *nesting) document() {
	rest := strings.TrimLeft(n.rest, "<")
	isDocument := len(n.rest)-len(rest) == 2
	n.rest = rest
	if isDocument {
		n.rest = strings.TrimLeft(strings.TrimPrefix(rest, "-"), " \t")
		n.documents = append(n.documents, strings.Map(dropQuotes, n.until(" \t\n;&|()<>")))
	}
}

func (n *nesting) newline() {
	n.skip(1)
	for _, end := range n.documents {
		for text := "\n"; n.rest != "" && strings.TrimLeft(text, "\t") != end; {
			text, n.rest, _ = strings.Cut(n.rest, "\n")
		}
	}
	n.documents, n.atCommand = n.documents[:0], true
}
