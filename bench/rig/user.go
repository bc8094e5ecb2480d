package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A User has a made-up home folder, and runs the program in the project in it.
type User struct{ Program, Home string }

// Project is the folder in which their commands run.
func (u User) Project() string { return filepath.Join(u.Home, "project") }

// Data is their data folder.
func (u User) Data() string { return filepath.Join(u.Home, ".remit") }

// Command returns any program's command, with their environment.
func (u User) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = u.Project(), []string{"HOME=" + u.Home, "REMIT_HOME=" + u.Data(), "PATH=" + os.Getenv("PATH")}
	return cmd
}

// Run runs one of Remit's commands, and returns its output.
func (u User) Run(args ...string) (string, error) {
	var said strings.Builder
	cmd := u.Command(u.Program, args...)
	cmd.Stderr = &said
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("remit %s: %w\n%s", strings.Join(args, " "), err, &said)
	}
	return string(out), nil
}

// RunJSON runs one of Remit's commands with --json, and decodes its output.
func (u User) RunJSON(into any, args ...string) error {
	out, err := u.Run(append(args, "--json")...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(out), into); err != nil {
		return fmt.Errorf("reading the output of remit %s: %w", strings.Join(args, " "), err)
	}
	return nil
}

// A Server is a running `remit serve`.
type Server struct {
	Client
	Ready time.Duration // from its process's start to the first answer of /healthz
	cmd   *exec.Cmd
}

// Serve starts their server with those further variables, and returns once it answers. Kill it afterwards.
func (u User) Serve(env ...string) (*Server, error) {
	addr, err := freeAddress()
	if err != nil {
		return nil, fmt.Errorf("finding a free port: %w", err)
	}
	if err := os.MkdirAll(u.Project(), 0o755); err != nil {
		return nil, err
	}
	s := &Server{Client: Client{URL: "http://" + addr}, cmd: u.Command(u.Program, "serve", "--addr", addr)}
	s.cmd.Env = append(s.cmd.Env, env...)

	began := time.Now()
	if err := s.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the server: %w", err)
	}
	if err := s.awaitAnswer(); err != nil {
		s.Kill()
		return nil, fmt.Errorf("waiting for the server: %w", err)
	}
	s.Ready = time.Since(began)

	token, err := os.ReadFile(filepath.Join(u.Data(), "token"))
	if err != nil {
		s.Kill()
		return nil, fmt.Errorf("reading the server's token: %w", err)
	}
	s.Token = strings.TrimSpace(string(token))
	return s, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}

func (s *Server) awaitAnswer() error {
	deadline := time.Now().Add(time.Minute)
	for {
		_, err := s.Request(http.MethodGet, "/healthz", "")
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

// Figure reads one of the server's numbers from /proc.
func (s *Server) Figure(file, name string) int64 { return Figure(s.cmd.Process.Pid, file, name) }

// ProcessorTime returns how long its threads have run so far. Unlike /proc/PID/stat, schedstat counts nanoseconds.
func (s *Server) ProcessorTime() (time.Duration, error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	if len(threads) == 0 {
		return 0, errors.New("the kernel does not report the server's processor time")
	}
	var total time.Duration
	for _, thread := range threads {
		content, err := os.ReadFile(thread)
		if err != nil {
			return 0, err
		}
		var ran time.Duration
		if _, err := fmt.Sscan(string(content), &ran); err != nil {
			return 0, fmt.Errorf("reading %s: %w", thread, err)
		}
		total += ran
	}
	return total, nil
}

// Kill ends it as `kill -9` does.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill() // it may have ended
	_ = s.cmd.Wait()
}

// A Client calls a server as its owner.
type Client struct{ URL, Token string }

// Request returns the answer of a request that succeeds.
func (c Client) Request(method, path, body string) (string, error) {
	req, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		return "", fmt.Errorf("%s %s: reading the answer: %w", method, path, err)
	}
	if resp.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("%s %s: %s: %.300s", method, path, resp.Status, answer)
	}
	return string(answer), nil
}

// TimePage returns how long a page takes to arrive.
func (c Client) TimePage(path string) (time.Duration, error) {
	return Timed(func() error {
		_, err := c.Request(http.MethodGet, path, "")
		return err
	})
}
