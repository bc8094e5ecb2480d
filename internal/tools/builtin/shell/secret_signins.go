package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/policy"
)

// signIns are the credentials that this machine has for a line's programs.
type signIns struct {
	paths    []string
	vars     map[string]string
	granted  bool             // the command gets them, if the gate allows the call
	findings []policy.Finding // with which the call asks for them

	withoutSSH bool // git was given only what its remotes need, and none is reached by ssh

	registries []string // the package managers that sign in
	withheld   []string // the files and variables with further sign-ins of the line's package managers
}

// findSignIns decides what the line signs in with. Programs get their own credentials unasked as long as
// nothing else on the line could read them. Beside project code, the line gets them only by a finding.
func (c *call) findSignIns() signIns {
	if c.env.NotAdmin {
		return signIns{}
	}
	n := c.programsSignIns()
	installsPrivately := c.addRegistries(&n)

	hasAny := len(n.paths)+len(n.vars) > 0
	runsCode := !c.report.Known || hasAny && c.runsHook()
	outOfReach := !runsCode && !c.mayRead(n.paths)
	if c.unrestricted() || outOfReach {
		n.granted = true
		return n
	}

	// A line that publishes, or installs private packages, would fail without them, so its one card asks for both.
	asks := c.Credentials || installsPrivately
	if runsCode && !asks {
		asks = c.has(policy.Publish) || c.keepRemotesSignIns(&n)
	}
	if asks {
		n.granted = true
		n.findings = c.signInFindings(n)
	}
	return n
}

// programsSignIns returns the files and variables that the judge's rows name for the line's programs, and git's own.
func (c *call) programsSignIns() signIns {
	vars := c.inherited(c.report.Needs.Env)
	c.chooseAgent(vars)
	paths := slices.Concat(c.report.Needs.Paths, c.gitSignIns())
	for name, value := range vars {
		// A variable such as SSH_AUTH_SOCK or KUBECONFIG is useless without what it names.
		for _, path := range filepath.SplitList(strings.TrimPrefix(value, "unix://")) {
			info, err := os.Stat(path)
			if err != nil || !filepath.IsAbs(path) {
				continue
			}
			if !info.IsDir() || strings.Contains(name, "CONFIG") {
				paths = append(paths, filepath.Clean(path))
			}
		}
	}
	paths = slices.DeleteFunc(sortedSet(paths), func(path string) bool { return !exists(path) })
	return signIns{paths: paths, vars: vars}
}

func (c *call) signInFindings(n signIns) []policy.Finding {
	var findings []policy.Finding
	for _, path := range n.paths {
		findings = append(findings, policy.Finding{
			Class: policy.Secret, Action: policy.Read, Target: path, How: policy.ToSignIn, Outside: true,
			Text: "signs in with " + c.shortPath(path),
		})
	}
	for _, name := range sortedKeys(n.vars) {
		findings = append(findings, policy.Finding{
			Class: policy.Secret, Action: policy.Run, Target: "use $" + name, Text: "gets the variable " + name,
		})
	}
	return findings
}

// signsInWith reports whether the command gets a file to sign in with.
func (c *call) signsInWith(file string) bool {
	return c.signIns.granted && slices.Contains(c.signIns.paths, file)
}

// signInNames spells files and variables for the model.
func signInNames(paths []string, vars map[string]string) []string {
	names := slices.Clone(paths)
	for _, name := range sortedKeys(vars) {
		names = append(names, "$"+name)
	}
	return names
}
