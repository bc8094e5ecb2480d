package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"remit/internal/lib/home"
	"remit/internal/lib/text"
)

// ErrNoServer is returned when no server runs on this machine.
var ErrNoServer = errors.New("no Remit server is running")

// startWait leaves a slow machine time to migrate a large database.
const startWait = 2 * time.Minute

// Find returns the server that REMIT_URL names, or else the one of the data folder. It starts none.
func Find(ctx context.Context) (*Client, error) {
	if url := os.Getenv("REMIT_URL"); url != "" {
		token := strings.TrimSpace(os.Getenv("REMIT_TOKEN"))
		if token == "" || !strings.HasPrefix(url, "http") {
			return nil, errors.New("REMIT_URL must start with http:// or https://, and needs REMIT_TOKEN; " +
				"make a token under Settings, Account")
		}
		return &Client{url: strings.TrimRight(url, "/"), token: token, agentToken: token}, nil
	}
	h, err := home.Open()
	if err != nil {
		return nil, err
	}
	c, err := await(ctx, h, nil)
	if errors.Is(err, ErrNoServer) {
		return nil, whyNoServer(h)
	}
	return c, err
}

// whyNoServer returns an ErrNoServer that says which replicas run, if the data folder has any.
func whyNoServer(h home.Home) error {
	others := slices.DeleteFunc(h.Running(), func(name string) bool { return name == "" || name == h.Replica })
	if len(others) > 0 {
		running := strings.Join(others, ", ")
		return replicaDown{fmt.Errorf("%w under that name; set REMIT_REPLICA to one that runs: %s", ErrNoServer, running)}
	}
	if h.Replica != "" {
		return replicaDown{fmt.Errorf("%w as the replica %s; start it with `remit serve`", ErrNoServer, h.Replica)}
	}
	return ErrNoServer
}

// A replicaDown is an ErrNoServer after which no command starts one: it would take the place of a replica that
// is restarting.
type replicaDown struct{ error }

func (r replicaDown) Unwrap() error { return r.error }

// await returns the data folder's server once it is ready. It waits for as long as some process holds the folder.
// If this command has started a server, starting is closed when that ends, and await waits until then too.
func await(ctx context.Context, h home.Home, starting <-chan struct{}) (*Client, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startWait, errors.New("the server is not getting ready; see "+h.Log()))
	defer cancel()
	for {
		s, ready, err := h.Server()
		if err != nil {
			return nil, err
		}
		if ready {
			return &Client{url: s.URL, token: s.Token, agentToken: s.AgentToken, Local: true}, nil
		}
		owned, err := h.Owned()
		if err != nil {
			return nil, err
		}
		if !owned && starting == nil {
			return nil, ErrNoServer
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-starting:
			starting = nil // it failed, or another command's server came first
		case <-time.After(15 * time.Millisecond):
		}
	}
}

// Connect is Find, and starts a server in the background if none runs, but never a replica.
func Connect(ctx context.Context) (*Client, error) {
	c, err := Find(ctx)
	if !errors.Is(err, ErrNoServer) || errors.As(err, new(replicaDown)) {
		return c, err
	}
	h, err := home.Open()
	if err != nil {
		return nil, err
	}
	if err := SameDatabase(h); err != nil {
		return nil, err
	}
	return start(ctx, h)
}

// start starts a server, and waits until it is ready. If it fails, the error holds what it has logged.
func start(ctx context.Context, h home.Home) (*Client, error) {
	log, err := os.OpenFile(h.Log(), os.O_CREATE|os.O_APPEND|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("opening the server's log: %w", err)
	}
	defer log.Close()
	logged, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, fmt.Errorf("finding the end of the server's log: %w", err)
	}
	spawned, ended, err := spawn(h, log)
	if err != nil {
		return nil, fmt.Errorf("starting the server: %w", err)
	}
	c, err := await(ctx, h, ended)
	if errors.Is(err, ErrNoServer) {
		said, _ := io.ReadAll(io.NewSectionReader(log, logged, 4<<10)) // the log's name is a hint too
		return nil, fmt.Errorf("the server did not start (its log is %s):\n%s", h.Log(), text.Visible(strings.TrimSpace(string(said))))
	}
	// If another command's server came first, this one still waits for the folder, and would take it after a `remit stop`.
	if s, ready, _ := h.Server(); ready && s.PID != spawned.Pid {
		_ = spawned.Kill() // it may have given up already
	}
	return c, err
}

// SameDatabase keeps a command from starting a server on an empty SQLite file, when the data is somewhere else.
func SameDatabase(h home.Home) error {
	if last, _ := h.LastServer(); last.OtherDatabase && os.Getenv("REMIT_DATABASE") == "" {
		return fmt.Errorf("%w, and the last one had a database of its own; start it with `remit serve --database URL`", ErrNoServer)
	}
	return nil
}

// spawn starts a server that outlives this command.
func spawn(h home.Home, log *os.File) (p *os.Process, ended <-chan struct{}, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.Command(self, "serve")
	cmd.Dir = h.Dir
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = detached()
	cmd.Env = append(os.Environ(), "REMIT_HOME="+h.Dir)
	// A hook restarts the server unseen, and the links in its notices must still open on a phone. Only a proxy
	// on this machine finds it again, since no command opens another address than loopback by itself.
	if last, _ := h.LastServer(); os.Getenv("REMIT_PUBLIC_URL") == "" && strings.HasPrefix(last.Addr, "127.0.0.1:") {
		cmd.Env = append(cmd.Env, "REMIT_PUBLIC_URL="+last.PublicURL)
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	done := make(chan struct{})
	go func() { // it ends with this process, if the server lives on
		_ = cmd.Wait()
		close(done)
	}()
	return cmd.Process, done, nil
}
