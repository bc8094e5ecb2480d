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
	byParent := helper.Children()
	for queue := byParent[p.helper.Process.Pid]; len(queue) > 0; queue = queue[1:] {
		dir := "/proc/" + strconv.Itoa(queue[0]) + "/fd/"
		fds, _ := os.ReadDir(dir)
		for _, fd := range fds {
			if link, _ := os.Readlink(dir + fd.Name()); now[link] != 0 {
				ports = append(ports, now[link])
			}
		}
		queue = append(queue, byParent[queue[0]]...)
		delete(byParent, queue[0])
	}
	slices.Sort(ports)
	p.ports = portCache{now, slices.Compact(ports)}
	return p.ports.ports
}

// listeners returns the ports of listening sockets, by the name that they have in /proc/PID/fd.
func listeners() map[string]int {
	const address, state, inode, listening = 1, 3, 9, "0A"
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
