package connector

import (
	"errors"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A processGroup is a command and all that it starts, as a job. The job ends when its handle closes, so also with the server.
type processGroup struct{ job windows.Handle }

func startGroup(cmd *exec.Cmd) (processGroup, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return processGroup{}, err
	}
	g := processGroup{job}
	if err := g.start(cmd); err != nil {
		g.kill()
		return processGroup{}, err
	}
	return g, nil
}

func (g processGroup) start(cmd *exec.Cmd) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var assignErr error
	handleErr := cmd.Process.WithHandle(func(h uintptr) { assignErr = windows.AssignProcessToJobObject(g.job, windows.Handle(h)) })
	if err := errors.Join(handleErr, assignErr); err != nil {
		return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return nil
}

// interrupt does nothing, since Windows has no signal for it.
func (g processGroup) interrupt() {}

func (g processGroup) kill() { _ = windows.CloseHandle(g.job) }
