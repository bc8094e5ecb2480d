package sandbox

import (
	"fmt"
	"os"
	"path/filepath"

	"remit/internal/lib/sandbox/helper"
)

const tmp = "/tmp"

// showTmp puts the policy's own folder at /tmp. What is visible of the machine's
// /tmp is mounted on its entries, so nothing below those is built in a folder that lasts.
func (v *view) showTmp(types map[string]os.FileMode) error {
	v.add(helper.Bind, tmp, v.Tmp)
	root, err := os.OpenRoot(v.Tmp)
	if err != nil {
		return fmt.Errorf("opening the private /tmp: %w", err)
	}
	defer root.Close()
	entries := map[string]bool{} // whether each is a folder
	for dir := range v.holdsVisible {
		if filepath.Dir(dir) == tmp {
			entries[dir] = true
		}
	}
	for path, kind := range types {
		if filepath.Dir(path) == tmp && v.visible(path, kind) {
			entries[path] = kind.IsDir()
		}
	}
	for path, isDir := range entries {
		if err := makeMountPoint(root, filepath.Base(path), isDir); err != nil {
			return fmt.Errorf("making room for %s in the private /tmp: %w", path, err)
		}
		if _, mounted := types[path]; !mounted {
			v.add(helper.Temp, path, "0555")
			v.sealed = append(v.sealed, path)
		}
	}
	return nil
}

// makeMountPoint replaces an entry of another kind, such as a link that a command has planted.
func makeMountPoint(root *os.Root, name string, isDir bool) error {
	if info, err := root.Lstat(name); err == nil {
		fits := info.Mode().IsRegular()
		if isDir {
			fits = info.IsDir()
		}
		if fits {
			return nil
		}
		if err := root.Remove(name); err != nil {
			return err
		}
	}
	var err error
	if isDir {
		err = root.Mkdir(name, 0o700)
	} else {
		err = root.WriteFile(name, nil, 0o600)
	}
	if err != nil && !os.IsExist(err) { // another command of the conversation may be starting too
		return err
	}
	return root.Chtimes(name, mountPointTime, mountPointTime)
}
