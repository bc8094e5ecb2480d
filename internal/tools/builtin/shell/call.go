package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/reads"
	"remit/internal/tools/builtin/shell/managers"
	"remit/internal/work/tool"
)

const (
	defaultTimeout, maxTimeout = 120, 3600 // seconds
	maxPaths                   = 64
	// maxCommand is what Linux takes as one argument.
	maxCommand = 128<<10 - 1
)

const description = `Runs a command line in the workspace and returns its output. Each call starts a new shell with no input.
It runs in a sandbox: it can write in the workspace and at the outside paths that the line itself names. %s Secrets such as .env and ~/.ssh, and the user's other folders, are hidden. If a program needs more, say so in paths or write_paths; the user may be asked.
Every process ends with the command, so start servers and watchers with background, not with &.`

const (
	privateTmpNote = "/tmp and $TMPDIR are private to this conversation, and last."
	sharedTmpNote  = "Use $TMPDIR, not /tmp: it lasts for this conversation."
)

type args struct {
	Command     string   `json:"command" jsonschema:"the command line"`
	Paths       []string `json:"paths,omitempty" jsonschema:"secrets and outside files or folders that the programs must read, such as .env"`
	WritePaths  []string `json:"write_paths,omitempty" jsonschema:"outside or protected paths that the programs must write; end a new folder with /"`
	Credentials bool     `json:"credentials,omitempty" jsonschema:"ask for the sign-ins of the line's programs, when a failed call says that they were withheld"`
	Background  bool     `json:"background,omitempty" jsonschema:"run as a job that outlives this turn; see job_output and job_stop"`
	Timeout     int      `json:"timeout,omitempty" jsonschema:"seconds until it is stopped, 3600 at most; by default 120, and no limit for a job"`
}

func (a args) check() error {
	paths := slices.Concat(a.Paths, a.WritePaths)
	switch {
	case strings.TrimSpace(a.Command) == "":
		return errors.New("the command is empty")
	case len(a.Command) > maxCommand:
		return errors.New("the command is longer than 128 KiB; write it to a file and run that")
	case strings.ContainsRune(a.Command+strings.Join(paths, ""), 0):
		return errors.New("a command or path cannot hold a NUL character")
	case a.Timeout < 0 || a.Timeout > maxTimeout:
		return fmt.Errorf("timeout must be from 1 to %d seconds; run longer work with background", maxTimeout)
	case len(paths) > maxPaths:
		return fmt.Errorf("a call can name %d paths at most; name a folder instead", maxPaths)
	case slices.Contains(paths, ""):
		return errors.New("a path is empty")
	}
	return nil
}

func (a args) limit() time.Duration {
	return time.Duration(cmp.Or(a.Timeout, defaultTimeout)) * time.Second
}

// A call is one judged use of the shell tool.
type call struct {
	args
	env    tool.Env
	shell  []string         // the program and flags that run a line
	report judge.Report     // on the command line
	named  []policy.Finding // on paths, then on write_paths
	cache  string           // the workspace's, which may not exist yet
	needs  needs
	git    gitUse

	gitReads []policy.Finding // see nameSecret

	settings *managers.Settings // see managerSettings
}

func (s *Shell) shellTool() tool.Tool {
	note := sharedTmpNote
	if s.config.Tier == sandbox.Namespaces {
		note = privateTmpNote
	}
	spec := tool.Spec{
		Name: "shell", Needs: tool.NeedsCommands, Description: fmt.Sprintf(description, note), Annotations: tool.Annotations{Destructive: true, OpenWorld: true},
	}
	language, shell, missing := findShell()
	if language != judge.Bash {
		spec.Description += "\nThe shell is PowerShell."
	}
	return tool.Typed(spec, func(ctx context.Context, env tool.Env, a args) (tool.Plan, error) {
		if err := cmp.Or(missing, a.check()); err != nil {
			return tool.Plan{}, err
		}
		c := &call{args: a, env: env, shell: shell, cache: s.cacheOf(env.WorkspaceID)}
		c.env.Scope.Temp, c.env.Scope.Toolchains = s.tempOf(env), c.installedToolchains()
		c.env.Scope.Temp.Shared = c.sharedTmp()
		c.judge(language)
		if c.env.Scope.Temp.AtTmp && c.needsMachinesTmp() {
			c.env.Scope.Temp.AtTmp = false
			c.judge(language)
		}
		if err := s.addRemembered(ctx, c); err != nil {
			return tool.Plan{}, err
		}
		if err := s.addSecretsForGit(ctx, c); err != nil {
			return tool.Plan{}, err
		}
		c.git = s.findGitUse(ctx, c)
		losses, version := c.losses()
		return tool.Plan{
			Version:    version,
			Findings:   c.findings(),
			Preview:    tool.Preview{Verb: "Run", Subject: a.Command, Command: true, Notes: append(losses, c.notes(s.config.Tier)...)},
			KeepsFiles: language == judge.Bash && !a.Background && reads.Only(a.Command),
			Unforeseen: c.report.Unforeseen || c.git.runsCode,
			Reaches:    tool.CommandReaches(c.report),
			Unconfined: s.config.Tier == sandbox.None,
			Run:        func(ctx context.Context) tool.Result { return s.run(ctx, c) },
		}, nil
	})
}

func findShell() (judge.Shell, []string, error) {
	for _, name := range []string{"bash", "sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return judge.Bash, []string{path, "-c"}, nil
		}
	}
	if runtime.GOOS != "windows" {
		return judge.Bash, nil, errors.New("neither bash nor sh is installed")
	}
	path, err := exec.LookPath("powershell")
	return judge.PowerShell, []string{path, "-NoProfile", "-NonInteractive", "-Command"}, err
}

func (c *call) judge(language judge.Shell) {
	j := judge.New(c.env.Scope)
	c.report = j.Command(language, c.Command)
	c.named = nil
	c.settings = nil
	if c.report.Privileged && !c.has(policy.System) {
		// Leaving the sandbox is never routine, whatever the line does there.
		c.report.Findings = append(c.report.Findings, policy.Finding{
			Class: policy.System, Action: policy.Run, Target: c.Command, Text: "raises privileges",
		})
	}
	for _, path := range c.Paths {
		c.named = append(c.named, forPrograms(j, path))
	}
	for _, path := range c.WritePaths {
		c.named = append(c.named, j.Path(policy.Write, path))
	}
	reads.NoteHow(c.Command, c.report)
	c.needs = c.findNeeds()
}

// forPrograms judges a path that the line's programs must read. If it is a secret, its values are redacted from their output.
func forPrograms(j *judge.Judge, path string) policy.Finding {
	f := j.Path(policy.Read, path)
	if f.Class == policy.Secret {
		f.How = policy.ByPrograms
	}
	return f
}

// realRoots returns the workspace's folders without their symlinks.
func (c *call) realRoots() []string {
	var roots []string
	for _, root := range c.env.Scope.Roots {
		roots = append(roots, rooted.Resolve(root))
	}
	return roots
}

func (c *call) findings() []policy.Finding {
	return slices.Concat(c.report.Findings, c.gitReads, c.named, c.needs.findings, c.git.findings)
}

// has reports whether the line itself has a finding of that class.
func (c *call) has(class policy.Class) bool {
	return slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool { return f.Class == class })
}

// names reports whether one of the call's findings is about just that path.
func (c *call) names(path string) bool {
	return slices.ContainsFunc(c.findings(), func(f policy.Finding) bool { return f.Path() == path })
}

// wasAllowed reports whether the line itself names a secret, and so has put it before the gate.
func (c *call) wasAllowed(secret string) bool {
	return slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool {
		return f.Class == policy.Secret && sandbox.Within(f.Path(), secret)
	})
}

// unsandboxed holds for a line that must raise privileges, and for a change to
// the system below full, which only a person can have allowed.
func (c *call) unsandboxed() bool {
	return c.report.Privileged || c.env.Level != policy.LevelFull && c.has(policy.System)
}

// wide holds when the sandbox keeps the command from nothing but Remit and other people's workspaces.
func (c *call) wide() bool { return isWide(c.env) }

func isWide(env tool.Env) bool {
	return env.Level == policy.LevelFull && !env.Confined && !env.ReadOnly
}

// transparent holds when the findings are all that the line does.
func (c *call) transparent() bool {
	return c.report.Known && !slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool { return f.Unknown })
}

// onlyTidies holds when the line reads and moves nothing, so that it can do no
// more to a secret than its findings say.
func (c *call) onlyTidies() bool {
	return c.transparent() && !gitWord.MatchString(c.Command) && !slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool {
		return f.Action == policy.Read || f.Action == policy.Write && vacates(f)
	})
}

func (c *call) deletes(path string) bool {
	return slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool {
		return f.Action == policy.Remove && sandbox.Within(path, f.Path())
	})
}

// maxLosses bounds the folders whose files a preview counts.
const maxLosses = 10

// losses counts the files in the folders that the line deletes, and identifies
// them, so that an approval does not cover a file that came after it.
func (c *call) losses() (notes []string, version string) {
	var digests []string
	for _, f := range c.report.Findings {
		if f.Action != policy.Remove || f.Unknown || f.Class == policy.Forbidden || len(notes) == maxLosses || c.env.Scope.IsSecret(f.Path()) {
			continue
		}
		if c.inTemp(f.Path()) { // it is no loss
			continue
		}
		if files, names := rooted.Census(f.Target); files != "" {
			notes = append(notes, c.short(f.Target)+" holds "+files+".")
			digests = append(digests, names)
		}
	}
	return notes, strings.Join(digests, " ")
}

func (c *call) notes(tier sandbox.Tier) []string {
	var notes []string
	if c.unsandboxed() {
		notes = append(notes, "Runs outside the sandbox.")
	}
	if c.env.NoNetwork && (c.unsandboxed() || tier == sandbox.None) {
		notes = append(notes, "Can use the network, although the workspace turns it off.")
	}
	if !c.transparent() && !c.unsandboxed() && !c.wide() && tier != sandbox.None && tier != sandbox.MacOS {
		for _, f := range c.report.Findings {
			if f.Outside && (f.Action == policy.Write || f.Action == policy.Remove) && !c.isRedirect(f) && c.needsEntry(f) {
				notes = append(notes, "Its programs can also make other files beside "+c.short(f.Target)+".")
				break
			}
		}
	}
	if len(c.needs.registries) > 0 && !c.wide() {
		notes = append(notes, "Install scripts, and all else on this line, can read what it signs in with.")
	}
	if c.Background {
		notes = append(notes, "Keeps running in the background.")
	}
	return notes
}

func (s *Shell) run(ctx context.Context, c *call) tool.Result {
	if !s.enter() {
		return tool.Failure(errors.New("the server is shutting down"))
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

func (s *Shell) await(ctx context.Context, c *call, l launch) tool.Result {
	overdue := errors.New("overdue")
	ctx, cancel := context.WithTimeoutCause(ctx, c.limit(), overdue)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	process, err := sandbox.Start(ctx, l.command)
	if err != nil {
		return tool.Failure(err)
	}
	code := process.Wait()
	l.output.flush()
	printed := l.output.take()
	hint := l.hint(ending{output: printed, failed: code != 0 && ctx.Err() == nil, opened: process.Opened()})
	halfDone := l.halfDone(printed)
	switch {
	case errors.Is(context.Cause(ctx), overdue):
		note := fmt.Sprintf("Stopped at the time limit of %v. Raise timeout, or use background.", c.limit())
		return tool.Result{Text: paragraphs(printed, note, hint, halfDone), Failed: true}
	case ctx.Err() != nil:
		return tool.Result{Text: paragraphs(printed, "Stopped before it ended."), Failed: true}
	case code != 0:
		return tool.Result{Text: paragraphs(printed, fmt.Sprintf("Exit code %d.", code), hint, halfDone), Failed: true}
	case halfDone != "":
		return tool.Result{Text: paragraphs(printed, hint, halfDone), Failed: true}
	case hint != "": // a pipeline or a script may carry on after a refusal
		return tool.Result{Text: paragraphs(printed, hint)}
	}
	return tool.Result{Text: printed}
}
