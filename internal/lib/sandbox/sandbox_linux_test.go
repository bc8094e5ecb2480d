package sandbox

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	Main()
	if len(os.Args) == 2 && os.Args[1] == "print-state" {
		filtered, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
		noNew, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)
		admin, _ := unix.PrctlRetInt(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_IS_SET, unix.CAP_SYS_ADMIN, 0, 0)
		_, _, ring := unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0)
		fmt.Print(filtered, noNew, admin, " ", ring.Error())
		return
	}
	os.Exit(m.Run())
}

// onTiers runs a test on each confining tier. This package imports nothing of the
// project's, so it leaves failing in CI for a missing tier to the shell's tests.
func onTiers(t *testing.T, test func(*testing.T, Tier)) {
	for _, tier := range []Tier{Namespaces, Landlock} {
		t.Run(string(tier), func(t *testing.T) {
			if _, err := Probe(t.Context(), tier); err != nil {
				t.Skip(err)
			}
			test(t, tier)
		})
	}
}

func run(t *testing.T, tier Tier, p Policy, args ...string) string {
	t.Helper()
	var out strings.Builder
	if _, err := Run(t.Context(), Command{Tier: tier, Policy: p, Args: args, Dir: "/", Output: &out}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestProbeNamesEachSkippedTier(t *testing.T) {
	for _, want := range []Tier{"", None} {
		report, err := Probe(t.Context(), want)
		if err != nil || len(report.Skipped) != slices.Index(tiers(), report.Tier) || want != "" && report.Tier != want {
			t.Errorf("wanting %q gives %+v, %v", want, report, err)
		}
	}
	for _, want := range []Tier{MacOS, "strong"} {
		if _, err := Probe(t.Context(), want); err == nil || !strings.Contains(err.Error(), "namespaces landlock none") {
			t.Errorf("wanting %q gives %v", want, err)
		}
	}
}

func TestProbeSaysWhyItDrops(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if report, err := Probe(t.Context(), ""); err != nil || report.Tier != None || !strings.Contains(report.Skipped[1], "missing") {
		t.Errorf("got %+v, %v", report, err)
	}
	if _, err := Probe(t.Context(), Landlock); err == nil {
		t.Error("a wanted tier that does not work is no error")
	}
}

func TestUnknownTierRunsNothing(t *testing.T) {
	if _, err := Run(t.Context(), Command{Args: []string{"/bin/true"}}); err == nil {
		t.Error("the zero tier ran a command")
	}
}

func TestCommandIsFiltered(t *testing.T) {
	onTiers(t, func(t *testing.T, tier Tier) {
		exe, err := os.Executable()
		if err != nil {
			t.Fatal(err)
		}
		p := Base()
		p.Show(exe)
		if got := run(t, tier, p, exe, "print-state"); !strings.HasPrefix(got, "2 1 0 function not implemented") {
			t.Errorf("the state is %q", got)
		}
	})
}

func TestCommandInheritsNoDescriptor(t *testing.T) {
	inherited, err := unix.Open(t.TempDir(), unix.O_RDONLY, 0) // stays open across exec
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(inherited)
	onTiers(t, func(t *testing.T, tier Tier) {
		// The fourth is the one with which the shell lists the folder.
		if got := run(t, tier, Base(), "/bin/sh", "-c", "cd /proc/self/fd && echo *"); got != "0 1 2 3\n" {
			t.Errorf("the descriptors are %q", got)
		}
	})
}

func TestOddNamesAndOverlays(t *testing.T) {
	onTiers(t, func(t *testing.T, tier Tier) {
		dir := t.TempDir()
		for _, name := range []string{"a\xff\n b", "overlaid", "plain"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte("real "), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		p := Base()
		p.Rules[dir] = Rule{Access: Read}
		p.Rules[dir+"/a\xff\n b"] = Rule{Access: Hidden}
		p.Rules[dir+"/absent"] = Rule{Access: Hidden}
		p.Overlays[dir+"/overlaid"] = "other "
		want := map[Tier]string{Namespaces: "other real ", Landlock: "real real "}[tier]
		if got := run(t, tier, p, "/bin/sh", "-c", `/bin/cat "$0"/* 2>/dev/null`, dir); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

// TestFilter runs the filter in an interpreter, so no call that it refuses is ever made.
func TestFilter(t *testing.T) {
	const native = unix.AUDIT_ARCH_X86_64
	for _, c := range []struct {
		name                      string
		noNetwork                 bool
		arch, call, first, second uint32
		want                      uint32
	}{
		{"read", false, native, unix.SYS_READ, 0, 0, allow},
		{"another architecture", false, unix.AUDIT_ARCH_I386, unix.SYS_READ, 0, 0, unix.SECCOMP_RET_KILL_PROCESS},
		{"x32", false, native, x32Calls | unix.SYS_READ, 0, 0, absent},
		{"keyring", false, native, unix.SYS_KEYCTL, 0, 0, absent},
		{"unmount", false, native, unix.SYS_UMOUNT2, 0, 0, absent},
		{"typing into a terminal", false, native, unix.SYS_IOCTL, 0, unix.TIOCSTI, refuse},
		{"window size", false, native, unix.SYS_IOCTL, 0, unix.TIOCGWINSZ, allow},
		{"internet", false, native, unix.SYS_SOCKET, unix.AF_INET6, 0, allow},
		{"hypervisor", false, native, unix.SYS_SOCKET, unix.AF_VSOCK, 0, refuse},
		{"internet, off", true, native, unix.SYS_SOCKET, unix.AF_INET, 0, refuse},
		{"local, off", true, native, unix.SYS_SOCKET, unix.AF_UNIX, 0, allow},
	} {
		var program []bpf.Instruction
		for _, i := range newFilter(native, c.noNetwork) {
			program = append(program, bpf.RawInstruction{Op: i.Code, Jt: i.Jt, Jf: i.Jf, K: i.K}.Disassemble())
		}
		vm, err := bpf.NewVM(program)
		if err != nil {
			t.Fatal(err)
		}
		data := make([]byte, 64)
		for offset, value := range map[int]uint32{0: c.call, 4: c.arch, 16: c.first, 24: c.second} {
			binary.BigEndian.PutUint32(data[offset:], value) // the interpreter is made for packets
		}
		if got, err := vm.Run(data); err != nil || uint32(got) != c.want {
			t.Errorf("%s: got %#x, %v, want %#x", c.name, got, err, c.want)
		}
	}
}

func TestCopyStandsInForAHiddenFile(t *testing.T) {
	onTiers(t, func(t *testing.T, tier Tier) {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		for name, content := range map[string]string{"a/rc": "secret\n", "b/rc": "another\n"} {
			if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		p := Base()
		p.Rules[dir], p.Rules[dir+"/a/rc"] = Rule{Access: Read}, Rule{Access: Hidden}
		p.Copies = []Copy{{Path: dir + "/a/rc", Target: dir + "/a/rc", Content: "copy\n"}}
		script := `cd "$0/a"; (echo changed >>rc; cat 0<>rc) 2>/dev/null; cat rc "$0/a/rc" ../b/rc; cat <../a/rc
			for i in 1 2 3 4 5 6 7 8; do cat rc & done | uniq -c`
		got := strings.Join(strings.Fields(run(t, tier, p, "/bin/sh", "-c", script, dir)), " ")
		if got != "copy copy another copy 8 copy" {
			t.Errorf("the command read %q", got)
		}
	})
}
