package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/output"
	"remit/internal/work/tool"
)

// run carries out a call that the gate has allowed.
func (s *Shell) run(ctx context.Context, c *call) tool.Result {
	if !s.beginCommand() {
		return tool.Failure(errShuttingDown)
	}
	defer s.running.Done()
	l, err := s.setUp(ctx, c)
	if err != nil {
		return tool.Failure(err)
	}

	var result tool.Result
	if c.Background {
		result = s.startJob(ctx, c, l)
	} else {
		result = s.await(ctx, c, l)
		l.cleanUp()
	}
	result.Text = cmp.Or(paragraphs(result.Text, l.warning), "(no output)")
	return result
}

var errOverdue = errors.New("the command has reached its time limit")

// await runs a command to its end, and words its result.
func (s *Shell) await(ctx context.Context, c *call, l *launch) tool.Result {
	ctx, cancel := context.WithTimeoutCause(ctx, c.limit(), errOverdue)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	process, err := sandbox.Start(ctx, l.command)
	if err != nil {
		return tool.Failure(err)
	}
	code := process.Wait()

	l.output.Flush()
	printed := l.output.Take()
	hint := l.hint(commandEnd{output: printed, failed: code != 0 && ctx.Err() == nil, opened: process.Opened()})
	unfinished := l.unfinished(printed)
	switch {
	case errors.Is(context.Cause(ctx), errOverdue):
		note := fmt.Sprintf("Stopped at the time limit of %v. Raise timeout, or use background.", c.limit())
		return tool.Result{Text: paragraphs(printed, note, hint, unfinished), Failed: true}
	case ctx.Err() != nil:
		return tool.Result{Text: paragraphs(printed, "Stopped before it ended."), Failed: true}
	case code != 0:
		return tool.Result{Text: paragraphs(printed, fmt.Sprintf("Exit code %d.", code), hint, unfinished), Failed: true}
	case unfinished != "":
		return tool.Result{Text: paragraphs(printed, hint, unfinished), Failed: true}
	case hint != "": // a pipeline or a script may carry on after a refusal
		return tool.Result{Text: paragraphs(printed, hint)}
	}
	return tool.Result{Text: printed}
}

// A launch is a call that is ready to start. Call cleanUp once its command has ended.
type launch struct {
	command sandbox.Command
	output  *output.Buffer
	warning string // for the model, after the output

	rights    *rights         // nil if there is no sandbox
	protected []protectedFile // as they were before the command
	cleanUps  []func()
}

// hint explains what the sandbox may have refused.
func (l *launch) hint(e commandEnd) string {
	if l.rights == nil {
		return ""
	}
	return l.rights.hint(e)
}

// unfinished says so if the command has not done all its work, whatever its exit code.
func (l *launch) unfinished(printed string) string {
	if l.rights == nil {
		return ""
	}
	return l.rights.skippedByGit(l.protected, printed)
}

func (l *launch) cleanUp() {
	for _, step := range l.cleanUps {
		step()
	}
}

// setUp turns an allowed call into a command. It looks at the files anew each
// time, because a secret may have come, gone or been replaced.
func (s *Shell) setUp(ctx context.Context, c *call) (*launch, error) {
	if slices.ContainsFunc(c.findings(), func(f policy.Finding) bool { return f.Class == policy.Forbidden }) {
		return nil, errors.New("the call is forbidden, and was not run")
	}
	// A line without a sandbox gets no temp folder that other commands could have written, unless it names that folder.
	avoidsTemp := c.unsandboxed() && !c.namesTemp()
	if c.env.Scope.Temp.Dir == "" || avoidsTemp {
		return s.confine(ctx, c)
	}
	leave, err := enterTemp(ctx, c.env.Scope.Temp.Dir)
	if err != nil {
		return nil, fmt.Errorf("making the conversation's temp folder: %w", err)
	}
	l, err := s.confine(ctx, c)
	if err != nil {
		leave()
		return nil, err
	}
	l.command.Temp = c.env.Scope.Temp.Dir
	l.cleanUps = append(l.cleanUps, leave)
	return l, nil
}

// confine gives a call its environment and its rights.
func (s *Shell) confine(ctx context.Context, c *call) (*launch, error) {
	c.settings = nil // they may have changed while a card waited
	inWorkspace, err := s.scanWorkspace(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := c.unshareInstalledFiles(); err != nil {
		return nil, err
	}
	out := output.New(c.secretValues(), s.hiddenInOutput(c, inWorkspace))
	command := sandbox.Command{
		Tier:   c.tier,
		Helper: s.config.Helper,
		Args:   append(slices.Clip(c.interpreter.command), c.Command),
		Dir:    c.env.Scope.Dir,
		Output: out,
	}
	if c.unsandboxed() {
		// What runs with all rights must not build on a cache that any command could write.
		command.Tier = sandbox.None
		command.Env = environ(c.variables(""))
		return &launch{command: command, output: out}, nil
	}

	if err := c.makeCache(); err != nil {
		return nil, err
	}
	vars := c.variables(c.cache)
	c.offerArtifacts(ctx)
	if c.tier == sandbox.None {
		command.Env = environ(vars)
		return &launch{command: command, output: out, cleanUps: []func(){c.useWorkspaceStore()}}, nil
	}

	r, err := s.newRights(ctx, c, inWorkspace, vars)
	if err != nil {
		return nil, err
	}
	command.Env = environ(vars)
	command.Policy = r.Policy
	command.Policy.Watched = r.secretsToWatch()
	if temp := c.env.Scope.Temp; temp.AtTmp { // not a part of the rights, since only here has the folder been made
		command.Policy.Tmp = temp.Dir
	}
	restoreStore := c.useWorkspaceStore()
	return &launch{
		command:   command,
		output:    out,
		rights:    r,
		protected: r.protectedFiles(),
		warning:   paragraphs(r.leftOutOfGit(ctx), s.warnOnce(c.env.ConversationID, r.warning())),
		cleanUps:  []func(){r.cleanUp, restoreStore},
	}, nil
}

// warnOnce returns the warning, unless it was the conversation's last.
func (s *Shell) warnOnce(conversationID, warning string) string {
	const most = 1000
	s.mu.Lock()
	defer s.mu.Unlock()
	if warning == "" || s.warned[conversationID] == warning {
		return ""
	}
	if len(s.warned) >= most {
		clear(s.warned)
	}
	s.warned[conversationID] = warning
	return warning
}

// paragraphs joins the parts that are not empty.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		part = strings.TrimRight(part, "\n")
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}
