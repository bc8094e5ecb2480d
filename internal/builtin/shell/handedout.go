package shell

import (
	"maps"
	"slices"
	"sync"

	"remit/internal/builtin/tokens"
	"remit/internal/policy"
	"remit/internal/tool"
)

// handedOut knows the secret files that each workspace's programs have been given. A program
// may write their values to a log or a copy, so those are hidden in later results too.
type handedOut struct {
	mu    sync.Mutex
	files map[string][]string // by workspace
}

// note adds the secrets that a command is about to get.
func (h *handedOut) note(c *call) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.files == nil {
		h.files = map[string][]string{}
	}
	id := c.env.WorkspaceID
	for _, f := range c.findings() {
		if f.How == policy.ByPrograms && !slices.Contains(h.files[id], f.Path()) && len(h.files[id]) < maxSecretFiles {
			h.files[id] = append(h.files[id], f.Path())
		}
	}
}

// values returns what is secret in those files, and in the ones that are remembered as allowed, unless a call may show them.
func (h *handedOut) values(env tool.Env, mayShow func(file string) bool) tokens.Set {
	h.mu.Lock()
	files := slices.Concat(h.files[env.WorkspaceID], env.Allowed)
	h.mu.Unlock()
	set := tokens.Set{}
	for _, file := range slices.DeleteFunc(files, mayShow) {
		content := textOf(file)
		maps.Copy(set, tokens.NewSet(content, sureSecretsIn(content)))
	}
	return set
}
