package inline

import (
	"slices"
	"strings"
)

type tokenKind uint8

const (
	punctuation tokenKind = iota // one character of punctuation, or a line's end
	name                         // with its dots: os.path.join
	str                          // a string's content
	command                      // the content of backticks, where they run a shell
)

type token struct {
	kind tokenKind
	text string
}

// is reports whether the token is that punctuation or name. A string with the same text is not.
func (t token) is(text string) bool { return t.kind <= name && t.text == text }

func (t token) isAny(texts ...string) bool { return slices.ContainsFunc(texts, t.is) }

// A dialect is what a lexer must know about a language to tell code from data.
type dialect struct {
	comments      []string  // what starts a comment to the end of the line
	pythonStrings bool      // has Python's """strings""", and its prefixes: f"…"
	backticks     tokenKind // of the text between backticks, or mark if they enclose nothing
	regexps       bool      // has /literals/
	// quotes lists the words that start a string with a delimiter of the writer's choice: q(…), %x{…}.
	quotes       string
	substitution string // what starts a substitution in double quotes
}

func isNameByte(c byte) bool {
	isDigit := '0' <= c && c <= '9'
	isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
	return isLetter || isDigit || c == '_' || c == '$'
}

// lex splits code into tokens in one pass.
func (d dialect) lex(code string) []token {
	var tokens []token
	for s := d.skipBlank(code); s != ""; s = d.skipBlank(s) {
		var t token
		switch {
		case d.quoteWord(s) != "":
			t, s = lexQuoteLike(d.quoteWord(s), s)
		case s[0] == '/' && d.regexps && startsOperand(tokens):
			t, s = token{str, Unknown}, skipDelimited(s[1:], '/')
		case d.isQuote(s[0]):
			t, s = d.lexString(s)
			if d.pythonStrings {
				tokens, t = takePrefix(tokens, t)
			}
		case isNameByte(s[0]) || startsMember(s):
			t, s = lexName(s)
		default:
			t, s = token{punctuation, s[:1]}, s[1:]
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// skipBlank skips spaces and comments. A line's end is a token, and stays.
func (d dialect) skipBlank(s string) string {
	for {
		s = strings.TrimLeft(s, " \t\r")
		switch {
		case d.startsComment(s):
			s = strings.TrimLeftFunc(s, func(r rune) bool { return r != '\n' })
		case strings.HasPrefix(s, "/*") && d.comments[0] != "#":
			_, s, _ = strings.Cut(s[2:], "*/")
		default:
			return s
		}
	}
}

func (d dialect) isQuote(c byte) bool {
	if c == '`' {
		return d.backticks != punctuation
	}
	return c == '"' || c == '\''
}

// takePrefix removes the r, b or f before a Python string from the tokens. An f-string is unknown from its first brace.
func takePrefix(tokens []token, s token) ([]token, token) {
	last := len(tokens) - 1
	if last < 0 || tokens[last].kind != name || strings.Trim(tokens[last].text, "rbfRBF") != "" {
		return tokens, s
	}
	if strings.ContainsAny(tokens[last].text, "fF") {
		s.text = cutAt(s.text, "{")
	}
	return tokens[:last], s
}

func (d dialect) startsComment(s string) bool {
	for _, start := range d.comments {
		if strings.HasPrefix(s, start) {
			return true
		}
	}
	return false
}

// quoteWord returns the q, %x or the like with which s starts a string, or nothing.
func (d dialect) quoteWord(s string) string {
	for word := range strings.FieldsSeq(d.quotes) {
		if rest, ok := strings.CutPrefix(s, word); ok && rest != "" && strings.IndexByte("/|#!{([<", rest[0]) >= 0 {
			return word
		}
	}
	return ""
}

// lexQuoteLike reads a string that starts with a quote word. It skips the second part of s/a/b/ and its kin.
func lexQuoteLike(word, s string) (token, string) {
	opener, body := s[len(word)], s[len(word)+1:]
	closer := opener
	if i := strings.IndexByte("{([<", opener); i >= 0 {
		closer = "})]>"[i]
	}
	rest := skipDelimited(body, closer)
	t := token{str, strings.TrimSuffix(body[:len(body)-len(rest)], string(closer))}
	switch word {
	case "qx", "%x":
		t.kind = command
	case "s", "y", "tr":
		if closer != opener && rest != "" {
			rest = rest[1:]
		}
		rest = skipDelimited(rest, closer)
	}
	return t, rest
}

// startsOperand reports whether a slash after these tokens starts a regular expression rather than divides.
func startsOperand(tokens []token) bool {
	if len(tokens) == 0 {
		return true
	}
	last := tokens[len(tokens)-1]
	if last.kind == punctuation {
		return !last.isAny(")", "]")
	}
	return last.isAny("if", "unless", "split")
}

// startsMember reports whether s starts with a dot and a name.
func startsMember(s string) bool { return len(s) > 1 && s[0] == '.' && isNameByte(s[1]) }

// lexName reads a name with its dots and double colons.
func lexName(s string) (token, string) {
	end := 1
	for ; end < len(s); end++ {
		inDoubleColon := s[end] == ':' && end+1 < len(s) && (s[end+1] == ':' || s[end-1] == ':')
		if !isNameByte(s[end]) && !startsMember(s[end:]) && !inDoubleColon {
			break
		}
	}
	return token{name, s[:end]}, s[end:]
}

// lexString reads a string in quotes, which is unknown from its first substitution on.
func (d dialect) lexString(s string) (token, string) {
	quote := s[:1]
	if d.pythonStrings && len(s) > 2 && s[1] == s[0] && s[2] == s[0] {
		quote = s[:3]
	}
	var text strings.Builder
	for s = s[len(quote):]; s != "" && !strings.HasPrefix(s, quote); s = s[1:] {
		if s[0] == '\\' && len(s) > 1 {
			s = s[1:]
			if s[0] == 'n' {
				text.WriteByte('\n')
				continue
			}
			if isNameByte(s[0]) {
				text.WriteByte('\\')
			}
		}
		text.WriteByte(s[0])
	}
	t := token{str, text.String()}
	switch {
	case quote == "`" && d.backticks == str:
		t.text = cutAt(t.text, "${")
	case quote == "`":
		t.kind = d.backticks
	case quote == `"` && d.substitution != "" && !strings.HasPrefix(t.text, "$ENV{HOME}"):
		t.text = cutAt(t.text, d.substitution)
	}
	return t, strings.TrimPrefix(s, quote)
}

// cutAt makes a string unknown from its first substitution on.
func cutAt(text, hole string) string {
	if before, _, ok := strings.Cut(text, hole); ok {
		return before + Unknown
	}
	return text
}
