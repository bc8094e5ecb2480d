package shell

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/builtin/shell/managers"
)

// managerSettings returns the package managers' settings, as they were when the call first needed them.
func (c *call) managerSettings() *managers.Settings {
	if c.settings == nil {
		c.settings = c.readSettings(nil)
	}
	return c.settings
}

// readSettings reads the settings that apply where the line runs, and in further folders of the workspace.
func (c *call) readSettings(folders []string) *managers.Settings {
	place := managers.Place{
		Home: c.env.Scope.Home, Roots: c.realRoots(), Node: nodePrefix(c.env.Scope.Shell.Get("PATH")),
		Server: c.inherited([]string{"*"}), Given: c.inherited(inheritedVars),
	}
	place.Given["HOME"] = place.Home
	for _, v := range c.env.Vars {
		place.Given[v.Name] = v.Value
	}
	for _, use := range c.report.Needs.Managers {
		folders = append(folders, cmp.Or(use.Dir, c.env.Scope.Dir))
	}
	for _, folder := range slices.Concat(folders, place.Roots, []string{c.env.Scope.Dir}) {
		folder = rooted.Resolve(folder)
		if withinAny(folder, place.Roots) {
			place.Folders = append(place.Folders, folder)
		}
	}
	return managers.Read(place)
}

// runsManager reports whether the line runs that package manager.
func (c *call) runsManager(name string) bool {
	return slices.ContainsFunc(c.report.Needs.Managers, func(use judge.ManagerCall) bool { return use.Tool == name })
}

// addRegistries adds the sign-ins of the package managers that would fail without them, or
// for which the call asks. It reports whether there are any.
func (c *call) addRegistries(n *signIns) bool {
	for _, use := range c.report.Needs.Managers {
		all := c.managerSettings().SignIns(use.Tool)
		var wanted managers.SignIns
		dir := rooted.Resolve(cmp.Or(use.Dir, c.env.Scope.Dir))
		switch {
		case c.unrestricted() || c.Credentials || use.Publishes:
			wanted = all
		case use.Installs && runtime.GOOS == "darwin" && len(all.Paths) > 0: // with no copies, the settings would be lost too
			wanted = all
		case use.Installs, use.Builds && c.managerSettings().LacksCrates(dir, c.crates()):
			wanted = c.managerSettings().ForInstall(use.Tool, dir, c.Command, npmRegistry)
		}
		if !wanted.IsEmpty() {
			n.paths = append(n.paths, wanted.Paths...)
			n.registries = append(n.registries, use.Tool)
			maps.Copy(n.vars, wanted.Vars)
		}
		given := signInNames(wanted.Paths, wanted.Vars)
		for _, name := range signInNames(all.Paths, all.Vars) {
			if !slices.Contains(given, name) {
				n.withheld = append(n.withheld, name)
			}
		}
	}
	n.paths = sortedSet(n.paths)
	return len(n.registries) > 0
}

// crates returns the folder in which the line's Cargo keeps what it has fetched.
func (c *call) crates() string {
	if c.cache == "" {
		return c.cargoHome()
	}
	return filepath.Join(c.cache, cacheVars["CARGO_HOME"])
}

// registryRefusal matches how the package managers report a registry that wants a sign-in. Some registries answer 404 then.
var registryRefusal = regexp.MustCompile(
	`\bE40[134]\b|ENEEDAUTH|npm login|ERR_PNPM_FETCH_40[134]|YN00(33|35|41)|(?i:40[13]:? \(?(unauthorized|forbidden))|` +
		`Couldn't find package|No matching distribution|not found in the package registry|no token found|authenticated registries require`)

// The tools are asked for their default registries, since a distribution may have changed those.
var (
	npmRegistry = askOnce(nil, "npm", "config", "get", "registry",
		"--userconfig", os.DevNull, "--globalconfig", filepath.Join(os.DevNull, "none"), "--logs-max=0", "--no-update-notifier")
	goProxy = askOnce([]string{"GOENV=off", "GOTOOLCHAIN=local"}, "go", "env", "GOPROXY")
)

// askOnce returns a function that runs one of the person's programs until it has an answer.
// The program runs in no project and with none of their settings, so nothing that a command wrote has a say.
func askOnce(env []string, program string, args ...string) func() string {
	var mu sync.Mutex
	var answer string
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		if answer != "" {
			return answer
		}
		ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir = string(filepath.Separator)
		cmd.Env = slices.Concat(environ(pick(nil, append(slices.Clip(inheritedVars), "HOME"))), env)
		cmd.WaitDelay = time.Second
		out, err := cmd.Output()
		if err != nil {
			slog.DebugContext(ctx, "a tool did not tell its default registry", "program", program, "error", err)
			return ""
		}
		answer = strings.TrimSpace(string(out))
		return answer
	}
}

// showManagerSettings hides the settings files that hold secrets. A line that may run a package
// manager reads copies without the secrets in their place, and the other files as they are.
func (r *rights) showManagerSettings() {
	settings := r.managerSettings()
	if nested := r.nestedSettings(); len(nested) > 0 {
		settings = r.readSettings(nested)
	}
	for _, f := range settings.Files {
		r.showSettingsFile(f)
	}
	for _, path := range settings.Certificates() {
		isHidden := r.isHidden(path) || r.isHidden(rooted.Resolve(path))
		if isHidden && !r.env.NotAdmin && !withinAny(path, r.roots) && onlyCertificates(rooted.SmallFile(path)) {
			r.Show(path)
		}
	}
}

func (r *rights) showSettingsFile(f managers.File) {
	if !f.Secret { // such as an .npmrc that only refers to a variable
		r.tracked = slices.DeleteFunc(r.tracked, func(path string) bool { return path == f.Target })
	}
	if r.opened(f) {
		return
	}
	offered := !r.report.Known && r.mayOffer(f)
	if !f.Secret {
		if offered && r.isHidden(f.Target) {
			r.Rules[f.Target] = sandbox.Rule{Access: sandbox.Read, Soft: f.Project}
			r.link(f.Path, f.Target)
		}
		return
	}
	if f.Project && (r.report.Known || !r.tier.Masks() || r.shell.scanner.Committed(f.Target)) {
		return // the rules for any file in the workspace apply
	}
	r.Rules[f.Target] = sandbox.Rule{Access: sandbox.Hidden, Soft: f.Project}
	if offered && f.HasCopy {
		r.Copies = append(r.Copies, sandbox.Copy{Path: f.Path, Target: f.Target, Content: f.Copy})
		r.link(f.Path, f.Target)
	}
}

func onlyCertificates(content string) bool {
	return strings.Contains(content, "BEGIN CERTIFICATE") && !strings.Contains(content, "PRIVATE KEY")
}

// nestedSettings returns the folders in which an .npmrc was taken for a secret by its name. A script may run npm there.
func (r *rights) nestedSettings() []string {
	var folders []string
	for _, path := range slices.Concat(r.secrets, r.tracked) {
		if dir := filepath.Dir(path); filepath.Base(path) == ".npmrc" && !slices.Contains(r.roots, dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// opened reports whether the gate has let the call have a file with its secrets.
func (c *call) opened(f managers.File) bool {
	return c.signsInWith(f.Path) || slices.ContainsFunc(c.findings(), func(finding policy.Finding) bool {
		return finding.Path() == f.Target && finding.Class == policy.Secret && finding.Action != policy.List
	})
}

// mayOffer reports whether nothing but its secrets speaks against showing a file.
func (r *rights) mayOffer(f managers.File) bool {
	leadsToAnother := r.env.Scope.IsSecret(f.Target) && filepath.Base(f.Target) != filepath.Base(f.Path)
	if leadsToAnother || withinAny(f.Target, r.env.Rejected) || r.isRemits(f.Target) {
		return false
	}
	switch {
	case f.Project:
		return true
	case withinAny(f.Target, r.env.Scope.Hidden):
		return false
	}
	return !r.env.NotAdmin || sandbox.Within(f.Target, "/etc")
}
