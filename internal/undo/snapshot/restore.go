package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/lib/rooted"
)

// ErrChanged is returned for a path that is neither as a change starts nor as it ends.
var ErrChanged = errors.New("it has changed since the plan was made")

// tempName is where a file is written before it takes its place.
const tempName = ".remit-undo-in-progress"

// ownerAll lets a folder's owner change what is in it.
const ownerAll = 0o700

// Restore makes changes under the roots of a version, and returns why it left
// each path that it left. It follows no link, replaces a file in one step, and
// replaces only what is still as From says. After a crash, calling it again with
// the same changes finishes the work. If a part of a unit fails, the rest is taken back.
//
// A read-only folder is opened meanwhile only if it has a change of its own,
// which may be to the mode that it has.
func (s *Store) Restore(v Version, changes []Change) map[string]error {
	failed := s.restore(v, changes)
	broken := map[string]error{}
	for _, c := range changes {
		if c.Unit != "" && failed[c.Path] != nil {
			broken[c.Unit] = failed[c.Path]
		}
	}
	var back []Change
	for _, c := range changes {
		if broken[c.Unit] != nil && failed[c.Path] == nil {
			back = append(back, Change{Path: c.Path, From: c.To, To: c.From})
			failed[c.Path] = broken[c.Unit]
		}
	}
	for path, err := range s.restore(v, back) {
		failed[path] = fmt.Errorf("it belongs with files that could not be changed, and could not be put back: %w", err)
	}
	return failed
}

// restore works in passes: it opens the folders, checks, removes from the leaves up, writes from the top down,
// and sets the folders' modes last.
func (s *Store) restore(v Version, changes []Change) map[string]error {
	r := &restoring{Store: s, version: v, failed: map[string]error{}}
	defer r.leave()
	changes = slices.SortedFunc(slices.Values(changes), func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	for _, c := range changes {
		if c.From.Kind == Folder || c.To.Kind == Folder {
			_ = r.setMode(c, cmp.Or(c.From.Mode, c.To.Mode)|ownerAll) // it may not exist just now
		}
	}
	r.checkContents(changes)
	r.checkUnits(changes)
	for _, c := range slices.Backward(changes) {
		changesKind := c.From.Kind != Absent && c.From.isFolder() != c.To.isFolder()
		if c.To.Kind == Absent || changesKind {
			r.try(c, r.clear)
		}
	}
	for _, c := range changes {
		if c.To.Kind != Absent {
			r.try(c, r.write)
		}
	}
	for _, c := range slices.Backward(changes) {
		if r.failed[c.Path] != nil && c.From.Kind == Folder {
			_ = r.setMode(c, c.From.Mode) // its failure is known already
		} else if c.To.Kind == Folder {
			r.try(c, func(c Change) error { return r.setMode(c, c.To.Mode) })
		}
	}
	return r.failed
}

func (e Entry) isFolder() bool { return e.Kind == Folder || e.Mode.IsDir() }

// restoring is one run of restore. Its errors are shown to the person beside each path, so they name no path.
type restoring struct {
	*Store
	version Version
	failed  map[string]error

	// The folder that is open. Neighbouring changes share it.
	dir     *os.Root
	dirPath string
	written bool
}

// try does a step for a change that has not failed yet, and notes if it fails.
func (r *restoring) try(c Change, do func(Change) error) {
	if r.failed[c.Path] != nil {
		return
	}
	err := do(c)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		r.failed[c.Path] = err
	}
}

// enter opens the folder that a path lies in, and returns the path's name there.
func (r *restoring) enter(path string) (string, error) {
	parent := filepath.Dir(path)
	if r.dir != nil && r.dirPath == parent {
		return filepath.Base(path), nil
	}
	r.leave()

	root, ok := r.version.RootOf(path)
	if !ok {
		return "", errors.New("it is outside the saved folders")
	}
	top := root.Path
	if top == path {
		top = parent
	} else if info, err := os.Lstat(top); err == nil && !info.IsDir() {
		return "", rooted.ErrMoved
	}
	dir, err := rooted.Enter(top, parent, false)
	if err != nil {
		return "", err
	}
	r.dir = dir
	r.dirPath = parent
	_ = dir.Remove(tempName) // there is one only after a crash
	return filepath.Base(path), nil
}

func (r *restoring) leave() {
	if r.dir != nil {
		if r.written {
			syncFolder(r.dir.Open("."))
		}
		r.dir.Close()
	}
	r.dir = nil
	r.written = false
}

// look returns what stands at a change's path, and leaves its folder open. Of a folder it leaves out the mode,
// since restore may have changed that to get in.
func (r *restoring) look(c Change) (Entry, fs.FileInfo, error) {
	info, err := r.lstat(c.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return Entry{}, nil, nil
	}
	if err != nil {
		return Entry{}, nil, err
	}
	if info.IsDir() {
		return Entry{Kind: Folder}, info, nil
	}

	largest := max(c.From.Size, c.To.Size)
	if c.From.Kind == TooLarge || c.To.Kind == TooLarge {
		largest-- // so that it is described as too large again, and is not read
	}
	now, err := describe(r.dir, filepath.Base(c.Path), info, largest, hashOnly)
	if source, ok := errors.AsType[readError](err); ok && errors.Is(source.error, fs.ErrPermission) {
		return unsaved(Unreadable, info), info, nil
	}
	if err != nil {
		return Entry{}, info, err
	}
	return now, info, nil
}

func (r *restoring) lstat(path string) (fs.FileInfo, error) {
	name, err := r.enter(path)
	if err != nil {
		return nil, err
	}
	return r.dir.Lstat(name)
}

// is reports whether an entry matches what look has seen.
func (e Entry) is(seen Entry) bool { return e == seen || (e.isFolder() && seen.Kind == Folder) }

// canStartFrom reports whether a path is as the change expects it. Where a file gives way to a folder or the
// reverse, the old one may have been cleared already.
func (c Change) canStartFrom(now Entry) bool {
	isCleared := now.Kind == Absent && c.From.isFolder() != c.To.isFolder()
	return c.From.is(now) || isCleared
}

// clear removes what is to go, or to give way to another kind of thing.
func (r *restoring) clear(c Change) error {
	now, info, err := r.look(c)
	if err != nil {
		if c.To.Kind == Absent && r.underAFile(c.Path) {
			return nil
		}
		return err
	}
	switch {
	case info == nil || c.To.is(now):
		return nil
	case !c.From.is(now):
		return ErrChanged
	case now.Kind == TooLarge:
		return r.move(c, takeAway)
	}
	r.written = true
	return r.dir.Remove(info.Name())
}

// underAFile reports whether the path cannot exist, since its folder has already given way to a file or a link.
func (r *restoring) underAFile(path string) bool {
	for parent := filepath.Dir(path); parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		if now, _, err := r.look(Change{Path: parent}); err == nil {
			return now.Kind != Folder
		}
	}
	return false
}

// write puts in place what a change leads to.
func (r *restoring) write(c Change) error {
	now, info, err := r.look(c)
	if err != nil {
		return err
	}
	name := filepath.Base(c.Path)
	hasRightContent := now.Kind == File && c.To.Kind == File && now.Hash == c.To.Hash
	switch {
	case c.To.is(now):
		return nil
	case r.dir == nil:
		return errors.New("its folder is gone")
	case !c.canStartFrom(now):
		return ErrChanged
	case c.To.Kind == TooLarge:
		return r.move(c, putDown)
	case now.Kind == Unreadable || hasRightContent:
		return r.dir.Chmod(name, c.To.Mode)
	}

	// A file keeps its owner, and a new one gets its folder's.
	owner := info
	if owner == nil {
		owner, err = r.dir.Stat(".")
		if err != nil {
			return err
		}
	}
	r.written = true
	return r.create(name, c.To, owner)
}

func (r *restoring) create(name string, e Entry, owner fs.FileInfo) error {
	if e.Kind == Folder {
		defer rooted.OwnLike(r.dir, name, owner)
		return r.dir.Mkdir(name, e.Mode.Perm()|ownerAll)
	}
	defer r.dir.Remove(tempName) //nolint:errcheck // it is gone, unless something else has failed
	writeTemp := r.writeTempFile
	if e.Kind == Link {
		writeTemp = r.writeTempLink
	}
	if err := writeTemp(e, owner); err != nil {
		return err
	}
	return r.dir.Rename(tempName, name)
}

func (r *restoring) writeTempLink(e Entry, owner fs.FileInfo) error {
	target, err := r.Content(e)
	if err != nil {
		return err
	}
	if err := r.dir.Symlink(string(target), tempName); err != nil {
		return err
	}
	rooted.OwnLike(r.dir, tempName, owner)
	return nil
}

func (r *restoring) writeTempFile(e Entry, owner fs.FileInfo) error {
	file, err := r.dir.OpenFile(tempName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	rooted.OwnLike(r.dir, tempName, owner)
	if err := r.Copy(file, e); err != nil {
		return err
	}
	if err := file.Chmod(e.Mode); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return file.Close()
}

func (r *restoring) setMode(c Change, mode fs.FileMode) error {
	info, err := r.lstat(c.Path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return ErrChanged
	}
	if info.Mode()&modeBits == mode&modeBits {
		return nil
	}
	return r.dir.Chmod(filepath.Base(c.Path), mode&modeBits)
}
