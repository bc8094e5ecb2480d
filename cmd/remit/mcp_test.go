//go:build unix

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/server/servertest"
)

func TestMCPOverStdioOutlivesItsServer(t *testing.T) {
	for _, protocol := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			transport := &mcp.CommandTransport{Command: u.command("mcp", "--wait", "3m").Cmd}
			client := mcp.NewClient(&mcp.Implementation{Name: "Tester"}, nil)
			session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
			servertest.Must(t, err)
			listed, err := session.ListTools(t.Context(), nil)
			servertest.Must(t, err)
			if session.InitializeResult().ProtocolVersion != protocol || listed.Tools[0].Name != "shell" {
				t.Fatalf("it says %+v, and lists %+v", session.InitializeResult(), listed.Tools[0])
			}
			answers := make(chan string)
			call := func() {
				arguments := json.RawMessage(`{"command":"rmdir scratch && echo removed"}`)
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "shell", Arguments: arguments})
				if err != nil {
					answers <- err.Error()
					return
				}
				answers <- result.Content[0].(*mcp.TextContent).Text
			}

			go call()
			servertest.Eventually(t, "the card", func() bool { return len(u.cards()) == 1 })
			card := u.cards()[0]
			u.killServer()
			if answer := <-answers; !strings.Contains(answer, "make the same call again") || !u.exists("scratch") {
				t.Errorf("the answer is %q", answer)
			}

			go call()
			u.start("approvals", "allow", card.ID).exits(0)
			if answer := <-answers; !strings.Contains(answer, "removed") || u.exists("scratch") {
				t.Errorf("the answer is %q", answer)
			}
			u.start("turns").says("Tester").exits(0)
			servertest.Must(t, session.Close())
		})
	}
}
