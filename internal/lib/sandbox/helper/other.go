//go:build unix && !linux

package helper

import (
	"io"
	"syscall"
)

// A confinement holds nothing outside Linux.
type confinement struct{}

// confine has nothing to do: on macOS the order runs sandbox-exec.
func confine(Order) (confinement, error) { return confinement{}, nil }

func (confinement) reportOpens(io.Writer) {}

func (confinement) serveCopies(Copies) {}

func killLeftovers(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }
