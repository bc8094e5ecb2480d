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

// A nesting counts open brackets and compound commands. It runs before the parser, which recurses without a limit.
type nesting struct {
	rest      string   // the code that has not been read
	open      []byte   // the closers that are due; keywordCloser for fi, done and esac
	depth     int      // the length of open, without its quotes
	atCommand bool     // the next word starts a command, and so may be a keyword
	documents []string // the ends of the here-documents that start on the next line
}

const (
	keywordCloser = 'k'
	wordEnds      = " \t\n;&|()<>'\"`\\$}"
)

// top returns the closer that is due next, or 0.
func (n *nesting) top() byte {
	if len(n.open) == 0 {
		return 0
	}
	return n.open[len(n.open)-1]
}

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
	c := n.rest[0]
	switch c {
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

// document reads <, << or <<<, and notes the word that ends a here-document.
func (n *nesting) document() {
	rest := strings.TrimLeft(n.rest, "<")
	isDocument := len(n.rest)-len(rest) == 2
	n.rest = rest
	if isDocument {
		n.rest = strings.TrimLeft(strings.TrimPrefix(rest, "-"), " \t")
		n.documents = append(n.documents, strings.Map(dropQuotes, n.until(" \t\n;&|()<>")))
	}
}

// newline reads a line's end, and skips the here-documents that start after it.
func (n *nesting) newline() {
	n.skip(1)
	for _, end := range n.documents {
		for text := "\n"; n.rest != "" && strings.TrimLeft(text, "\t") != end; {
			text, n.rest, _ = strings.Cut(n.rest, "\n")
		}
	}
	n.documents, n.atCommand = n.documents[:0], true
}
