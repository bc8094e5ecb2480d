package records

import (
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/tools/record"
	"remit/internal/work/tool"
)

var environmentWords = map[policy.Environment]string{policy.Dev: "Draft", policy.Preview: "Preview", policy.Live: "Live"}

// onlyAdds reports whether no field of a difference had a value before.
func onlyAdds(d record.Difference) bool {
	return !slices.ContainsFunc(d.Fields, func(f tool.Field) bool { return f.Old != "" })
}

var wordsAndGaps = regexp.MustCompile(`[\pL\pM\pN]+|(?s:.)`)

// A textChange is two texts, split into the words that they share at both ends and the ones between.
type textChange struct{ Before, Old, New, After string }

func compareTexts(old, now string) textChange {
	a := wordsAndGaps.FindAllString(old, -1)
	b := wordsAndGaps.FindAllString(now, -1)
	shorter := min(len(a), len(b))

	start := 0
	for start < shorter && a[start] == b[start] {
		start++
	}
	end := 0
	for end < shorter-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return textChange{
		Before: strings.Join(a[:start], ""),
		Old:    strings.Join(a[start:len(a)-end], ""),
		New:    strings.Join(b[start:len(b)-end], ""),
		After:  strings.Join(a[len(a)-end:], ""),
	}
}
