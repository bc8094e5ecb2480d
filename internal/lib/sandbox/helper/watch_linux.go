package helper

import (
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
)

// The kernel tells nobody of an open that a file's mode refuses, and programs
// often swallow the error. So a watched mask is an empty file of an overlay, on which
// the helper holds a lease. Opening it, unlike looking at it, waits for the helper,
// which reports the path and takes all rights from the file underneath. Then the open fails.
const (
	watchedFiles   = staging + "/watched"
	watchedNothing = staging + "/nothing" // a read-only overlay needs two layers
	watchedOverlay = staging + "/overlay"
)

// A watch is one watched mask.
type watch struct {
	path          string
	leased, under int // descriptors
}

// watch masks a file, and falls back on a plain mask where the kernel has no overlays or leases for us.
func (v *view) watch(file string) error {
	name := "/" + strconv.Itoa(len(v.watches))
	w, err := lease(name)
	if err != nil {
		return cover(file, staging+"/file")
	}
	w.path = file
	v.watches = append(v.watches, w)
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
	return withoutOverridingModes(func() {
		// If this fails, view.watch falls back on plain masks.
		_ = syscall.Mount("overlay", watchedOverlay, "overlay", 0, "lowerdir="+watchedFiles+":"+watchedNothing)
	})
}

// withoutOverridingModes runs a step without this thread's capabilities to override the modes of files.
func withoutOverridingModes(step func()) error {
	const overrides = 1<<1 | 1<<2 // CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH
	all, err := getCapabilities()
	if err != nil {
		return err
	}
	fewer := all
	fewer[0].effective &^= overrides
	if err := setCapabilities(fewer); err != nil {
		return err
	}
	step()
	return setCapabilities(all)
}

// lease opens one of the overlay's files and the file underneath, and takes a lease on the former.
func lease(name string) (watch, error) {
	leased, err := syscall.Open(watchedOverlay+name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return watch{}, err
	}
	under, err := syscall.Open(watchedFiles+name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		syscall.Close(leased)
		return watch{}, err
	}
	if err := takeLease(leased); err != nil {
		syscall.Close(leased)
		syscall.Close(under)
		return watch{}, err
	}
	return watch{leased: leased, under: under}, nil
}

func takeLease(fd int) error {
	if _, err := fcntl(fd, syscall.F_SETLEASE, syscall.F_WRLCK); err != nil {
		return err
	}
	// Otherwise the lease's signal would go to this thread, which ends.
	_, err := fcntl(fd, syscall.F_SETOWN, os.Getpid())
	return err
}

func fcntl(fd, command, value int) (int, error) {
	return call("fcntl", syscall.SYS_FCNTL, uintptr(fd), uintptr(command), uintptr(value))
}

// reportOpens writes a line with the quoted path of each watched mask that the command opens.
func (c confinement) reportOpens(control io.Writer) {
	if len(c.watches) == 0 {
		return
	}
	opened := make(chan os.Signal, 1)
	signal.Notify(opened, syscall.SIGIO)
	for waiting := c.watches; len(waiting) > 0; <-opened {
		var rest []watch
		for _, w := range waiting {
			if held, _ := fcntl(w.leased, syscall.F_GETLEASE, 0); held == syscall.F_WRLCK {
				rest = append(rest, w)
				continue
			}
			_, _ = io.WriteString(control, strconv.Quote(w.path)+"\n") // a program that is gone has closed the socket
			_ = syscall.Fchmod(w.under, 0)                             // or else the command reads an empty file
			_, _ = fcntl(w.leased, syscall.F_SETLEASE, syscall.F_UNLCK)
		}
		waiting = rest
	}
}
