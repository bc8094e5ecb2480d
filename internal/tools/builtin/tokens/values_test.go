package tokens

import (
	"slices"
	"testing"
)

func TestValuesIn(t *testing.T) {
	for content, want := range map[string][]string{
		"PORT=3000\nDEBUG=true\nMODE=development\n# a long comment\n":     nil,
		"export DB_PASS=abcd # short\r\n":                                 {"abcd"},
		`A="two words here"` + "\nB='single-quoted'":                      {"two words here", "single-quoted"},
		"URL=postgres://u:hunter2@db/app":                                 {"postgres://u:hunter2@db/app", "hunter2"},
		`{"auths": {"token": "abcdef", "key": "line-one-1\nline-two-2"}}`: {"abcdef", "line-one-1", "line-two-2"},
		"user:\n  token: abc.def\n":                                       {"abc.def"},
		"machine h password letmein":                                      {"letmein", "machine h password letmein"},
		"QUJDREVGR0hJSktM\nTU5PUFFSUw==\n":                                {"QUJDREVGR0hJSktM", "TU5PUFFSUw=="},
	} {
		if got := ValuesIn(content); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}
