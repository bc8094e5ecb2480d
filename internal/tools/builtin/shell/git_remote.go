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
	"remit/internal/tools/builtin/shell/gitcmd"
)

// diskRemotes returns a finding for each repository outside the workspace that the line pushes to, or
// that it fetches from and could not see. The words of the line do not show these, so they would stay closed.
func (c *call) diskRemotes(person gitdir.Person, commands []gitcmd.Command, how string) []policy.Finding {
	hiddenPlaces := []string{rooted.Resolve(person.Home), rooted.Resolve(os.TempDir()), tmp}
	var findings []policy.Finding
	for _, g := range commands {
		for _, address := range g.Remotes(person) {
			dir := g.GitDirAt(person.Expand(address.Path))
			if dir == "" || g.Is("clone") {
				continue
			}
			action, verb := policy.Read, "fetches from "
			if g.Is("push") {
				action, verb = policy.Write, "pushes into "
			}
			f := judge.New(c.env.Scope).Path(action, dir)
			f.How, f.Text = how, verb+c.shortPath(dir)
			needsRight := action == policy.Write || withinAny(f.Path(), hiddenPlaces)
			if f.Outside && needsRight && !slices.Contains(findings, f) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// openDiskRemotes grants those findings. The remote's hooks and settings stay read-only, since no push needs to change them.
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

// keepRemotesSignIns is for a line that runs project code. If its git commands talk to remotes
// for which the person has sign-ins, it drops all other sign-ins and reports true.
// The line can then ask for just these, before it fails for lack of them.
func (c *call) keepRemotesSignIns(n *signIns) bool {
	wanted, vars := c.remotesSignIns()
	usesAgent := slices.Contains(vars, agentVariable)
	if usesAgent {
		wanted = append(wanted, n.vars[agentVariable])
	}
	paths := slices.DeleteFunc(slices.Clone(n.paths), func(path string) bool { return !slices.Contains(wanted, path) })
	kept := map[string]string{}
	for _, name := range vars {
		if value, set := n.vars[name]; set {
			kept[name] = value
		}
	}
	if len(paths)+len(kept) == 0 {
		return false
	}
	n.paths = paths
	n.vars = kept
	n.withoutSSH = !usesAgent
	return true
}

// remotesSignIns returns the files and the names of the variables with which git may sign in to the line's remotes.
func (c *call) remotesSignIns() (paths, vars []string) {
	person := c.person("")
	usesGh := func(s gitdir.Setting) bool { return strings.Contains(s.Value, "gh auth") }
	for _, g := range c.gitCommands(person) {
		for _, address := range g.Remotes(person) {
			settings := g.Config.For(address)
			paths = append(paths, person.SignIns(settings)...)
			if address.SSH {
				paths = append(paths, filepath.Join(person.Home, ".ssh"))
				vars = append(vars, agentVariable)
			}
			if slices.ContainsFunc(settings.Helpers(), usesGh) {
				paths = append(paths, filepath.Join(person.Home, ".config", "gh"))
				vars = append(vars, "GH_TOKEN", "GITHUB_TOKEN")
			}
			paths = append(paths, passwordFiles(person.Home, address.Host)...)
		}
	}
	return paths, vars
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
