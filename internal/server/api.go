package server

import (
	"remit/internal/edge"
	"remit/internal/edge/api"
	"remit/internal/edge/mcp"
)

// serveAPI adds the routes that programs use: the HTTP API and MCP. Each area gets only the operations that it calls.
func (s *Server) serveAPI(router *edge.Router) {
	ops := s.Operations
	url := ops.System.URL
	a := api.New(router)

	// The server and the organisation
	a.System(ops.System, ops.Providers)
	a.Settings(ops.Org, ops.Workspaces)
	a.Credentials(ops.Org, url)
	a.People(ops.Org, url)
	a.Protection(ops.Org)
	a.Audit(ops.Org, ops.Views)
	a.Providers(ops.Providers, ops.Ledger)
	a.Money(ops.Ledger)

	// Work
	a.Workspaces(ops.Workspaces, ops.Versions)
	a.Shares(ops.Workspaces)
	a.Conversations(ops.Chats, ops.Views, ops.Jobs)
	a.Turns(ops.Agent, ops.Runs, ops.Views)
	a.Attachments(ops.Chats, ops.Views)
	a.Undo(ops.Versions)
	a.Events(ops.Views)

	// Limits and decisions
	a.Levels(ops.Gate)
	a.Approvals(ops.Gate, ops.Views)
	a.Grants(ops.Gate, ops.Views)

	// Tools
	a.Connectors(ops.Connectors)
	a.Records(ops.Records)
	a.Knowledge(ops.Knowledge)

	// Automation
	a.Agents(ops.Roster, ops.Triggers)
	a.Triggers(ops.Triggers, url)
	a.Workflows(ops.Workflows, ops.Triggers, url)
	a.Deliveries(ops.Outbox)
	a.Notices(ops.Notices)

	// External agents
	a.Actions(ops.External, ops.System)
	a.Hooks(ops.External, url)
	mcp.Register(router, ops.External, ops.System)
}
