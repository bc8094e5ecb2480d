package shell

import (
	"context"
	"fmt"
	"strings"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/work/tool"
)

const maxWait = 120 // seconds

type outputArgs struct {
	ID   string `json:"id" jsonschema:"the job's id"`
	Wait int    `json:"wait,omitempty" jsonschema:"seconds to wait for the job to end first, 120 at most"`
}

type stopArgs struct {
	ID string `json:"id" jsonschema:"the job's id"`
}

func (s *Shell) outputTool() tool.Tool {
	return tool.Typed(tool.Spec{
		Name:        "job_output",
		Needs:       tool.NeedsCommands,
		Description: "Returns a background job's state, its ports, and what it has printed since you last looked.",
		Annotations: tool.Annotations{ReadOnly: true},
	}, func(ctx context.Context, env tool.Env, args outputArgs) (tool.Plan, error) {
		if args.Wait < 0 || args.Wait > maxWait {
			return tool.Plan{}, fmt.Errorf("wait must be from 0 to %d seconds", maxWait)
		}
		look := Look{Conversation: env.ConversationID, Job: args.ID, Wait: args.Wait}
		return s.jobPlan(ctx, look, "job_output", "Check", "reads the output of")
	})
}

func (s *Shell) stopTool() tool.Tool {
	return tool.Typed(tool.Spec{
		Name:        "job_stop",
		Needs:       tool.NeedsCommands,
		Description: "Stops a background job with all its processes, and returns its last output.",
	}, func(ctx context.Context, env tool.Env, args stopArgs) (tool.Plan, error) {
		return s.jobPlan(ctx, Look{Conversation: env.ConversationID, Job: args.ID, Stop: true}, "job_stop", "Stop", "stops")
	})
}

// A Look asks for a job's state and unread output, after stopping it, or after waiting that many seconds for its end.
type Look struct {
	Conversation, Job string
	Stop              bool
	Wait              int
}

// A Looker answers a Look.
type Looker func(context.Context, Look) (tool.Result, error)

// Look is the Looker for this shell's own jobs.
func (s *Shell) Look(ctx context.Context, l Look) (tool.Result, error) {
	j, err := s.find(l.Conversation, l.Job)
	if err != nil {
		return tool.Result{}, err
	}
	if l.Stop {
		j.stop()
		<-j.done
	}
	select {
	case <-j.done:
	case <-ctx.Done():
	case <-time.After(time.Duration(l.Wait) * time.Second):
	}
	return s.report(j), nil
}

// jobPlan plans a look at one of the conversation's own jobs, which is routine.
func (s *Shell) jobPlan(ctx context.Context, l Look, name, verb, does string) (tool.Plan, error) {
	j, look, err := s.locate(ctx, l)
	if err != nil {
		return tool.Plan{}, err
	}
	return tool.Plan{
		Findings:   []policy.Finding{{Class: policy.Routine, Action: policy.Run, Target: name, Text: does + " a background job"}},
		Preview:    tool.Preview{Verb: verb, Subject: j.Command},
		KeepsFiles: true, // what a job writes is put down to the call that started it
		Run: func(ctx context.Context) tool.Result {
			result, err := look(ctx, l)
			if err != nil {
				return tool.Failure(fmt.Errorf("the job %s cannot be reached: %w", l.Job, err))
			}
			return result
		},
	}, nil
}

// locate finds a job, on this replica or on another.
func (s *Shell) locate(ctx context.Context, l Look) (Job, Looker, error) {
	if j, err := s.find(l.Conversation, l.Job); err == nil {
		return Job{Command: j.Command}, s.Look, nil
	}
	return s.config.Elsewhere(ctx, l.Conversation, l.Job)
}

// report returns a job's state and its unread output.
func (s *Shell) report(j *job) tool.Result {
	s.mu.Lock()
	now, stopped := j.snapshot(), j.stopped
	opened := j.process.Opened()
	failed := !now.Running && !stopped && now.ExitCode != 0
	fresh := opened[j.told:]
	j.told = len(opened)
	s.mu.Unlock()
	printed := j.output.Take()
	if failed { // the cause may lie before the last report
		fresh = opened
	}
	hint := j.hint(commandEnd{output: printed, failed: failed, opened: fresh})
	switch {
	case now.Running:
		lines := []string{fmt.Sprintf("Job %s is running.", now.ID)}
		for _, port := range now.Ports {
			lines = append(lines, fmt.Sprintf("It listens on http://localhost:%d", port))
		}
		return tool.Result{Text: paragraphs(strings.Join(lines, "\n"), printed, hint)}
	case stopped:
		return tool.Result{Text: paragraphs(fmt.Sprintf("Job %s was stopped.", now.ID), printed)}
	}
	state := fmt.Sprintf("Job %s ended with exit code %d.", now.ID, now.ExitCode)
	unfinished := j.unfinished(printed)
	return tool.Result{Text: paragraphs(state, printed, hint, unfinished), Failed: failed || unfinished != ""}
}
