package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
)

// needs are the credentials of a line's programs that this machine has.
type needs struct {
	paths    []string
	vars     map[string]string
	granted  bool
	findings []policy.Finding // with which the call asks for them

	withoutSSH bool // git was given only what its remotes need, and none is reached by ssh

	registries []string // the package managers that sign in
	withheld   []string // the files and variables with further sign-ins of the line's package managers
}

func (c *call) findNeeds() needs {
	if c.env.Guest {
		return needs{}
	}
	n := needs{vars: c.inherited(c.report.Needs.Env)}
	c.chooseAgent(n.vars)
	paths := slices.Concat(c.report.Needs.Paths, c.gitSignIns())
	for name, value := range n.vars {
		// A variable such as SSH_AUTH_SOCK or KUBECONFIG is useless without what it names.
		for _, path := range filepath.SplitList(strings.TrimPrefix(value, "unix://")) {
			if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && (!info.IsDir() || strings.Contains(name, "CONFIG")) {
				paths = append(paths, filepath.Clean(path))
			}
		}
	}
	slices.Sort(paths)
	n.paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !exists(path) })

	publishes, private := c.has(policy.Publish), c.addRegistries(&n)
	runsCode := !c.report.Known || len(n.paths)+len(n.vars) > 0 && c.runsHook()
	n.granted = c.wide() || !runsCode && !c.mayRead(n.paths)
	// A line that publishes, or installs private packages, would fail without them, so its one card asks for both.
	asks := c.Credentials || private || publishes && runsCode
	if runsCode && !n.granted && !asks {
		asks = c.keepRemotesSignIns(&n)
	}
	if n.granted || !asks {
		return n
	}
	n.granted = true
	for _, path := range n.paths {
		n.findings = append(n.findings, policy.Finding{
			Class: policy.Secret, Action: policy.Read, Target: path, How: policy.ToSignIn, Outside: true,
			Text: "signs in with " + c.short(path),
		})
	}
	for _, name := range sortedKeys(n.vars) {
		n.findings = append(n.findings, policy.Finding{
			Class: policy.Secret, Action: policy.Run, Target: "use $" + name, Text: "gets the variable " + name,
		})
	}
	return n
}

// mayRead reports whether the line could read one of the paths without naming
// it, by walking a folder above it or through an operand known only at run time.
func (c *call) mayRead(paths []string) bool {
	return slices.ContainsFunc(c.report.Findings, func(f policy.Finding) bool {
		return f.Action == policy.Read && slices.ContainsFunc(paths, func(path string) bool {
			return f.Unknown || f.Class != policy.Secret && sandbox.Within(rooted.Resolve(path), f.Path())
		})
	})
}
