package helper

import (
	"errors"
	"os"
	"path"
	"strconv"
	"syscall"
)

// staging is where the files that serve as masks and pins are kept. The new /proc covers it in the end.
const staging = "/proc"

// A view is a command's file tree, while it is being built.
type view struct {
	trees   map[string]int // copies of what was at the paths to bind
	staged  int            // how many names in staging are taken
	watches []watch
}

// buildView makes the mounts, and returns the masks among them that are watched.
func buildView(mounts []Mount, allReadOnly bool) ([]watch, error) {
	v := view{trees: map[string]int{}}
	for _, m := range mounts {
		if m.Kind != Bind && m.Kind != BindReadOnly {
			continue
		}
		err := v.hold(m)
		// Without its bind, a folder that stands in for another would leave that one in sight.
		maySkip := outOfReach(err) && m.Data == ""
		if err != nil && !maySkip {
			return nil, explain("preparing "+m.Path, err)
		}
	}
	if allReadOnly {
		if err := readOnly(atCWD, "/", atRecursive); err != nil {
			return nil, explain("making all files read-only", err)
		}
	}
	if err := makeMasks(); err != nil {
		return nil, explain("making the masks", err)
	}
	if err := prepareWatches(mounts); err != nil {
		return nil, explain("making the watched masks", err)
	}
	for _, m := range mounts {
		// A file may vanish at any time, and needs no mount then.
		if err := v.mount(m); err != nil && !errors.Is(err, syscall.ENOENT) {
			return nil, explain("mounting "+m.Path, err)
		}
	}
	return v.watches, nil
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
	if err != nil {
		return err
	}
	if m.Kind == BindReadOnly {
		if err := readOnly(tree, "", atRecursive); err != nil {
			return err
		}
	}
	v.trees[m.Path] = tree
	return nil
}

// makeMasks makes a folder and a file that nobody has any right on.
func makeMasks() error {
	if err := mountTemp(staging, "0700"); err != nil {
		return err
	}
	if err := syscall.Mkdir(staging+"/folder", 0); err != nil {
		return err
	}
	return syscall.Mknod(staging+"/file", syscall.S_IFREG, 0)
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
		return cover(m.Path, staging+"/folder")
	case MaskFile:
		return cover(m.Path, staging+"/file")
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

// pin relies on the kernel's refusal to rename a folder that is a mount point in any view.
// Mounting on a copy of it in staging is enough, so files still move in and out of the real one freely.
func (v *view) pin(dir string) error {
	staged := v.newStagedPath()
	if err := syscall.Mkdir(staged, 0); err != nil {
		return err
	}
	if err := syscall.Mount(dir, staged, "", syscall.MS_BIND|syscall.MS_REC, ""); err != nil {
		return err
	}
	return syscall.Mount(staging+"/folder", staged, "", syscall.MS_BIND, "")
}

func (v *view) overlay(file, content string) error {
	staged := v.newStagedPath()
	if err := os.WriteFile(staged, []byte(content), 0o444); err != nil {
		return err
	}
	return cover(file, staged)
}

// newStagedPath returns a path in staging that is not taken.
func (v *view) newStagedPath() string {
	v.staged++
	return staging + "/" + strconv.Itoa(v.staged)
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
	return syscall.Mount("proc", staging, "proc", flags, "")
}

// cover mounts a staged file or folder over a path, read-only.
func cover(path, staged string) error {
	tree, err := copyTree(atCWD, staged)
	if err != nil {
		return err
	}
	if err := readOnly(tree, "", 0); err != nil {
		return err
	}
	return attach(tree, path)
}
