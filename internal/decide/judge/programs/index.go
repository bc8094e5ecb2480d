package programs

import (
	"cmp"
	"strings"
	"sync"
)

// The rules. Package judge maps each to its function, in rule.go.
const (
	Alias        Rule = "alias"
	Awk          Rule = "awk"
	Cd           Rule = "cd"
	Checkout     Rule = "checkout"
	Chmod        Rule = "chmod"
	CmdExe       Rule = "cmd"
	Compress     Rule = "compress"
	Download     Rule = "download"
	Echo         Rule = "echo"
	Fd           Rule = "fd"
	FindFiles    Rule = "find"
	GitClean     Rule = "git clean"
	GitConfig    Rule = "git config"
	HTTPie       Rule = "httpie"
	Kill         Rule = "kill"
	Ls           Rule = "ls"
	SetAlias     Rule = "set alias"
	Link         Rule = "link"
	PathOf       Rule = "path of"
	PowerShell   Rule = "powershell"
	Printf       Rule = "printf"
	ProcessIDs   Rule = "process ids"
	ReadLine     Rule = "read"
	Sed          Rule = "sed"
	Sh           Rule = "sh"
	Socat        Rule = "socat"
	Tar          Rule = "tar"
	Test         Rule = "test"
	TLSClient    Rule = "tls client"
	Variables    Rule = "variables"
	Children     Rule = "children"
	Items        Rule = "items"
	StartProcess Rule = "start process"
	Xargs        Rule = "xargs"
)

// Families returns the tables that apply in every shell.
func Families() [][]Row {
	return [][]Row{
		shell, wrappers, files, texts, archives, versionControl, forges, languages, packages,
		network, systems, services, disks, containers, cloud, databases, windowsTools, remit,
	}
}

var (
	cmdletIndex = sync.OnceValue(func() map[string]*Row { return indexOf(cmdlets) })
	cmdIndex    = sync.OnceValue(func() map[string]*Row { return indexOf(cmdBuiltins) })
)

// FindCmdlet returns the row of a name that means something of its own in PowerShell, or nil.
func FindCmdlet(name string) *Row { return cmdletIndex()[name] }

// FindCmdBuiltin returns the row of a name that means something of its own in cmd, or nil.
func FindCmdBuiltin(name string) *Row { return cmdIndex()[name] }

// PythonTools lists the modules that, after python -m, are the program of the same name.
const PythonTools = "pip pipx uv poetry pipenv pdm hatch flit twine venv virtualenv pytest unittest django alembic mkdocs base64 gzip"

// synonyms gives one name to each act, so that a remembered decision covers all its spellings.
var synonyms = map[string]string{
	"pip3": "pip", "python3": "python", "gsed": "sed", "gtar": "tar", "bsdtar": "tar", "hub": "git", "oc": "kubectl",
	"tofu": "terraform", "flyctl": "fly", "https": "http", "xh": "http", "xhs": "http", "pub": "publish", "send-pack": "push",
	"gl": "pwd", "get-location": "pwd", "push-location": "pushd", "md": "mkdir",
}

// Usual returns the usual name of a program or subcommand.
func Usual(name string) string { return cmp.Or(synonyms[name], name) }

// Variable returns Code for an environment variable that programs run as shell
// code, Script for one that makes them load other code, and else Data.
func Variable(name string) Role {
	switch {
	case Lists(`GIT_SSH_COMMAND GIT_SSH *EDITOR VISUAL *PAGER *_ASKPASS GIT_EXTERNAL_DIFF GIT_PROXY_COMMAND
		PROMPT_COMMAND RSYNC_RSH BROWSER`, name):
		return Code
	case Lists(`PATH HOME ENV BASH_ENV SHELLOPTS PS4 LD_* DYLD_* GIT_CONFIG* GIT_EXEC_PATH GIT_TEMPLATE_DIR GIT_DIR
		XDG_CONFIG_HOME NODE_OPTIONS PYTHON* PERL5* RUBYOPT LESSOPEN KUBECONFIG AWS_CONFIG_FILE DOCKER_CONFIG
		GH_CONFIG_DIR npm_config_* NPM_CONFIG_*`, name):
		return Script
	}
	return Data
}

// HoldsCode reports whether a setting of git or ssh names something to run.
func HoldsCode(key string) bool {
	return Lists(`alias.* pager.* filter.* include* *.hookspath *.fsmonitor *command *.cmd *.editor *.pager *.askpass *.helper *.program
		*.external *.textconv *.driver *.gitproxy *.uploadpack *.receivepack *.templatedir`, strings.ToLower(key))
}

// SystemProcesses lists the processes that a machine cannot do without.
const SystemProcesses = `init systemd* launchd sshd dockerd containerd dbus-daemon cron crond networkmanager xorg gdm
	windowserver loginwindow lsass* csrss* winlogon* wininit* svchost* smss* services.exe`
