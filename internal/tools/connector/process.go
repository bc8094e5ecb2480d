package connector

import (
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
	"strings"
	"sync"
	"time"

	"remit/internal/lib/text"
)

// inheritedVars are the server's variables that every connector gets: what a program needs to find its files and the network.
var inheritedVars = strings.Fields(`
	PATH USER LOGNAME LANG LC_ALL LC_CTYPE TZ TMPDIR
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
	PATHEXT SystemRoot SystemDrive ComSpec windir USERPROFILE APPDATA LOCALAPPDATA ProgramFiles ProgramData TEMP TMP`)

// grace is how long a process has to end by itself once its input is closed, and again once it has been told to.
const grace = time.Second

// A process is a connector's running command.
type process struct {
	cmd     *exec.Cmd
	group   processGroup
	scratch string // a folder that goes with it
	input   io.WriteCloser
	output  *os.File
	said    *tailBuffer // what it writes beside its messages

	lost     context.CancelCauseFunc
	stopping chan struct{} // closed by stop
	exited   chan struct{}
	work     sync.WaitGroup
}

// An exitError is the end of a process that nobody asked for.
type exitError struct{ state, said string }

func (e *exitError) Error() string {
	if e.said == "" {
		return "its process ended (" + e.state + ")"
	}
	return "its process ended (" + e.state + "), and last said:\n" + e.said
}

// start runs the connector's command, and returns the connection to it. If the command ends,
// or cannot be understood any more, lost is told why. The caller must call stop.
func (pl *pool) start(lost context.CancelCauseFunc) (conn *stdioTransport, stop func(), err error) {
	scratch, err := os.MkdirTemp("", "remit-connector-")
	if err != nil {
		return nil, nil, fmt.Errorf("making its temp folder: %w", err)
	}
	p, err := pl.startProcess(scratch, lost)
	if err != nil {
		_ = os.RemoveAll(scratch) // it is empty
		return nil, nil, err
	}
	conn = newStdioTransport(p.output, p.said, p.stopping, p.reportBroken)
	p.work.Go(func() { conn.send(p.input) })
	p.work.Go(p.wait)
	return conn, p.stop, nil
}

func (pl *pool) startProcess(scratch string, lost context.CancelCauseFunc) (*process, error) {
	cmd, err := pl.command(scratch)
	if err != nil {
		return nil, err
	}
	// Not the command's own pipe, whose Wait would close it before the last answer is read.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("making a pipe for its output: %w", err)
	}
	defer theirs.Close()
	said := new(tailBuffer)
	cmd.Stdout = theirs
	cmd.Stderr = said
	cmd.WaitDelay = grace / 10

	input, err := cmd.StdinPipe()
	if err != nil {
		output.Close()
		return nil, fmt.Errorf("making a pipe for its input: %w", err)
	}
	group, err := startGroup(cmd)
	if err != nil {
		output.Close()
		if cause := errors.Unwrap(err); cause != nil { // without the path, which the message has already
			err = cause
		}
		return nil, fmt.Errorf("%s cannot be started in %s: %w", cmd.Path, cmd.Dir, err)
	}
	return &process{
		cmd: cmd, group: group, scratch: scratch, input: input, output: output, said: said,
		lost: lost, stopping: make(chan struct{}), exited: make(chan struct{}),
	}, nil
}

// wait notices the command's end even if something that it started keeps its output open.
func (p *process) wait() {
	_ = p.cmd.Wait() // its state tells
	close(p.exited)
	if !withinGrace(p.stopping) {
		p.reportBroken(nil)
	}
}

// reportBroken tells the session that nothing more can be read. Without a cause, it looks for one in how the command has ended.
func (p *process) reportBroken(cause error) {
	if cause != nil {
		p.lost(cause)
		return
	}
	if withinGrace(p.exited) {
		p.lost(&exitError{p.cmd.ProcessState.String(), p.said.String()})
		return
	}
	p.lost(errors.New("its process closed its output"))
}

// stop returns once the command and all that it started have ended.
func (p *process) stop() {
	close(p.stopping)
	p.input.Close()
	withinGrace(p.exited)
	p.group.interrupt()
	withinGrace(p.exited)
	p.group.kill()
	_ = p.cmd.Process.Kill() // it may have left its group

	p.work.Wait()
	p.output.Close()
	_ = os.RemoveAll(p.scratch) // what is left of it lies in the temp folder
}

func withinGrace(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(grace):
		return false
	}
}

// environment returns the variables of the connector's command: none of the server's keys, and none of a workspace's.
func (pl *pool) environment(scratch string) map[string]string {
	s, preset := pl.Setup, presets[pl.Setup.Preset]
	vars := map[string]string{"HOME": pl.cs.config.Home}
	for _, name := range slices.Concat(inheritedVars, preset.Inherits) {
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
	maps.Copy(vars, s.variables(pl.secrets))
	return vars
}

// command returns the connector's command, and makes its working folder if it names none.
func (pl *pool) command(scratch string) (*exec.Cmd, error) {
	s, vars := pl.Setup, pl.environment(scratch)
	cmd := &exec.Cmd{Path: s.Command[0], Args: s.Command, Dir: s.Dir}
	if filepath.Base(cmd.Path) == cmd.Path {
		path, ok := lookPath(vars["PATH"], cmd.Path)
		if !ok {
			return nil, fmt.Errorf("the program %q is not in its PATH", s.Command[0])
		}
		cmd.Path = path
	}
	for name, value := range vars {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if cmd.Dir != "" {
		return cmd, nil
	}
	cmd.Dir = filepath.Join(pl.cs.config.Dir, pl.Name)
	if err := os.MkdirAll(cmd.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("making its working folder: %w", err)
	}
	return cmd, nil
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

// A tailBuffer keeps the end of what a process says beside its messages.
type tailBuffer struct {
	mu   sync.Mutex
	data []byte
}

const tailSize = 2 << 10

func (t *tailBuffer) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data[max(len(data)-tailSize, 0):]...)
	t.data = t.data[max(len(t.data)-tailSize, 0):]
	return len(data), nil
}

func (t *tailBuffer) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	said := string(t.data)
	if len(said) == tailSize { // its first line has been cut, maybe within a secret
		_, said, _ = strings.Cut(said, "\n")
	}
	return text.Storable(strings.TrimSpace(said))
}
