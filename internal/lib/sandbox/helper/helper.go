//go:build unix

package helper

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// Name is the helper's argument zero.
const Name = "sandbox-helper"

// Grace is how long a command has to end by itself once it is told to stop.
const Grace = 2 * time.Second

// The package's comment says why the helper does not wait for main.
func init() { Main() }

// Main returns at once, unless this process is the helper.
func Main() {
	if len(os.Args) == 1 && os.Args[0] == Name {
		syscall.Exit(supervise(os.Stdin))
	}
}

// supervise runs one order, and answers with one line: the command's process id or
// a quoted error. Further lines come from reportOpens. It returns the command's exit
// code once nothing of it is left.
// The control socket closes when the program wants the command stopped and when
// the program dies, so both are handled alike.
func supervise(control *os.File) int {
	runtime.LockOSThread() // keeps launch off the main thread, which cannot end
	o, err := ReadOrder(control)
	if err != nil {
		return 1
	}
	for _, dir := range o.Remove {
		defer RemoveTree(dir) //nolint:errcheck // nobody is left to tell
	}
	pid, confined, err := launch(o)
	if err != nil {
		_, _ = control.WriteString(strconv.Quote(err.Error()) + "\n")
		return 1
	}
	_, _ = control.WriteString(strconv.Itoa(pid) + "\n") // a program that is gone has closed the socket

	// These goroutines serve for as long as the process lives, and end with it.
	go stopWhenTold(control, pid)
	go confined.reportOpens(control)
	go confined.serveCopies(o.Copies)
	defer killLeftovers(pid)
	return reap(pid)
}

// stopWhenTold ends the command's process group once the control socket closes or
// the helper itself is asked to end.
func stopWhenTold(control io.Reader, group int) {
	told := make(chan os.Signal, 1)
	signal.Notify(told, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, control)
		told <- syscall.SIGHUP
	}()
	<-told
	_ = syscall.Kill(-group, syscall.SIGTERM)
	time.Sleep(Grace)
	_ = syscall.Kill(-group, syscall.SIGKILL)
	_ = syscall.Kill(group, syscall.SIGKILL) // it may have left its group
}

// launch confines one thread, and starts the command from it. The thread ends
// with its goroutine, so the helper stays out of the command's reach.
func launch(o Order) (pid int, confined confinement, err error) {
	if err := withholdDescriptors(); err != nil {
		return 0, confinement{}, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // and never unlock it
		pid, confined, err = confineAndStart(o)
	}()
	<-done
	return pid, confined, err
}

func confineAndStart(o Order) (int, confinement, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, confinement{}, explain("opening the command's input", err)
	}
	defer null.Close()
	confined, err := confine(o)
	if err != nil {
		return 0, confinement{}, explain("the sandbox could not be set up", err)
	}
	pid, err := syscall.ForkExec(o.Args[0], o.Args, &syscall.ProcAttr{
		Dir: o.Dir, Env: o.Env, Files: []uintptr{null.Fd(), 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		return 0, confinement{}, explain("starting "+o.Args[0]+" in "+o.Dir, err)
	}
	return pid, confined, nil
}

// withholdDescriptors keeps from the command whatever the program itself
// inherited: no rule applies to a file that is already open.
func withholdDescriptors() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return explain("listing the open files", err)
	}
	defer dir.Close()
	open, err := dir.Readdirnames(0)
	if err != nil {
		return explain("listing the open files", err)
	}
	for _, name := range open {
		if fd, err := strconv.Atoi(name); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return nil
}

// reap collects orphans until the command itself ends.
func reap(pid int) int {
	for {
		var status syscall.WaitStatus
		ended, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return 1
		}
		if ended == pid {
			return ExitCode(status)
		}
	}
}

// ExitCode counts a signal as 128 plus its number, as shells do.
func ExitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// explain stands in for fmt.Errorf. Its result does not wrap err.
func explain(doing string, err error) error { return errors.New(doing + ": " + err.Error()) }
