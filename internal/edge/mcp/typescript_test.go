package mcp_test

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

//go:embed testdata/client.mjs
var typeScriptClient string

func (w world) typeScript() (call func(tool, args string) reply) {
	cmd := exec.Command(testenv.Program(w.T, "node"), "--input-type=module", "--eval", typeScriptClient)
	cmd.Dir = testenv.Packages(w.T, "mcp")
	cmd.Env = []string{"URL=" + w.Server.URL + "/mcp?wait=0.1", "TOKEN=" + w.agentToken}
	cmd.Stderr = w.Output()
	in, err := cmd.StdinPipe()
	servertest.Must(w.T, err)
	out, err := cmd.StdoutPipe()
	servertest.Must(w.T, err)
	servertest.Must(w.T, cmd.Start())
	w.Cleanup(func() {
		in.Close()
		servertest.Must(w.T, cmd.Wait())
	})
	replies := json.NewDecoder(out)
	return func(tool, args string) (r reply) {
		w.Helper()
		fmt.Fprintf(in, `{"name":%q,"arguments":%s}`+"\n", tool, args)
		servertest.Must(w.T, replies.Decode(&r))
		return r
	}
}

func TestTheTypeScriptSDKGoesFromUnboundToRevoked(t *testing.T) {
	w := newWorld(t)
	memory := filepath.Join(t.TempDir(), "memory.jsonl")
	servertest.Call[wire.Connector](w.World, "POST", "/connectors", wire.NewConnector{
		Name:      "memory",
		Command:   []string{filepath.Join(testenv.Packages(t, "mcp"), "node_modules", ".bin", "mcp-server-memory")},
		Variables: map[string]string{"MEMORY_FILE_PATH": memory},
		Trusted:   true,
		Price:     "0",
	})
	call := w.typeScript()

	unbound := w.is(call("memory_read_graph", `{}`), "waiting", "Not run", "not bound", "grant_bind")

	grant := w.grant("memory_read_graph", "memory_create_entities")
	bind := `{"code":"` + grant.BindCode + `"}`
	w.is(call("grant_bind", bind), "", "Bound", "memory_create_entities")
	w.refused(call("grant_bind", bind), "has been used")
	if state := servertest.Get[wire.Card](w.World, "/approvals/"+unbound.ID).State; state == "allowed" {
		t.Error("binding approved an earlier card")
	}
	w.is(call("memory_read_graph", `{}`), "done", "entities")
	w.is(call("memory_delete_entities", `{"entityNames":[]}`), "denied", "grant")

	const create = `{"entities":[{"name":"Oslo","entityType":"city","observations":[]}]}`
	pending := w.is(call("memory_create_entities", create), "waiting", "Not run", "Risk: change")
	w.is(call("action_status", `{"id":"`+pending.ID+`"}`), "waiting", pending.ID, w.Server.URL+"/approvals/"+pending.ID)
	w.is(call("memory_create_entities", create), "waiting", pending.ID)
	if _, err := os.Stat(memory); err == nil || len(w.cards()) != 1 {
		t.Fatalf("it has run already, or the inbox holds %+v", w.cards())
	}

	w.Allow(w.cards()[0], wire.Allow{})
	first := call("memory_create_entities", create)
	stored, err := os.ReadFile(memory)
	if w.is(first, "done", "Oslo").Replay || err != nil || !strings.Contains(string(stored), "Oslo") {
		t.Errorf("got %+v, and the memory holds %s", first, stored)
	}
	servertest.Must(t, os.Remove(memory))
	w.is(call("memory_create_entities", create), "done", "Oslo", "replay")
	if _, err := os.Stat(memory); err == nil {
		t.Error("it ran a second time")
	}

	servertest.Call[wire.Grant, servertest.None](w.World, "POST", "/grants/"+grant.ID+"/revoke", nil)
	w.refused(call("memory_read_graph", `{}`), "revoked")
	w.refused(call("memory_create_entities", create), "revoked")
}
