// Package judge turns paths and command lines into findings. It reads the file
// system to resolve links and globs, and never runs or changes anything.
//
// A line is parsed (bash.go, powershell.go, cmd.go) and its words are expanded
// as far as they can be known (expand.go). Each simple command is then matched
// with a row of package programs (command.go), which gives each argument a role
// (role.go). Every path ends up in one function, classify (path.go).
package judge

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/policy"
)

// A Scope is the place where a call would run. Its paths are absolute.
type Scope struct {
	Roots []string // the workspace's folders
	Dir   string   // the working folder
	Home  string   // the user's home folder
	Data  string   // Remit's data folder
	Exe   string   // Remit's own program, if known
	PID   int      // Remit's server, if known
	// Hidden holds the real folders of workspaces that are not the agent's, and Open
	// those of other workspaces that are. The nearest of these and the roots decides.
	Hidden, Open []string
	Temp         Temp
	// Toolchains holds the folders of installed programs that PATH and its kin name, besides the well-known ones.
	Toolchains []string
	// Shell holds the variables from which commands inherit theirs.
	Shell Environment `json:"-"`
}

// A Shell is a command language.
type Shell string

// The shells.
const (
	Bash       Shell = "bash"
	PowerShell Shell = "powershell"
	Cmd        Shell = "cmd"
)

// ParseShell returns the shell with that name.
func ParseShell(name string) (Shell, error) {
	if s := Shell(name); slices.Contains([]Shell{Bash, PowerShell, Cmd}, s) {
		return s, nil
	}
	return "", fmt.Errorf("%q is not a shell: use bash, powershell or cmd", name)
}

// A Judge judges calls in one scope. It may remember what it saw of the file
// system, so make a new one for each call. It is not safe for concurrent use.
type Judge struct {
	gitCode   []string // the files that decide what git runs, once they have been needed
	disk      paths.Disk
	dir, home string
	hooked    map[string]bool // whether a settings file calls Remit
	pid       string
	temp      string   // the conversation's temp folder, if it has one
	installed []string // the scope's toolchains
	inherited Environment
	// Each of these lists a place under its given name and its real one.
	roots, homes, data, exe, hooks []string
	hidden, open, toolchains       []string
}

// New returns a judge for the scope. A root that is the home folder or lies
// above it is no workspace, and is ignored.
func New(scope Scope) *Judge {
	j := &Judge{hooked: map[string]bool{}, installed: scope.Toolchains, inherited: scope.Shell}
	j.homes, j.data, j.exe = j.spellings(scope.Home), j.spellings(scope.Data), j.spellings(scope.Exe)
	for _, root := range scope.Roots {
		if names := j.spellings(root); !slices.ContainsFunc(names, j.holdsHome) {
			j.roots = append(j.roots, names...)
		}
	}
	j.dir, j.home = first(j.spellings(scope.Dir), first(j.roots, unknown)), first(j.homes, unknown)
	for _, home := range j.homes {
		for _, file := range paths.HookFiles {
			j.hooks = append(j.hooks, home+"/"+file)
		}
	}
	for _, folder := range scope.Hidden {
		j.hidden = append(j.hidden, paths.FromNative(folder))
	}
	for _, folder := range scope.Open {
		j.open = append(j.open, paths.FromNative(folder))
	}
	if scope.PID > 0 {
		j.pid = strconv.Itoa(scope.PID)
		j.data = append(j.data, "/proc/"+j.pid)
	}
	j.useTemp(scope)
	return j
}

func (j *Judge) spellings(native string) []string {
	if native == "" {
		return nil
	}
	name := path.Clean(paths.FromNative(native))
	return slices.Compact([]string{name, j.disk.Resolve(name, true)})
}

func first[T any](list []T, otherwise T) T {
	if len(list) == 0 {
		return otherwise
	}
	return list[0]
}

// Path judges one action on one path, as a file tool would do it.
func (j *Judge) Path(action policy.Action, name string) policy.Finding {
	name = paths.FromNative(name)
	if paths.Within(name, "~") {
		name = j.home + name[1:]
	}
	if !path.IsAbs(name) {
		name = j.dir + "/" + name
	}
	if clean := path.Clean(name); paths.IsStream(clean) && action != policy.Remove {
		return policy.Finding{Class: policy.Routine, Action: action, Target: clean, Text: verbs[action] + clean}
	}
	return j.judgeKnownPath(access{action: action}, name)
}

// Command judges a command line. A line that cannot be judged is forbidden.
func (j *Judge) Command(shell Shell, text string) (report Report) {
	// A line cannot pass a known path off as an unknown one. The stand-in is as long, so spans hold.
	text = strings.ReplaceAll(text, unknown, "\uFFFD")
	l := newLine(j, text)
	defer func() {
		j.disk.ForgetPlans()
		if cause := recover(); cause != nil {
			l.refuse(fmt.Sprintf("could not be judged (%v)", cause))
		}
		report = l.finish()
	}()
	if len(text) > MaxBytes {
		l.refuse(tooLong)
		return report
	}
	l.code(shell, text, stream{})
	return report
}

// A Report is what a command line would do.
type Report struct {
	Findings []policy.Finding
	// Needs is what the line's programs use to sign in and to reach their services.
	Needs Needs
	// Known is set when the line runs no unknown program and no project code.
	// Only such a line gets its Needs without asking.
	Known bool
	// Unforeseen is set when it may change files that its findings do not name.
	Unforeseen bool
	// OnlyInstalls is set when all the project code that the line runs is that of package managers' installs.
	OnlyInstalls bool
	// Privileged is set when the line must raise privileges, which no sandbox permits.
	Privileged bool
	// Hosts are those off this machine that the line names to talk to.
	Hosts []string
	// Git lists the line's git commands, in order.
	Git []GitCall
}

// Needs names credentials, sockets and variables.
type Needs struct {
	Paths []string // absolute; they may not exist
	Env   []string // names; a trailing * stands for any ending
	// Managers are the package managers, whose settings say what else they sign in with.
	Managers []ManagerCall
}

// IsSecret reports, by its name alone, whether a clean absolute path is a secret or lies in one.
func (s Scope) IsSecret(name string) bool { return paths.IsSecret(paths.FromNative(name)) }

// Secrets lists the well-known secret files and folders outside the workspace. They may not exist.
func (s Scope) Secrets() []string {
	secrets := paths.Secrets(paths.FromNative(s.Home))
	for i, secret := range secrets {
		secrets[i] = paths.Native(secret)
	}
	return secrets
}
