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

	// machineRoot becomes the judge's paths.Disk.Root. Only tests set it.
	machineRoot string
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
	disk paths.Disk
	env  Environment
	dir  string // the working folder
	home string
	temp string // the conversation's temp folder, if it has one
	pid  string // of Remit's server, if known

	// Each of these lists its places under their given names and their real ones.
	roots []string // the workspace
	homes []string // the home folder
	data  []string // Remit's data folder, and its process in /proc
	exe   []string // Remit's program
	hooks []string // the files that tell coding agents to call Remit

	hidden, open, scopeToolchains []string // as in Scope

	// These are filled in when they are first needed, which most calls never do.
	toolchains []string        // the scope's and the well-known ones
	gitCode    []string        // the files that decide what git runs
	hooked     map[string]bool // whether a settings file calls Remit
}

// New returns a judge for the scope. A root that is the home folder or lies
// above it is no workspace, and is ignored.
func New(scope Scope) *Judge {
	j := &Judge{
		disk:            paths.Disk{Root: scope.machineRoot},
		env:             scope.Shell,
		hidden:          fromNative(scope.Hidden),
		open:            fromNative(scope.Open),
		scopeToolchains: scope.Toolchains,
		hooked:          map[string]bool{},
	}
	j.homes = j.givenAndReal(scope.Home)
	j.home = firstOr(j.homes, unknown)
	for _, root := range scope.Roots {
		if names := j.givenAndReal(root); !slices.ContainsFunc(names, j.holdsHome) {
			j.roots = append(j.roots, names...)
		}
	}
	j.dir = firstOr(j.givenAndReal(scope.Dir), firstOr(j.roots, unknown))

	j.data = j.givenAndReal(scope.Data)
	j.exe = j.givenAndReal(scope.Exe)
	for _, home := range j.homes {
		for _, file := range paths.HookFiles {
			j.hooks = append(j.hooks, home+"/"+file)
		}
	}
	if scope.PID > 0 {
		j.pid = strconv.Itoa(scope.PID)
		j.data = append(j.data, "/proc/"+j.pid)
	}

	j.useTemp(scope)
	return j
}

func fromNative(natives []string) []string {
	var names []string
	for _, native := range natives {
		names = append(names, paths.FromNative(native))
	}
	return names
}

// givenAndReal returns a path's clean name and, if a link leads elsewhere, its real one.
func (j *Judge) givenAndReal(native string) []string {
	if native == "" {
		return nil
	}
	name := path.Clean(paths.FromNative(native))
	return slices.Compact([]string{name, j.disk.Resolve(name, true)})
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
func (j *Judge) Command(shell Shell, text string) Report {
	defer j.disk.ForgetPlans()

	// A line must not pass a known path off as an unknown one. The stand-in has as many bytes, so spans stay right.
	l := newLine(j, strings.ReplaceAll(text, unknown, "\uFFFD"))
	l.judgeOrRefuse(shell)
	return l.finish()
}

// judgeOrRefuse judges the whole line. A panic, here or in the parser, refuses the line and lets nothing through.
func (l *line) judgeOrRefuse(shell Shell) {
	defer func() {
		if cause := recover(); cause != nil {
			l.refuse(fmt.Sprintf("could not be judged (%v)", cause))
		}
	}()
	if len(l.text) > MaxBytes {
		l.refuse(tooLong)
		return
	}
	l.judgeCode(shell, l.text, stream{})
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
