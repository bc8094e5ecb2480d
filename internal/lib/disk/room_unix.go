//go:build unix

package disk

import "golang.org/x/sys/unix"

func room(dir string) (free, total int64, err error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, 0, err
	}
	block := uint64(stat.Bsize)
	return int64(stat.Bavail * block), int64(stat.Blocks * block), nil
}
