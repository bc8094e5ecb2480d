// Package exit holds the command line's exit codes, which scripts rely on.
package exit

import (
	"errors"
	"fmt"
)

// A Status ends a command with that code, after it has said all there is to say.
type Status int

// The codes.
const (
	Done          Status = 0
	Failed        Status = 1
	WrongUse      Status = 2
	NeedsApproval Status = 3
	Denied        Status = 4
)

func (s Status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

type coded struct {
	error
	status Status
}

func (c coded) Unwrap() error { return c.error }

// With returns err as the reason for that code.
func With(status Status, err error) error { return coded{err, status} }

// Usage returns err as a wrong use of the command line.
func Usage(err error) error { return With(WrongUse, err) }

// Of returns the code for a command's error, and whether the error has yet to be printed.
func Of(err error) (status Status, unsaid bool) {
	if c, ok := errors.AsType[coded](err); ok {
		return c.status, true
	}
	if err == nil {
		return Done, false
	}
	if status, ok := errors.AsType[Status](err); ok {
		return status, false
	}
	return Failed, true
}
