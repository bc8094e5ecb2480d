package server

import (
	"remit/internal/edge"
	"remit/internal/edge/api"
	"remit/internal/edge/mcp"
)

// serveAPI adds the routes that programs use: the HTTP API and MCP. Each area gets only the operations that it calls.
func (s *Server) serveAPI(router *edge.Router) {
	parts := s.Parts
	url := parts.System.URL
	a := api.New(router)

	// The server and the organisation
	a.System(parts.System, parts.Providers)
	a.Settings(parts.Org, parts.Workspaces)
	a.Credentials(parts.Org, url)
	a.People(parts.Org, url)
	a.Protection(parts.Org)
	a.Audit(parts.Org, parts.Views)
	a.Providers(parts.Providers, parts.Ledger)
	a.Money(parts.Ledger)

	// Work
	a.Workspaces(parts.Workspaces, parts.Versions)
	a.Shares(parts.Workspaces)
	a.Conversations(parts.Chats, parts.Views, parts.Jobs)
	a.Turns(parts.Agent, parts.Runs, parts.Views)
	a.Attachments(parts.Chats, parts.Views)
	a.Undo(parts.Versions)
	a.Events(parts.Views)

	// Limits and decisions
	a.Levels(parts.Gate)
	a.Approvals(parts.Gate, parts.Views)
	a.Grants(parts.Gate, parts.Views)

	// Tools
	a.Connectors(parts.Connectors)
	a.Records(parts.Records)
	a.Knowledge(parts.Knowledge)

	// Automation
	a.Agents(parts.Roster, parts.Triggers)
	a.Triggers(parts.Triggers, url)
	a.Workflows(parts.Workflows, parts.Triggers, url)
	a.Deliveries(parts.Outbox)
	a.Notices(parts.Notices)

	// External agents
	a.Actions(parts.External, parts.System)
	a.Hooks(parts.External, url)
	mcp.Register(router, parts.External, parts.System)
}
