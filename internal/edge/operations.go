package edge

import (
	"remit/internal/agent"
	"remit/internal/chat"
	"remit/internal/connector"
	"remit/internal/deliver"
	"remit/internal/edge/submission"
	"remit/internal/external"
	"remit/internal/gate"
	"remit/internal/job"
	"remit/internal/knowledge"
	"remit/internal/ledger"
	"remit/internal/notice"
	"remit/internal/org"
	"remit/internal/provider"
	"remit/internal/record"
	"remit/internal/roster"
	"remit/internal/run"
	"remit/internal/sandbox"
	"remit/internal/trigger"
	"remit/internal/undo"
	"remit/internal/view"
	"remit/internal/workflow"
	"remit/internal/workspace"
)

// Operations are all that pages and the API can call. Each takes the actor, and checks their rights itself.
type Operations struct {
	Org         *org.Org
	Workspaces  *workspace.Workspaces
	Providers   *provider.Providers
	Connectors  *connector.Connectors
	Chats       *chat.Chats
	Gate        *gate.Gate
	Roster      *roster.Roster
	Triggers    *trigger.Triggers
	Workflows   *workflow.Workflows
	Agent       *agent.Agent
	External    *external.Agents
	Ledger      *ledger.Ledger
	Runs        *run.Engine
	Jobs        *job.Jobs
	Versions    *undo.Keeper
	Records     *record.Records
	Views       *view.Views
	Notices     *notice.Notices
	Outbox      *deliver.Outbox
	Knowledge   *knowledge.Areas
	Submissions *submission.Log
	System      System
}

// A System describes the running server.
type System struct {
	Version string
	URL     string // as people reach it
	Sandbox sandbox.Report
	// Stop begins to shut the server down.
	Stop func(org.Actor) error
}
