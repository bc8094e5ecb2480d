package shell

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/lib/rooted"
)

// maxRewritten is the largest file that rewrite changes.
const maxRewritten = 64 << 20

// editIfPresent changes a package manager's file in the workspace, if it is there. Should that fail,
// the package manager itself says what is wrong, so the command goes on.
func (c *call) editIfPresent(path string, change func(string) string) {
	if !exists(path) {
		return
	}
	if err := rewrite(c.rootOf(path), path, change); err != nil {
		slog.Debug("a package manager's note was left as it is", "path", path, "error", err)
	}
}

// rewrite changes the text of a file below top. It follows no link, since a command may have planted one.
func rewrite(top, path string, change func(string) string) error {
	dir, err := rooted.Enter(top, filepath.Dir(path), false)
	if err != nil {
		return fmt.Errorf("opening its folder: %w", err)
	}
	defer dir.Close()
	name := filepath.Base(path)
	info, err := dir.Lstat(name)
	if err != nil {
		return fmt.Errorf("looking at it: %w", err)
	}
	if info.Size() > maxRewritten {
		return fmt.Errorf("it has %d bytes", info.Size())
	}
	file, err := rooted.Open(dir, name, info)
	if err != nil {
		return fmt.Errorf("opening it: %w", err)
	}
	defer file.Close()
	old, err := io.ReadAll(io.LimitReader(file, maxRewritten))
	if err != nil {
		return fmt.Errorf("reading it: %w", err)
	}
	content := change(string(old))
	if content == string(old) {
		return nil
	}
	return replaceFile(dir, name, strings.NewReader(content), info)
}

// replaceFile gives a file new content in one step, with the mode and the time of another.
func replaceFile(dir *os.Root, name string, content io.Reader, like os.FileInfo) error {
	temp := name + "." + rand.Text()
	file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, like.Mode().Perm())
	if err != nil {
		return fmt.Errorf("making a new file: %w", err)
	}
	defer func() { _ = dir.Remove(temp) }() // it is gone unless a step has failed
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("writing the new file: %w", err)
	}
	rooted.OwnLike(dir, temp, like)
	if err := dir.Chtimes(temp, like.ModTime(), like.ModTime()); err != nil {
		return fmt.Errorf("dating the new file: %w", err)
	}
	return dir.Rename(temp, name)
}
