// Package check is remit check, which explains a verdict. It runs nothing, and
// needs neither a server nor a database.
package check

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/edge/cli/exit"
	"remit/internal/lib/home"
)

type options struct {
	level, workspace, shell string
	json, jsonl             bool
}

// Command returns remit check.
func Command() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "check [flags] COMMAND",
		Short: "Explain the verdict on a command line, without running it",
		Long: `Explain the verdict on a command line, without running it.

The exit code is 0 for allow, 3 for ask and 4 for deny. Remembered decisions are
not applied. A real call also asks if it could change a file that undo does not
cover. With --jsonl, each input line {"command", "shell"?} gets one output line
{"verdict", "class", "reason", "findings"}, and the exit code is 0.`,
		Example: `  remit check 'make && rm -r build'
  remit check --level auto --shell powershell 'Remove-Item build'
  remit check --jsonl < commands.jsonl`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.level, "level", string(policy.LevelAsk), "the level: ask, auto or full")
	flags.StringVar(&o.workspace, "workspace", "", "the workspace's folder (default: the git root, or else this folder)")
	flags.StringVar(&o.shell, "shell", string(judge.Bash), "the shell: bash, powershell or cmd")
	flags.BoolVar(&o.json, "json", false, "print the verdict as JSON")
	flags.BoolVar(&o.jsonl, "jsonl", false, "judge one JSON line of input after another")
	return cmd
}

func (o *options) run(cmd *cobra.Command, args []string) error {
	switch {
	case o.jsonl && len(args) > 0:
		return exit.Usage(errors.New("--jsonl reads its commands from standard input, and takes none as an argument"))
	case !o.jsonl && len(args) != 1:
		return exit.Usage(errors.New("give one command line, in quotes: remit check 'rm -r build'"))
	}
	c, err := o.checker()
	if err != nil {
		return err
	}
	if o.jsonl {
		return c.stream(cmd.InOrStdin(), cmd.OutOrStdout())
	}
	a := c.check(judge.New(c.scope), c.shell, args[0])
	if o.json {
		err = newEncoder(cmd.OutOrStdout()).Encode(a)
	} else {
		err = explain(cmd.OutOrStdout(), args[0], a, c.level)
	}
	if err != nil {
		return fmt.Errorf("printing the verdict: %w", err)
	}
	switch a.Verdict {
	case policy.Allow:
		return nil
	case policy.Ask:
		return exit.NeedsApproval
	}
	return exit.Denied
}

// A checker gives verdicts in one place, at one level.
type checker struct {
	scope judge.Scope
	level policy.Level
	shell judge.Shell // for the lines that name none
}

func (o *options) checker() (checker, error) {
	level, err := policy.ParseLevel(o.level)
	if err != nil {
		return checker{}, exit.Usage(err)
	}
	shell, err := judge.ParseShell(o.shell)
	if err != nil {
		return checker{}, exit.Usage(err)
	}
	scope, err := scopeOf(o.workspace)
	if err != nil {
		return checker{}, err
	}
	return checker{scope: scope, level: level, shell: shell}, nil
}

// scopeOf returns the scope of this folder or, if it lies elsewhere, of the named workspace.
func scopeOf(workspace string) (judge.Scope, error) {
	s, err := scopeOfProcess()
	if err != nil {
		return judge.Scope{}, err
	}
	if workspace == "" {
		s.Roots = []string{gitRoot(s.Dir, s.Home)}
		return s, nil
	}

	root, err := filepath.Abs(workspace)
	if err != nil {
		return judge.Scope{}, fmt.Errorf("finding the workspace: %w", err)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return judge.Scope{}, exit.Usage(fmt.Errorf("the workspace %q is not a folder", workspace))
	}
	if holds(root, s.Home) {
		return judge.Scope{}, exit.Usage(fmt.Errorf("%q holds the home folder, and so cannot be a workspace", workspace))
	}
	if !holds(root, s.Dir) {
		s.Dir = root
	}
	s.Roots = []string{root}
	return s, nil
}

// scopeOfProcess returns a scope that still lacks its workspace.
func scopeOfProcess() (judge.Scope, error) {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return judge.Scope{}, fmt.Errorf("finding the home folder: %w", err)
	}
	data, err := home.Dir()
	if err != nil {
		return judge.Scope{}, err
	}
	program, err := os.Executable()
	if err != nil {
		return judge.Scope{}, fmt.Errorf("finding this program: %w", err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return judge.Scope{}, fmt.Errorf("finding this folder: %w", err)
	}
	return judge.Scope{Home: userHome, Data: data, Exe: program, Dir: dir}, nil
}

// holds reports whether a path is the folder, or lies in it.
func holds(folder, path string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

// gitRoot returns the top of the repository that holds dir, or else dir. A repository of the whole home folder does not count.
func gitRoot(dir, userHome string) string {
	for top := dir; top != userHome && top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
	}
	return dir
}

// An answer is the JSON form of a verdict.
type answer struct {
	Verdict  policy.Effect    `json:"verdict"`
	Twice    bool             `json:"twice,omitempty"`
	Class    policy.Class     `json:"class"`
	Reason   string           `json:"reason"`
	Findings []policy.Finding `json:"findings"`
}

func (c checker) check(j *judge.Judge, shell judge.Shell, line string) answer {
	findings := j.Command(shell, line).Findings
	if findings == nil {
		findings = []policy.Finding{}
	}
	v := policy.Decide(policy.Input{Findings: findings, Level: c.level})
	return answer{v.Effect, v.Twice, v.Class, v.Reason, findings}
}
