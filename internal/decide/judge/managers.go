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

func (l *line) noteManager(program string, c *call) {
	manager, ok := programs.FindManager(program)
	if !ok || l.away {
		return
	}
	words := strings.Fields(c.name)[1:]
	for _, operand := range c.operands[:min(len(c.operands), 2)] {
		words = append(words, operand.text)
	}
	use := ManagerCall{Publishes: !c.dry && (c.Class == policy.Publish || c.Class == policy.Irreversible && c.Needs != nil)}
	use.Tool, _, _ = strings.Cut(manager.Programs, " ")
	use.Installs = programs.Lists(manager.Installs, first(words, "_")) ||
		len(words) > 1 && programs.Lists(manager.Installs, words[0]+"_"+words[1])
	use.Installs = use.Installs && !c.has("--no-index")
	use.Builds = use.Tool == "cargo" && programs.Lists(programs.CargoBuilds, first(words, "_")) && !c.has("--offline --frozen")
	if use.Installs {
		l.installs++
	}
	use.Prepares = programs.Lists("npm pnpm yarn", use.Tool) && !c.dry && !c.has("--ignore-scripts -g --global") &&
		slices.Contains([]string{"", "install", "i", "ci", "clean-install", "run prepare"}, strings.Join(words, " ")) &&
		(use.Installs || len(words) > 0)
	if !strings.Contains(l.cwd, unknown) {
		use.Dir = paths.Native(l.cwd)
	}
	if len(l.report.Needs.Managers) < maxManagerCalls && !slices.Contains(l.report.Needs.Managers, use) {
		l.report.Needs.Managers = append(l.report.Needs.Managers, use)
	}
}

// maxManagerCalls bounds the folders whose settings are read for one line.
const maxManagerCalls = 64
