package shell

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/lib/rooted"
	"remit/internal/tools/builtin/shell/gitcmd"
)

// gitSignIns returns the files that git signs in with by the person's settings, if the line has a use for them.
// A line that changes those settings has one too: the change must go to the real file, not to its copy.
func (c *call) gitSignIns() []string {
	changesSettings := slices.ContainsFunc(c.report.Git, func(g judge.GitCall) bool {
		return g.Is("config") && g.Has("--global") && gitcmd.ChangesSetting(g)
	})
	if !c.usesGitSignIns() && !changesSettings {
		return nil
	}
	person := c.person("")
	settings := c.gitSettings(person)
	files := person.SignIns(settings)
	if c.asksForGit() && slices.ContainsFunc(settings.Own().Helpers(), isStore) { // a script's git needs them too
		files = append(files, usualStores(person.Home)...)
	}
	return files
}

// gitUsesRemote reports whether the line's git commands may talk to a remote.
func (c *call) gitUsesRemote() bool {
	return c.runsGit() && slices.Contains(c.report.Needs.Env, agentVariable)
}

// asksForGit reports whether the call sets `credentials` and means git's too. For a mere install it means the registries'.
func (c *call) asksForGit() bool { return c.Credentials && (c.runsGit() || !c.report.OnlyInstalls) }

func (c *call) usesGitSignIns() bool { return c.gitUsesRemote() || c.asksForGit() }

// gitTokens returns the tokens in the person's settings, for a line that may be given their files.
func (c *call) gitTokens() []string {
	if c.env.NotAdmin {
		return nil
	}
	var tokens []string
	for _, s := range c.gitSettings(c.person("")).Own().List {
		if s.IsSecret() && (c.unrestricted() || c.getsFile(s.File)) {
			tokens = append(tokens, s.Tokens()...)
		}
	}
	return tokens
}

// getsFile reports whether the line signs in with a file, or names it.
func (c *call) getsFile(file string) bool {
	return c.signsInWith(file) || c.names(file)
}

// hideSecretSettings hides the person's files of settings that hold a token, also those that commands
// could otherwise read, such as ~/.gitconfig. A line that has been given one, or names it, keeps it.
func (r *rights) hideSecretSettings(person gitdir.Person, settings gitdir.Settings) {
	signIns := person.SignIns(settings)
	for _, path := range person.Files(settings) {
		file := rooted.Resolve(path)
		if slices.Contains(signIns, file) && !r.getsFile(file) && !r.isHidden(file) {
			r.hide(file, hidden)
		}
	}
}

// replaceSecretSettings is for settings of which a file stays hidden, since it holds a token or
// lies among secrets. Git would stop at that file, so it reads a copy without the tokens instead.
func (r *rights) replaceSecretSettings(person gitdir.Person, settings gitdir.Settings) error {
	stopsGit := slices.ContainsFunc(person.Files(settings), func(file string) bool {
		route, own := person.Route(file)
		return own && !person.Writable(route.Target) && r.isHidden(route.Target) && r.Links[route.Target] != os.DevNull
	})
	if !stopsGit || r.cacheDir == "" {
		return nil
	}
	own := settings.Own()
	own.List = slices.DeleteFunc(own.List, func(s gitdir.Setting) bool { return s.IsSecret() && r.isHidden(s.File) })
	path, err := r.writeReadable("gitconfig-", own.Text())
	if err != nil {
		return err
	}
	r.settingsCopy = path
	r.vars["GIT_CONFIG_GLOBAL"] = path
	return nil
}

// writeReadable returns a file with that content, which the command can read.
func (r *rights) writeReadable(prefix, content string) (string, error) {
	file, err := writeByContent(r.cacheDir, prefix, content)
	if err != nil {
		return "", err
	}
	r.showReadOnly(file)
	return file, nil
}

// showReadOnly is for what Remit hands to git. A command that may write everywhere needs no rule.
func (r *rights) showReadOnly(path string) {
	if !r.unrestricted() || r.isHidden(path) {
		r.Rules[path] = readable
	}
}

// writeByContent returns the real path of a file with that content. It is named
// after its content and never replaced, since a running job may have rights on it.
func writeByContent(dir, prefix, content string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("making the folder of caches: %w", err)
	}
	path := filepath.Join(rooted.Resolve(dir), fmt.Sprintf("%s%x", prefix, sha256.Sum256([]byte(content))))
	if exists(path) {
		return path, nil
	}
	draft, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return "", fmt.Errorf("making a draft: %w", err)
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if _, err := draft.WriteString(content); err != nil {
		return "", fmt.Errorf("writing the draft: %w", err)
	}
	if err := os.Link(draft.Name(), path); err != nil && !os.IsExist(err) {
		return "", fmt.Errorf("naming the draft: %w", err)
	}
	return path, nil
}

// couldNotSignIn matches how git reports a remote that wants a password.
var couldNotSignIn = regexp.MustCompile(`could not read Username|Authentication failed|returned error: 40[13]`)

// gitHint says why git could not sign, or sign in.
func (r *rights) gitHint(output string) string {
	gotAllUnasked := r.gitUsesRemote() && r.signIns.granted && len(r.signIns.findings) == 0
	switch {
	case !couldNotSignIn.MatchString(output) || r.env.NotAdmin || r.unrestricted():
		return r.signingHint(output)
	case r.report.OnlyInstalls && !r.runsGit():
		return "If the install fetches with git, name the file that git signs in with in `paths`."
	case r.Credentials || gotAllUnasked:
		return ""
	}
	return "Git's sign-ins were withheld. Set `credentials` to ask for them."
}
