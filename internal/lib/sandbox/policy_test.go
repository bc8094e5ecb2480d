//go:build unix

package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func example() Policy {
	return Policy{Rules: Rules{
		"/":                   {Access: Read},
		"/u/.ssh":             {Access: Hidden},
		"/u/.ssh/config":      {Access: Read},
		"/u/app":              {Access: Write},
		"/u/app/.git/hooks":   {Access: Read, Soft: true},
		`/u/app/a "b"\) .env`: {Access: Hidden, Soft: true},
	}, Entries: []string{"/opt/new"}}
}

func TestNearestRuleDecides(t *testing.T) {
	for path, want := range map[string]Access{
		"/": Read, "/u/.ssh/id": Hidden, "/u/.ssh/config": Read, "/u/.ssh2": Read, "/u/app/x/y": Write, "/u/app2": Read, "relative": Hidden,
	} {
		if got := example().Rules.At(path).Access; got != want {
			t.Errorf("%s has access %d, want %d", path, got, want)
		}
	}
	rules := example().Rules
	rules.Cover("/u", Rule{Access: Hidden})
	if got := rules.paths(); !slices.Equal(got, []string{"/", "/u"}) {
		t.Errorf("covering leaves %q", got)
	}
}

func TestProfileGoesFromGeneralToParticular(t *testing.T) {
	const read, write = "file-read-data file-read-xattr file-map-executable", "file-write* network-bind network-outbound"
	rest := profile(example())
	for _, want := range []string{
		"(version 1)\n(deny default)\n",
		"(allow " + read + ` (subpath "/"))`,
		"(deny " + write + ` (subpath "/"))`,
		"(allow " + write + ` (subpath "/opt/new"))`,
		"(deny " + read + ` (subpath "/u/.ssh"))`,
		"(allow " + read + ` (subpath "/u/.ssh/config"))`,
		"(allow " + write + ` (subpath "/u/app"))`,
		"(deny " + write + ` (subpath "/u/app/.git/hooks"))`,
		"(deny " + read + ` (subpath "/u/app/a \"b\"\\) .env"))`,
		`(deny file-write-unlink (literal "/u/app/.git"))`,
		`(literal "/dev/null")`,
		`(remote ip "*:*")`,
	} {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found {
			t.Fatalf("%s is missing or out of order in\n%s", want, profile(example()))
		}
	}
}

func TestProfileWithoutNetworkKeepsLoopback(t *testing.T) {
	p := example()
	p.NoNetwork = true
	text := profile(p)
	if strings.Contains(text, `"*:*"`) || strings.Contains(text, "mDNSResponder") || !strings.Contains(text, `(remote ip "localhost:*")`) {
		t.Error(text)
	}
}

func TestEntryDoesNotLiftAHiddenRule(t *testing.T) {
	p := example()
	p.Entries = []string{"/u/.ssh"}
	if text := profile(p); !strings.Contains(text, `(deny file-read-data file-read-xattr file-map-executable (subpath "/u/.ssh"))`) {
		t.Error(text)
	}
}
