package gitdir

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"remit/internal/lib/rooted"
)

var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Head returns the current branch or, if there is none, the current commit.
// Both are empty if HEAD holds anything else, or the branches are kept in a reftable.
func (r Repository) Head() (branch, commit string) {
	head := strings.TrimSpace(rooted.SmallFile(filepath.Join(r.Dir, "HEAD")))
	if name, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok && name != ".invalid" {
		return name, ""
	}
	return "", commitID.FindString(head)
}

// operations lists the file that marks each unfinished operation. The first that exists counts.
var operations = []struct{ marker, name string }{
	{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"}, {"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
}

// Unfinished returns the git command that has stopped halfway, or nothing.
func (r Repository) Unfinished() string {
	for _, operation := range operations {
		if _, err := os.Lstat(filepath.Join(r.Dir, operation.marker)); err == nil {
			return operation.name
		}
	}
	return ""
}

// maxLog bounds the log of HEAD that is read.
const maxLog = 64 << 20

// LogSize returns how long the log of HEAD is, for CheckedOutSince.
func (r Repository) LogSize() int64 {
	info, err := os.Lstat(filepath.Join(r.Dir, "logs", "HEAD"))
	if err != nil {
		return 0
	}
	return info.Size()
}

// CheckedOutSince reports whether HEAD has moved since its log had that size. A commit or a reset does not count,
// since it may leave the files alone.
func (r Repository) CheckedOutSince(size int64) bool {
	log, _ := rooted.ReadRegular(filepath.Join(r.Dir, "logs", "HEAD"), maxLog) // without a log there is no telling
	for line := range strings.Lines(string(log[min(size, int64(len(log))):])) {
		_, message, _ := strings.Cut(line, "\t")
		if !strings.HasPrefix(message, "commit") && !strings.HasPrefix(message, "reset") {
			return true
		}
	}
	return false
}
