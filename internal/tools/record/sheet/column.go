// Package sheet reads CSV, TSV and XLSX files as people save them, and knows the types of a table's cells.
// What could be read in two ways is an error that names the option which settles it.
//
// [Open] reads a file twice. It finds the header (header.go), and tries every type and reading on every value
// (guess.go) before it decides on them (decide.go). [Sheet.Rows] then yields the cells in their stored spelling.
package sheet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/lib/text"
)

// The limits of a table.
const (
	MaxBytes   = 100 << 20
	MaxRows    = 1_000_000
	MaxColumns = 200
	maxCell    = 32 << 10
)

// A Type is what a column holds. Every cell is stored as text in its type's one spelling, and may be empty.
type Type string

// The types.
const (
	Text   Type = "text"
	Number Type = "number" // -1234.5
	Date   Type = "date"   // 2026-03-31
	YesNo  Type = "yesno"  // yes or no
	Choice Type = "choice"
	Link   Type = "link" // a value of another table's first column
)

// Types lists every type.
var Types = []Type{Text, Number, Date, YesNo, Choice, Link}

// Label names the type for people.
func (t Type) Label() string {
	if t == YesNo {
		return "yes/no"
	}
	return string(t)
}

// A Column is one field of every row.
type Column struct {
	Name    string   `json:"name"`
	Type    Type     `json:"type"`
	Choices []string `json:"choices,omitempty"`
	Table   string   `json:"table,omitempty"` // that a link leads to
	// OwnKey is set where the column's key is not its name.
	OwnKey string `json:"key,omitempty"`
}

// Key identifies a column in every version of its table, however it is renamed. It is the name that the column had first.
func (c Column) Key() string { return cmp.Or(c.OwnKey, c.Name) }

// SetKey gives a column that has its name a key.
func (c *Column) SetKey(key string) {
	c.OwnKey = key
	if key == c.Name {
		c.OwnKey = ""
	}
}

// IndexOfKey is Index for a key.
func IndexOfKey(columns []Column, key string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Key(), strings.TrimSpace(key)) })
}

// Index returns the place of the column with that name in any case, or -1.
func Index(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, strings.TrimSpace(name)) })
}

// A reading is one of the ways to read a number or a date.
type reading int

const (
	pointOrDay   reading = iota // a decimal point, or the day first
	commaOrMonth                // a decimal comma, or the month first
	yearFirst                   // of a date whose year has two digits
	readings                    // how many there are
)

// guessed lists the types that a file's column may be given, the likeliest first.
var guessed = []Type{Number, Date, YesNo}

// Parse returns a typed value in its stored spelling. A lone point is a decimal point, as cells are shown.
func (c Column) Parse(typed string) (string, error) {
	typed = tidy(typed)
	if typed == "" {
		return "", nil
	}
	if len(typed) > maxCell || !utf8.ValidString(typed) || strings.ContainsRune(typed, 0) {
		return "", fmt.Errorf("a cell holds text of at most %d KiB", maxCell>>10)
	}
	values := c.readAll(typed)
	first, second := values[pointOrDay], values[commaOrMonth]
	if first == "" && second == "" {
		return "", c.refuse(typed)
	}
	isDoubtful := c.Type == Date || strings.Contains(typed, ",")
	if ways := distinct(values[:]); len(ways) > 1 && isDoubtful {
		return "", fmt.Errorf("%s could be %s; write it in one of those ways", quote(typed), strings.Join(ways, " or "))
	}
	return cmp.Or(first, second), nil
}

// readAll returns a value in each reading, or "" in one that refuses it. A number before a month's name is the day,
// unless an option says otherwise.
func (c Column) readAll(s string) (values [readings]string) {
	for r := range readings {
		values[r], _ = c.read(s, r)
	}
	if c.Type == Date && values[yearFirst] != "" && hasLetters(s) {
		values[yearFirst] = cmp.Or(values[pointOrDay], values[yearFirst])
	}
	return values
}

func distinct(values []string) (ways []string) {
	for _, value := range values {
		if value != "" && !slices.Contains(ways, value) {
			ways = append(ways, value)
		}
	}
	return ways
}

func (c Column) read(s string, r reading) (string, bool) {
	switch c.Type {
	case Number:
		if r == yearFirst {
			return "", false
		}
		return number(s, r)
	case Date:
		return date(s, r)
	case YesNo:
		value, ok := truths[strings.ToLower(s)]
		return value, ok
	case Choice:
		if i := slices.IndexFunc(c.Choices, func(choice string) bool { return strings.EqualFold(choice, s) }); i >= 0 {
			return c.Choices[i], true
		}
		return "", false
	}
	return s, true
}

var truths = map[string]string{
	"yes": "yes", "true": "yes", "y": "yes", "1": "yes", "ja": "yes", "wahr": "yes", "oui": "yes", "vrai": "yes",
	"no": "no", "false": "no", "n": "no", "0": "no", "nein": "no", "falsch": "no", "non": "no", "faux": "no",
}

func (c Column) refuse(s string) error {
	var want string
	switch c.Type {
	case Number:
		want = "a number, such as 1234.5"
	case Date:
		want = "a date, such as 2026-03-31"
	case YesNo:
		want = "yes or no"
	case Choice:
		want = "one of " + text.Shorten(strings.Join(c.Choices, ", "), 200)
	}
	return fmt.Errorf("%s is not %s", quote(s), want)
}

func quote(s string) string { return "“" + text.Shorten(s, 60) + "”" }

// tidy drops the space around a cell, and gives it one kind of line end.
func tidy(s string) string { return strings.ReplaceAll(strings.TrimSpace(s), "\r\n", "\n") }
