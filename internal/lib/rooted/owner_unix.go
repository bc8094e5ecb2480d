//go:build unix

package rooted

import (
	"io/fs"
	"os"
	"syscall"
)

// OwnLike gives a new file the owner and group of another, where this user may.
func OwnLike(parent *os.Root, name string, other fs.FileInfo) {
	if stat, ok := other.Sys().(*syscall.Stat_t); ok {
		_ = parent.Lchown(name, int(stat.Uid), int(stat.Gid))
	}
}

// HasOtherNames reports whether a file has further hard links.
func HasOtherNames(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink > 1
}
