package shell

import (
	"context"
	"errors"
	"sync"

	"remit/internal/lib/fault"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/scan"
	"remit/internal/work/tool"
)

// Config says how commands run.
type Config struct {
	Tier sandbox.Tier
	// CacheDir holds one cache for each workspace, and one temp folder for each conversation.
	// It lies outside Remit's data folder.
	CacheDir string
	// OnJob, if set, is called when a job starts, when its ports change and when it
	// ends. The calls for one job come in order.
	OnJob func(Job)
	// Elsewhere, if set, finds a job that another replica's shell runs, and the way to look at it.
	Elsewhere func(ctx context.Context, conversationID, jobID string) (Job, Looker, error)
	// Helper is the program that is started as the sandbox's helper; this one if empty.
	Helper string
}

// A Shell runs commands, and keeps their background jobs. It is safe for concurrent use.
type Shell struct {
	config  Config
	scanner scan.Scanner
	tokens  *tokenMemory

	life    context.Context // ends with Close
	end     context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	jobs   []*job            // from the oldest
	warned map[string]string // the last warning, by conversation
}

var errShuttingDown = errors.New("the server is shutting down")

// New returns a shell. The caller must close it.
func New(config Config) *Shell {
	if config.OnJob == nil {
		config.OnJob = func(Job) {}
	}
	if config.Elsewhere == nil {
		config.Elsewhere = func(_ context.Context, _, jobID string) (Job, Looker, error) {
			return Job{}, nil, fault.NotFound("job", jobID)
		}
	}
	life, end := context.WithCancel(context.Background())
	s := &Shell{config: config, tokens: newTokenMemory(), life: life, end: end, warned: map[string]string{}}
	if config.CacheDir != "" {
		s.running.Go(s.keepSweeping)
	}
	return s
}

// Tools returns shell, job_output and job_stop.
func (s *Shell) Tools() []tool.Tool {
	shell := s.shellTool()
	shell.Revision = "aa61d44eccaf0b26" // change it when an argument comes to mean something else
	return []tool.Tool{shell, s.outputTool(), s.stopTool()}
}

// Close ends every command and job, and waits for them. Later calls fail.
func (s *Shell) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.running.Wait()
	s.scanner.Close()
}

// beginCommand counts a command as running, unless the shell is closed. If it reports true, call running.Done afterwards.
func (s *Shell) beginCommand() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return false
	}
	s.running.Add(1)
	return true
}
