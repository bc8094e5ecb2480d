package shell

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/internal/lib/fault"
	"remit/internal/lib/sandbox"
	"remit/internal/work/tool"
)

// MaxEndedJobs is how many ended jobs a shell keeps in all. The oldest are forgotten.
const MaxEndedJobs = 200

const (
	maxRunningJobs = 16 // in one conversation
	portInterval   = 250 * time.Millisecond
	// startWait is how long a call waits for its job to fail or open a port.
	startWait = 2 * time.Second
)

// A Job is a command that runs in the background.
type Job struct {
	ID, WorkspaceID, ConversationID, Command string

	Running  bool
	ExitCode int
	Started  time.Time
	Ports    []int // the TCP ports on which it listens
}

type job struct {
	Job // guarded by the shell's mutex
	*launch
	process   *sandbox.Process
	told      int // how many of the files that it has opened the model was told of; guarded by the shell's mutex
	stop      context.CancelFunc
	stopped   bool          // it was told to end; set before done closes
	listening chan struct{} // gets a value when the ports change
	done      chan struct{}
}

// Jobs returns a conversation's jobs or, for an empty id, all, from the oldest.
func (s *Shell) Jobs(conversationID string) []Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	var jobs []Job
	for _, j := range s.jobs {
		if j.ConversationID == conversationID || conversationID == "" {
			jobs = append(jobs, j.snapshot())
		}
	}
	return jobs
}

// Stop ends a job and waits for it. Stopping a job that has ended does nothing.
func (s *Shell) Stop(conversationID, jobID string) error {
	j, err := s.find(conversationID, jobID)
	if err != nil {
		return err
	}
	j.stop()
	<-j.done
	return nil
}

func (j *job) snapshot() Job {
	c := j.Job
	c.Ports = slices.Clone(c.Ports)
	return c
}

func (s *Shell) find(conversationID, jobID string) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.jobs {
		if j.ConversationID == conversationID && j.ID == jobID {
			return j, nil
		}
	}
	return nil, fault.NotFound("job", jobID)
}

// startJob starts a job that outlives ctx, and reports how it began.
func (s *Shell) startJob(ctx context.Context, c *call, l *launch) tool.Result {
	running := slices.DeleteFunc(s.Jobs(c.env.ConversationID), func(j Job) bool { return !j.Running })
	if len(running) >= maxRunningJobs {
		l.cleanUp()
		return tool.Failure(fmt.Errorf("this conversation already runs %d jobs; stop one with job_stop", maxRunningJobs))
	}
	life, stop := s.jobContext(c)
	process, err := sandbox.Start(life, l.command)
	if err != nil {
		stop()
		l.cleanUp()
		return tool.Failure(err)
	}
	j := &job{
		Job: Job{
			ID: "job_" + strings.ToLower(rand.Text()[:8]), Command: c.Command, Running: true, Started: time.Now(),
			WorkspaceID: c.env.WorkspaceID, ConversationID: c.env.ConversationID,
		},
		launch: l, process: process, stop: stop, listening: make(chan struct{}, 1), done: make(chan struct{}),
	}
	s.change(j, func() { s.jobs = append(forgetOld(s.jobs), j) })
	s.running.Go(func() { s.watch(life, j) })

	select {
	case <-j.done:
	case <-j.listening:
	case <-ctx.Done():
	case <-time.After(startWait):
	}
	return s.report(j)
}

func (s *Shell) jobContext(c *call) (context.Context, context.CancelFunc) {
	if c.Timeout > 0 {
		return context.WithTimeout(s.life, c.limit())
	}
	return context.WithCancel(s.life)
}

// forgetOld drops the oldest ended jobs, so that there is room for one more.
func forgetOld(jobs []*job) []*job {
	ended := 0
	for i, j := range slices.Backward(jobs) {
		if !j.Running {
			ended++
			if ended >= MaxEndedJobs {
				jobs = slices.Delete(jobs, i, i+1)
			}
		}
	}
	return jobs
}

// watch follows a job's ports until it ends.
func (s *Shell) watch(life context.Context, j *job) {
	defer close(j.done)
	defer j.stop()
	exit := make(chan int)
	go func() { exit <- j.process.Wait() }()
	tick := time.NewTicker(portInterval)
	defer tick.Stop()
	for {
		select {
		case code := <-exit:
			j.output.Flush()
			j.cleanUp()
			s.change(j, func() {
				j.Running = false
				j.ExitCode = code
				j.Ports = nil
				j.stopped = life.Err() != nil
			})
			return
		case <-tick.C:
			if ports := j.process.Ports(); !slices.Equal(ports, j.Ports) {
				s.change(j, func() { j.Ports = ports })
				select {
				case j.listening <- struct{}{}:
				default:
				}
			}
		}
	}
}

// change applies an edit under the lock, and announces the job outside it.
func (s *Shell) change(j *job, edit func()) {
	s.mu.Lock()
	edit()
	now := j.snapshot()
	s.mu.Unlock()
	s.config.OnJob(now)
}
