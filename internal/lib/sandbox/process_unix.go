//go:build unix

package sandbox

import (
	"bufio"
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

// Main must be the first call in main and TestMain. It returns at once, unless this process is the
// helper. As a rule the helper has taken over even sooner, from its package's init.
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
		return nil, fmt.Errorf("resolving the command's temp folder: %w", err)
	}
	c.Policy.Rules = maps.Clone(c.Policy.Rules)
	if c.Policy.Rules != nil {
		c.Policy.Rules[temp] = Rule{Access: Write}
	}
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	cmd, err := startHelper(ctx, c, control, theirs)
	theirs.Close()
	if err != nil {
		control.Close()
		return nil, err
	}

	p := &Process{helper: cmd, control: control}
	answers := bufio.NewReader(control)
	p.group, err = handOver(c, control, answers)
	if err != nil {
		control.Close()
		p.Wait()
		if ctx.Err() != nil { // which closed the socket
			return nil, ctx.Err()
		}
		return nil, err
	}
	p.listening.Go(func() { p.listen(answers) })
	return p, nil
}

// startHelper starts the helper, with its end of the control socket as its input.
func startHelper(ctx context.Context, c Command, control, theirs *os.File) (*exec.Cmd, error) {
	cmd, err := helperCommand(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	cmd.Args = []string{helper.Name}
	cmd.Env = []string{"GOMAXPROCS=1"}
	cmd.Dir = "/"
	cmd.Stdin = theirs
	cmd.Stdout, cmd.Stderr = c.Output, c.Output
	cmd.Cancel = control.Close
	cmd.WaitDelay = 3 * helper.Grace

	if err := cmd.Start(); err != nil {
		refused := errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.ENOSPC)
		if c.Tier == Namespaces && refused {
			return nil, fmt.Errorf("user namespaces are turned off or used up: %w", err)
		}
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	return cmd, nil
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

// handOver plans the order while the helper starts up, sends it, and returns the command's process id.
func handOver(c Command, control io.Writer, answers *bufio.Reader) (int, error) {
	order := helper.Order{Args: c.Args, Env: c.Env, Dir: c.Dir, Remove: c.Remove}
	if err := plan(&order, c.Tier, c.Policy); err != nil {
		return 0, err
	}
	if _, err := control.Write(order.Encode()); err != nil {
		return 0, fmt.Errorf("the sandbox's helper took no order: %w", err)
	}
	answer, err := answers.ReadString('\n')
	if err != nil {
		return 0, fmt.Errorf("the sandbox's helper gave no answer: %w", err)
	}
	answer = strings.TrimSuffix(answer, "\n")
	if cause, err := strconv.Unquote(answer); err == nil {
		return 0, errors.New(cause)
	}
	pid, err := strconv.Atoi(answer)
	if err != nil {
		return 0, fmt.Errorf("reading the answer of the sandbox's helper: %w", err)
	}
	return pid, nil
}

// Wait returns the exit code, once every process of the command has ended and
// all output is written. A signal counts as 128 plus its number.
func (p *Process) Wait() int {
	_ = p.helper.Wait() // the exit code tells
	p.listening.Wait()
	p.control.Close()
	return helper.ExitCode(p.helper.ProcessState.Sys().(syscall.WaitStatus))
}
