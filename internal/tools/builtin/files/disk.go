package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"remit/internal/lib/rooted"
)

// maxFile is the largest file that the tools load.
const maxFile = 16 << 20

var (
	errFolder      = errors.New("it is a folder; use list_files")
	errNotOrdinary = errors.New("it is not an ordinary file")
	errTooLarge    = fmt.Errorf("it is larger than %d MiB; use the shell to work on parts of it", maxFile>>20)
)

// enter opens a folder by its real path, and makes it if asked to. A link that
// appeared after the path was judged leads nowhere.
func (t target) enter(dir string, create bool) (*os.Root, error) {
	anchor := t.anchor(dir)
	if anchor == t.scope.Temp.Dir { // which no command may have made yet
		if err := os.MkdirAll(anchor, 0o700); err != nil {
			return nil, err
		}
	}
	return rooted.Enter(anchor, dir, create)
}

// anchor is where the steps start: a folder of the workspace, the temp folder, or else
// the nearest folder that exists and has no link in its path.
func (t target) anchor(dir string) string {
	for _, root := range t.scope.Roots {
		if rooted.Within(dir, root) {
			return root
		}
	}
	if temp := t.scope.Temp.Dir; temp != "" && rooted.Within(dir, temp) {
		return temp
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved == dir {
			break
		}
	}
	return dir
}

// load returns the content of the target's file, tokens included. For a result, use loadToShow.
func (t target) load() ([]byte, error) {
	dir, err := t.enter(filepath.Dir(t.Path()), false)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return load(dir, filepath.Base(t.Path()))
}

func load(dir *os.Root, name string) ([]byte, error) {
	seen, err := dir.Lstat(name)
	if err != nil {
		return nil, err
	}
	switch {
	case seen.IsDir():
		return nil, errFolder
	case !seen.Mode().IsRegular():
		return nil, errNotOrdinary
	case seen.Size() > maxFile:
		return nil, errTooLarge
	}
	file, err := rooted.Open(dir, name, seen)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile { // it has grown meanwhile
		return nil, errTooLarge
	}
	return data, nil
}

// store gives the target's file that content in one step, and keeps its mode and owner.
func (t target) store(data []byte) error {
	dir, err := t.enter(filepath.Dir(t.Path()), true)
	if err != nil {
		return err
	}
	defer dir.Close()

	name := filepath.Base(t.Path())
	mode := fs.FileMode(0o666)
	old, err := dir.Lstat(name)
	replaces := err == nil
	if replaces {
		if !old.Mode().IsRegular() {
			return rooted.ErrMoved
		}
		mode = old.Mode()
	}

	temp := ".remit-" + rand.Text()
	file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	defer dir.Remove(temp) //nolint:errcheck // it is gone, unless something else has failed
	defer file.Close()
	if _, err := file.Write(data); err != nil {
		return err
	}
	if replaces {
		rooted.OwnLike(dir, temp, old)
		if err := file.Chmod(mode); err != nil { // the umask, or a change of owner, may have cleared some bits
			return err
		}
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return dir.Rename(temp, name)
}
