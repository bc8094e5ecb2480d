package ui

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/a-h/templ"
)

// Link fills each %s of an address with a value, escaped.
func Link(format string, values ...string) templ.SafeURL {
	escaped := make([]any, len(values))
	for i, v := range values {
		escaped[i] = url.QueryEscape(v)
	}
	return templ.SafeURL(fmt.Sprintf(format, escaped...))
}

// PageLink returns the address of the page of a list that starts at a cursor.
func PageLink(path, cursor string) templ.SafeURL {
	return templ.SafeURL(path) + Link("?cursor=%s", cursor)
}

// Flag is the value of a field that Request.Ticked reads.
func Flag(on bool) string {
	if on {
		return "1"
	}
	return ""
}

// LocalPath returns the path if it is one on this site, or else the front page. An address that came with a
// request passes through it before anyone is led there.
func LocalPath(path string) string {
	// A browser takes "//host" for another site, and a backslash for a slash.
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) {
		return "/"
	}
	if u, err := url.Parse(path); err != nil || u.Host != "" {
		return "/"
	}
	return path
}

// IsLoopback reports whether links to the server at that address work on its own machine alone.
func IsLoopback(address string) bool {
	return strings.HasPrefix(address, "http://127.") || strings.HasPrefix(address, "http://[::1]")
}
