package judge

import "strings"

// A scanner walks through a text.
type scanner struct {
	src string
	at  int
}

func (s *scanner) done() bool   { return s.at >= len(s.src) }
func (s *scanner) rest() string { return s.src[s.at:] }

func (s *scanner) peek() byte {
	if s.done() {
		return 0
	}
	return s.src[s.at]
}

// next takes one byte.
func (s *scanner) next() string {
	start := s.at
	s.at = min(s.at+1, len(s.src))
	return s.src[start:s.at]
}

// among reports whether the next byte is one of chars.
func (s *scanner) among(chars string) bool {
	return !s.done() && strings.IndexByte(chars, s.peek()) >= 0
}

// take moves past a prefix, and reports whether it was there.
func (s *scanner) take(prefix string) bool {
	found := strings.HasPrefix(s.rest(), prefix)
	if found {
		s.at += len(prefix)
	}
	return found
}

// upTo returns the text before end, and moves past both.
func (s *scanner) upTo(end string) (string, bool) {
	text, after, found := strings.Cut(s.rest(), end)
	s.at = len(s.src) - len(after)
	return text, found
}

// while takes bytes for as long as in holds for them.
func (s *scanner) while(in func(byte) bool) string {
	start := s.at
	for !s.done() && in(s.peek()) {
		s.at++
	}
	return s.src[start:s.at]
}

func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }
