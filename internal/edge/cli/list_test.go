package cli

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"remit/internal/edge/wire"
	"remit/internal/server/servertest"
)

// output runs a command as the world's person, and returns what it prints.
func output(t *testing.T, w *servertest.World, cmd *cobra.Command, args ...string) string {
	t.Helper()
	t.Setenv("REMIT_URL", w.Server.URL)
	t.Setenv("REMIT_TOKEN", w.Token)
	var out strings.Builder
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	servertest.Must(t, cmd.ExecuteContext(t.Context()))
	return out.String()
}

func TestAListHoldsMoreThanOnePage(t *testing.T) {
	const count = 55
	w := servertest.New(t)
	for i := range count {
		servertest.Call[wire.Agent](w, http.MethodPost, "/agents", wire.AgentSetup{Name: fmt.Sprint("clerk", i), Instructions: "Go"})
	}
	if got := strings.Count(output(t, w, savedAgentCommand(), "list"), "clerk"); got != count {
		t.Errorf("it lists %d of %d agents", got, count)
	}
}

func TestEveryoneCanBeTurnedOff(t *testing.T) {
	member := servertest.New(t).Join("Mel", "member") // who may not list everyone's turns
	member.NewWorkspace("Mine")
	if got := output(t, member, turnsCommand(), "--workspace", member.Workspace, "--everyone=false"); !strings.Contains(got, "No turn") {
		t.Errorf("it prints %q", got)
	}
}
