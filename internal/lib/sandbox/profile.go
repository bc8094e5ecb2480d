package sandbox

import (
	"fmt"
	"strings"
)

// profileStart allows what every program needs, and no service that starts
// programs or hands out secrets: not Launch Services, Apple events or the keychain.
const profileStart = `(version 1)
(deny default)
(allow process-fork process-exec sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-read-metadata)
(allow system-socket)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.FSEvents"))
`

const profileDevices = `(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
`

const profileLoopback = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const profileNetwork = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// profile returns the policy in the language of sandbox-exec, where the last rule
// that matches wins. An operation is denied by the same name that allowed it,
// because a rule for a narrower name would win over a later, wider one.
func profile(p Policy) string {
	rules := Rules{}
	for _, entry := range p.Entries {
		rules[entry] = Rule{Access: Write}
	}
	for path, rule := range p.Rules {
		if _, isEntry := rules[path]; !isEntry || rule.Access == Hidden {
			rules[path] = rule
		}
	}
	var b strings.Builder
	b.WriteString(profileStart)
	for _, path := range rules.paths() {
		const read = "file-read-data file-read-xattr file-map-executable"
		const write = "file-write* network-bind network-outbound"
		access := rules[path].Access
		fmt.Fprintf(&b, "(%s %s (subpath %s))\n", allowIf(access >= Read), read, quote(path))
		fmt.Fprintf(&b, "(%s %s (subpath %s))\n", allowIf(access == Write), write, quote(path))
	}
	// Rules go by name, so renaming a folder above an exception would lift it.
	for _, dir := range rules.pinned() {
		fmt.Fprintf(&b, "(deny file-write-unlink (literal %s))\n", quote(dir))
	}
	b.WriteString(profileDevices)
	if p.Wide {
		b.WriteString("(allow mach-lookup iokit-open)\n")
	}
	if p.NoNetwork {
		b.WriteString(profileLoopback)
	} else {
		b.WriteString(profileNetwork)
	}
	return b.String()
}

func allowIf(allowed bool) string {
	if allowed {
		return "allow"
	}
	return "deny"
}

func quote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}
