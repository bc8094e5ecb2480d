package shell

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// openGitFiles lets every command read what the person's own git settings name,
// since project code runs git too, and git stops at an include that it cannot read.
func (r *rights) openGitFiles(ctx context.Context, person gitdir.Person, settings gitdir.Settings) error {
	signIns := person.SignIns(settings)
	for _, path := range person.Named(settings) {
		route, own := person.Route(path)
		if !own || person.Writable(route.Target) && !withinAny(route.Target, r.roots) {
			continue
		}
		if r.Rules.At(route.Target).Access == sandbox.Hidden {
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
	isSecret := r.env.Scope.IsSecret(path) || r.env.Scope.IsSecret(target) ||
		slices.ContainsFunc(r.env.Scope.Secrets(), func(secret string) bool {
			return exists(secret) && sandbox.Within(target, rooted.Resolve(secret))
		})
	return !isSecret || listsSigners(rooted.SmallFile(target))
}

func (r *rights) openGitFile(ctx context.Context, path string) error {
	switch {
	case isGone(path):
		r.link(path, os.DevNull) // git skips a missing file, but a hidden folder would not let it see that
	case isRegularFile(path):
		r.Rules[path] = sandbox.Rule{Access: sandbox.Read}
	case isDir(path):
		found, err := r.scanner.scan(ctx, r.env.Scope, path)
		if err != nil {
			return fmt.Errorf("looking for secrets in %s: %w", path, err)
		}
		r.Rules[path] = sandbox.Rule{Access: sandbox.Read}
		r.mask(found)
	}
	return nil
}

func isRegularFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// publicKey matches an ssh public key: its type, and its data, which starts with the length of the type.
const publicKey = `(?:ssh|ecdsa|sk)-[\w@.-]+ AAAA[\w+/]+=*`

var signerLine = regexp.MustCompile(`^\S.*\s` + publicKey + `(?:\s.*)?$`)

// listsSigners reports whether a text is a file of allowed signers, as ssh-keygen(1) describes it.
func listsSigners(content string) bool {
	found := false
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if !signerLine.MatchString(line) {
			return false
		}
		found = true
	}
	return found
}

// addGitVariables tells git where the person's settings are, and keeps the ssh agent from lines that were not given it.
func (c *call) addGitVariables(vars map[string]string) {
	if c.env.Guest {
		return
	}
	for _, name := range gitdir.Variables {
		if value := c.getenv(name); value != "" {
			vars[name] = value
		}
	}
	delete(vars, agentVariable)
	if socket, needed := c.needs.vars[agentVariable]; needed && c.needs.granted {
		vars[agentVariable] = socket
	}
	if c.signsByItself() {
		c.addSigningVariables(vars)
	}
}
