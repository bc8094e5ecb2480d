package rooted

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Resolve follows a path's symlinks as far as it exists.
func Resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(Resolve(dir), filepath.Base(path))
	}
	return path
}

// MaxSmallFile bounds the settings and secrets that are read whole.
const MaxSmallFile = 1 << 20

// SmallFile returns a file's text, or nothing if ReadRegular refuses it.
func SmallFile(path string) string {
	content, _ := ReadRegular(path, MaxSmallFile)
	return string(content)
}

// ReadRegular reads a file that a command may have made, so it neither waits on a
// pipe nor reads past the limit.
func ReadRegular(path string, limit int64) ([]byte, bool) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, false
	}
	content := make([]byte, info.Size())
	if _, err := io.ReadFull(f, content); err != nil {
		return nil, false
	}
	return content, true
}
