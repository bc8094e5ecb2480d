package sandbox

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"remit/internal/lib/sandbox/helper"
)

// A portCache saves looking through all processes while no listener comes or goes.
type portCache struct {
	listeners map[string]int
	ports     []int
}

// Ports returns the TCP ports on which the command listens in this program's
// network. It is not safe for concurrent use.
func (p *Process) Ports() []int {
	now := listeners()
	if maps.Equal(now, p.ports.listeners) {
		return p.ports.ports
	}
	var ports []int
	for _, pid := range descendants(p.helper.Process.Pid) {
		dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
		fds, _ := os.ReadDir(dir) // the process may have ended
		for _, fd := range fds {
			if link, _ := os.Readlink(dir + fd.Name()); now[link] != 0 {
				ports = append(ports, now[link])
			}
		}
	}
	slices.Sort(ports)
	p.ports = portCache{now, slices.Compact(ports)}
	return p.ports.ports
}

// descendants returns the ids of the processes below one.
func descendants(pid int) []int {
	byParent := helper.Children()
	found := byParent[pid]
	for i := 0; i < len(found); i++ {
		parent := found[i]
		found = append(found, byParent[parent]...)
		delete(byParent, parent) // a reused id could otherwise make a circle
	}
	return found
}

// listeners returns the ports of listening sockets, by the name that they have in /proc/PID/fd.
func listeners() map[string]int {
	const address, state, inode = 1, 3, 9 // the columns
	const listening = "0A"
	found := map[string]int{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := os.ReadFile(table)
		for line := range strings.Lines(string(data)) {
			if fields := strings.Fields(line); len(fields) > inode && fields[state] == listening {
				_, hex, _ := strings.Cut(fields[address], ":")
				port, _ := strconv.ParseUint(hex, 16, 16)
				found["socket:["+fields[inode]+"]"] = int(port)
			}
		}
	}
	return found
}
