package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Main does nothing: Windows has no helper.
func Main() {}

// A Process is a started command.
type Process struct {
	cmd    *exec.Cmd
	job    windows.Handle
	remove []string
}

func start(ctx context.Context, c Command) (*Process, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("making a job for the command: %w", err)
	}
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = append(c.Env, "TEMP="+c.Temp, "TMP="+c.Temp)
	cmd.Stdout = c.Output
	cmd.Stderr = c.Output
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	p := &Process{cmd, job, c.Remove}
	if err := p.join(); err != nil {
		err = errors.Join(err, cmd.Process.Kill())
		p.Wait()
		return nil, err
	}
	return p, nil
}

// join puts the command in a job whose processes end when its handle closes.
func (p *Process) join() error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(p.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return fmt.Errorf("limiting the command's job: %w", err)
	}
	held := p.cmd.Process.WithHandle(func(h uintptr) { err = windows.AssignProcessToJobObject(p.job, windows.Handle(h)) })
	return errors.Join(held, err)
}

// Wait returns the exit code, once every process of the command has ended.
func (p *Process) Wait() int {
	_ = p.cmd.Wait() // the exit code tells
	_ = windows.CloseHandle(p.job)
	for _, dir := range p.remove {
		_ = os.RemoveAll(dir)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Ports finds nothing on Windows.
func (p *Process) Ports() []int { return nil }

// Opened finds nothing on Windows.
func (p *Process) Opened() []string { return nil }

func (p Policy) addSystem() {}
