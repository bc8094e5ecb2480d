package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"remit/internal/decide/judge/paths"
	"remit/internal/lib/rooted"
)

// maxSettings also bounds how deep the parser goes.
const maxSettings = 1 << 20

// read returns the client's settings, which are empty if there is no file.
func (c *Client) read() ([]byte, error) {
	file, err := c.File()
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxSettings:
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", file, maxSettings>>20)
	}
	return os.ReadFile(file)
}

// revise gives the settings a new content, or removes the file for nil.
func (c *Client) revise(change func(old []byte) ([]byte, error)) (changed bool, err error) {
	file, err := c.File()
	if err != nil {
		return false, err
	}
	old, err := c.read()
	if err != nil {
		return false, err
	}
	content, err := change(old)
	switch {
	case err != nil:
		return false, fmt.Errorf("%s was left as it is: %w", file, err)
	case bytes.Equal(content, old):
		return false, nil
	case content == nil:
		return true, os.Remove(file)
	}
	// A link to a dotfiles folder stays one, even if it leads to no file yet.
	if err := replace(paths.Native(new(paths.Disk).Resolve(paths.FromNative(file), true)), content); err != nil {
		return false, fmt.Errorf("%s cannot be written: %w", file, err)
	}
	return true, nil
}

// replace writes a file in one step, and keeps its mode and owner. A new one is private, since settings often hold keys.
func replace(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	dir, err := os.OpenRoot(filepath.Dir(file))
	if err != nil {
		return err
	}
	defer dir.Close()
	temp, err := os.CreateTemp(dir.Name(), ".remit-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if old, absent := os.Stat(file); err == nil && absent == nil {
		rooted.OwnLike(dir, filepath.Base(temp.Name()), old)
		err = temp.Chmod(old.Mode())
	}
	if err := cmp.Or(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), file)
}
