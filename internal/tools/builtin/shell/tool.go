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
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/reads"
	"remit/internal/work/tool"
)

const (
	defaultTimeout, maxTimeout = 120, 3600 // seconds
	maxPaths                   = 64
	// maxCommand is what Linux takes as one argument.
	maxCommand = 128<<10 - 1
)

const description = "Runs a command line in the workspace and returns its output. Each call starts a new shell with no input.\n" +
	"It runs in a sandbox: it can write in the workspace and at the outside paths that the line itself names. %s " +
	"Secrets such as .env and ~/.ssh, and the user's other folders, are hidden. " +
	"If a program needs more, say so in paths or write_paths; the user may be asked.\n" +
	"Every process ends with the command, so start servers and watchers with background, not with &."

const (
	privateTmpNote = "/tmp and $TMPDIR are private to this conversation, and last."
	sharedTmpNote  = "Use $TMPDIR, not /tmp: it lasts for this conversation."
)

type args struct {
	Command string `json:"command" jsonschema:"the command line"`

	Paths []string `json:"paths,omitempty" jsonschema:"secrets and outside files or folders that the programs must read, such as .env"`

	//nolint:lll // a tag cannot be wrapped
	WritePaths []string `json:"write_paths,omitempty" jsonschema:"outside or protected paths that the programs must write; end a new folder with /"`

	//nolint:lll // a tag cannot be wrapped
	Credentials bool `json:"credentials,omitempty" jsonschema:"ask for the sign-ins of the line's programs, when a failed call says that they were withheld"`

	Background bool `json:"background,omitempty" jsonschema:"run as a job that outlives this turn; see job_output and job_stop"`

	Timeout int `json:"timeout,omitempty" jsonschema:"seconds until it is stopped, 3600 at most; by default 120, and no limit for a job"`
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

func (s *Shell) shellTool() tool.Tool {
	note := sharedTmpNote
	if s.config.Tier == sandbox.Namespaces {
		note = privateTmpNote
	}
	spec := tool.Spec{
		Name:        "shell",
		Needs:       tool.NeedsCommands,
		Description: fmt.Sprintf(description, note),
		Annotations: tool.Annotations{Destructive: true, OpenWorld: true},
	}
	sh, missing := findInterpreter()
	if sh.language != judge.Bash {
		spec.Description += "\nThe shell is PowerShell."
	}
	return tool.Typed(spec, func(ctx context.Context, env tool.Env, a args) (tool.Plan, error) {
		if missing != nil {
			return tool.Plan{}, missing
		}
		return s.prepare(ctx, sh, env, a)
	})
}

// prepare plans a call. It changes nothing.
func (s *Shell) prepare(ctx context.Context, sh interpreter, env tool.Env, a args) (tool.Plan, error) {
	if err := a.check(); err != nil {
		return tool.Plan{}, err
	}
	c := s.newCall(sh, env, a)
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
		Preview:    tool.Preview{Verb: "Run", Subject: a.Command, Command: true, Notes: append(losses, c.notes()...)},
		KeepsFiles: sh.language == judge.Bash && !a.Background && reads.Only(a.Command),
		Unforeseen: c.report.Unforeseen || c.git.runsCode,
		Reaches:    tool.CommandReaches(c.report),
		Unconfined: c.tier == sandbox.None,
		Run:        func(ctx context.Context) tool.Result { return s.run(ctx, c) },
	}, nil
}

// An interpreter is the program that runs command lines.
type interpreter struct {
	language judge.Shell
	command  []string // the program and its flags, which the line follows
}

// findInterpreter returns the language even if it fails, since the tool's description names that.
func findInterpreter() (interpreter, error) {
	for _, name := range []string{"bash", "sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return interpreter{judge.Bash, []string{path, "-c"}}, nil
		}
	}
	if runtime.GOOS != "windows" {
		return interpreter{language: judge.Bash}, errors.New("neither bash nor sh is installed")
	}
	path, err := exec.LookPath("powershell")
	if err != nil {
		return interpreter{language: judge.PowerShell}, fmt.Errorf("looking for a shell: %w", err)
	}
	return interpreter{judge.PowerShell, []string{path, "-NoProfile", "-NonInteractive", "-Command"}}, nil
}
