package helper

import (
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"unsafe"
)

// The kernel tells nobody of an open that a file's mode refuses, and programs
// often swallow the error. So a watched mask is an empty file of an overlay, on which
// the helper holds a lease. Opening it, unlike looking at it, waits for the helper,
// which reports the path and takes all rights from the file underneath. Then the open fails.
const (
	watchedFiles   = backstage + "/watched"
	watchedNothing = backstage + "/nothing" // a read-only overlay needs two layers
	watchedOverlay = backstage + "/overlay"
)

// A watch is one watched mask.
type watch struct {
	path          string
	leased, under int // descriptors
}

// watches are set while the view is built, before anything reads them.
var watches []watch

// watch masks a file, and falls back on a plain mask where the kernel has no overlays or leases for us.
func (v *view) watch(file string) error {
	name := "/" + strconv.Itoa(len(watches))
	w, err := lease(name)
	if err != nil {
		return cover(file, backstage+"/file")
	}
	w.path = file
	watches = append(watches, w)
	return cover(file, watchedOverlay+name)
}

// prepareWatches makes the overlay, with a file for each mask.
func prepareWatches(mounts []Mount) error {
	count := 0
	for _, m := range mounts {
		if m.Kind == WatchFile {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	for _, dir := range []string{watchedFiles, watchedNothing, watchedOverlay} {
		if err := syscall.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	for i := range count {
		if err := syscall.Mknod(watchedFiles+"/"+strconv.Itoa(i), syscall.S_IFREG|0o400, 0); err != nil {
			return err
		}
	}
	// An overlay opens the files underneath with the rights of whoever mounted it.
	return heedingModes(func() {
		_ = syscall.Mount("overlay", watchedOverlay, "overlay", 0, "lowerdir="+watchedFiles+":"+watchedNothing) // see watch
	})
}

// heedingModes runs a step without this thread's capabilities to override the modes of files.
func heedingModes(step func()) error {
	const overrides = 1<<1 | 1<<2 // CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH
	type set struct{ effective, _, _ uint32 }
	header, all := [2]uint32{capabilityVersion3}, [2]set{}
	if _, err := call("capget", syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&all))); err != nil {
		return err
	}
	fewer := all
	fewer[0].effective &^= overrides
	if _, err := call("capset", syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&fewer))); err != nil {
		return err
	}
	step()
	_, err := call("capset", syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&all)))
	return err
}

func lease(name string) (watch, error) {
	leased, err := syscall.Open(watchedOverlay+name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return watch{}, err
	}
	under, err := syscall.Open(watchedFiles+name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err == nil {
		_, err = call("fcntl", syscall.SYS_FCNTL, uintptr(leased), syscall.F_SETLEASE, syscall.F_WRLCK)
	}
	if err == nil { // the signal would go to this thread, which ends
		_, err = call("fcntl", syscall.SYS_FCNTL, uintptr(leased), syscall.F_SETOWN, uintptr(os.Getpid()))
	}
	if err != nil {
		syscall.Close(leased)
		syscall.Close(under)
	}
	return watch{leased: leased, under: under}, err
}

// reportOpens writes a line with the quoted path of each watched mask that the command opens.
func reportOpens(control io.Writer) {
	if len(watches) == 0 {
		return
	}
	opened := make(chan os.Signal, 1)
	signal.Notify(opened, syscall.SIGIO)
	for waiting := watches; len(waiting) > 0; <-opened {
		var rest []watch
		for _, w := range waiting {
			if held, _ := call("fcntl", syscall.SYS_FCNTL, uintptr(w.leased), syscall.F_GETLEASE); held == syscall.F_WRLCK {
				rest = append(rest, w)
				continue
			}
			_, _ = io.WriteString(control, strconv.Quote(w.path)+"\n") // a program that is gone has closed the socket
			_ = syscall.Fchmod(w.under, 0)                             // or else the command reads an empty file
			_, _ = call("fcntl", syscall.SYS_FCNTL, uintptr(w.leased), syscall.F_SETLEASE, syscall.F_UNLCK)
		}
		waiting = rest
	}
}
