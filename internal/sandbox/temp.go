package sandbox

import (
	"io/fs"
	"os"
	"time"
)

// mountPointTime marks the empty files and folders of a kept temp folder on which
// entries of the machine's /tmp are shown. It lasts, since the mounts cover them.
var mountPointTime = time.Unix(7, 0)

// IsMountPoint reports whether an entry of a temp folder was made by the sandbox, and not by a command.
func IsMountPoint(info fs.FileInfo) bool {
	return info.ModTime().Equal(mountPointTime) && (info.IsDir() || info.Size() == 0)
}

// RemoveTree also removes folders that a command made read-only.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = os.Chmod(dir, 0o700) // whatever fails here fails again below
	if root, err := os.OpenRoot(dir); err == nil {
		_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700)
			}
			return nil
		})
		root.Close()
	}
	return os.RemoveAll(dir)
}
