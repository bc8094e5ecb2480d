//go:build !unix

package rooted

import (
	"io/fs"
	"os"
)

// OwnLike does nothing where a new file takes its rights from its folder.
func OwnLike(*os.Root, string, fs.FileInfo) {}
