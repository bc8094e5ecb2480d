package inuse

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// fromLsof is for macOS, which has no /proc and always has lsof.
func fromLsof(ctx context.Context) (Writers, error) {
	// Each field is a letter and a value, ended by a NUL: the process, its command, and each file's access and name.
	out, err := exec.CommandContext(ctx, "lsof", "-n", "-P", "-w", "-F0pcan").Output()
	if len(out) == 0 { // it also fails if it could not look into some process
		return Writers{}, fmt.Errorf("asking lsof for the open files: %w", err)
	}
	w := Writers{byName: map[string][]writer{}}
	var pid, program, access string
	for field := range strings.SplitSeq(string(out), "\x00") {
		field = strings.TrimPrefix(field, "\n")
		if field == "" {
			continue
		}
		value := field[1:]
		switch field[0] {
		case 'p':
			pid = value
		case 'c':
			program = value
		case 'a':
			access = value
		case 'n':
			writes := access == "w" || access == "u"
			if writes && pid != strconv.Itoa(os.Getpid()) {
				w.add(value, value, program, pid)
			}
			access = ""
		}
	}
	return w, nil
}
