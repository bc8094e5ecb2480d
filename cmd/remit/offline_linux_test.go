package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

// offline runs the test in a process of its own, whose network namespace has only loopback.
func offline(t *testing.T, test func()) {
	const inside = "REMIT_TEST_OFFLINE"
	if os.Getenv(inside) != "" {
		raiseLoopback(t)
		test()
		return
	}
	self, err := os.Executable()
	servertest.Must(t, err)
	thisTest := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.CommandContext(t.Context(), self, "-test.v", "-test.timeout=5m", "-test.run="+thisTest)
	cmd.Env = append(os.Environ(), inside+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		testenv.Missing(t, "no network namespace can be made: "+err.Error())
	}
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v:\n%s", err, out)
	}
}

func raiseLoopback(t *testing.T) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	servertest.Must(t, err)
	defer unix.Close(fd)
	all, err := net.Interfaces()
	servertest.Must(t, err)
	for _, i := range all {
		if i.Flags&net.FlagUp != 0 {
			t.Fatalf("%s is up, so this is no new namespace", i.Name)
		}
	}
	request, err := unix.NewIfreq("lo")
	servertest.Must(t, err)
	request.SetUint16(unix.IFF_UP)
	servertest.Must(t, unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request))
}
