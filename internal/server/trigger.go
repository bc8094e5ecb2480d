package server

import (
	"context"
	"slices"
	"strings"
	"time"

	"remit/internal/account/org"
	"remit/internal/account/roster"
	"remit/internal/agents/agent"
	"remit/internal/automation/trigger"
	"remit/internal/lib/netguard"
	"remit/internal/lib/vault"
	"remit/internal/storage/store"
	"remit/internal/tools/knowledge"
	"remit/internal/work/run"
)

// automate adds saved agents, workflows and triggers. Nothing falls due before resume is called.
func (s *Server) automate(c Config, secrets *vault.Vault) {
	ops := &s.Operations
	ops.Roster = &roster.Roster{DB: s.DB, Tools: s.toolNames, FindArea: findArea}
	ops.Roster.OnUnshare = trigger.PauseUnshared
	ops.Roster.CheckModel = s.checkModel
	ops.Knowledge.Limit = areasOf
	ops.Triggers = &trigger.Triggers{
		DB: s.DB, Agent: ops.Agent, Engine: ops.Runs, Roster: ops.Roster, Workflows: ops.Workflows, Outbox: ops.Outbox,
		Vault: secrets, Network: netguard.System, Now: c.now,
	}
	ops.Roster.OnChange, ops.Roster.OnDelete = ops.Triggers.AgentChanged, ops.Triggers.AgentDeleted
	ops.Workflows.OnPublish = ops.Triggers.Mended
	ops.Workflows.Agent, ops.Workflows.Now, ops.Workflows.OnName = ops.Agent, ops.Triggers.Now, ops.Triggers.Name
	ops.Runs.Steps[agent.Triggered] = ops.Triggers.Step
	ops.Runs.OnEnd = slices.Insert(ops.Runs.OnEnd, 0, run.Ender(ops.Triggers.EndRun))
}

func (c Config) now() time.Time {
	if c.Clock != nil {
		return c.Clock()
	}
	return time.Now()
}

// toolNames counts as usual the built-in tools but those for knowledge and workflows and, if a connector has one, web search.
func (s *Server) toolNames() (all, usual []string) {
	for _, spec := range s.Operations.Gate.AllTools() {
		searches := strings.HasSuffix(spec.Name, "web_search") || strings.HasSuffix(spec.Name, "search_web")
		all = append(all, spec.Name)
		if spec.Connector == "" && spec.Name != knowledge.ToolName && !strings.HasSuffix(spec.Name, "_workflow") || searches {
			usual = append(usual, spec.Name)
		}
	}
	return all, usual
}

func (s *Server) checkModel(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	return s.Operations.Providers.Check(ctx, name)
}

func findArea(ctx context.Context, q store.Querier, who org.Actor, word string) (string, error) {
	area, err := knowledge.Find(ctx, q, who, word)
	return area.ID, err
}

// areasOf holds a saved agent to its own knowledge areas.
func areasOf(ctx context.Context, q store.Querier, runID string) (ids []string, all bool, err error) {
	r, err := run.Get(ctx, q, runID)
	if err != nil || r.Narrowing.Agent == "" {
		return nil, err == nil, err
	}
	saved, err := roster.Any(ctx, q, r.Narrowing.Agent)
	return saved.Areas, false, err
}
