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
	if c.report.Known || c.unrestricted() || c.unsandboxed() || c.env.Remembers == nil {
		return nil
	}
	secrets, err := s.secretsAmongAllowed(ctx, c)
	if err != nil {
		return err
	}
	j := judge.New(c.env.Scope)
	for _, path := range sortedSet(secrets) {
		f := forPrograms(j, path)
		if f.Class != policy.Secret || f.Outside || !c.env.Remembers(f) || slices.Contains(c.named, f) || c.usesOnTheLine(f) {
			continue
		}
		if slices.ContainsFunc(c.managerSettings().Files, func(file managers.File) bool { return file.Target == f.Path() }) {
			continue // it was allowed for installs; other commands get its copy without secrets
		}
		c.prependPath(path, f)
	}
	return nil
}

// secretsAmongAllowed returns the workspace's secrets that are, or lie in, the targets of remembered decisions.
func (s *Shell) secretsAmongAllowed(ctx context.Context, c *call) ([]string, error) {
	roots := c.realRoots()
	var secrets []string
	for _, target := range c.env.Allowed {
		if !withinAny(target, roots) || !exists(target) {
			continue
		}
		if c.env.Scope.IsSecret(target) {
			secrets = append(secrets, target)
			continue
		}
		// It is a folder that holds secrets, or what a link with a secret's name leads to.
		inWorkspace, err := s.scanWorkspace(ctx, c)
		if err != nil {
			return nil, err
		}
		for _, found := range inWorkspace {
			for _, path := range slices.Concat(found.Secrets, found.Links) {
				if rooted.Within(rooted.Resolve(path), target) {
					secrets = append(secrets, path)
				}
			}
		}
	}
	return secrets, nil
}

// usesOnTheLine reports whether the line itself has the finding. To add it again would change
// the call's findings, and so make stale the very card on which the decision was remembered.
func (c *call) usesOnTheLine(f policy.Finding) bool {
	return slices.ContainsFunc(c.report.Findings, func(own policy.Finding) bool { return own.How == f.How && own.Path() == f.Path() })
}
