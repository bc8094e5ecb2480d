package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// A ManagerCall is one use of a package manager.
type ManagerCall struct {
	Tool string // npm, pnpm, yarn, pip, uv, go, cargo or maven
	Dir  string // where it runs, if that is known
	// Installs is set if its purpose is to fetch packages, and Publishes if it changes a registry.
	Installs, Publishes bool
	// Prepares is set if it runs the install scripts of the project's own package.json.
	Prepares bool
	// Builds is set if Cargo will first fetch whatever crates it lacks.
	Builds bool
}

// noteManager records a use of a package manager, so that the sandbox can give it its registries and its cache.
func (l *line) noteManager(program string, c *call) {
	manager, ok := programs.FindManager(program)
	if !ok || l.onOtherMachine {
		return
	}
	words := strings.Fields(c.name)[1:]
	for _, operand := range atMost(c.operands, 2) {
		words = append(words, operand.text)
	}

	var use ManagerCall
	use.Tool, _, _ = strings.Cut(manager.Programs, " ")
	use.Installs = isInstall(manager.Installs, words) && !c.hasFlag("--no-index")
	use.Publishes = c.changesRegistry()
	use.Prepares = programs.Lists("npm pnpm yarn", use.Tool) && c.runsOwnScripts(words, use.Installs)
	use.Builds = use.Tool == "cargo" && programs.Lists(programs.CargoBuilds, firstOr(words, "_")) && !c.hasFlag("--offline --frozen")
	if use.Installs {
		l.installs++
	}
	if !strings.Contains(l.cwd, unknown) {
		use.Dir = paths.Native(l.cwd)
	}
	if len(l.report.Needs.Managers) < maxManagerCalls && !slices.Contains(l.report.Needs.Managers, use) {
		l.report.Needs.Managers = append(l.report.Needs.Managers, use)
	}
}

// isInstall reports whether a list names the first one or two words. In the list, _ joins two words, or stands for none.
func isInstall(installs string, words []string) bool {
	if programs.Lists(installs, firstOr(words, "_")) {
		return true
	}
	return len(words) > 1 && programs.Lists(installs, words[0]+"_"+words[1])
}

// changesRegistry reports whether a package manager publishes, or signs in to destroy something, as npm unpublish does.
func (c *call) changesRegistry() bool {
	unpublishes := c.Class == policy.Irreversible && c.Needs != nil
	return !c.dry && (c.Class == policy.Publish || unpublishes)
}

// runsOwnScripts reports whether npm or its kin runs the install scripts of the project's own package.json.
func (c *call) runsOwnScripts(words []string, installs bool) bool {
	if c.dry || c.hasFlag("--ignore-scripts -g --global") {
		return false
	}
	if len(words) == 0 {
		return installs // yarn alone installs, and npm alone does not
	}
	return slices.Contains([]string{"", "install", "i", "ci", "clean-install", "run prepare"}, strings.Join(words, " "))
}

// maxManagerCalls bounds the folders whose settings are read for one line.
const maxManagerCalls = 64
