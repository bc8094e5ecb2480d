package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// remotes returns the addresses that a command talks to, as far as they are known before it runs.
func (g gitCommand) remotes(person gitdir.Person) []gitdir.Address {
	var urls []string
	switch {
	case g.Is("push"):
		urls, _ = g.repo.PushURLs(person, g.operand(0)) // none, if it cannot tell
	case g.Is("fetch pull") && g.Has("--all --multiple"), g.Is("remote") && g.does("show update prune"),
		g.Is("submodule") && g.operand(0) == "update":
		for _, remote := range g.settings.Remotes() {
			urls = append(urls, g.repo.FetchURL(g.settings, remote))
		}
	case g.Is("fetch pull ls-remote clone"):
		urls = []string{g.repo.FetchURL(g.settings, g.operand(0))}
	}
	var addresses []gitdir.Address
	for _, url := range urls {
		addresses = append(addresses, gitdir.ParseAddress(url))
	}
	return addresses
}

// diskRemotes returns a finding for each repository outside the workspace that the line pushes to, or
// that it fetches from and could not see. The words of the line do not show these, so they would stay closed.
func (c *call) diskRemotes(person gitdir.Person, commands []gitCommand, how string) []policy.Finding {
	hiddenPlaces := []string{rooted.Resolve(person.Home), rooted.Resolve(os.TempDir()), tmp}
	var findings []policy.Finding
	for _, g := range commands {
		for _, address := range g.remotes(person) {
			dir := g.gitDirAt(person.Expand(address.Path))
			if dir == "" || g.Is("clone") {
				continue
			}
			action, verb := policy.Read, "fetches from "
			if g.Is("push") {
				action, verb = policy.Write, "pushes into "
			}
			f := judge.New(c.env.Scope).Path(action, dir)
			f.How, f.Text = how, verb+c.short(dir)
			if f.Outside && (action == policy.Write || withinAny(f.Path(), hiddenPlaces)) && !slices.Contains(findings, f) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// gitDirAt returns the git folder that a remote's path stands for, or nothing if there is none.
func (g gitCommand) gitDirAt(path string) string {
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(g.repo.Top, path)
	}
	path = filepath.Clean(path)
	for _, dir := range []string{filepath.Join(path, ".git"), path, path + ".git"} {
		if gitdir.IsGitDir(dir) {
			return dir
		}
	}
	return ""
}

// openDiskRemotes grants those findings. A push has no need to change what the remote runs.
func (r *rights) openDiskRemotes() error {
	for _, f := range r.git.diskRemotes {
		if err := r.allow(f, ""); err != nil {
			return err
		}
		for _, name := range []string{"hooks", "config"} {
			if path := filepath.Join(f.Path(), name); r.Rules.At(path).Access == sandbox.Write {
				r.Rules[path] = guarded
			}
		}
	}
	return nil
}

// keepRemotesSignIns is for a line that runs project code. If its git commands talk to remotes for which the person has
// sign-ins, it drops all others from the needs and reports true, so that the line asks for these before it fails.
func (c *call) keepRemotesSignIns(n *needs) bool {
	person := c.person("")
	var paths, vars []string
	for _, g := range c.gitCommands(person) {
		for _, address := range g.remotes(person) {
			settings := g.settings.For(address)
			paths = append(paths, person.SignIns(settings)...)
			helpers := settings.Helpers()
			if address.SSH {
				paths = append(paths, filepath.Join(person.Home, ".ssh"))
				vars = append(vars, agentVariable)
			}
			if slices.ContainsFunc(helpers, func(s gitdir.Setting) bool { return strings.Contains(s.Value, "gh auth") }) {
				paths = append(paths, filepath.Join(person.Home, ".config", "gh"))
				vars = append(vars, "GH_TOKEN", "GITHUB_TOKEN")
			}
			paths = append(paths, passwordFiles(person.Home, address.Host)...)
		}
	}
	paths = slices.DeleteFunc(slices.Clone(n.paths), func(path string) bool {
		return !slices.Contains(paths, path) && (path != n.vars[agentVariable] || !slices.Contains(vars, agentVariable))
	})
	kept := map[string]string{}
	for _, name := range vars {
		if value, set := n.vars[name]; set {
			kept[name] = value
		}
	}
	if len(paths)+len(kept) == 0 {
		return false
	}
	n.paths, n.vars, n.withoutSSH = paths, kept, !slices.Contains(vars, agentVariable)
	return true
}

// passwordFiles returns the usual files that hold a password for a host. It compares
// only whole hosts, since whether a card comes must tell nothing of a password.
func passwordFiles(home, host string) []string {
	if host == "" {
		return nil
	}
	var files []string
	for _, file := range usualStores(home) {
		lines := strings.Fields(rooted.SmallFile(rooted.Resolve(file)))
		if slices.ContainsFunc(lines, func(line string) bool { return gitdir.HostOf(line) == host }) {
			files = append(files, file)
		}
	}
	netrc := filepath.Join(home, ".netrc")
	machine, _, _ := strings.Cut(host, ":")
	words := strings.Fields(rooted.SmallFile(rooted.Resolve(netrc)))
	for i := 1; i < len(words); i++ {
		if words[i-1] == "machine" && strings.EqualFold(words[i], machine) {
			return append(files, netrc)
		}
	}
	return files
}
