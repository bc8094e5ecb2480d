package sandbox

import (
	"io/fs"
	"time"

	"remit/internal/lib/sandbox/helper"
)

// mountPointTime marks the empty files and folders of a kept temp folder on which
// entries of the machine's /tmp are shown. It lasts, since the mounts cover them.
var mountPointTime = time.Unix(7, 0)

// IsMountPoint reports whether an entry of a temp folder was made by the sandbox, and not by a command.
func IsMountPoint(info fs.FileInfo) bool {
	return info.ModTime().Equal(mountPointTime) && (info.IsDir() || info.Size() == 0)
}

// RemoveTree also removes folders that a command made read-only.
func RemoveTree(dir string) error { return helper.RemoveTree(dir) }
