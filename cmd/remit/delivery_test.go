package main

import (
	"strings"
	"testing"

	"remit/internal/server/servertest"
)

func TestListingsTellOfAResultThatDidNotArrive(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.start("channel", "add", "ops", "email", "ops@example.test").exits(0) // with no mail server to take it
	u.start("task", "add", "digest", "--prompt", "!echo hi", "--schedule", "0 0 29 2 *", "--channel", "ops").exits(0)
	u.start("task", "run", "digest").exits(0)
	u.put("flow.yaml", "name: flow\nsteps: [{id: send, deliver: {channel: ops, text: Hello}}]\n")
	u.start("workflow", "apply", "flow.yaml", "--publish").exits(0)
	u.start("workflow", "run", "flow").exits(0)
	for _, args := range [][]string{{"task", "list"}, {"task", "runs", "digest"}, {"workflow", "runs", "flow"}} {
		servertest.Eventually(t, strings.Join(args, " ")+" to say so", func() bool {
			p := u.start(args...)
			p.exits(0)
			return strings.Contains(p.output.String(), "undelivered")
		})
	}
}
