//go:build unix

package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"remit/internal/lib/sandbox/helper"
)

// Main must be the first call in main and TestMain. It returns at once, unless
// this process is the helper.
func Main() { helper.Main() }

// A Process is a started command.
type Process struct {
	helper  *exec.Cmd
	control io.Closer // the helper ends the command when this closes
	group   int       // the command's process group, as the helper sees it
	ports   portCache

	listening sync.WaitGroup
	mu        sync.Mutex
	opened    []string
}

func start(ctx context.Context, c Command) (*Process, error) {
	temp, err := filepath.EvalSymlinks(c.Temp)
	if err != nil {
		return nil, err
	}
	c.Policy.Rules = maps.Clone(c.Policy.Rules)
	if c.Policy.Rules != nil {
		c.Policy.Rules[temp] = Rule{Access: Write}
	}
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	cmd, err := helperCommand(ctx, c)
	if err == nil {
		cmd.Args = []string{helper.Name}
		cmd.Env = []string{"GOMAXPROCS=1"}
		cmd.Dir = "/"
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, c.Output, c.Output
		cmd.Cancel, cmd.WaitDelay = control.Close, 3*helper.Grace
		err = cmd.Start()
	}
	theirs.Close()
	if err != nil {
		control.Close()
		if c.Tier == Namespaces && (errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.ENOSPC)) {
			return nil, fmt.Errorf("user namespaces are turned off or used up: %w", err)
		}
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	p := &Process{helper: cmd, control: control}
	order := helper.Order{Args: c.Args, Env: c.Env, Dir: c.Dir, Remove: c.Remove}
	answers := bufio.NewReader(control)
	if err = plan(&order, c.Tier, c.Policy); err == nil { // while the helper starts up
		p.group, err = handOver(control, answers, order)
	}
	if err != nil {
		control.Close()
		p.Wait()
		return nil, cmp.Or(ctx.Err(), err)
	}
	p.listening.Go(func() { p.listen(answers) })
	return p, nil
}

// listen collects the helper's reports until it ends.
func (p *Process) listen(reports *bufio.Reader) {
	for {
		line, err := reports.ReadString('\n')
		if err != nil {
			return
		}
		if path, err := strconv.Unquote(strings.TrimSuffix(line, "\n")); err == nil {
			p.mu.Lock()
			p.opened = append(p.opened, path)
			p.mu.Unlock()
		}
	}
}

// Opened returns the watched files that the command has tried to open so far.
func (p *Process) Opened() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.opened)
}

// socketPair returns our end, which can be closed during a read, and the helper's.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	_ = syscall.SetNonblock(fds[0], true) // cannot fail on a new socket
	return os.NewFile(uintptr(fds[0]), "control"), os.NewFile(uintptr(fds[1]), "control"), nil
}

// handOver sends the order, and returns the command's process id.
func handOver(control *os.File, answers *bufio.Reader, o helper.Order) (pid int, err error) {
	if _, err := control.Write(o.Encode()); err != nil {
		return 0, fmt.Errorf("the sandbox's helper took no order: %w", err)
	}
	answer, err := answers.ReadString('\n')
	if err != nil {
		return 0, fmt.Errorf("the sandbox's helper gave no answer: %w", err)
	}
	answer = answer[:len(answer)-1]
	if cause, err := strconv.Unquote(answer); err == nil {
		return 0, errors.New(cause)
	}
	return strconv.Atoi(answer)
}

// Wait returns the exit code, once every process of the command has ended and
// all output is written. A signal counts as 128 plus its number.
func (p *Process) Wait() int {
	_ = p.helper.Wait() // the exit code tells
	p.listening.Wait()
	p.control.Close()
	return helper.ExitCode(p.helper.ProcessState.Sys().(syscall.WaitStatus))
}
