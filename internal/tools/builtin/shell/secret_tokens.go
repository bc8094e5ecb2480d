package shell

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/text"
	"remit/internal/tools/builtin/shell/scan"
	"remit/internal/tools/builtin/tokens"
	"remit/internal/work/tool"
)

// maxKnownFiles bounds the files whose tokens are kept between commands, and maxKnownTokens those of one workspace.
const maxKnownFiles, maxKnownTokens = 10000, 1000

// A tokenMemory holds the tokens that each workspace's settings have held. One that has been taken
// out of its file stays hidden, as `git diff` or a copy would still show it. It is safe for concurrent use.
type tokenMemory struct {
	mu         sync.Mutex
	files      map[string]fileTokens
	workspaces map[string]tokens.Set
}

type fileTokens struct {
	stamp scan.Stamp
	found tokens.Set
}

func newTokenMemory() *tokenMemory {
	return &tokenMemory{files: map[string]fileTokens{}, workspaces: map[string]tokens.Set{}}
}

// learn adds the tokens of some files to those of a workspace, and returns them all.
func (m *tokenMemory) learn(workspaceID string, files []string) tokens.Set {
	m.mu.Lock()
	defer m.mu.Unlock()
	known := tokens.Set{}
	if before := m.workspaces[workspaceID]; len(before) < maxKnownTokens {
		maps.Copy(known, before)
	}
	for _, file := range files {
		maps.Copy(known, m.read(file))
	}
	if len(known) > 0 {
		m.workspaces[workspaceID] = known
	}
	return known
}

func (m *tokenMemory) read(file string) tokens.Set {
	info, err := os.Lstat(file)
	if err != nil {
		return nil
	}
	if before := m.files[file]; before.stamp.Matches(info) {
		return before.found
	}
	if len(m.files) >= maxKnownFiles {
		clear(m.files)
	}
	found := tokens.In(file, textOf(file))
	m.files[file] = fileTokens{scan.NewStamp(info), found}
	return found
}

// textOf returns a small file's text, or its bytes as they are if it is in neither UTF-8 nor UTF-16.
func textOf(file string) string {
	raw := rooted.SmallFile(file)
	if decoded, err := text.Decode([]byte(raw)); err == nil {
		return decoded
	}
	return raw
}

// hiddenInOutput returns the workspace's own secrets that the line could print unasked, as `git remote -v` and `grep -r` do.
func (s *Shell) hiddenInOutput(c *call, inWorkspace []scan.Result) tokens.Set {
	files := []string{c.repositorySettings()} // the repository may lie above the workspace
	for _, found := range inWorkspace {
		files = append(files, found.Settings...)
		for _, dir := range found.GitDirs {
			files = append(files, gitdir.SettingsFiles(dir)...)
		}
	}
	hidden := s.tokens.learn(c.env.WorkspaceID, files)
	hidden = hidden.With(handedOut(c.env, c.names))
	if c.mayRunGit() {
		hidden = hidden.With(c.includedTokens())
	}
	if s.config.Tier.Masks() || c.unrestricted() {
		return hidden
	}
	return hidden.With(s.unmaskedValues(c, inWorkspace))
}

// includedTokens returns the tokens in the repository's settings, whatever files those include.
func (c *call) includedTokens() tokens.Set {
	set := tokens.Set{}
	for _, s := range c.gitSettings(c.person("")).List {
		if !s.Own {
			maps.Copy(set, tokens.NewSet(s.Value, s.Tokens()))
		}
	}
	return set
}

// unmaskedValues returns the secret values in files such as .env, for the tiers that cannot hide those.
func (s *Shell) unmaskedValues(c *call, inWorkspace []scan.Result) tokens.Set {
	set := tokens.Set{}
	secrets := secretsIn(inWorkspace)
	for _, file := range secrets[:min(len(secrets), maxSecretFiles)] {
		if !c.wasAllowed(file) && !c.names(file) && !s.scanner.Committed(file) {
			maps.Copy(set, sureSecretsOf(file))
		}
	}
	return set
}

// holdsNoToken reports whether a file is an .npmrc that is a secret only by its name.
func holdsNoToken(file string) bool {
	if filepath.Base(file) != ".npmrc" {
		return false
	}
	content, ok := rooted.ReadRegular(file, rooted.MaxSmallFile)
	if !ok {
		return false
	}
	decoded, err := text.Decode(content)
	return err == nil && len(tokens.In(file, decoded)) == 0
}

// repositorySettings returns the file of settings of the repository in the working folder.
func (c *call) repositorySettings() string {
	return filepath.Join(gitdir.At(rooted.Resolve(c.env.Scope.Dir)).Common, "config")
}

// hideRepositoryTokens shows project code the repository's settings without their tokens.
func (r *rights) hideRepositoryTokens() {
	file := r.repositorySettings()
	if !r.git.withholdsTokens || r.Rules.At(file).Access != sandbox.Read {
		return
	}
	content := rooted.SmallFile(file)
	if found := tokens.In(file, content); len(found) > 0 {
		r.Overlays[file] = strings.ReplaceAll(found.Hide(content), tool.HiddenToken, "withheld")
	}
}

// repositorySignIn returns a finding if git may need a token of the repository's settings beside project code.
func (c *call) repositorySignIn() []policy.Finding {
	file := c.repositorySettings()
	if !c.usesGitSignIns() || len(tokens.In(file, rooted.SmallFile(file))) == 0 {
		return nil
	}
	return []policy.Finding{{
		Class: policy.Secret, Action: policy.Read, Target: file, How: policy.ToSignIn, Outside: !withinAny(file, c.realRoots()),
		Text: "signs in with the token in " + c.shortPath(file),
	}}
}
