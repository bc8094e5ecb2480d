// Package disk says how much room a file system has.
package disk

import "fmt"

// maxMargin is ample for a day of conversations in the database.
const maxMargin = 128 << 20

// Spare returns how many bytes may be written under a folder, so that a margin stays free:
// a quarter of a small disk, or else 128 MiB.
func Spare(dir string) (int64, error) {
	free, total, err := room(dir)
	if err != nil {
		return 0, fmt.Errorf("measuring the disk of %s: %w", dir, err)
	}
	if total == 0 { // some network file systems give no figures
		return maxMargin, nil
	}
	return max(free-min(total/4, maxMargin), 0), nil
}
