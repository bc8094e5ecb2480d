package judge

import (
	"strings"
	"testing"

	"remit/internal/decide/judge/programs"
)

func TestTables(t *testing.T) {
	seen := map[string]bool{}
	for _, family := range programs.Families() {
		for _, row := range family {
			for name := range strings.FieldsSeq(row.Name) {
				if seen[name] || name != strings.ToLower(name) {
					t.Errorf("%q is listed twice, or not in lower case", name)
				}
				seen[name] = true
			}
			checkRow(t, row.Name, row)
		}
	}
}

func checkRow(t *testing.T, where string, row programs.Row) {
	t.Helper()
	if row.Rule != "" && rules[row.Rule] == nil {
		t.Errorf("%s: no function for the rule %q", where, row.Rule)
	}
	for _, variant := range row.When {
		if variant.If == "" || variant.Name != "" || variant.Sub != nil || variant.Flags != nil {
			t.Errorf("%s: a variant needs an If, and can have no name, flags or subcommands", where)
		}
	}
	for _, sub := range row.Sub {
		checkRow(t, where+" "+sub.Name, sub)
	}
}
