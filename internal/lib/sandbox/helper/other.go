//go:build unix && !linux

package helper

import (
	"io"
	"syscall"
)

// confine has nothing to do: on macOS the order runs sandbox-exec.
func confine(Order) error { return nil }

func endRest(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }

func reportOpens(io.Writer) {}

func serveCopies(Copies) {}
