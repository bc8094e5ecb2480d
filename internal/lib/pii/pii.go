// Package pii finds personal data in text, replaces it with placeholders and
// puts it back. It is pure. It finds what has a form, and so no names.
//
// Start at [Detector.Find], which has a function for each kind, and then at [Mask].
package pii

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

// A Kind is a kind of personal data.
type Kind string

// The kinds.
const (
	Email   Kind = "email"
	Phone   Kind = "phone"
	IBAN    Kind = "iban"
	Card    Kind = "card"
	IP      Kind = "ip"
	Pattern Kind = "pattern" // what one of the caller's own patterns matches
)

// Kinds lists the kinds that can be chosen.
var Kinds = []Kind{Email, Phone, IBAN, Card, IP}

var labels = map[Kind]string{
	Email:   "e-mail addresses",
	Phone:   "phone numbers",
	IBAN:    "IBANs",
	Card:    "card numbers",
	IP:      "IP addresses",
	Pattern: "protected values",
}

// Label names the kind for people, in the plural.
func (k Kind) Label() string { return labels[k] }

// A Match is the bytes of a text from Start up to End.
type Match struct {
	Kind       Kind
	Start, End int
}

var finders = map[Kind]func(string) []Match{Email: emails, Phone: phones, IBAN: ibans, Card: cards, IP: ips}

// A Detector finds some kinds of personal data. The zero value finds none.
type Detector struct {
	kinds    []Kind
	patterns []*regexp.Regexp
}

// New returns a detector for those kinds, and for patterns in the syntax of RE2.
func New(kinds []Kind, patterns []string) (Detector, error) {
	d := Detector{kinds: kinds}
	for _, kind := range kinds {
		if finders[kind] == nil {
			return Detector{}, fmt.Errorf("%q is no kind of personal data: use email, phone, iban, card or ip", kind)
		}
	}
	for _, pattern := range patterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return Detector{}, fmt.Errorf("the pattern %s cannot be read: %w", pattern, err)
		}
		if compiled.MatchString("") {
			return Detector{}, fmt.Errorf("the pattern %s matches empty text, and so everything", pattern)
		}
		d.patterns = append(d.patterns, compiled)
	}
	return d, nil
}

// On reports whether the detector looks for anything.
func (d Detector) On() bool { return len(d.kinds)+len(d.patterns) > 0 }

// Find returns the matches in order. Those that overlap are joined, so no part of either is left over.
func (d Detector) Find(s string) []Match {
	var all []Match
	for _, kind := range d.kinds {
		all = append(all, finders[kind](s)...)
	}
	for _, pattern := range d.patterns {
		for _, at := range pattern.FindAllStringIndex(s, -1) {
			if at[0] < at[1] {
				all = append(all, Match{Pattern, at[0], at[1]})
			}
		}
	}
	return joinOverlapping(all)
}

func joinOverlapping(all []Match) []Match {
	slices.SortStableFunc(all, func(a, b Match) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	var joined []Match
	for _, m := range all {
		if last := len(joined) - 1; last >= 0 && m.Start < joined[last].End {
			joined[last].End = max(joined[last].End, m.End)
		} else {
			joined = append(joined, m)
		}
	}
	return joined
}
