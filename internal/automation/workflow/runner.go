package workflow

import (
	"time"

	"remit/internal/account/provider"
	"remit/internal/agents/agent"
	"remit/internal/automation/deliver"
)

// A Runner starts the runs of published workflows, and works on them.
type Runner struct {
	*Workflows
	agent     *agent.Agent
	providers *provider.Providers
	outbox    *deliver.Outbox
	now       func() time.Time
}

// NewRunner returns a runner whose steps the agent works on. Timers go by the clock now.
func NewRunner(ws *Workflows, a *agent.Agent, providers *provider.Providers, outbox *deliver.Outbox, now func() time.Time) *Runner {
	return &Runner{Workflows: ws, agent: a, providers: providers, outbox: outbox, now: now}
}
