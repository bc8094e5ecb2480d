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

// confine limits the calling thread, and thereby the command that it starts.
func confine(o Order) error {
	steps := []func() error{o.mapIDs, Protect, func() error { return prctl(prSetChildSubreaper, 1) }}
	if o.Filter != "" {
		steps = append(steps, o.enterNamespaces, func() error { return prctl(prSetNoNewPrivs, 1) },
			o.restrictFiles, o.dropCapabilities, o.restrictCalls, o.interceptOpens)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

const restricted = "user namespaces are restricted"

func (o Order) mapIDs() error {
	if o.UIDMap == "" {
		return nil
	}
	for _, file := range [][2]string{{"uid_map", o.UIDMap}, {"setgroups", "deny"}, {"gid_map", o.GIDMap}} {
		if err := os.WriteFile("/proc/self/"+file[0], []byte(file[1]), 0); err != nil {
			return explain(restricted, err)
		}
	}
	return nil
}

func (o Order) enterNamespaces() error {
	if o.Unshare == 0 {
		return nil
	}
	if err := syscall.Unshare(int(o.Unshare)); err != nil {
		return explain(restricted+": unshare", err)
	}
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return explain(restricted+": mount", err)
	}
	if o.Unshare&syscall.CLONE_NEWNET != 0 {
		if err := raiseLoopback(); err != nil {
			return explain("setting up loopback", err)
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
	type set struct{ effective, permitted, inheritable uint32 }
	header, sets := [2]uint32{capabilityVersion3}, [2]set{}
	if _, err := call("capget", syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets))); err != nil {
		return err
	}
	keep := uint32(o.Capabilities) & sets[0].permitted
	sets = [2]set{{effective: keep, permitted: keep, inheritable: 0}} // which empties the ambient set too
	_, err := call("capset", syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)))
	return err
}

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
