package snapshot

import "io/fs"

// stampOf has only the time of the last write to go by.
func stampOf(info fs.FileInfo) (_ stamp, links int) {
	written := info.ModTime().UnixNano()
	return stamp{modified: written, changed: written}, 1
}
