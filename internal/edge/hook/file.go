package hook

import (
	"bytes"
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
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the settings: %w", err)
	}
	if !info.Mode().IsRegular() || info.Size() > maxSettings {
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
	if err != nil {
		return false, fmt.Errorf("%s was left as it is: %w", file, err)
	}
	if bytes.Equal(content, old) {
		return false, nil
	}
	if content == nil {
		if err := os.Remove(file); err != nil {
			return false, fmt.Errorf("removing the settings: %w", err)
		}
		return true, nil
	}
	// A link to a dotfiles folder stays one, even if it leads to no file yet.
	target := paths.Native(new(paths.Disk).Resolve(paths.FromNative(file), true))
	if err := replace(target, content); err != nil {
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
	defer temp.Close() // for a step that fails

	if _, err := temp.Write(content); err != nil {
		return err
	}
	if old, err := os.Stat(file); err == nil {
		rooted.OwnLike(dir, filepath.Base(temp.Name()), old)
		if err := temp.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	if err := temp.Sync(); err != nil {
		return err
	}
	if err := temp.Close(); err != nil {
		return err
	}
	return os.Rename(temp.Name(), file)
}
