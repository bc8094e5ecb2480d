package sandbox

import (
	"fmt"
	"runtime"
	"slices"
)

// A Tier is a way of confining commands.
type Tier string

// The tiers.
const (
	Namespaces Tier = "namespaces"
	Landlock   Tier = "landlock"
	MacOS      Tier = "macos"
	None       Tier = "none"
)

// tiers returns this system's tiers, from the strongest.
func tiers() []Tier {
	switch runtime.GOOS {
	case "linux":
		return []Tier{Namespaces, Landlock, None}
	case "darwin":
		return []Tier{MacOS, None}
	}
	return []Tier{None}
}

func (t Tier) check() error {
	if !slices.Contains(tiers(), t) {
		return fmt.Errorf("%q is not a sandbox tier on %s: use one of %v", t, runtime.GOOS, tiers())
	}
	return nil
}

// Label is the tier's name for people.
func (t Tier) Label() string {
	switch t {
	case Namespaces:
		return "Linux namespaces"
	case Landlock:
		return "Linux, Landlock only"
	case MacOS:
		return "macOS sandbox"
	}
	return "No sandbox"
}

// Masks reports whether the tier keeps soft rules, and so can hide a file inside a writable folder.
func (t Tier) Masks() bool { return t == Namespaces || t == MacOS }

// Limits says what the tier does not protect on this machine.
func (t Tier) Limits() []string {
	const (
		network = "While the network is on, a command can send whatever it can read to any host, and reach services on this machine."
		tracked = "Secrets that are committed to git, or lie in a folder of dependencies, stay readable."
	)
	switch t {
	case Namespaces:
		return append([]string{network, tracked}, kernelLimits(t)...)
	case Landlock:
		return append([]string{
			"Secrets inside the workspace or an allowed folder, such as .env, are readable, and .git/hooks and .git/config are writable.",
			network,
			"A command sees the names of hidden files and the command lines of other processes, " +
				"and can change the modes and times of your files.",
			"Commands share /dev/shm and the terminals in /dev/pts with your other programs.",
			"A command that may create or delete an outside path can write in the whole folder above it. " +
				"Where that folder holds secrets or Remit's data, only a line with no unknown program or project code gets this right, " +
				"and it cannot read them.",
		}, kernelLimits(t)...)
	case MacOS:
		return []string{network, tracked,
			"A process that leaves its process group can outlive its command.",
			"Below the level full, commands cannot use the keychain.",
			"This tier has not been tested on a Mac, beyond the self-test at start.",
		}
	}
	return []string{
		"Commands run with all your rights. A script can read your secrets and Remit's data, write anywhere, " +
			"and use the network even where the workspace turns it off. Only the judge and undo protect you.",
	}
}
