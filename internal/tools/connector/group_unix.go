//go:build unix

package connector

import (
	"os/exec"
	"syscall"
)

// A processGroup is a command and all that it starts. The group's leader is a small shell, the keeper,
// which ends the group even if the server is killed.
type processGroup struct{ keeper *exec.Cmd }

// keeperScript waits for its input to close, which it does also when the server is killed, and then ends its own group.
const keeperScript = `trap '' TERM; read line; kill -TERM 0; sleep 2; kill -KILL 0`

func startGroup(cmd *exec.Cmd) (processGroup, error) {
	keeper := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"remit-connector", "-c", keeperScript}, Env: []string{"PATH=/usr/bin:/bin"}, Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if _, err := keeper.StdinPipe(); err != nil { // keeper holds our end open
		return processGroup{}, err
	}
	if err := keeper.Start(); err != nil {
		return processGroup{}, err
	}
	g := processGroup{keeper}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: keeper.Process.Pid}
	if err := cmd.Start(); err != nil {
		g.kill()
		return processGroup{}, err
	}
	return g, nil
}

// interrupt asks the group to end. The keeper is waited for only in kill, so no other group can have its number yet.
func (g processGroup) interrupt() { _ = syscall.Kill(-g.keeper.Process.Pid, syscall.SIGTERM) }

func (g processGroup) kill() {
	_ = syscall.Kill(-g.keeper.Process.Pid, syscall.SIGKILL)
	_ = g.keeper.Wait()
}
