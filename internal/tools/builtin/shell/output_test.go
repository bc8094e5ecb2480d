package shell

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNoSplitShowsPartOfASecret(t *testing.T) {
	const secret = "SECRET-VALUE"
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		separator := []string{"", "\n", "xx"}[random.IntN(3)]
		rest := strings.Repeat("x", random.IntN(20)) + strings.Repeat(secret+separator, 1+random.IntN(12000))
		o := newOutput([]string{secret[:6], secret}, nil)
		var shown strings.Builder
		for rest != "" {
			n := min(1+random.IntN(9000), len(rest))
			_, _ = o.Write([]byte(rest[:n]))
			rest = rest[n:]
			if random.IntN(8) == 0 {
				shown.WriteString(o.take())
			}
		}
		o.flush()
		shown.WriteString(o.take())
		if i := strings.IndexAny(shown.String(), secret); i >= 0 || !strings.Contains(shown.String(), redacted) {
			t.Fatalf("the output shows %.40q", shown.String()[max(i, 0):])
		}
	}
}

func TestOutputKeepsBoundedMemory(t *testing.T) {
	o := newOutput([]string{"secret"}, nil)
	chunk := []byte(strings.Repeat("x", 32<<10))
	for range 300 {
		_, _ = o.Write(chunk)
	}
	if held := cap(o.pending) + cap(o.head) + cap(o.tail); held > 1<<20 {
		t.Errorf("it holds %d bytes", held)
	}
}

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
		if got := valuesIn(content); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}
