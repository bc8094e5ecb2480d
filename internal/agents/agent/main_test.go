package agent_test

import (
	"strings"
	"testing"

	"remit/internal/account/provider"
	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/tools/connector/connectortest"
)

func TestMain(m *testing.M) {
	connectortest.Main()
	sandbox.Main()
	m.Run()
}

type world = servertest.World

func newWorld(t *testing.T) *world {
	t.Parallel()
	return servertest.New(t)
}

// withOnlyAKey returns a world in which that provider's key is set, and nothing else. Its model is the provider's strict stand-in.
func withOnlyAKey(t *testing.T, p modeltest.Provider) *world {
	t.Parallel()
	standIn := modeltest.Strict(t, p)
	w := servertest.New(t, func(c *server.Config) { c.Providers.Environment = environmentOf(p, standIn) })
	w.Model = standIn
	return w
}

func environmentOf(p modeltest.Provider, standIn *modeltest.Server) provider.Environment {
	env := provider.Environment{string(p) + "_base_url": standIn.BaseURL}
	if p != modeltest.Ollama {
		env[string(p)+"_key"] = modeltest.Key
	}
	return env
}

func use(name string, pairs ...string) modeltest.Reply {
	return modeltest.Use(modeltest.Tool(name, pairs...))
}

// textsOf joins a turn's messages of one kind.
func textsOf(turn wire.Turn, kind string) string {
	var texts []string
	for _, m := range turn.Messages {
		if m.Kind == kind {
			texts = append(texts, m.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// lacks checks that a text holds none of the parts.
func lacks(w *world, text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Errorf("%q is in %.3000q", part, text)
		}
	}
}
