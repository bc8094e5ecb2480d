package shell

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/scan"
)

// scanWorkspace looks for secrets in each of the workspace's folders.
func (s *Shell) scanWorkspace(ctx context.Context, c *call) ([]scan.Result, error) {
	var all []scan.Result
	for _, root := range c.realRoots() {
		found, err := s.scan(ctx, c, root)
		if err != nil {
			return nil, err
		}
		found.Secrets = slices.DeleteFunc(found.Secrets, holdsNoToken)
		if c.runsGit() { // which would otherwise commit their deletion alone
			found.Secrets = s.scanner.WithoutMoved(found.Secrets)
		}
		all = append(all, found)
	}
	return all, nil
}

func (s *Shell) scan(ctx context.Context, c *call, dir string) (scan.Result, error) {
	found, err := s.scanner.Scan(ctx, c.env.Scope, dir)
	if err != nil {
		return scan.Result{}, fmt.Errorf("looking for secrets in %s: %w", dir, err)
	}
	return found, nil
}

func secretsIn(all []scan.Result) []string {
	var secrets []string
	for _, found := range all {
		secrets = append(secrets, found.Secrets...)
	}
	return secrets
}

// opensSecret holds for a finding on a secret that the gate decided on as more than an ordinary path.
// A finding that only lists names opens the secret only for a line that cannot read what is in it.
func (r *rights) opensSecret(f policy.Finding) bool {
	if !r.isSecret(f) || f.Class.At(policy.LevelAuto) == policy.Allow {
		return false
	}
	if f.Action == policy.List {
		return r.fullyJudged() && !r.mayRead([]string{f.Path()})
	}
	return true
}

// hideSecrets masks the secrets that turn up in the open folders, and the well-known ones.
func (r *rights) hideSecrets(ctx context.Context) error {
	if err := r.hideLinkedSecrets(ctx); err != nil {
		return err
	}
	for _, dir := range sortedSet(r.toScan) {
		if !r.tier.Masks() && r.Rules.At(dir).Access == sandbox.Write {
			continue // this tier could hide nothing in it
		}
		found, err := r.scan(ctx, dir)
		if err != nil {
			return err
		}
		r.mask(found)
		r.gitDirs = append(r.gitDirs, found.GitDirs...)
		if found.Partial {
			r.unsearched = append(r.unsearched, dir)
		}
	}
	for _, path := range append(r.env.Scope.Secrets(), r.dotSecrets...) {
		if isGone(path) {
			continue
		}
		path = rooted.Resolve(path)
		if !sandbox.Within(path, "/dev") { // a history linked to /dev/null
			r.hideSecret(path)
		}
	}
	return nil
}

// scan searches a folder, unless that has been done for this command.
func (r *rights) scan(ctx context.Context, dir string) (scan.Result, error) {
	if i := slices.Index(r.roots, dir); i >= 0 {
		return r.inWorkspace[i], nil
	}
	return r.shell.scan(ctx, r.call, dir)
}

// hideRejected hides the paths whose reading the user has rejected, since the judge cannot see a script read them.
func (r *rights) hideRejected() {
	for _, path := range r.env.Rejected {
		if !isGone(path) && !r.isHidden(path) && !r.shell.scanner.Committed(path) {
			r.hideSecret(path)
			r.secrets = append(r.secrets, path)
		}
	}
}

// hideSecret hides a path. Inside the workspace, a tier that cannot make the exception leaves it readable.
func (r *rights) hideSecret(path string) {
	r.hide(path, sandbox.Rule{Access: sandbox.Hidden, Soft: withinAny(path, r.roots)})
}

// mask hides what a search has found.
func (r *rights) mask(found scan.Result) {
	maskSecret := func(path string) {
		r.Rules[path] = masked
		r.secrets = append(r.secrets, path)
	}
	harmless := r.neitherReadsNorMoves()
	if !harmless {
		for _, path := range found.Locked {
			maskSecret(path)
		}
	}
	for _, path := range found.Secrets {
		switch {
		case harmless && withinAny(path, r.roots) && r.deletes(path): // a mask cannot be deleted
		case r.shell.scanner.Committed(path):
			r.tracked = append(r.tracked, path)
		default:
			maskSecret(path)
		}
	}
	for _, path := range found.Links {
		// A link such as .env to config/dev makes its target a secret.
		target := rooted.Resolve(path)
		info, err := os.Stat(target)
		isFile := err == nil && info.Mode().IsRegular()
		if isFile && withinAny(path, r.roots) && !r.shell.scanner.Committed(target) {
			maskSecret(target)
		}
	}
	for _, path := range found.Sockets {
		if !withinAny(path, r.roots) && !r.names(path) {
			r.Rules[path] = masked
		}
	}
}

// allowSignIns opens the files that the line's programs sign in with. Most programs keep tokens
// and locks beside them, so folders are writable, but ssh has no need to change its own.
func (r *rights) allowSignIns() {
	if !r.signIns.granted {
		return
	}
	for _, path := range r.signIns.paths {
		target := rooted.Resolve(path)
		if withinAny(path, r.roots) && r.env.Scope.IsSecret(target) && !withinAny(target, r.roots) {
			continue // a link in the workspace is no way to another credential
		}
		access := sandbox.Read
		if isDir(target) && r.fullyJudged() && filepath.Base(path) != ".ssh" {
			access = sandbox.Write
		}
		r.raiseAccess(target, access)
		if !sandbox.Within(r.home, target) && !withinAny(target, r.roots) {
			r.dropRulesBelow(target, access, func(string, sandbox.Rule) bool { return true }) // ~/.docker is no secret, but holds one
		}
		for _, socket := range socketsIn(target) {
			r.raiseAccess(socket, sandbox.Read)
		}
		r.link(path, target)
	}
}
