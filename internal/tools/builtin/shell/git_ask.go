package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/gitcmd"
	"remit/internal/work/tool"
)

const (
	// gitAnswerTime bounds one question to git, and maxGitAnswer its answer.
	gitAnswerTime = 5 * time.Second
	maxGitAnswer  = 4 << 20
)

// A gitAsker puts questions to git for Remit itself. A repository's settings can
// make git run any program, so it runs in the sandbox: with nothing to write but
// its temp folder, and with no network, no sign-ins and no secret variables.
type gitAsker struct {
	shell   *Shell
	command sandbox.Command
}

// lazyAsker returns an Asker that sets its sandbox up at the first question, since most lines need none.
func (s *Shell) lazyAsker(env tool.Env) gitcmd.Asker {
	var git *gitAsker
	return func(ctx context.Context, dir string, arguments ...string) (string, error) {
		if dir == "" {
			return "", errors.New("the folder is only known at run time")
		}
		if git == nil {
			made, err := s.newGitAsker(ctx, env)
			if err != nil {
				return "", err
			}
			git = made
		}
		return git.ask(ctx, dir, arguments...)
	}
}

func (s *Shell) newGitAsker(ctx context.Context, env tool.Env) (*gitAsker, error) {
	if s.config.Tier == sandbox.None {
		return nil, errors.New("there is no sandbox to run git in")
	}
	sh, err := findInterpreter()
	if err != nil {
		return nil, err
	}
	if sh.language != judge.Bash {
		return nil, errors.New("there is no shell to run git in")
	}

	env.Scope = placesOf(env.Scope)
	env.Level = policy.LevelAsk
	env.ReadOnly = true
	env.NoNetwork = true
	env.Vars = slices.DeleteFunc(slices.Clone(env.Vars), func(v tool.Var) bool { return v.Secret })
	c := &call{
		env:      env,
		tier:     s.config.Tier,
		cacheDir: s.config.CacheDir,
		report:   judge.Report{Git: []judge.GitCall{{Name: "git"}}},
		git:      gitUse{forRemit: true},
	}
	vars := c.variables("")
	inWorkspace, err := s.scanWorkspace(ctx, c)
	if err != nil {
		return nil, err
	}
	r, err := s.newRights(ctx, c, inWorkspace, vars)
	if err != nil {
		return nil, fmt.Errorf("working out git's rights: %w", err)
	}
	if s.config.CacheDir != "" {
		r.Rules.Cover(rooted.Resolve(s.config.CacheDir), hidden)
	}
	if r.settingsCopy != "" {
		r.Rules[r.settingsCopy] = readable
	}

	vars["GIT_OPTIONAL_LOCKS"] = "0"
	vars["GIT_NO_LAZY_FETCH"] = "1"
	vars["LC_ALL"] = "C"
	return &gitAsker{shell: s, command: sandbox.Command{
		Tier: s.config.Tier, Helper: s.config.Helper, Policy: r.Policy, Env: environ(vars),
		Args: append(slices.Clip(sh.command), `exec git -c core.fsmonitor=false -c diff.relative=false "$@" 2>/dev/null`, "git"),
	}}, nil
}

// placesOf returns the scope for a program that Remit runs for itself. It leaves
// out whatever is set up for a conversation's commands, such as their temp folder.
func placesOf(s judge.Scope) judge.Scope {
	return judge.Scope{
		Roots: s.Roots, Dir: s.Dir, Home: s.Home, Data: s.Data, Exe: s.Exe, PID: s.PID,
		Hidden: s.Hidden, Open: s.Open, Shell: s.Shell,
	}
}

// ask runs git in a folder, and returns its standard output. It does so with gitcmd.ErrFailed too.
func (g *gitAsker) ask(ctx context.Context, dir string, arguments ...string) (string, error) {
	if !g.shell.beginCommand() {
		return "", errShuttingDown
	}
	defer g.shell.running.Done()
	ctx, cancel := context.WithTimeout(ctx, gitAnswerTime)
	defer cancel()
	defer context.AfterFunc(g.shell.life, cancel)()

	var answer gitAnswer
	command := g.command
	command.Args = slices.Concat(command.Args, arguments)
	command.Dir = dir
	command.Output = &answer
	code, err := sandbox.Run(ctx, command)
	if err != nil {
		return "", fmt.Errorf("starting git: %w", err)
	}
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("waiting for git: %w", ctx.Err())
	case answer.tooLong:
		return "", errors.New("git's answer is too long")
	case code != 0:
		return string(answer.data), gitcmd.ErrFailed
	}
	return string(answer.data), nil
}

// A gitAnswer collects git's output, up to maxGitAnswer.
type gitAnswer struct {
	data    []byte
	tooLong bool
}

func (a *gitAnswer) Write(p []byte) (int, error) {
	if len(a.data)+len(p) > maxGitAnswer {
		a.tooLong = true
	} else {
		a.data = append(a.data, p...)
	}
	return len(p), nil
}
