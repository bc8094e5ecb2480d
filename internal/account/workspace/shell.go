package workspace

import (
	"sync"

	"remit/internal/account/org"
	"remit/internal/decide/judge"
)

// A Shell is what a person's terminal tells of itself. The server may have been started from another, or from none.
type Shell struct {
	Path      string
	Variables judge.Environment
}

// shells holds the variables of the shell from which each workspace's owner last opened it.
// They include keys, so they stay in memory.
type shells struct {
	mu        sync.Mutex
	variables map[shellKey]judge.Environment
}

// A shellKey names the person too, so that a workspace's next owner inherits nothing.
type shellKey struct{ workspaceID, personID string }

func (s *shells) keep(key shellKey, variables judge.Environment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.variables == nil {
		s.variables = map[shellKey]judge.Environment{}
	}
	s.variables[key] = variables
}

// ShellOf returns the variables that stand in for the server's when an actor's agent works
// in a workspace. Only an admin who owns it has any.
func (ws *Workspaces) ShellOf(who org.Actor, w Workspace) judge.Environment {
	if w.OwnerID != who.ID || !who.IsAdmin() {
		return nil
	}
	ws.shells.mu.Lock()
	defer ws.shells.mu.Unlock()
	return ws.shells.variables[shellKey{w.ID, who.ID}]
}
