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
	ops := s.Operations
	url := ops.System.URL
	frames := ui.NewFrameReader(ops.Chats, ops.Views, ops.Workspaces, ops.System.Sandbox)
	site := ui.NewSite(router, ops.Submissions, frames)

	web.Register(site, ops.System)
	signin.Register(site, router, ops.Org, url)

	// Working with an agent.
	conversations.RegisterPages(site, ops.Chats, ops.Views, ops.Gate, ops.Providers, ops.Jobs,
		ops.Versions, ops.Records, ops.Roster, ops.Triggers, ops.System.Sandbox)
	conversations.RegisterActions(site, ops.Chats, ops.Agent, ops.Runs, ops.Jobs)
	approvals.Register(site, ops.Views, ops.Gate)
	levels.Register(site, ops.Gate)
	grants.Register(site, ops.Views, ops.Gate, url)
	versions.Register(site, ops.Chats, ops.Views, ops.Versions)

	// What people and agents keep.
	records.Register(site, ops.Chats, ops.Workspaces, ops.Records)
	records.RegisterShared(site, ops.Records)
	knowledgebase.Register(site, ops.Knowledge, ops.Org, ops.Workspaces, ops.Records)

	// Work that runs unattended.
	agents.Register(site, ops.Roster, ops.Triggers, ops.Knowledge, ops.Gate, ops.Org, ops.Providers)
	triggers.Register(site, ops.Triggers, ops.Org, ops.Outbox, url)
	triggers.RegisterForms(site, ops.Views, ops.Triggers, ops.Gate, ops.Org, ops.Providers, ops.Outbox, ops.Roster)
	workflows.Register(site, ops.Views, ops.Workflows, ops.Triggers, ops.Roster, ops.Outbox, ops.Org)

	// Looking back.
	usage.Register(site, ops.Ledger)
	auditlog.Register(site, ops.Views, ops.Org)

	// The tabs of the settings.
	models.Register(site, ops.Workspaces, ops.Providers, ops.Org)
	models.RegisterPrices(site, ops.Ledger, ops.Providers, ops.Connectors)
	workspaces.Register(site, ops.Workspaces, ops.Gate, ops.Org, ops.Versions)
	connectors.Register(site, ops.Connectors, ops.Org)
	people.Register(site, ops.Org, url)
	people.RegisterAccount(site, ops.Org, url)
	settings.RegisterOrganisation(site, ops.Workspaces, ops.Org)
	settings.RegisterProtection(site, ops.Org)
	settings.RegisterDelivery(site, ops.Outbox)
	settings.RegisterNotices(site, ops.Notices, ops.Outbox, url)
}
