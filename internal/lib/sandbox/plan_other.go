//go:build unix && !linux

package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"remit/internal/lib/sandbox/helper"
)

func helperCommand(ctx context.Context, c Command) (*exec.Cmd, error) {
	exe, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program: %w", err)
	}
	cmd := exec.CommandContext(ctx, cmp.Or(c.Helper, exe))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, nil
}

func plan(o *helper.Order, tier Tier, p Policy) error {
	if tier == MacOS {
		o.Args = append([]string{"/usr/bin/sandbox-exec", "-p", profile(p)}, o.Args...)
	}
	return nil
}

func (p Policy) addSystem() {
	for _, dir := range []string{"/private/tmp", "/private/var/tmp", "/Volumes"} {
		p.Rules[dir] = Rule{Access: Hidden}
	}
}

type portCache struct{}

// Ports returns the TCP ports on which the command listens.
func (p *Process) Ports() []int {
	// lsof fails when it finds nothing.
	out, _ := exec.Command("/usr/sbin/lsof", "-nP", "-a", "-g", strconv.Itoa(p.group), "-iTCP", "-sTCP:LISTEN", "-Fn").Output()
	var ports []int
	for field := range strings.FieldsSeq(string(out)) {
		if port, err := strconv.Atoi(field[strings.LastIndexByte(field, ':')+1:]); err == nil {
			ports = append(ports, port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
