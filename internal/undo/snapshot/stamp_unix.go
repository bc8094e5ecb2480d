//go:build unix

package snapshot

import (
	"io/fs"
	"syscall"
)

func stampOf(info fs.FileInfo) (_ stamp, links int) {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{info.ModTime().UnixNano(), changeTime(stat).Nano(), stat.Ino}, int(stat.Nlink)
}
