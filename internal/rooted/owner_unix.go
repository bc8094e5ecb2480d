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
