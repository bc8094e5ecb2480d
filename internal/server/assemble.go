package server

import (
	"cmp"
	"context"
	"path/filepath"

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
	"remit/internal/lib/netguard"
	"remit/internal/lib/sandbox"
	"remit/internal/tools/connector"
	"remit/internal/tools/job"
	"remit/internal/tools/knowledge"
	"remit/internal/tools/record"
	"remit/internal/undo"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// assemble makes the parts, each after those that it needs. Nothing works until resume.
// Where a part must reach one that is made later, it is given the server's reactions.
func (s *Server) assemble(ctx context.Context, c Config, site edge.Site) error {
	s.Parts.System = edge.System{Version: c.Version, URL: site.URL, Stop: s.stopFor}
	machine, err := thisMachine(c)
	if err != nil {
		return err
	}
	if err := s.assembleAccount(ctx, c, machine); err != nil {
		return err
	}
	if err := s.assembleTools(ctx, c, machine); err != nil {
		return err
	}
	s.assembleAgents(c)
	s.assembleAutomation(c)
	return nil
}

// assembleAccount makes what everything else works within: people, workspaces, models and money.
func (s *Server) assembleAccount(ctx context.Context, c Config, machine workspace.Machine) error {
	parts := &s.Parts
	parts.Outbox = deliver.NewOutbox(deliver.Config{
		DB: s.DB, Vault: s.secrets, URL: parts.System.URL, Network: netguard.System, Backoff: c.Backoff, Now: c.now,
	})
	organisation, err := org.Open(ctx, org.Config{
		DB: s.DB, Vault: s.secrets, Work: reactions{s}, Mailer: parts.Outbox, OwnerName: userName(),
	})
	if err != nil {
		return err
	}
	parts.Org = organisation
	parts.Workspaces = workspace.New(s.DB, s.secrets, machine, reactions{s})
	parts.Providers = provider.New(s.DB, s.secrets, c.Providers)
	parts.Ledger = ledger.New(s.DB)
	parts.Chats = chat.NewChats(s.DB)
	parts.Views = view.New(s.DB, parts.Workspaces)
	parts.Submissions = submission.New(s.stopped, s.DB, s.secrets)
	return nil
}

// assembleTools makes the parts that offer tools, the keeper of what they change, and the box that holds them all.
func (s *Server) assembleTools(ctx context.Context, c Config, machine workspace.Machine) error {
	parts := &s.Parts
	var err error
	parts.System.Sandbox, err = sandbox.Probe(ctx, c.Tier)
	if err != nil {
		return err
	}
	parts.Knowledge, err = knowledge.Open(ctx, s.DB)
	if err != nil {
		return err
	}
	parts.Workflows = workflow.New(s.DB, trigger.NewOfWorkflows(c.now))
	parts.Records = record.NewRecords(record.Config{
		DB: s.DB, Providers: parts.Providers, Ledger: parts.Ledger,
		Uploads: filepath.Join(c.Home.Dir, "uploads"), SiteURL: parts.System.URL,
	})

	caches := cacheDir(c, machine)
	parts.Versions = undo.NewKeeper(undo.Config{
		DB: s.DB, Dir: c.Home.Snapshots(), UserHome: machine.Home, Exclude: []string{machine.Data, caches},
		Running: reactions{s}, Records: parts.Records,
	})
	s.atClose(parts.Versions.Close)
	parts.Jobs = job.New(job.Config{
		DB: s.DB, Peers: s.peers, Tier: parts.System.Sandbox.Tier, CacheDir: caches, Watcher: parts.Versions,
	})
	s.atClose(func() error {
		parts.Jobs.Shell.Close()
		return nil
	})

	s.tools, err = tool.NewBox(s.builtInTools()...)
	if err != nil {
		return err
	}
	parts.Connectors, err = connector.Open(ctx, connector.Config{
		DB: s.DB, Vault: s.secrets, Box: s.tools, Peers: s.peers,
		Dir: filepath.Join(c.Home.Dir, "connectors"), Home: machine.Home, Version: c.Version, SiteURL: parts.System.URL,
		Reserved: append([]string{tool.Find}, tool.GatewayTools...), Withdraw: gate.WithdrawTool,
	})
	if err != nil {
		return err
	}
	s.atClose(parts.Connectors.Close)
	return nil
}

// assembleAgents makes the gate, and the two kinds of agent that work through it.
func (s *Server) assembleAgents(c Config) {
	parts := &s.Parts
	parts.Gate = gate.New(gate.Config{
		DB: s.DB, Workspaces: parts.Workspaces, Tools: s.tools, Connectors: parts.Connectors, Versions: parts.Versions,
		Peers: s.peers, CardLife: cmp.Or(c.CardLife, gate.CardLife),
	})
	parts.Runs = run.NewEngine(run.Config{
		DB: s.DB, Peers: s.peers, MaxRuns: c.MaxRuns, Owns: chat.Owns, OnEnd: reactions{s}.RunEnded,
	})
	parts.Agent = agent.New(agent.Config{
		DB: s.DB, Gate: parts.Gate, Providers: parts.Providers, Versions: parts.Versions, Workspaces: parts.Workspaces,
		Git: parts.Jobs.Shell, Backoff: c.Backoff,
	})
	parts.External = external.New(s.DB, parts.Gate, parts.Workspaces, parts.Runs, parts.Versions)
}

// assembleAutomation makes what starts turns while nobody is there, and what tells people of them.
func (s *Server) assembleAutomation(c Config) {
	parts := &s.Parts
	parts.Triggers = trigger.New(trigger.Config{
		DB: s.DB, Agent: parts.Agent, Engine: parts.Runs, Providers: parts.Providers, Tools: s.tools,
		Workflows: workflow.NewRunner(parts.Workflows, parts.Agent, parts.Providers, parts.Outbox, c.now),
		Outbox:    parts.Outbox, Vault: s.secrets, Network: netguard.System, Now: c.now,
	})
	parts.Roster = roster.New(s.DB, parts.Providers, s.tools, parts.Knowledge, parts.Triggers)
	parts.Notices = notice.New(notice.Config{
		DB: s.DB, Outbox: parts.Outbox, Vault: s.secrets, URL: parts.System.URL, Backoff: c.Backoff,
		Desktop: c.UserHome == "", // otherwise the desktop is someone else's
	})
	s.runEnders = []run.Ender{parts.Triggers.EndRun, parts.Gate.EndRun, chat.EndRun, parts.Versions.EndRun}
}
