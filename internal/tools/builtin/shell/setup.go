package shell

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// A launch is a call that is ready to start.
type launch struct {
	command sandbox.Command
	output  *output
	hint    func(ending) string // explains what the sandbox may have refused
	// halfDone says, from the output, that the command has not done all its work, whatever its exit code.
	halfDone func(string) string
	warning  string
	cleanUp  func() // for when the command has ended
}

// setUp turns an allowed call into a command. It looks at the files anew each
// time, because a secret may have come, gone or been replaced.
func (s *Shell) setUp(ctx context.Context, c *call) (launch, error) {
	if slices.ContainsFunc(c.findings(), func(f policy.Finding) bool { return f.Class == policy.Forbidden }) {
		return launch{}, errors.New("the call is forbidden, and was not run")
	}
	// What runs with all rights uses no folder that any command could write, unless the line says so.
	if c.env.Scope.Temp.Dir == "" || c.unsandboxed() && !c.namesTemp() {
		return s.confine(ctx, c)
	}
	leave, err := enterTemp(ctx, c.env.Scope.Temp.Dir)
	if err != nil {
		return launch{}, fmt.Errorf("making the conversation's temp folder: %w", err)
	}
	l, err := s.confine(ctx, c)
	if err != nil {
		leave()
		return launch{}, err
	}
	cleanUp := l.cleanUp
	l.command.Temp, l.cleanUp = c.env.Scope.Temp.Dir, func() { cleanUp(); leave() }
	return l, nil
}

// confine gives a call its environment and its rights.
func (s *Shell) confine(ctx context.Context, c *call) (launch, error) {
	c.settings = nil // they may have changed while a card waited
	inWorkspace, err := s.scanWorkspace(ctx, c)
	if err != nil {
		return launch{}, err
	}
	if err := c.partFromStores(); err != nil {
		return launch{}, err
	}
	l := launch{
		output: newOutput(c.secretValues(), s.hiddenInOutput(c, inWorkspace)),
		hint:   func(ending) string { return "" }, halfDone: func(string) string { return "" }, cleanUp: func() {},
	}
	l.command = sandbox.Command{
		Tier: s.config.Tier, Helper: s.config.Helper, Args: append(slices.Clip(c.shell), c.Command), Dir: c.env.Scope.Dir, Output: l.output,
	}
	if c.unsandboxed() {
		// What runs with all rights must not build on a cache that any command could write.
		l.command.Tier, l.command.Env = sandbox.None, environ(c.variables(""))
		return l, nil
	}
	cache, err := s.cache(c)
	if err != nil {
		return launch{}, fmt.Errorf("making the workspace's cache: %w", err)
	}
	vars := c.variables(cache)
	c.offerArtifacts(ctx, cache)
	if s.config.Tier == sandbox.None {
		l.command.Env, l.cleanUp = environ(vars), c.borrowCheckout(cache)
		return l, nil
	}
	r := newRights(c, s.config.Tier, &s.scanner, inWorkspace)
	if err := r.build(ctx, cache, vars); err != nil {
		r.cleanUp()
		return launch{}, err
	}
	if temp := c.env.Scope.Temp; temp.AtTmp { // not a part of build, since only here has the folder been made
		r.Tmp = temp.Dir
	}
	r.watchSecrets()
	l.command.Env, l.command.Policy = environ(vars), r.Policy
	handBack := c.borrowCheckout(cache)
	l.hint, l.halfDone = r.hint, r.watchForSkips()
	l.cleanUp = func() {
		r.cleanUp()
		handBack()
	}
	l.warning = paragraphs(s.leftOutOfGit(ctx, c), s.warnOnce(c.env.ConversationID, r.warning()))
	return l, nil
}

// cacheOf returns the real path of a workspace's cache, or nothing if there is no folder for caches.
func (s *Shell) cacheOf(workspaceID string) string {
	if s.config.CacheDir == "" {
		return ""
	}
	return filepath.Join(rooted.Resolve(s.config.CacheDir), "workspace-"+url.QueryEscape(workspaceID))
}

// cache makes the call's cache, if it has one, and returns its path.
func (s *Shell) cache(c *call) (string, error) {
	dir := s.cacheOf(c.env.WorkspaceID)
	if dir == "" {
		return "", nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// Cargo keeps its settings with its cache. Commands can plant links there, hence the root.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for _, name := range []string{"config", "config.toml", "credentials", "credentials.toml"} {
		if theirs := filepath.Join(c.cargoHome(), name); exists(theirs) {
			link := filepath.Join("cargo", name)
			if old, err := root.Readlink(link); err == nil && old != theirs { // another shell has another CARGO_HOME
				_ = root.Remove(link)
			}
			_ = root.Mkdir("cargo", 0o700) // both are there from the second command on
			_ = root.Symlink(theirs, link)
		}
	}
	return dir, nil
}

// warnOnce returns the warning, unless it was the conversation's last.
func (s *Shell) warnOnce(conversationID, warning string) string {
	const most = 1000
	s.mu.Lock()
	defer s.mu.Unlock()
	if warning == "" || s.warned[conversationID] == warning {
		return ""
	}
	if s.warned == nil || len(s.warned) >= most {
		s.warned = map[string]string{}
	}
	s.warned[conversationID] = warning
	return warning
}
