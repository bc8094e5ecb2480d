package helper

import (
	"errors"
	"os"
	"path"
	"strconv"
	"syscall"
)

// backstage is where masks and pins are kept. The new /proc covers it in the end.
const backstage = "/proc"

// A view is a command's file tree, while it is being built.
type view struct {
	trees map[string]int // copies of what was at the paths to bind
	props int            // how many things are backstage
}

func buildView(mounts []Mount, sealed bool) error {
	v := view{trees: map[string]int{}}
	for _, m := range mounts {
		if m.Kind != Bind && m.Kind != BindReadOnly {
			continue
		}
		// Without its bind, a folder that stands in for another would leave that one in sight.
		if err := v.hold(m); err != nil && (!outOfReach(err) || m.Data != "") {
			return explain("preparing "+m.Path, err)
		}
	}
	if sealed {
		if err := readOnly(atCWD, "/", atRecursive); err != nil {
			return err
		}
	}
	if err := makeMasks(); err != nil {
		return explain("making the masks", err)
	}
	if err := prepareWatches(mounts); err != nil {
		return explain("making the watched masks", err)
	}
	for _, m := range mounts {
		// A file may vanish at any time, and needs no mount then.
		if err := v.mount(m); err != nil && !errors.Is(err, syscall.ENOENT) {
			return explain("mounting "+m.Path, err)
		}
	}
	return nil
}

// hold copies a tree before anything covers it.
func (v *view) hold(m Mount) error {
	source := m.Path
	if m.Data != "" {
		source = m.Data
	}
	fd, err := openPlace(source)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	tree, err := copyTree(fd, "")
	if err == nil && m.Kind == BindReadOnly {
		err = readOnly(tree, "", atRecursive)
	}
	if err == nil {
		v.trees[m.Path] = tree
	}
	return err
}

func makeMasks() error {
	if err := mountTemp(backstage, "0700"); err != nil {
		return err
	}
	return errors.Join(syscall.Mkdir(backstage+"/folder", 0), syscall.Mknod(backstage+"/file", syscall.S_IFREG, 0))
}

func (v *view) mount(m Mount) error {
	switch m.Kind {
	case Bind, BindReadOnly:
		if tree, held := v.trees[m.Path]; held {
			return attach(tree, m.Path)
		}
		return nil
	case Pin:
		return v.pin(m.Path)
	case MaskFolder:
		return cover(m.Path, backstage+"/folder")
	case MaskFile:
		return cover(m.Path, backstage+"/file")
	case WatchFile:
		return v.watch(m.Path)
	case Overlay:
		return v.overlay(m.Path, m.Data)
	case Temp:
		return mountTemp(m.Path, m.Data)
	case Terminals:
		return syscall.Mount("devpts", m.Path, "devpts", syscall.MS_NOSUID|syscall.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=620")
	case MakeFolder:
		return makeFolders(m.Path)
	case MakeFile:
		return makeFile(m.Path)
	case Link:
		if _, err := os.Lstat(m.Path); errors.Is(err, syscall.ENOENT) && makeFolders(path.Dir(m.Path)) == nil {
			_ = syscall.Symlink(m.Data, m.Path) // without the link, only more is hidden
		}
		return nil
	case Seal:
		return readOnly(atCWD, m.Path, 0)
	case Proc:
		return mountProc(m.Data == "ro")
	}
	return syscall.EINVAL
}

// pin relies on the kernel's refusal to rename a folder that is a mount point in
// any view. A copy backstage serves, so files still move in and out freely.
func (v *view) pin(dir string) error {
	prop := v.newProp()
	if err := syscall.Mkdir(prop, 0); err != nil {
		return err
	}
	if err := syscall.Mount(dir, prop, "", syscall.MS_BIND|syscall.MS_REC, ""); err != nil {
		return err
	}
	return syscall.Mount(backstage+"/folder", prop, "", syscall.MS_BIND, "")
}

func (v *view) overlay(file, content string) error {
	prop := v.newProp()
	if err := os.WriteFile(prop, []byte(content), 0o444); err != nil {
		return err
	}
	return cover(file, prop)
}

func (v *view) newProp() string {
	v.props++
	return backstage + "/" + strconv.Itoa(v.props)
}

// makeFolders makes them read-only, so that a write beside a mount fails instead of vanishing.
func makeFolders(dir string) error { return os.MkdirAll(dir, 0o555) }

func makeFile(file string) error {
	if err := makeFolders(path.Dir(file)); err != nil {
		return err
	}
	if err := syscall.Mknod(file, syscall.S_IFREG, 0); !errors.Is(err, syscall.EEXIST) {
		return err
	}
	return nil
}

func mountTemp(dir, mode string) error {
	return syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_NOSUID|syscall.MS_NODEV, "mode="+mode)
}

func mountProc(sealed bool) error {
	flags := uintptr(syscall.MS_NOSUID | syscall.MS_NODEV | syscall.MS_NOEXEC)
	if sealed {
		flags |= syscall.MS_RDONLY
	}
	return syscall.Mount("proc", backstage, "proc", flags, "")
}

// cover puts a read-only prop over a path.
func cover(path, prop string) error {
	tree, err := copyTree(atCWD, prop)
	if err != nil {
		return err
	}
	if err := readOnly(tree, "", 0); err != nil {
		return err
	}
	return attach(tree, path)
}
