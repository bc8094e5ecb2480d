package shell

import (
	"context"
	"slices"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/tools/builtin/shell/managers"
)

// addRemembered names the workspace's secrets whose reading a remembered decision allows, as
// `paths` would. So they pass the gate, show in the audit log and are redacted like any other.
//
// A secret outside the workspace is left to `paths`: allowing ~/.ssh for a push
// does not mean that every install script may have it.
func (s *Shell) addRemembered(ctx context.Context, c *call) error {
	if c.report.Known || c.wide() || c.unsandboxed() || c.env.Remembers == nil {
		return nil
	}
	roots := c.realRoots()
	var secrets []string
	for _, target := range c.env.Allowed {
		switch {
		case !withinAny(target, roots) || !exists(target):
		case c.env.Scope.IsSecret(target):
			secrets = append(secrets, target)
		default: // a folder that holds secrets, or what a link with a secret's name leads to
			found, err := s.secretsOf(ctx, c)
			if err != nil {
				return err
			}
			secrets = append(secrets, slices.DeleteFunc(found, func(path string) bool {
				return !rooted.Within(rooted.Resolve(path), target)
			})...)
		}
	}
	j := judge.New(c.env.Scope)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		f := forPrograms(j, path)
		if f.Class != policy.Secret || f.Outside || !c.env.Remembers(f) || slices.Contains(c.named, f) || c.usesOnTheLine(f) {
			continue
		}
		if slices.ContainsFunc(c.managerSettings().Files, func(file managers.File) bool { return file.Target == f.Path() }) {
			continue // it was allowed for installs, and other commands do with its copy
		}
		c.Paths, c.named = slices.Insert(c.Paths, 0, path), slices.Insert(c.named, 0, f)
	}
	return nil
}

func (s *Shell) secretsOf(ctx context.Context, c *call) ([]string, error) {
	inWorkspace, err := s.scanWorkspace(ctx, c)
	var secrets []string
	for _, found := range inWorkspace {
		secrets = slices.Concat(secrets, found.secrets, found.links)
	}
	return secrets, err
}

// usesOnTheLine reports whether the line itself has the finding. To add it would make the card stale on which it was remembered.
func (c *call) usesOnTheLine(f policy.Finding) bool {
	return slices.ContainsFunc(c.report.Findings, func(own policy.Finding) bool { return own.How == f.How && own.Path() == f.Path() })
}
