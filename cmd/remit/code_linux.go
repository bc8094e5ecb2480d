package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapCode lets go of the program's code in memory. Starting has touched nearly all of it, once; what is needed again comes back from the page cache.
func unmapCode() {
	self, _ := os.Executable() // without these, the pages just stay
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		if _, err := fmt.Sscanf(line, "%x-%x r-xp", &from, &to); err == nil && strings.HasSuffix(line, " "+self+"\n") {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTNEED)
		}
	}
}
