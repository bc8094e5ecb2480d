package connector

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/lib/text"
)

// passed are the server's variables that every connector gets: what a program needs to find its files and the network.
var passed = strings.Fields(`
	PATH USER LOGNAME LANG LC_ALL LC_CTYPE TZ TMPDIR
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
	PATHEXT SystemRoot SystemDrive ComSpec windir USERPROFILE APPDATA LOCALAPPDATA ProgramFiles ProgramData TEMP TMP`)

// grace is how long a process has to end by itself once its input is closed, and again once it has been told to.
const grace = time.Second

// A process is a connector's running command.
type process struct {
	*pipe
	// stop returns once the command and all that it started have ended.
	stop func()
}

// An exit is the end of a process that nobody asked for.
type exit struct{ state, said string }

func (e *exit) Error() string {
	if e.said == "" {
		return "its process ended (" + e.state + ")"
	}
	return "its process ended (" + e.state + "), and last said:\n" + e.said
}

// start runs the connector's command. If that ends or cannot be understood any more, lost is told why.
func (l *link) start(lost context.CancelCauseFunc) (_ *process, err error) {
	var undo []func()
	cleanUp := func() {
		for _, f := range slices.Backward(undo) {
			f()
		}
	}
	defer func() {
		if err != nil {
			cleanUp()
		}
	}()
	scratch, err := os.MkdirTemp("", "remit-connector-")
	if err != nil {
		return nil, err
	}
	undo = append(undo, func() { _ = os.RemoveAll(scratch) })
	cmd, err := l.command(scratch)
	if err != nil {
		return nil, err
	}
	output, theirs, err := os.Pipe() // not the command's own, whose Wait would close it before the last answer is read
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	undo = append(undo, func() { output.Close() })
	said := new(tail)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = theirs, said, grace/10
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	family, err := startFamily(cmd)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be started in %s: %w", cmd.Path, cmd.Dir, cmp.Or(errors.Unwrap(err), err))
	}

	var work sync.WaitGroup
	ending, end := context.WithCancel(context.Background())
	exited := make(chan struct{})
	p := &pipe{lines: bufio.NewScanner(output), outgoing: make(chan []byte), done: ending.Done(), stray: said}
	p.lines.Buffer(make([]byte, 64<<10), maxMessage)
	p.broken = func(cause error) {
		if cause == nil && withinGrace(exited) {
			cause = &exit{cmd.ProcessState.String(), said.String()}
		}
		lost(cmp.Or(cause, errors.New("its process closed its output")))
	}
	work.Go(func() { p.send(input) })
	work.Go(func() {
		_ = cmd.Wait() // its state tells
		close(exited)
		if !withinGrace(ending.Done()) { // what it started may keep its output open
			p.broken(nil)
		}
	})
	return &process{p, func() {
		end()
		input.Close()
		withinGrace(exited)
		family.interrupt()
		withinGrace(exited)
		family.kill()
		_ = cmd.Process.Kill() // it may have left its family
		work.Wait()
		cleanUp()
	}}, nil
}

func withinGrace(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(grace):
		return false
	}
}

// command returns the connector's command with a clean environment: none of the server's keys, and none of a workspace's.
func (l *link) command(scratch string) (*exec.Cmd, error) {
	s, preset := l.Setup, presets[l.Setup.Preset]
	vars := map[string]string{"HOME": l.cs.config.Home}
	for _, name := range slices.Concat(passed, preset.Inherits) {
		if value, ok := os.LookupEnv(name); ok {
			vars[name] = value
		}
	}
	vars["PATH"] = cmp.Or(s.Variables["PATH"], s.Path, vars["PATH"])
	for name, value := range preset.Variables {
		vars[name] = strings.ReplaceAll(value, scratchFolder, scratch)
	}
	for name, programs := range preset.Programs {
		if path, ok := lookPath(vars["PATH"], programs...); ok {
			vars[name] = path
		}
	}
	maps.Copy(vars, s.variables(l.secrets))

	cmd := &exec.Cmd{Path: s.Command[0], Args: s.Command, Dir: s.Dir}
	if filepath.Base(cmd.Path) == cmd.Path {
		var ok bool
		cmd.Path, ok = lookPath(vars["PATH"], cmd.Path)
		if !ok {
			return nil, fmt.Errorf("the program %q is not in its PATH", s.Command[0])
		}
	}
	for name, value := range vars {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if cmd.Dir != "" {
		return cmd, nil
	}
	cmd.Dir = filepath.Join(l.cs.config.Dir, l.Name)
	return cmd, os.MkdirAll(cmd.Dir, 0o700)
}

// lookPath finds the first of the programs in a PATH other than the server's own.
func lookPath(path string, programs ...string) (string, bool) {
	for _, program := range programs {
		for _, dir := range filepath.SplitList(path) {
			if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
				return found, true
			}
		}
	}
	return "", false
}

// A tail keeps the end of what a process says beside its messages.
type tail struct {
	mu   sync.Mutex
	data []byte
}

const tailSize = 2 << 10

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data[max(len(data)-tailSize, 0):]...)
	t.data = t.data[max(len(t.data)-tailSize, 0):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	said := string(t.data)
	if len(said) == tailSize { // its first line has been cut, maybe within a secret
		_, said, _ = strings.Cut(said, "\n")
	}
	return text.Storable(strings.TrimSpace(said))
}
