package server

import (
	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/account/roster"
	"remit/internal/account/workspace"
	"remit/internal/agents/agent"
	"remit/internal/agents/external"
	"remit/internal/automation/deliver"
	"remit/internal/automation/notice"
	"remit/internal/automation/trigger"
	"remit/internal/automation/workflow"
	"remit/internal/edge"
	"remit/internal/edge/submission"
	"remit/internal/edge/view"
	"remit/internal/gate"
	"remit/internal/tools/connector"
	"remit/internal/tools/job"
	"remit/internal/tools/knowledge"
	"remit/internal/tools/record"
	"remit/internal/undo"
	"remit/internal/work/chat"
	"remit/internal/work/run"
)

// Parts are what a server is made of. Only this package and tests see them together: a handler is given the few that
// it calls. Each operation takes the actor, and checks their rights itself.
type Parts struct {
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
	System      edge.System
}
