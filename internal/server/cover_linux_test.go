package server_test

import (
	"testing"

	"remit/internal/lib/sandbox"
	"remit/internal/server"
	"remit/internal/server/servertest"
)

func TestAlwaysCoversAnEqualCallOnEachTier(t *testing.T) {
	t.Parallel()
	for _, tier := range []sandbox.Tier{sandbox.Namespaces, sandbox.Landlock} {
		t.Run(string(tier), func(t *testing.T) {
			t.Parallel()
			alwaysCoversAnEqualCall(servertest.New(t, func(c *server.Config) { c.Tier = tier }))
		})
	}
}
