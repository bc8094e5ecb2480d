//go:build unix

package client

import "syscall"

// detached keeps the terminal's Ctrl-C and hang-up from the server.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
