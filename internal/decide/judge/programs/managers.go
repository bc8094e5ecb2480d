package programs

// A Manager is a package manager whose settings the sandbox knows.
type Manager struct {
	// Programs lists the names under which it runs, its own first.
	Programs string
	// Installs lists the commands whose purpose is to fetch packages, with _ between their words, or alone for none.
	// Others may fetch too, but run project code more often than they need to sign in.
	Installs string
}

const nodeInstalls = "install i add ci update up upgrade uninstall remove rm un r dedupe outdated view info"

var managers = []Manager{
	{"npm npx cnpm bun bunx", nodeInstalls + " it install-test clean-install audit_fix"},
	{"pnpm pnpx", nodeInstalls + " fetch"},
	{"yarn", nodeInstalls + " _ workspaces_focus global_add"},
	{"pip", "install download wheel index"},
	{"uv uvx", "sync add remove lock pip_install pip_compile pip_sync tool_install"},
	{"go", "get install mod_download mod_tidy mod_vendor"},
	{"cargo", "add search info fetch install update vendor generate-lockfile"},
	{"maven mvn mvnw", "install clean_install dependency:*"},
}

// CargoBuilds lists Cargo's commands that first fetch whatever crates they lack.
const CargoBuilds = "build b check c test t run r bench doc d clippy fix tree metadata nextest"

// FindManager returns the package manager that a program belongs to.
func FindManager(program string) (Manager, bool) {
	for _, m := range managers {
		if Lists(m.Programs, program) || Lists(m.Programs, withoutVersion(program)) {
			return m, true
		}
	}
	return Manager{}, false
}
