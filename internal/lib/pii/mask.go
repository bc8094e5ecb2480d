package pii

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Mask replaces personal data with placeholders such as EMAIL_3F9A61C2, and puts it back.
// With one key a value always gets the same placeholder, so no table has to be stored.
type Mask struct {
	detector     Detector
	key          []byte
	found        map[string][]Match // by text
	placeholders map[string]string  // by value
	values       map[string]string  // by placeholder
	replacer     *strings.Replacer  // nil after a new value
}

// Mask returns a mask that knows no value yet. Whoever reads the placeholders must not know the key.
func (d Detector) Mask(key string) *Mask {
	return &Mask{
		detector:     d,
		key:          []byte(key),
		found:        map[string][]Match{},
		placeholders: map[string]string{},
		values:       map[string]string{},
	}
}

// Learn notes the personal data in a text, and reports whether there is any.
// From then on Hide replaces those values also where their form would not give them away.
func (m *Mask) Learn(s string) bool {
	matches, seen := m.found[s]
	if !seen {
		matches = m.detector.Find(s)
		m.found[s] = matches
	}
	for _, match := range matches {
		m.assignPlaceholder(match.Kind, s[match.Start:match.End])
	}
	return len(matches) > 0
}

// assignPlaceholder gives a value its placeholder, unless it has one. After a collision, it hashes the value once more.
func (m *Mask) assignPlaceholder(kind Kind, value string) {
	if m.placeholders[value] != "" {
		return
	}
	mac := hmac.New(sha256.New, m.key)
	for {
		mac.Write([]byte(value))
		p := fmt.Sprintf("%s_%X", strings.ToUpper(string(kind)), mac.Sum(nil)[:4])
		if m.values[p] == "" {
			m.placeholders[value] = p
			m.values[p] = value
			m.replacer = nil
			return
		}
	}
}

// minKnown is the length below which a value would be found in too much else.
const minKnown = 6

// Hide returns the text with placeholders.
func (m *Mask) Hide(s string) string {
	m.Learn(s)
	if m.replacer == nil {
		m.replacer = m.newReplacer()
	}
	var b strings.Builder
	done := 0
	for _, match := range m.found[s] {
		b.WriteString(m.replacer.Replace(s[done:match.Start]))
		b.WriteString(m.placeholders[s[match.Start:match.End]])
		done = match.End
	}
	return b.String() + m.replacer.Replace(s[done:])
}

// newReplacer replaces every known value. The longest come first, since one value may be part of another.
func (m *Mask) newReplacer() *strings.Replacer {
	longestFirst := func(a, b string) int { return len(b) - len(a) }
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(m.placeholders), longestFirst) {
		if len(value) >= minKnown {
			pairs = append(pairs, value, m.placeholders[value])
		}
	}
	return strings.NewReplacer(pairs...)
}

var (
	placeholder = regexp.MustCompile(`(?:EMAIL|PHONE|IBAN|CARD|IP|PATTERN)_[0-9A-F]{8}`)
	jsonString  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// longestPlaceholder is the length of one for a pattern.
const longestPlaceholder = len("PATTERN_") + 8

// Restore puts back the value of each placeholder that it knows.
func (m *Mask) Restore(s string) string {
	return placeholder.ReplaceAllStringFunc(s, func(p string) string {
		if value, ok := m.values[p]; ok {
			return value
		}
		return p
	})
}

// InJSON applies change to each string in a JSON text, and keeps every other byte. What is not JSON is changed as a whole.
func InJSON(text string, change func(string) string) string {
	if !json.Valid([]byte(text)) {
		return change(text)
	}
	return jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
		var s string
		_ = json.Unmarshal([]byte(quoted), &s) // it is valid
		changed := change(s)
		if changed == s {
			return quoted
		}
		var b strings.Builder
		encoder := json.NewEncoder(&b)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(changed) // a string always has a JSON form
		return strings.TrimSuffix(b.String(), "\n")
	})
}

// A Stream restores text that comes in pieces, wherever they are cut.
type Stream struct {
	mask   *Mask
	sorted []string // the placeholders
	held   string
}

// Stream returns a stream for the values that the mask knows now.
func (m *Mask) Stream() *Stream { return &Stream{mask: m, sorted: slices.Sorted(maps.Keys(m.values))} }

// Next returns as much as can be shown. It holds back only what may be the start of a placeholder.
func (s *Stream) Next(piece string) string {
	text := s.held + piece
	cut := max(0, len(text)-longestPlaceholder+1)
	if whole := placeholder.FindAllStringIndex(text, -1); len(whole) > 0 {
		cut = max(cut, whole[len(whole)-1][1])
	}
	for cut < len(text) && !s.startsPlaceholder(text[cut:]) {
		cut++
	}
	s.held = text[cut:]
	return s.mask.Restore(text[:cut])
}

func (s *Stream) startsPlaceholder(text string) bool {
	i, _ := slices.BinarySearch(s.sorted, text)
	return i < len(s.sorted) && strings.HasPrefix(s.sorted[i], text)
}

// Rest returns what was held back at the end.
func (s *Stream) Rest() string { return s.held }
