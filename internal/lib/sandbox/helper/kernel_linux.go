package helper

import (
	"errors"
	"os"
	"syscall"
	"unsafe"
)

// These are the constants that package syscall is too old for. They are the same
// on every architecture for which there is a system call filter.
const (
	sysOpenTree, sysMoveMount, sysOpenat2, sysMountSetattr = 428, 429, 437, 442
	sysCreateRuleset, sysAddRule, sysRestrictSelf          = 444, 445, 446

	atCWD, atEmptyPath, atRecursive = -100, 0x1000, 0x8000
	oPath, resolveNoSymlinks        = 0x200000, 0x4
	openTreeClone                   = 0x1
	moveMountEmptyPath              = 0x4
	mountAttrReadOnly               = 0x1
	rulePathBeneath                 = 1

	prSetChildSubreaper, prSetNoNewPrivs = 36, 38
	seccompModeFilter                    = 2
	capabilityVersion3                   = 0x20080522
)

// call makes a system call, and names it in its error.
//
//go:uintptrescapes
func call(name string, number uintptr, args ...uintptr) (int, error) {
	var a [6]uintptr
	copy(a[:], args)
	result, _, errno := syscall.Syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5])
	if errno != 0 {
		return -1, os.NewSyscallError(name, errno)
	}
	return int(result), nil
}

func cString(s string) unsafe.Pointer { return unsafe.Pointer(unsafe.StringData(s + "\x00")) }

func prctl(option, value uintptr) error {
	_, err := call("prctl", syscall.SYS_PRCTL, option, value)
	return err
}

// capabilities are a thread's, as the kernel keeps them: the first 32, and the rest.
type capabilities [2]struct{ effective, permitted, inheritable uint32 }

func getCapabilities() (capabilities, error) {
	header := [2]uint32{capabilityVersion3}
	var sets capabilities
	if _, err := call("capget", syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets))); err != nil {
		return capabilities{}, err
	}
	return sets, nil
}

func setCapabilities(sets capabilities) error {
	header := [2]uint32{capabilityVersion3}
	_, err := call("capset", syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)))
	return err
}

// openPlace opens a path without following any symlink, so that one planted since
// the order was made cannot lead a right elsewhere.
func openPlace(path string) (int, error) {
	how := [3]uint64{oPath | syscall.O_NOFOLLOW | syscall.O_CLOEXEC, 0, resolveNoSymlinks}
	cwd := atCWD
	return call("openat2", sysOpenat2, uintptr(cwd), uintptr(cString(path)), uintptr(unsafe.Pointer(&how)), unsafe.Sizeof(how))
}

// outOfReach reports whether an error means that the command could get to nothing by that path either.
func outOfReach(err error) bool {
	switch errno, _ := errors.AsType[syscall.Errno](err); errno {
	case syscall.ENOENT, syscall.ENOTDIR, syscall.EACCES, syscall.ELOOP, syscall.ENOTCONN:
		return true
	}
	return false
}

// copyTree returns a detached copy of the mounts at a path and below it.
func copyTree(dir int, name string) (int, error) {
	const flags = openTreeClone | syscall.O_CLOEXEC | atRecursive | atEmptyPath
	return call("open_tree", sysOpenTree, uintptr(dir), uintptr(cString(name)), flags)
}

// attach mounts a copied tree, and closes it.
func attach(tree int, path string) error {
	defer syscall.Close(tree)
	cwd := atCWD
	_, err := call("move_mount", sysMoveMount,
		uintptr(tree), uintptr(cString("")), uintptr(cwd), uintptr(cString(path)), moveMountEmptyPath)
	return err
}

func readOnly(dir int, name string, flags uintptr) error {
	attr := [4]uint64{mountAttrReadOnly}
	_, err := call("mount_setattr", sysMountSetattr,
		uintptr(dir), uintptr(cString(name)), flags|atEmptyPath, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr))
	return err
}
