package shell

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"remit/internal/judge"
	"remit/internal/judge/gitdir"
	"remit/internal/policy"
	"remit/internal/rooted"
	"remit/internal/sandbox"
)

// gitSignIns returns the files that git signs in with by the person's settings, if the line has
// a use for them. A change to those settings is one, since it must not go to their copy.
func (c *call) gitSignIns() []string {
	talks := c.runsGit() && slices.Contains(c.report.Needs.Env, agentVariable)
	changesSettings := slices.ContainsFunc(c.report.Git, func(g judge.GitCall) bool {
		return g.Is("config") && g.Has("--global") && changesSetting(g)
	})
	if !talks && !changesSettings && !c.Credentials {
		return nil
	}
	person := c.person("")
	return person.SignIns(c.gitSettings(person))
}

// hideSecretSettings hides the person's files of settings that hold a token, also those that commands
// could otherwise read, such as ~/.gitconfig. A line that has been given one, or names it, keeps it.
func (r *rights) hideSecretSettings(person gitdir.Person, settings gitdir.Settings) {
	signIns := person.SignIns(settings)
	for _, path := range person.Files(settings) {
		file := rooted.Resolve(path)
		given := r.needs.granted && slices.Contains(r.needs.paths, file)
		named := slices.ContainsFunc(r.findings(), func(f policy.Finding) bool { return f.Path() == file })
		if slices.Contains(signIns, file) && !given && !named && r.Rules.At(file).Access != sandbox.Hidden {
			r.hide(file, hidden)
		}
	}
}

// replaceSecretSettings is for settings of which a file stays hidden, since it holds a token or
// lies among secrets. Git would stop at that file, so it reads a copy without the tokens instead.
func (r *rights) replaceSecretSettings(person gitdir.Person, settings gitdir.Settings, vars map[string]string) error {
	isHidden := func(file string) bool { return r.Rules.At(file).Access == sandbox.Hidden }
	stopsGit := slices.ContainsFunc(person.Files(settings), func(file string) bool {
		route, own := person.Route(file)
		return own && !person.Writable(route.Target) && isHidden(route.Target) && r.Links[route.Target] != os.DevNull
	})
	if !stopsGit || r.git.cacheDir == "" {
		return nil
	}
	own := settings.Own()
	own.List = slices.DeleteFunc(own.List, func(s gitdir.Setting) bool { return s.IsSecret() && isHidden(s.File) })
	path, err := keepByContent(r.git.cacheDir, "gitconfig-", own.Text())
	if err != nil {
		return err
	}
	r.Rules[path] = sandbox.Rule{Access: sandbox.Read}
	r.git.settingsCopy, vars["GIT_CONFIG_GLOBAL"] = path, path
	return nil
}

// keepByContent returns the real path of a file with that content. It is named
// after its content and never replaced, since a running job may have rights on it.
func keepByContent(dir, prefix, content string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(rooted.Resolve(dir), fmt.Sprintf("%s%x", prefix, sha256.Sum256([]byte(content))))
	if exists(path) {
		return path, nil
	}
	draft, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if _, err := draft.WriteString(content); err != nil {
		return "", err
	}
	if err := os.Link(draft.Name(), path); err != nil && !os.IsExist(err) {
		return "", err
	}
	return path, nil
}

// couldNotSignIn matches how git reports a remote that wants a password.
var couldNotSignIn = regexp.MustCompile(`could not read Username|Authentication failed|returned error: 40[13]`)

// gitHint says why git could not sign, or sign in.
func (r *rights) gitHint(output string) string {
	if r.git.settingsCopy != "" && couldNotSignIn.MatchString(output) {
		return "The tokens in git's settings were withheld. Set `credentials` to ask for them."
	}
	return r.signingHint(output)
}
