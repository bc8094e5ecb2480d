package snapshot

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"remit/internal/lib/disk"
)

// largeFile is the size above which a file is saved only if there is room for it.
// Without that, a folder of videos would use up the budget, and no snapshot could be taken at all.
const largeFile = 100 << 20

// A candidate is a large file that a scan has listed, and could save.
type candidate struct {
	*node
	path   string
	parent *folder
}

// saveLarge follows a pass that has saved the smaller files, which so come first.
func (s *scan) saveLarge() error {
	for s.metLarge.Swap(false) {
		if err := s.admitLarge(); err != nil {
			return err
		}
		s.Full = false
		if err := s.run(); err != nil {
			return err
		}
	}
	return nil
}

// admitLarge picks the large files that the next pass saves, the smallest first.
//
// Together they take at most a quarter of the budget. An eighth of it must still fit afterwards, in the store and on the disk.
func (s *scan) admitLarge() error {
	budget, used := s.store.usage()
	spare, err := disk.Spare(s.store.dir)
	if err != nil {
		return fmt.Errorf("measuring the disk: %w", err)
	}
	share := max(budget/4, s.MaxFile)
	room := min(budget-used, spare) - budget/8

	var candidates []candidate
	s.walk(func(dir string, parent *folder, n *node) {
		if n.Kind == File && n.Size > largeFile {
			share -= n.Size
		}
		if n.isCandidate {
			n.isCandidate = false
			candidates = append(candidates, candidate{n, filepath.Join(dir, n.Name), parent})
		}
	})
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.Size, b.Size) })

	left := min(share, room)
	for _, c := range candidates {
		isAdmitted := c.Size <= left
		s.admitted[c.path] = isAdmitted
		if isAdmitted {
			left -= c.Size
			c.stamp = stamp{}
			c.parent.Touch()
		}
	}
	return nil
}

// limitFor returns the size up to which this pass saves a file.
func (s *scan) limitFor(path string) int64 {
	if s.admitted[path] {
		return s.MaxFile
	}
	return min(s.MaxFile, largeFile)
}

// wantsRoom reports whether a file that was only listed should be weighed by admitLarge.
//
// One that was passed over before and has not changed is weighed again only by a full scan.
// If it came to be saved during a call, it would look like that call's change.
func (s *scan) wantsRoom(path string, before, now Entry) bool {
	if now.Kind != TooLarge || now.Size > s.MaxFile {
		return false
	}
	_, isWeighed := s.admitted[path]
	return !isWeighed && (s.reweigh || now != before)
}
