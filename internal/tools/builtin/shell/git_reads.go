package shell

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/tools/builtin/shell/gitcmd"
)

// addSecretsForGit adds to `paths` each secret that the line's git would read and cannot be told to ignore:
// one that git tracks and that has changed, or one that .gitignore makes an exception for.
// Without a card, git would stop at such a file, or commit it.
func (s *Shell) addSecretsForGit(ctx context.Context, c *call) error {
	readers := slices.DeleteFunc(slices.Clone(c.report.Git), func(g judge.GitCall) bool { return !gitcmd.ReadsChanges(g) })
	if len(readers) == 0 || c.unrestricted() || c.unsandboxed() {
		return nil
	}
	inWorkspace, err := s.scanWorkspace(ctx, c)
	if err != nil {
		return err
	}
	var untracked []string
	for _, path := range secretsIn(inWorkspace) {
		reaches := func(g judge.GitCall) bool { return gitcmd.ReachesFile(g, path) }
		switch {
		case s.scanner.Indexed(path) == "":
			untracked = append(untracked, path)
		case s.scanner.Committed(path):
		case slices.ContainsFunc(readers, func(g judge.GitCall) bool { return gitcmd.Stashes(g) && reaches(g) }):
			c.nameSecret(policy.Write, path, "has git stash the changes in %s, a secret that it tracks")
		case slices.ContainsFunc(readers, reaches):
			c.nameSecret(policy.Read, path, "has git read the changes in %s, a secret that it tracks")
		}
	}
	for _, path := range s.askWhatIsIgnored(ctx, c, c.addedByGit(untracked)).excepted {
		c.nameSecret(policy.Read, path, "has git add %s, a secret")
	}
	return nil
}

// nameSecret adds a path to `paths` or `write_paths`. A remembered allow of reading the file
// would cover that, so git's use of it is a finding of its own.
func (c *call) nameSecret(action policy.Action, path, format string) {
	if c.wasAllowed(path) {
		return
	}
	f := judge.New(c.env.Scope).Path(action, path)
	f.How = byGit
	c.gitReads = append(c.gitReads, policy.Finding{
		Class: policy.Secret, Action: policy.Run, Target: "give git " + path, Text: fmt.Sprintf(format, c.shortPath(path)),
	})
	if action == policy.Write {
		c.WritePaths = append(c.WritePaths, path)
		c.named = append(c.named, f)
	} else {
		c.prependPath(path, f)
	}
}
