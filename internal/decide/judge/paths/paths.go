// Package paths knows what a path's name says about it (kind.go, secret.go, toolchain.go), and where it leads
// ([Disk]).
//
// Its paths are absolute and use slashes on every system. A Windows drive is
// the first element, in upper case: /C:/Users. So a PowerShell line is judged
// in the same way wherever the judge runs.
package paths

import (
	"path/filepath"
	"strings"
)

// FromNative converts a path of this system.
func FromNative(path string) string {
	if filepath.Separator == '/' {
		return path
	}
	return FromWindows(path)
}

// FromWindows converts a Windows path, which may be relative.
func FromWindows(path string) string {
	path = strings.ReplaceAll(path, `\`, "/")
	for _, prefix := range []string{"//?/", "//./"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			path = rest
			if !hasDrive(rest) || len(rest) == 2 {
				return "/dev/" + strings.ToLower(rest)
			}
		}
	}
	if hasDrive(path) {
		return "/" + strings.ToUpper(path[:2]) + "/" + strings.TrimPrefix(path[2:], "/")
	}
	return path
}

// Native spells a path as the system that it belongs to does.
func Native(path string) string {
	if !OnDrive(path) {
		return path
	}
	return path[1:3] + `\` + strings.ReplaceAll(strings.TrimPrefix(path[3:], "/"), "/", `\`)
}

func hasDrive(s string) bool {
	return len(s) >= 2 && s[1] == ':' && 'a' <= s[0]|0x20 && s[0]|0x20 <= 'z'
}

// OnDrive reports whether a path starts with a Windows drive.
func OnDrive(path string) bool {
	return len(path) >= 3 && path[0] == '/' && hasDrive(path[1:]) && (len(path) == 3 || path[3] == '/')
}

// Within reports whether path is the folder or lies in it. Nothing is within "".
func Within(path, folder string) bool {
	if OnDrive(folder) {
		return WithinFold(path, folder)
	}
	return endsElement(path, folder) && path[:len(folder)] == folder
}

// WithinFold is Within in any letter case. It suits the tests that make a class
// stricter, because many file systems ignore case.
func WithinFold(path, folder string) bool {
	return endsElement(path, folder) && strings.EqualFold(path[:len(folder)], folder)
}

func endsElement(path, folder string) bool {
	n := len(folder)
	return n > 0 && len(path) >= n && (len(path) == n || path[n] == '/' || folder == "/")
}

func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}
