package helper

import (
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"syscall"
	"unsafe"
)

// Without mounts, nothing can take a file's place. So the kernel asks the helper about each
// file that the command opens to read, and for a few the helper answers with a copy.
// This only ever adds a copy: any other open goes on to Landlock, which hides the original.
const (
	seccompSetFilter                   = 1
	newListener, waitKillable          = 1 << 3, 1 << 5
	receiveRequest, sendAnswer, sendFD = 0xc0502100, 0xc0182101, 0x40182103
	setListenerFlags, wakeOnSameCPU    = 0x40082104, 1
	goOn, answerWithFD                 = 1, 2
)

// A request is the kernel's struct seccomp_notif.
type request struct {
	id         uint64
	pid, flags uint32
	number     int32
	_          uint32
	_          uint64
	args       [6]uint64
}

// interceptOpens returns the descriptor on which the kernel asks, or -1. It fails quietly,
// as it does inside another sandbox that listens. The files just stay hidden then.
func (c Copies) interceptOpens() int {
	if len(c.Files) == 0 {
		return -1
	}
	listener, _ := call("seccomp", uintptr(c.Seccomp), seccompSetFilter, newListener|waitKillable, uintptr(program(c.Filter)))
	return listener
}

// serveCopies answers the kernel for as long as the helper lives.
func (c confinement) serveCopies(copies Copies) {
	listener := c.listener
	if listener < 0 {
		return
	}
	defer syscall.Close(listener) // so that no open waits for ever
	// This only makes answers quicker, and fails before Linux 6.6.
	_, _ = call("ioctl", syscall.SYS_IOCTL, uintptr(listener), setListenerFlags, wakeOnSameCPU)
	buffer := make([]byte, syscall.PathMax)
	for {
		var r request
		_, err := call("ioctl", syscall.SYS_IOCTL, uintptr(listener), receiveRequest, uintptr(unsafe.Pointer(&r)))
		if errors.Is(err, syscall.EINTR) || errors.Is(err, syscall.ENOENT) { // a signal came to us, or to the caller
			continue
		}
		if err != nil {
			return
		}
		if file, ok := copies.find(r, buffer); ok && copies.send(listener, r, file) == nil {
			continue
		}
		answer := struct {
			id, value    uint64
			errno, flags uint32
		}{id: r.id, flags: goOn}
		// It fails if the caller has ended.
		_, _ = call("ioctl", syscall.SYS_IOCTL, uintptr(listener), sendAnswer, uintptr(unsafe.Pointer(&answer)))
	}
}

// find returns the copy of the file that a request opens.
func (c Copies) find(r request, buffer []byte) (Copy, bool) {
	folder, address := int32(atCWD), r.args[0]
	if r.number == syscall.SYS_OPENAT {
		folder, address = int32(r.args[0]), r.args[1]
	}
	name := c.readName(r.pid, address, buffer)
	base := path.Base(name)
	if !slices.ContainsFunc(c.Files, func(f Copy) bool { return path.Base(f.Path) == base }) {
		return Copy{}, false
	}
	switch process := "/proc/" + strconv.Itoa(int(r.pid)); {
	case path.IsAbs(name):
	case folder == atCWD:
		name = process + "/cwd/" + name
	default:
		name = process + "/fd/" + strconv.Itoa(int(folder)) + "/" + name
	}
	opened, err := os.Stat(name)
	if err != nil {
		return Copy{}, false
	}
	for _, file := range c.Files {
		if original, err := os.Stat(file.Path); err == nil && os.SameFile(opened, original) {
			return file, true
		}
	}
	return Copy{}, false
}

// readName returns a string in a process's memory, or nothing if the system does not let us read there.
func (c Copies) readName(pid uint32, address uint64, buffer []byte) string {
	ours := syscall.Iovec{Base: &buffer[0]}
	ours.SetLen(len(buffer))
	theirs := [2]uintptr{uintptr(address), uintptr(len(buffer))}
	size, _ := call("process_vm_readv", uintptr(c.ReadMemory),
		uintptr(pid), uintptr(unsafe.Pointer(&ours)), 1, uintptr(unsafe.Pointer(&theirs)), 1)
	end := slices.Index(buffer[:max(size, 0)], 0)
	return string(buffer[:max(end, 0)])
}

// send answers with a new file, so that no reader can change what the next one gets.
func (c Copies) send(listener int, r request, file Copy) error {
	fd, err := call("memfd_create", uintptr(c.MakeFile), uintptr(cString("copy")))
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	if _, err := syscall.Pwrite(fd, []byte(file.Content), 0); err != nil {
		return err
	}
	flags := r.args[1]
	if r.number == syscall.SYS_OPENAT {
		flags = r.args[2]
	}
	answer := struct {
		id                                 uint64
		flags, ours, theirs, flagsOfTheirs uint32
	}{id: r.id, flags: answerWithFD, ours: uint32(fd), flagsOfTheirs: uint32(flags & syscall.O_CLOEXEC)}
	_, err = call("ioctl", syscall.SYS_IOCTL, uintptr(listener), sendFD, uintptr(unsafe.Pointer(&answer)))
	return err
}
