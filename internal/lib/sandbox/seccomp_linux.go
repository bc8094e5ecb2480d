package sandbox

import (
	"encoding/binary"
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// architectures are those that are little-endian and make sockets with one system call.
var architectures = map[string]uint32{
	"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "arm": unix.AUDIT_ARCH_ARM,
	"riscv64": unix.AUDIT_ARCH_RISCV64, "loong64": unix.AUDIT_ARCH_LOONGARCH64,
}

// absentCalls seem not to exist, so that programs fall back. They reach the user's
// keyrings, work around this filter (io_uring), rearrange mounts, or open parts of
// the kernel that ordinary work has no use for.
var absentCalls = []uint32{
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_SETNS, unix.SYS_OPEN_TREE, unix.SYS_OPEN_TREE_ATTR,
	unix.SYS_MOVE_MOUNT, unix.SYS_MOUNT_SETATTR, unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_FSMOUNT,
	unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_BPF, unix.SYS_USERFAULTFD,
}

// Offsets in the kernel's struct seccomp_data. Of an argument we read the low half,
// which is all that the kernel uses of these.
const (
	atNumber         = 0
	atArchitecture   = 4
	atFirstArgument  = 16
	atSecondArgument = 24
	atThirdArgument  = 32
)

const (
	allow  = unix.SECCOMP_RET_ALLOW
	absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
	// x32Calls is the first number of another set of calls on amd64.
	x32Calls = 0x40000000
)

// A filter is a seccomp program. Each of its methods returns it with more instructions.
type filter []unix.SockFilter

func (f filter) load(offset uint32) filter {
	return append(f, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
}

func (f filter) answer(verdict uint32) filter {
	return append(f, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: verdict})
}

// when runs then, which ends in an answer, if the loaded value passes the comparison.
func (f filter) when(comparison uint16, value uint32, then filter) filter {
	test := unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jf: uint8(len(then))}
	return append(append(f, test), then...)
}

func (f filter) answerEach(verdict uint32, values ...uint32) filter {
	for _, value := range values {
		f = f.when(unix.BPF_JEQ, value, filter{}.answer(verdict))
	}
	return f
}

// encode returns the filter as the kernel takes it.
func (f filter) encode() (string, error) {
	program, err := binary.Append(nil, binary.NativeEndian, f)
	if err != nil {
		return "", fmt.Errorf("encoding a system call filter: %w", err)
	}
	return string(program), nil
}

// newFilter refuses sockets by family rather than by port, which also covers UDP and Multipath TCP.
func newFilter(architecture uint32, noNetwork bool) filter {
	sockets := filter{}.load(atFirstArgument).answerEach(allow, unix.AF_UNIX, unix.AF_NETLINK)
	if !noNetwork {
		sockets = sockets.answerEach(allow, unix.AF_INET, unix.AF_INET6)
	}
	typing := filter{}.load(atSecondArgument).answerEach(refuse, unix.TIOCSTI, unix.TIOCLINUX)
	native := filter{}.load(atNumber).
		when(unix.BPF_JGE, x32Calls, filter{}.answer(absent)).
		answerEach(absent, absentCalls...).
		when(unix.BPF_JEQ, unix.SYS_SOCKET, sockets.answer(refuse)).
		when(unix.BPF_JEQ, unix.SYS_IOCTL, typing.answer(allow))
	return filter{}.load(atArchitecture).
		when(unix.BPF_JEQ, architecture, native.answer(allow)).
		answer(unix.SECCOMP_RET_KILL_PROCESS)
}

// encodedFilter returns the filter for this machine.
func encodedFilter(noNetwork bool) (string, error) {
	architecture, ok := architectures[runtime.GOARCH]
	if !ok {
		return "", fmt.Errorf("there is no system call filter for %s", runtime.GOARCH)
	}
	return newFilter(architecture, noNetwork).encode()
}
