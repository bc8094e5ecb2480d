package helper

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// killLeftovers kills what the command left. The helper inherits every orphan, so it
// only ever signals its own children, whose ids cannot have been reused.
func killLeftovers(int) {
	self := os.Getpid()
	if self == 1 {
		return // the kernel ends a PID namespace with its first process
	}
	for deadline := time.Now().Add(Grace); time.Now().Before(deadline); {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid == 0 { // some are still running
			for _, child := range Children()[self] {
				_ = syscall.Kill(child, syscall.SIGKILL)
			}
			time.Sleep(time.Millisecond)
		}
	}
}

// Children returns the ids of all processes, by their parent's.
func Children() map[int][]int {
	byParent := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // the process may have ended
			parent := parentIn(stat)
			byParent[parent] = append(byParent[parent], pid)
		}
	}
	return byParent
}

// parentIn reads "PID (NAME) STATE PARENT …", where the name may hold anything.
func parentIn(stat []byte) int {
	for i, b := range slices.Backward(stat) {
		if b == ')' {
			rest := stat[min(i+len(") S "), len(stat)):]
			parent, _ := strconv.Atoi(string(rest[:max(slices.Index(rest, ' '), 0)]))
			return parent
		}
	}
	return 0
}
