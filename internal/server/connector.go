package server

import (
	"context"
	"path/filepath"

	"remit/internal/gate"
	"remit/internal/lib/vault"
	"remit/internal/tools/connector"
	"remit/internal/work/tool"
)

// connect puts the connectors' tools in the box.
func (s *Server) connect(ctx context.Context, c Config, secrets *vault.Vault, box *tool.Box) (err error) {
	ops := &s.Operations
	ops.Connectors, err = connector.Open(ctx, connector.Config{
		DB: s.DB, Vault: secrets, Box: box, Peers: s.peers, Dir: filepath.Join(c.Home.Dir, "connectors"), Home: ops.Workspaces.Machine.Home,
		Version: c.Version, SiteURL: ops.System.URL, Reserved: append([]string{tool.Find}, tool.GatewayTools...),
		Withdraw: gate.WithdrawTool,
	})
	s.closers = append(s.closers, ops.Connectors.Close)
	return err
}
