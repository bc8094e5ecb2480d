package paths

import (
	"path"
	"slices"
	"strings"
)

var (
	scriptEndings = set(".sh .bash .zsh .ksh .fish .bat .cmd .ps1 .psm1 .dockerfile")
	scriptNames   = set("dockerfile containerfile .envrc")
	// A name that starts like a Dockerfile and has one of these endings is about one.
	proseEndings = set(".md .txt .rst .html .go .py .js .ts .rs .rb .java .json .dockerignore")
	// hookPlaces are where git and the desktop look for something to run.
	hookPlaces = []string{
		"/.git/hooks", "/.git/config", "/.git/config.worktree", "/.githooks", "/.husky",
		"/.config/autostart", "/.config/systemd", "/library/launchagents",
	}
	agentSettings = []string{
		"/.claude/settings.json", "/.claude/settings.local.json", "/.claude/hooks", "/.mcp.json", "/.codex", "/.gemini/settings.json",
		"/.cursor/hooks.json", "/.cursor/mcp.json", "/.cursor/cli.json", "/.cursor/hooks", "/.vscode/mcp.json", "/.aider.conf.yml",
		"/.claude/agents", "/.claude/commands", "/.claude/skills", // each can hold hooks and commands
		"/opencode.json", "/opencode.jsonc", "/.opencode", "/.claude.json", "/.gemini/trustedfolders.json",
	}
)

// HookFiles are the places in a home folder where coding agents are told to call Remit.
var HookFiles = []string{
	".claude/settings.json", ".codex/hooks.json", ".codex/config.toml", ".gemini/settings.json", ".cursor/hooks.json",
	".config/opencode/plugin", ".config/opencode/plugins",
}

// IsScript reports whether a clean path is run later by a shell, git, a container tool or a coding agent.
func IsScript(name string) bool {
	name = strings.ToLower(name)
	base := path.Base(name)
	ending := path.Ext(base)
	stem, _, _ := strings.Cut(base, ".")
	switch {
	case scriptEndings[ending] || scriptNames[base]:
		return true
	case strings.HasPrefix(stem, "dockerfile") || stem == "containerfile":
		return !proseEndings[ending] && !strings.HasPrefix(stem, "dockerfiles")
	case stem == "compose" || strings.HasPrefix(stem, "docker-compose") || stem == "podman-compose":
		return ending == ".yml" || ending == ".yaml"
	case strings.Contains(name, "/.git/modules/") && (base == "config" || strings.Contains(name, "/hooks/")):
		return true
	}
	return holdsAny(name, hookPlaces) || holdsAny(name, agentSettings)
}

// IsAgentSettings reports whether a clean path may configure a coding agent. Its
// name is enough, since a variable or a link can put the settings in any folder.
func IsAgentSettings(name string) bool {
	name = strings.ToLower(name)
	base := path.Base(name)
	if base == "remit.js" || strings.HasSuffix(base, "settings.json") || strings.HasSuffix(base, "hooks.json") {
		return true
	}
	return holdsAny(name, agentSettings)
}

// holdsAny reports whether one of the parts is the path's end, or a folder on its way.
func holdsAny(name string, parts []string) bool {
	asFolder := name + "/"
	return slices.ContainsFunc(parts, func(part string) bool {
		return strings.Contains(name, part) && strings.Contains(asFolder, part+"/") // the first test spares a copy
	})
}

var (
	systemTops   = set("etc usr bin sbin lib lib32 lib64 libx32 boot efi sys proc dev system library snap nix")
	systemOthers = []string{
		"/var/spool/cron", "/var/at", "/var/db", "/var/lib/dpkg", "/var/lib/apt", "/var/lib/rpm", "/var/lib/pacman",
		"/var/lib/systemd", "/run/systemd", "/private/etc", "/private/var/db",
	}
	windowsTops = []string{
		"/windows", "/program files", "/program files (x86)", "/progra~1", "/progra~2", "/programdata",
		"/boot", "/recovery", "/bootmgr",
	}
)

// IsSystem reports whether a clean path lies in a system folder.
func IsSystem(name string) bool {
	name = strings.ToLower(name)
	if rest, ok := cutDrive(name); ok {
		return withinAny(rest, windowsTops)
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	if systemTops[top] {
		return !Within(name, "/dev/shm")
	}
	return name == "/var" || name == "/var/lib" || Within(name, "/windows") || withinAny(name, systemOthers)
}

func withinAny(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(name, folder) })
}

var otherTops = set("home users root tmp var opt srv mnt media run data private volumes applications")

// HasUsualTop reports whether an absolute path starts with a folder that many systems have.
func HasUsualTop(name string) bool {
	top, _, _ := strings.Cut(strings.ToLower(name[1:]), "/")
	return systemTops[top] || otherTops[top]
}

// cutDrive removes a Windows drive, also as WSL and Cygwin mount it.
func cutDrive(name string) (rest string, ok bool) {
	if OnDrive(name) {
		return name[3:], true
	}
	for _, mount := range []string{"/mnt/c", "/cygdrive/c", "/c"} {
		if Within(name, mount) {
			return name[len(mount):], true
		}
	}
	return name, false
}

// IsTop reports whether a clean path is the root, a whole drive, the folder of
// all homes, or a Windows home.
func IsTop(name string) bool {
	rest, drive := cutDrive(strings.ToLower(name))
	switch rest {
	case "", "/", "/home", "/users":
		return true
	}
	return drive && path.Dir(rest) == "/users"
}

var streams = set("null zero full random urandom stdin stdout stderr tty")

// IsStream reports whether a clean path is /dev/null or one of its kin, which hold nothing.
func IsStream(name string) bool {
	if device, ok := strings.CutPrefix(name, "/dev/"); ok {
		return streams[device] || path.Dir(device) == "fd" || path.Dir(device) == "pts"
	}
	return strings.HasPrefix(name, "/proc/self/fd/") && path.Dir(name) == "/proc/self/fd"
}

var diskStarts = strings.Fields(`sd hd vd xvd nvme mmcblk md dm- loop nbd rbd zd dasd mtd pmem bcache ada da nvd disk rdisk
	mapper/ block/ zvol/ vg root mem kmem physicaldrive harddisk`)

// IsDisk reports whether a clean path is a disk, a part of one, or the machine's memory.
func IsDisk(name string) bool {
	device, ok := strings.CutPrefix(name, "/dev/")
	if !ok {
		return false
	}
	return hasDrive(device) || slices.ContainsFunc(diskStarts, func(start string) bool { return strings.HasPrefix(device, start) })
}
