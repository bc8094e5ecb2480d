//go:build !unix

package signer

import "errors"

// makePipe is never reached where there is no sandbox, since git then signs by itself.
func makePipe(string) error { return errors.ErrUnsupported }
