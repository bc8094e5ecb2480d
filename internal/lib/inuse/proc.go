package inuse

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func fromProc() (Writers, error) {
	processes, err := os.ReadDir("/proc")
	if err != nil {
		return Writers{}, fmt.Errorf("listing the processes: %w", err)
	}
	w := Writers{byName: map[string][]writer{}}
	for _, process := range processes {
		if pid, err := strconv.Atoi(process.Name()); err == nil && pid != os.Getpid() {
			w.addProcess(process.Name())
		}
	}
	return w, nil
}

// addProcess ignores errors, which mean that the process or the descriptor has gone, or is another user's.
func (w Writers) addProcess(pid string) {
	dir := filepath.Join("/proc", pid)
	program, _ := os.ReadFile(filepath.Join(dir, "comm"))
	descriptors, _ := os.ReadDir(filepath.Join(dir, "fd"))
	for _, descriptor := range descriptors {
		// A descriptor is a link, whose mode says how its file was opened.
		link := filepath.Join(dir, "fd", descriptor.Name())
		info, err := os.Lstat(link)
		if err != nil || info.Mode()&0o200 == 0 {
			continue
		}
		if name, _ := os.Readlink(link); filepath.IsAbs(name) {
			w.add(name, link, strings.TrimSpace(string(program)), pid)
		}
	}
}
