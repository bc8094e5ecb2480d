package sandbox

import (
	"os"
	"path/filepath"
	"slices"
)

// scratchDirs are hidden, but programs count on them, so the namespace tier gives
// each command its own.
var scratchDirs = []string{"/tmp", "/var/tmp"}

func isScratch(path string) bool { return slices.Contains(scratchDirs, path) }

func (p Policy) addSystem() {
	// A read-only mount does not stop a connection to a socket, so their folders go.
	for _, dir := range append([]string{"/dev", "/run", "/var/run", os.Getenv("XDG_RUNTIME_DIR")}, scratchDirs...) {
		if dir, err := filepath.EvalSymlinks(dir); err == nil && filepath.IsAbs(dir) && dir != "/" {
			p.Rules[dir] = Rule{Access: Hidden}
		}
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm"} {
		p.Rules["/dev/"+name] = Rule{Access: Write}
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		p.Links["/dev/"+name] = "/proc/self/fd" + target
	}
	// Looking up hosts and users must keep working, and so must the programs of NixOS.
	for _, path := range []string{
		"/etc/resolv.conf", "/run/nscd/socket", "/var/lib/sss/pipes/nss",
		"/run/systemd/userdb/io.systemd.Multiplexer", "/run/current-system",
	} {
		p.Show(path)
	}
	// In a user namespace root's files belong to nobody, and ssh refuses to include such a file.
	included, _ := filepath.Glob("/etc/ssh/ssh_config.d/*.conf")
	for _, path := range append(included, "/etc/crypto-policies/back-ends/openssh.config") {
		if content, err := os.ReadFile(path); err == nil {
			if target, err := filepath.EvalSymlinks(path); err == nil {
				p.Overlays[target] = string(content)
			}
		}
	}
}

// kernelLimits names what this kernel's Landlock is too old for.
func kernelLimits(t Tier) []string {
	var limits []string
	add := func(lacking bool, limit string) {
		if lacking {
			limits = append(limits, limit)
		}
	}
	abi := landlockABI()
	if t == Namespaces {
		add(abi < abiScopes, "On this kernel a command can connect to abstract sockets, such as an X server's, while the network is on.")
		add(abi < abiSockets, "On this kernel a command can connect to sockets that lie in a folder that it can read.")
		return limits
	}
	add(abi < abiTruncate, "On this kernel a command can empty any of your files.")
	add(abi < abiScopes, "On this kernel a command can signal your other processes, Remit included.")
	add(abi < abiSockets, "On this kernel a command can connect to your sockets. "+
		"Through those of Docker or the desktop session it can leave the sandbox.")
	return append(limits, "Turning the network off also turns off loopback.")
}
