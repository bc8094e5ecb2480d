package helper

import (
	"errors"
	"os"
	"syscall"
	"unsafe"
)

// Protect keeps other processes of the same user from reading this one's memory,
// environment and open files.
func Protect() error { return prctl(syscall.PR_SET_DUMPABLE, 0) }

// A confinement is what the helper has to serve while the command runs.
type confinement struct {
	watches  []watch
	listener int // on which the kernel asks about the command's opens; negative if it does not
}

// confine limits the calling thread, and thereby the command that it starts.
// The order of the steps matters: each needs rights that a later one takes away.
func confine(o Order) (confinement, error) {
	if err := o.mapIDs(); err != nil {
		return confinement{}, err
	}
	if err := Protect(); err != nil {
		return confinement{}, err
	}
	if err := prctl(prSetChildSubreaper, 1); err != nil {
		return confinement{}, err
	}
	if o.Filter == "" {
		return confinement{listener: -1}, nil
	}

	watches, err := o.enterNamespaces()
	if err != nil {
		return confinement{}, err
	}
	if err := prctl(prSetNoNewPrivs, 1); err != nil {
		return confinement{}, err
	}
	if err := o.restrictFiles(); err != nil {
		return confinement{}, err
	}
	if err := o.dropCapabilities(); err != nil {
		return confinement{}, err
	}
	if err := o.restrictCalls(); err != nil {
		return confinement{}, err
	}
	return confinement{watches: watches, listener: o.Copies.interceptOpens()}, nil
}

const restricted = "user namespaces are restricted"

func (o Order) mapIDs() error {
	if o.UIDMap == "" {
		return nil
	}
	files := []struct{ name, content string }{{"uid_map", o.UIDMap}, {"setgroups", "deny"}, {"gid_map", o.GIDMap}}
	for _, file := range files {
		if err := os.WriteFile("/proc/self/"+file.name, []byte(file.content), 0); err != nil {
			return explain(restricted, err)
		}
	}
	return nil
}

// enterNamespaces gives the thread its own view of the files, and returns the masks in it that are watched.
func (o Order) enterNamespaces() ([]watch, error) {
	if o.Unshare == 0 {
		return nil, nil
	}
	if err := syscall.Unshare(int(o.Unshare)); err != nil {
		return nil, explain(restricted+": unshare", err)
	}
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return nil, explain(restricted+": mount", err)
	}
	if o.Unshare&syscall.CLONE_NEWNET != 0 {
		if err := raiseLoopback(); err != nil {
			return nil, explain("setting up loopback", err)
		}
	}
	return buildView(o.Mounts, o.ReadOnly)
}

func raiseLoopback() error {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	request := struct {
		name  [syscall.IFNAMSIZ]byte
		flags [12]uint16
	}{[syscall.IFNAMSIZ]byte{'l', 'o'}, [12]uint16{syscall.IFF_UP | syscall.IFF_LOOPBACK | syscall.IFF_RUNNING}}
	_, err = call("ioctl", syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request)))
	return err
}

// restrictFiles applies Landlock.
func (o Order) restrictFiles() error {
	if o.Handled == 0 {
		return nil
	}
	attr := struct{ files, ports, scoped uint64 }{o.Handled, 0, o.Scoped}
	ruleset, err := call("landlock_create_ruleset", sysCreateRuleset, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr))
	if err != nil {
		return err
	}
	defer syscall.Close(ruleset)
	for _, g := range o.Grants {
		if err := g.addTo(ruleset); err != nil && !outOfReach(err) {
			return explain("granting "+g.Path, err)
		}
	}
	_, err = call("landlock_restrict_self", sysRestrictSelf, uintptr(ruleset))
	return err
}

func (g Grant) addTo(ruleset int) error {
	fd, err := openPlace(g.Path)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	var stat syscall.Stat_t
	if err := syscall.Fstat(fd, &stat); err != nil {
		return err
	}
	rule := struct {
		rights uint64
		fd     int32
	}{g.ForFile, int32(fd)}
	if stat.Mode&syscall.S_IFMT == syscall.S_IFDIR {
		rule.rights = g.ForFolder
	}
	if rule.rights == 0 || stat.Mode&syscall.S_IFMT == syscall.S_IFLNK {
		return nil
	}
	_, err = call("landlock_add_rule", sysAddRule, uintptr(ruleset), rulePathBeneath, uintptr(unsafe.Pointer(&rule)))
	if errors.Is(err, syscall.EBADFD) { // a file of the kernel's own, such as a namespace
		return nil
	}
	return err
}

// dropCapabilities is for good: with no new privileges, exec cannot bring them back.
func (o Order) dropCapabilities() error {
	had, err := getCapabilities()
	if err != nil {
		return err
	}
	keep := uint32(o.Capabilities) & had[0].permitted
	return setCapabilities(capabilities{{effective: keep, permitted: keep, inheritable: 0}}) // which empties the ambient set too
}

// restrictCalls applies the filter of system calls.
func (o Order) restrictCalls() error {
	_, err := call("seccomp", syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, seccompModeFilter, uintptr(program(o.Filter)))
	return err
}

// program returns a filter as the kernel's struct sock_fprog.
func program(filter string) unsafe.Pointer {
	return unsafe.Pointer(&struct {
		count        uint16
		instructions *byte
	}{uint16(len(filter) / syscall.SizeofSockFilter), unsafe.StringData(filter)})
}
