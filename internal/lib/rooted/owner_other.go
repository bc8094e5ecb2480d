//go:build !unix

package rooted

import (
	"io/fs"
	"os"
)

// OwnLike does nothing where a new file takes its rights from its folder.
func OwnLike(*os.Root, string, fs.FileInfo) {}

// HasOtherNames reports true where a file's hard links are not counted, since it may have some.
func HasOtherNames(fs.FileInfo) bool { return true }
