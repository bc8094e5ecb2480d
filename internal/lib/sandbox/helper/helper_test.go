//go:build unix

package helper_test

import (
	"bytes"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"remit/internal/lib/sandbox/helper"
)

func TestHelperRunsBeforeOtherPackagesInitialise(t *testing.T) {
	exe, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := &exec.Cmd{Path: exe, Args: []string{helper.Name}, Env: []string{"GODEBUG=inittrace=1"}}
	trace, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 { // it got no order
		t.Fatal(err)
	}
	if !bytes.Contains(trace, []byte("init os @")) || bytes.Contains(trace, []byte("init unicode @")) {
		t.Errorf("the helper imports something that needs package unicode:\n%s", trace)
	}
}

func TestOrderSurvivesTheSocket(t *testing.T) {
	want := helper.Order{
		Args: []string{"sh", "", "a\xff\n"}, Env: []string{"A=1"}, Dir: "/a", Remove: []string{"/b"},
		UIDMap: "1 1 1", GIDMap: "2 2 1", Unshare: 1, ReadOnly: true,
		Mounts:  []helper.Mount{{Kind: helper.Link, Path: "/c", Data: "d"}},
		Handled: 1 << 63, Scoped: 2, Grants: []helper.Grant{{Path: "/e", ForFolder: 3, ForFile: 4}},
		Capabilities: 5, Filter: "\x00\x01",
		Copies: helper.Copies{Files: []helper.Copy{{Path: "/f", Content: "g"}}, Filter: "\x02", Seccomp: 6, ReadMemory: 7, MakeFile: 8},
	}
	for field, value := range reflect.ValueOf(want).Fields() {
		if value.IsZero() {
			t.Errorf("the test leaves out %s", field.Name)
		}
	}
	encoded := string(want.Encode())
	socket := strings.NewReader(encoded + "!")
	if got, err := helper.ReadOrder(socket); err != nil || !reflect.DeepEqual(got, want) || socket.Len() != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
	for size := range len(encoded) {
		if _, err := helper.ReadOrder(strings.NewReader(encoded[:size])); err == nil {
			t.Errorf("an order cut at %d is taken", size)
		}
	}
	if _, err := helper.ReadOrder(strings.NewReader("0000000008" + strings.Repeat("\xff", 8))); err == nil {
		t.Error("an order with endless arguments is taken")
	}
}
