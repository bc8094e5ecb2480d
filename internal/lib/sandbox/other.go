//go:build !linux

package sandbox

// Protect does nothing here: only Linux has the switch.
func Protect() error { return nil }

func kernelLimits(Tier) []string { return nil }
