package client

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps the console's Ctrl-C and closing from the server.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
