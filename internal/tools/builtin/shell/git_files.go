package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/signer"
)

// openGitFiles lets every command read what the person's own git settings name,
// since project code runs git too, and git stops at an include that it cannot read.
func (r *rights) openGitFiles(ctx context.Context, person gitdir.Person, settings gitdir.Settings) error {
	signIns := person.SignIns(settings)
	for _, path := range person.Named(settings) {
		route, own := person.Route(path)
		inOthersReach := person.Writable(route.Target) && !withinAny(route.Target, r.roots)
		if !own || inOthersReach {
			continue
		}
		if r.isHidden(route.Target) {
			if slices.Contains(signIns, route.Target) || !r.mayOpen(filepath.Clean(path), route.Target) {
				continue
			}
			if err := r.openGitFile(ctx, route.Target); err != nil {
				return err
			}
		}
		for link, text := range route.Links {
			r.link(link, text)
		}
	}
	return nil
}

// mayOpen reports whether a setting may open a hidden path, which has the real name target.
// A list of public keys is no secret, though people keep it in ~/.ssh.
func (r *rights) mayOpen(path, target string) bool {
	if sandbox.Within(r.home, target) || withinAny(target, []string{"/dev", "/proc"}) || withinAny(target, r.secrets) {
		return false
	}
	inKnownSecret := slices.ContainsFunc(r.env.Scope.Secrets(), func(secret string) bool {
		return exists(secret) && sandbox.Within(target, rooted.Resolve(secret))
	})
	isSecret := inKnownSecret || r.env.Scope.IsSecret(path) || r.env.Scope.IsSecret(target)
	return !isSecret || signer.ListsSigners(rooted.SmallFile(target))
}

func (r *rights) openGitFile(ctx context.Context, path string) error {
	switch {
	case isGone(path):
		r.link(path, os.DevNull) // git skips a missing file, but a hidden folder would not let it see that
	case isRegularFile(path):
		r.Rules[path] = readable
	case isDir(path):
		found, err := r.shell.scan(ctx, r.call, path)
		if err != nil {
			return err
		}
		r.Rules[path] = readable
		r.mask(found)
	}
	return nil
}

// addGitVariables tells git where the person's settings are, and keeps the ssh agent from lines that were not given it.
func (c *call) addGitVariables(vars map[string]string) {
	if c.env.NotAdmin {
		return
	}
	for _, name := range gitdir.Variables {
		if value := c.getenv(name); value != "" {
			vars[name] = value
		}
	}
	delete(vars, agentVariable)
	if socket, needed := c.signIns.vars[agentVariable]; needed && c.signIns.granted {
		vars[agentVariable] = socket
	}
	if c.signsByItself() {
		c.addSigningVariables(vars)
	}
}
