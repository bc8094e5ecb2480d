package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"remit/internal/lib/sandbox/helper"
)

// Protect keeps other processes of the same user from reading this one's memory,
// environment and open files.
func Protect() error { return helper.Protect() }

// helperCommand returns the command that starts the helper, in new user and PID namespaces if the tier has them.
func helperCommand(ctx context.Context, c Command) (*exec.Cmd, error) {
	// This path outlasts an upgrade of the program.
	cmd := exec.CommandContext(ctx, cmp.Or(c.Helper, "/proc/self/exe"))
	// A session of its own has no terminal to read or to type into.
	attr := &syscall.SysProcAttr{Setsid: true}
	cmd.SysProcAttr = attr
	if c.Tier != Namespaces {
		return cmd, nil
	}
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWPID
	if os.Geteuid() != 0 {
		// The children of a protected process do not own their /proc files until
		// they exec, so the helper maps its ids itself, afterwards.
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE}
		return cmd, nil
	}
	var err error
	attr.UidMappings, err = sameIDs("/proc/self/uid_map")
	if err != nil {
		return nil, err
	}
	attr.GidMappings, err = sameIDs("/proc/self/gid_map")
	if err != nil {
		return nil, err
	}
	setgroups, err := os.ReadFile("/proc/self/setgroups")
	if err != nil {
		return nil, fmt.Errorf("finding out whether groups can be set: %w", err)
	}
	attr.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
	return cmd, nil
}

// sameIDs maps each id that root has to itself.
func sameIDs(file string) ([]syscall.SysProcIDMap, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading root's ids: %w", err)
	}
	var ids []syscall.SysProcIDMap
	for line := range strings.Lines(string(data)) {
		var first, outer, count int
		if _, err := fmt.Sscan(line, &first, &outer, &count); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
	}
	return ids, nil
}

// plan adds to the order how the tier holds a command to the policy.
func plan(o *helper.Order, tier Tier, p Policy) error {
	if tier == None {
		return nil
	}
	abi := landlockABI()
	if tier == Landlock && abi < abiRename {
		return errors.New("the kernel has no Landlock, or one older than that of Linux 5.19")
	}
	filter, err := encodedFilter(tier == Landlock && p.NoNetwork)
	if err != nil {
		return err
	}
	o.Filter = filter
	o.Capabilities = capabilities(tier, p.Wide)
	if tier == Namespaces {
		return planNamespaces(o, abi, p)
	}

	copies, err := p.servedCopies()
	if err != nil {
		return err
	}
	o.Copies = copies
	planLandlock(o, abi, p.grants(), p.Wide)
	return nil
}

// planNamespaces gives the command its own view of the files, with Landlock as a second line where the kernel has it.
func planNamespaces(o *helper.Order, abi int, p Policy) error {
	p, err := p.withEntries()
	if err != nil {
		return err
	}
	p = p.withCopies()
	p.Rules.coverLocked()
	if p.Tmp != "" { // whatever was allowed, the machine's /tmp does not take its place
		p.Rules[tmp] = Rule{Access: Hidden}
	}
	o.ReadOnly = p.Rules["/"].Access != Write
	o.Mounts, err = p.mounts()
	if err != nil {
		return err
	}
	if abi >= abiRename {
		planLandlock(o, abi, p.grantsOverMounts(), p.Wide)
	}

	if uid := os.Geteuid(); uid != 0 {
		o.UIDMap = fmt.Sprintf("%d %[1]d 1", uid)
		o.GIDMap = fmt.Sprintf("%d %[1]d 1", os.Getegid())
	}
	o.Unshare = unix.CLONE_NEWNS | unix.CLONE_FS
	if !p.Wide {
		o.Unshare |= unix.CLONE_NEWIPC
	}
	if p.NoNetwork {
		o.Unshare |= unix.CLONE_NEWNET
	}
	return nil
}

// capabilities returns what the command keeps: nothing, except that root still
// owns files. Masks deny by their mode, so with masks it cannot override modes.
func capabilities(tier Tier, wide bool) uint64 {
	if os.Geteuid() != 0 {
		return 0
	}
	var keep uint64 = 1<<unix.CAP_CHOWN | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID
	if tier == Landlock || wide {
		keep |= 1 << unix.CAP_DAC_OVERRIDE
	}
	if wide {
		keep |= 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	}
	return keep
}
