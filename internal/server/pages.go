package server

import (
	"remit/internal/edge"
	"remit/internal/edge/web"
	"remit/internal/edge/web/agents"
	"remit/internal/edge/web/approvals"
	"remit/internal/edge/web/auditlog"
	"remit/internal/edge/web/connectors"
	"remit/internal/edge/web/conversations"
	"remit/internal/edge/web/grants"
	"remit/internal/edge/web/knowledgebase"
	"remit/internal/edge/web/levels"
	"remit/internal/edge/web/models"
	"remit/internal/edge/web/people"
	"remit/internal/edge/web/records"
	"remit/internal/edge/web/settings"
	"remit/internal/edge/web/signin"
	"remit/internal/edge/web/triggers"
	"remit/internal/edge/web/ui"
	"remit/internal/edge/web/usage"
	"remit/internal/edge/web/versions"
	"remit/internal/edge/web/workflows"
	"remit/internal/edge/web/workspaces"
)

// servePages adds the routes that browsers use. Each area of the pages gets only the operations that it calls.
func (s *Server) servePages(router *edge.Router) {
	parts := s.Parts
	url := parts.System.URL
	frames := ui.NewFrameReader(parts.Chats, parts.Views, parts.Workspaces, parts.System.Sandbox)
	site := ui.NewSite(router, parts.Submissions, frames)

	web.Register(site, parts.System)
	signin.Register(site, router, parts.Org, url)

	// Working with an agent.
	conversations.RegisterPages(site, parts.Chats, parts.Views, parts.Gate, parts.Providers, parts.Jobs,
		parts.Versions, parts.Records, parts.Roster, parts.Triggers, parts.System.Sandbox)
	conversations.RegisterActions(site, parts.Chats, parts.Agent, parts.Runs, parts.Jobs)
	approvals.Register(site, parts.Views, parts.Gate)
	levels.Register(site, parts.Gate)
	grants.Register(site, parts.Views, parts.Gate, url)
	versions.Register(site, parts.Chats, parts.Views, parts.Versions)

	// What people and agents keep.
	records.Register(site, parts.Chats, parts.Workspaces, parts.Records)
	records.RegisterShared(site, parts.Records)
	knowledgebase.Register(site, parts.Knowledge, parts.Org, parts.Workspaces, parts.Records)

	// Work that runs unattended.
	agents.Register(site, parts.Roster, parts.Triggers, parts.Knowledge, parts.Gate, parts.Org, parts.Providers)
	triggers.Register(site, parts.Triggers, parts.Org, parts.Outbox, url)
	triggers.RegisterForms(site, parts.Views, parts.Triggers, parts.Gate, parts.Org, parts.Providers, parts.Outbox, parts.Roster)
	workflows.Register(site, parts.Views, parts.Workflows, parts.Triggers, parts.Roster, parts.Outbox, parts.Org)

	// Looking back.
	usage.Register(site, parts.Ledger)
	auditlog.Register(site, parts.Views, parts.Org)

	// The tabs of the settings.
	models.Register(site, parts.Workspaces, parts.Providers, parts.Org)
	models.RegisterPrices(site, parts.Ledger, parts.Providers, parts.Connectors)
	workspaces.Register(site, parts.Workspaces, parts.Gate, parts.Org, parts.Versions)
	connectors.Register(site, parts.Connectors, parts.Org)
	people.Register(site, parts.Org, url)
	people.RegisterAccount(site, parts.Org, url)
	settings.RegisterOrganisation(site, parts.Workspaces, parts.Org)
	settings.RegisterProtection(site, parts.Org)
	settings.RegisterDelivery(site, parts.Outbox)
	settings.RegisterNotices(site, parts.Notices, parts.Outbox, url)
}
