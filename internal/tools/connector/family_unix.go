//go:build unix

package connector

import (
	"os/exec"
	"syscall"
)

// A family is a command and all that it starts, as one process group.
type family struct{ keeper *exec.Cmd }

// keep waits for its input to close, which it does also when the server is killed, and then ends its own group.
const keep = `trap '' TERM; read line; kill -TERM 0; sleep 2; kill -KILL 0`

func startFamily(cmd *exec.Cmd) (family, error) {
	keeper := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"remit-connector", "-c", keep}, Env: []string{"PATH=/usr/bin:/bin"}, Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	_, err := keeper.StdinPipe() // the command holds it open
	if err == nil {
		err = keeper.Start()
	}
	if err != nil {
		return family{}, err
	}
	f := family{keeper}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: keeper.Process.Pid}
	if err = cmd.Start(); err != nil {
		f.kill()
	}
	return f, err
}

// The keeper is waited for only at the very end, so the group's number cannot have passed to another.
func (f family) interrupt() { _ = syscall.Kill(-f.keeper.Process.Pid, syscall.SIGTERM) }

func (f family) kill() {
	_ = syscall.Kill(-f.keeper.Process.Pid, syscall.SIGKILL)
	_ = f.keeper.Wait()
}
