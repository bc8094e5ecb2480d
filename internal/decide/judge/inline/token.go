package inline

import "strings"

type tokenKind uint8

const (
	mark    tokenKind = iota // one character of punctuation, or a line's end
	name                     // with its dots: os.path.join
	str                      // a string's content
	command                  // the content of backticks, where they run a shell
)

type token struct {
	kind tokenKind
	text string
}

func (t token) is(text string) bool { return t.kind <= name && t.text == text }

// A dialect is what a lexer must know about a language to tell code from data.
type dialect struct {
	comments  []string // what starts a comment to the end of the line
	triple    bool     // has """strings"""
	backticks tokenKind
	regexps   bool // has /literals/
	// quotes lists the words that start a string with a delimiter of the writer's choice: q(…), %x{…}.
	quotes string
	holes  string // what starts a substitution in double quotes
}

func isNameByte(c byte) bool {
	return c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// lex splits code into tokens in one pass.
func (d dialect) lex(code string) (tokens []token) {
	for s := code; s != ""; {
		var t token
		switch c := s[0]; {
		case c == ' ' || c == '\t' || c == '\r':
			s = s[1:]
			continue
		case d.startsComment(s):
			s = strings.TrimLeftFunc(s, func(r rune) bool { return r != '\n' })
			continue
		case strings.HasPrefix(s, "/*") && d.comments[0] != "#":
			_, s, _ = strings.Cut(s[2:], "*/")
			continue
		case d.quoteWord(s) != "":
			t, s = lexQuoteLike(d.quoteWord(s), s)
		case c == '/' && d.regexps && startsOperand(tokens):
			t, s = token{str, Unknown}, skipDelimited(s[1:], '/')
		case c == '"' || c == '\'' || c == '`' && d.backticks != mark:
			t, s = d.lexString(s)
			if n := len(tokens) - 1; d.triple && n >= 0 && tokens[n].kind == name && strings.Trim(tokens[n].text, "rbfRBF") == "" {
				if strings.ContainsAny(tokens[n].text, "fF") {
					t.text = cutAt(t.text, "{")
				}
				tokens = tokens[:n]
			}
		case isNameByte(c) || c == '.' && len(s) > 1 && isNameByte(s[1]):
			t, s = lexName(s)
		default:
			t, s = token{mark, s[:1]}, s[1:]
		}
		tokens = append(tokens, t)
	}
	return tokens
}

func (d dialect) startsComment(s string) bool {
	for _, start := range d.comments {
		if strings.HasPrefix(s, start) {
			return true
		}
	}
	return false
}

func (d dialect) quoteWord(s string) string {
	for word := range strings.FieldsSeq(d.quotes) {
		if rest, ok := strings.CutPrefix(s, word); ok && rest != "" && strings.IndexByte("/|#!{([<", rest[0]) >= 0 {
			return word
		}
	}
	return ""
}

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
	return last.kind == mark && last.text != ")" && last.text != "]" || last.is("if") || last.is("unless") || last.is("split")
}

func lexName(s string) (token, string) {
	end := 1
	for end < len(s) && (isNameByte(s[end]) || end+1 < len(s) && (s[end] == '.' && isNameByte(s[end+1]) || s[end] == ':' && (s[end+1] == ':' || s[end-1] == ':'))) {
		end++
	}
	return token{name, s[:end]}, s[end:]
}

func (d dialect) lexString(s string) (token, string) {
	quote := s[:1]
	if d.triple && len(s) > 2 && s[1] == s[0] && s[2] == s[0] {
		quote = s[:3]
	}
	var text strings.Builder
	for s = s[len(quote):]; s != "" && !strings.HasPrefix(s, quote); s = s[1:] {
		if s[0] == '\\' && len(s) > 1 {
			s = s[1:]
			if s[0] == 'n' {
				text.WriteByte('\n')
				continue
			} else if isNameByte(s[0]) {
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
	case quote == `"` && d.holes != "" && !strings.HasPrefix(t.text, "$ENV{HOME}"):
		t.text = cutAt(t.text, d.holes)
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
