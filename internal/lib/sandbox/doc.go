// Package sandbox runs a command with limited rights, and leaves no process of it behind.
//
// A Policy (policy.go) says what the command may read and write. A Tier (tier.go) is one way of
// enforcing that, and Probe finds the strongest one that works on this machine. Start reading at Start.
//
// On Unix the program starts itself again as a helper, which confines the command, starts it, and ends
// it when the program goes away. This package makes every decision, and hands the helper an order:
//
//	plan_linux.go       puts the order together, from the following
//	mount_linux.go      the mounts of the namespace tier; temp_linux.go adds its private /tmp
//	landlock_linux.go   Landlock's grants
//	seccomp_linux.go    the filter of system calls
//	copies_linux.go     the copies that stand in for hidden files
//	profile.go          the policy for macOS, in the language of sandbox-exec
package sandbox
