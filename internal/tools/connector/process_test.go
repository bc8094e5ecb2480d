//go:build unix

package connector_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

func (w world) awaitEnd(pid int) {
	w.Helper()
	servertest.Eventually(w.T, "a process to end", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(status), "(zombie)")
	})
}

func TestAConnectorThatBreaksHarmsNothingElse(t *testing.T) {
	for do, cause := range map[string]string{"hang": "did not answer within 2s", "die": "out of luck", "flood": "more than 16 MiB"} {
		t.Run(do, func(t *testing.T) {
			w := newWorld(t)
			bad, good := w.serve("bad", look), w.serve("good", look)
			if do == "hang" {
				w.configure("bad", wire.ConnectorChange{Timeout: new(2)})
			}
			args := `{"do":"` + do + `"}`
			turn := w.start("bad_look", args)
			servertest.Eventually(t, "the call to arrive", func() bool { return len(bad.Calls()) == 1 })
			w.Says(w.ends(turn, "failed"), "Outcome unknown", cause)
			w.Says(servertest.Get[wire.Connector](w.World, "/connectors/bad").Failure, cause)
			w.awaitEnd(bad.Processes()[0])

			w.runs("good_look", `{}`)
			w.runs("list_files", `{}`)
			w.runs("bad_look", `{}`)
			w.got(bad, "look "+args, "look {}")
			state := servertest.Get[wire.Connector](w.World, "/connectors/bad").State
			if state != "connected" || len(good.Processes()) != 1 {
				t.Errorf("it is %s, and the other has started %d times", state, len(good.Processes()))
			}
		})
	}
}

func TestOthersWorkWhileAConnectorHangsAndStopEndsItsCall(t *testing.T) {
	w := newWorld(t)
	bad := w.serve("bad", look)
	w.serve("good", look)
	turn := w.start("bad_look", `{"do":"hang"}`)
	servertest.Eventually(t, "the call to arrive", func() bool { return len(bad.Calls()) == 1 })
	w.NewConversation()
	w.runs("good_look", `{}`)
	w.runs("write_file", `{"path":"a","content":"1"}`)
	servertest.Call[wire.JSON, none](w.World, "POST", "/turns/"+turn+"/stop", nil)
	servertest.Eventually(t, "the call to end", func() bool {
		return strings.Contains(servertest.Calls(w.Rest(turn))[0].Result, "the call was stopped")
	})
}

func TestAProcessStartsWhenNeededAndEndsWithItsChildren(t *testing.T) {
	w := newWorld(t)
	s, childFile := connectortest.New(t, look), filepath.Join(t.TempDir(), "child")
	n := s.Named("crm")
	n.Command = append([]string{"sh", "-c", `sleep 600 & echo $! >"$0"; exec "$@"`, childFile}, n.Command...)
	w.add(n)
	servertest.Must(t, w.Server.Close())
	written, err := os.ReadFile(childFile)
	servertest.Must(t, err)
	var child int
	_, err = fmt.Sscan(string(written), &child)
	servertest.Must(t, err)
	w.awaitEnd(s.Processes()[0])
	w.awaitEnd(child)

	w.Start()
	w.runs("list_files", `{}`)
	w.Says(w.Model.Last().Body, "crm_look")
	if len(s.Processes()) != 1 {
		t.Error("it was started without need")
	}
	w.runs("crm_look", `{}`)
	servertest.Call[none, none](w.World, "DELETE", "/connectors/crm", nil)
	w.awaitEnd(s.Processes()[1])
	w.ends(w.start("crm_look", `{}`), "invalid")
}

func TestAProcessGetsACleanEnvironmentAndItsSecretsStaySecret(t *testing.T) {
	const secret = "hunter2-hunter2"
	t.Setenv("ANTHROPIC_API_KEY", "the server's key")
	w := world{servertest.New(t)}
	n := connectortest.New(t, look).Named("crm")
	n.Variables["REGION"], n.Secrets = "north", map[string]string{"CRM_KEY": secret}
	w.add(n)
	result := w.runs("crm_look", `{"do":"env"}`)
	w.Says(result, "REGION=north", "CRM_KEY=[secret CRM_KEY]", "HOME="+w.Config.UserHome, "PATH=")
	if strings.Contains(result, "ANTHROPIC") || strings.Contains(result, "REMIT_") {
		t.Errorf("its variables are %s", result)
	}
	seen := []string{
		result, string(servertest.Get[wire.JSON](w.World, "/connectors")), string(servertest.Get[wire.JSON](w.World, "/audit")),
	}
	servertest.Must(t, w.Server.Close())
	stored, err := os.ReadFile(w.Config.Home.Database())
	servertest.Must(t, err)
	for i, text := range append(seen, string(stored)) {
		if strings.Contains(text, secret) {
			t.Errorf("the secret is in text %d", i)
		}
	}
}

func TestOlderServersMayStumbleOverTheNewerProtocol(t *testing.T) {
	for _, discover := range []string{"ignore", "die"} {
		t.Run(discover, func(t *testing.T) {
			w := newWorld(t)
			w.serve("old", script{Tools: look.Tools, Discover: discover})
			w.runs("old_look", `{}`)
		})
	}
}

func TestWhatCannotWorkIsNotAdded(t *testing.T) {
	w := newWorld(t)
	circle := connectortest.New(t, script{Tools: []string{define("a", reads), define("b", reads), define("c", reads)}, Circle: true})
	for cause, command := range map[string][]string{
		"is not in its PATH": {"no-such-program"},
		"KEY is missing":     {"sh", "-c", "echo KEY is missing >&2; exit 1"},
		"go in a circle":     circle.Named("").Command,
	} {
		n := wire.NewConnector{Name: "crm", Command: command}
		w.Says(servertest.Refused(w.World, "connector_failed", "POST", "/connectors", n).Detail, cause)
	}
	command := []string{"true"}
	for _, n := range []wire.NewConnector{
		{Name: "My CRM", Command: command}, {Name: "a"}, {Name: "a", Command: command, URL: w.Model.URL}, {Name: "a", URL: "crm"},
		{Name: "a", Preset: "fridge"}, {Name: "a", Command: command, Environment: "staging"}, {Name: "a", Command: command, Token: "t"},
		{Name: "a", Command: command, Timeout: -1}, {Name: "a", Command: command, Variables: map[string]string{"A B": "1"}},
	} {
		servertest.Refused(w.World, "invalid", "POST", "/connectors", n)
	}
	if all := servertest.Get[wire.List[wire.Connector]](w.World, "/connectors").Items; len(all) > 0 {
		t.Errorf("there are %+v", all)
	}
	s := w.serve("crm", look)
	servertest.Refused(w.World, "name_taken", "POST", "/connectors", s.Named("crm"))
}

func TestOnlyAnAdminInPersonSetsAConnectorUp(t *testing.T) {
	w := newWorld(t)
	s := w.serve("crm", look)
	agent := *w.World
	agent.Token = w.Server.AgentToken
	for _, other := range []*servertest.World{&agent, w.Join("Mo", "member")} {
		_, adding := servertest.Try[none](other, "POST", "/connectors", s.Named("more"))
		_, ruling := servertest.Try[none](other, "POST", "/connectors/crm/tools/look/rules", wire.ToolRule{Class: "routine"})
		c := servertest.Get[wire.Connector](other, "/connectors/crm")
		if adding.Status != 403 || ruling.Status != 403 || c.Command != nil || c.Variables != nil {
			t.Errorf("got %+v, %+v and %+v", adding, ruling, c)
		}
	}
	if len(s.Processes()) != 1 {
		t.Error("a refused connector was started")
	}
}
