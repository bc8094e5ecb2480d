package sandbox

import (
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"remit/internal/lib/sandbox/helper"
)

// withCopies shows each copy as an overlay, for the namespace tier.
func (p Policy) withCopies() Policy {
	if len(p.Copies) == 0 {
		return p
	}
	p.Rules, p.Overlays = maps.Clone(p.Rules), maps.Clone(p.Overlays)
	for _, c := range p.Copies {
		p.Rules[c.Target] = Rule{Access: Read}
		p.Overlays[c.Target] = c.Content
	}
	return p
}

// oldOpen holds the number of the system call open, on the architectures that have one. Programs built on musl use it.
var oldOpen = map[string]uint32{"amd64": 2, "arm": 5}

// servedCopies has the helper hand out the copies, for the Landlock tier.
func (p Policy) servedCopies() (helper.Copies, error) {
	copies := helper.Copies{Seccomp: unix.SYS_SECCOMP, ReadMemory: unix.SYS_PROCESS_VM_READV, MakeFile: unix.SYS_MEMFD_CREATE}
	for _, c := range p.Copies {
		for _, path := range slices.Compact([]string{c.Path, c.Target}) {
			copies.Files = append(copies.Files, helper.Copy{Path: path, Content: c.Content})
		}
	}
	// The main filter has checked the architecture.
	opens := filter{}.load(atNumber).when(unix.BPF_JEQ, unix.SYS_OPENAT, askIfReading(atThirdArgument))
	if number, ok := oldOpen[runtime.GOARCH]; ok {
		opens = opens.when(unix.BPF_JEQ, number, askIfReading(atSecondArgument))
	}
	program, err := opens.answer(allow).encode()
	if err != nil {
		return helper.Copies{}, err
	}
	copies.Filter = program
	return copies, nil
}

// askIfReading has the kernel ask the helper about an open, if the flags at that offset only read a file.
func askIfReading(atFlags uint32) filter {
	const other = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_DIRECTORY | unix.O_PATH
	return filter{}.load(atFlags).when(unix.BPF_JSET, other, filter{}.answer(allow)).answer(unix.SECCOMP_RET_USER_NOTIF)
}
