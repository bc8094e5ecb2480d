package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/account/provider"
	"remit/internal/account/workspace"
	"remit/internal/agents/agent"
	"remit/internal/agents/external"
	"remit/internal/automation/trigger"
	"remit/internal/automation/workflow"
	"remit/internal/edge"
	"remit/internal/edge/submission"
	"remit/internal/edge/view"
	"remit/internal/gate"
	"remit/internal/lib/home"
	"remit/internal/lib/netguard"
	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
	"remit/internal/tools/builtin/delegate"
	"remit/internal/tools/builtin/fetch"
	"remit/internal/tools/builtin/files"
	"remit/internal/tools/builtin/search"
	"remit/internal/tools/builtin/shell"
	"remit/internal/tools/builtin/todo"
	"remit/internal/tools/job"
	"remit/internal/tools/knowledge"
	"remit/internal/tools/record"
	"remit/internal/undo"
	"remit/internal/work/chat"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// assemble makes the operations, registers the tools and the kinds of run, and takes up interrupted work.
func (s *Server) assemble(ctx context.Context, c Config, owner *home.Owner, site edge.Site) error {
	machine, err := thisMachine(c)
	if err != nil {
		return err
	}
	secrets, err := s.join(owner)
	if err != nil {
		return err
	}
	s.peers = peer.New(s.DB, secrets)
	ops := &s.Operations
	ops.System = edge.System{Version: c.Version, URL: site.URL, Stop: s.stopFor}
	ops.System.Sandbox, err = sandbox.Probe(ctx, c.Tier)
	if err != nil {
		return err
	}
	ops.Org, err = org.Open(ctx, s.DB, userName())
	if err != nil {
		return err
	}
	ops.Submissions = submission.New(s.stopped, s.DB, secrets)
	ops.Outbox = s.deliver(c, secrets)
	ops.Org.Vault, ops.Org.MailPass = secrets, ops.Outbox.MailPass
	ops.Versions = undo.NewKeeper(s.DB, c.Home.Snapshots(), machine.Home, machine.Data, cacheDir(c, machine))
	s.closers = append(s.closers, ops.Versions.Close)
	ops.Workspaces = &workspace.Workspaces{DB: s.DB, Vault: secrets, Machine: machine, OnOpen: ops.Versions.Warm}
	ops.Providers = provider.New(s.DB, secrets, c.Providers)
	ops.Chats = &chat.Chats{DB: s.DB}
	ops.Views = &view.Views{DB: s.DB, Workspaces: ops.Workspaces}
	ops.Jobs = job.New(s.DB, s.peers, shell.Config{Tier: ops.System.Sandbox.Tier, CacheDir: cacheDir(c, machine), OnJob: func(j shell.Job) {
		ops.Versions.JobChanged(j.WorkspaceID, j.ID, j.Running)
	}})
	ops.Versions.StopJob = ops.Jobs.Halt
	s.closers = append(s.closers, func() error { ops.Jobs.Shell.Close(); return nil })

	ops.Knowledge, err = knowledge.Open(ctx, s.DB)
	if err != nil {
		return err
	}
	ops.Records = &record.Records{DB: s.DB, Providers: ops.Providers, Uploads: filepath.Join(c.Home.Dir, "uploads"), SiteURL: site.URL}
	ops.Workflows = &workflow.Workflows{DB: s.DB, Outbox: ops.Outbox}
	box, err := tool.NewBox(slices.Concat(
		ops.Jobs.Shell.Tools(), ops.Jobs.Shell.Beside(files.Tools()), []tool.Tool{fetch.Tool(netguard.System), search.Tool(), todo.Tool(), delegate.Tool(), ops.Knowledge.Tool()},
		s.withoutPersonalData(ops.Records.Tools()), ops.Workflows.Tools(),
	)...)
	if err != nil {
		return err
	}
	if err := s.connect(ctx, c, secrets, box); err != nil {
		return err
	}
	ops.Gate = gate.New(ops.Workspaces, box, ops.Versions, s.peers, cmp.Or(c.CardLife, gate.CardLife))
	ops.Agent = &agent.Agent{
		DB: s.DB, Gate: ops.Gate, Providers: ops.Providers, Versions: ops.Versions, Workspaces: ops.Workspaces, Git: ops.Jobs.Shell,
		Backoff: cmp.Or(c.Backoff, time.Second),
	}
	ops.Runs = &run.Engine{
		DB: s.DB, Peers: s.peers, MaxRuns: c.MaxRuns, Steps: map[run.Kind]run.Step{agent.Turn: ops.Agent.Step}, Owns: chat.Owns,
		OnEnd: []run.Ender{ops.Gate.EndRun, chat.EndRun, ops.Versions.EndRun},
	}
	ops.Ledger = &ledger.Ledger{DB: s.DB}
	ops.External = &external.Agents{DB: s.DB, Gate: ops.Gate, Workspaces: ops.Workspaces, Runs: ops.Runs, Versions: ops.Versions}
	ops.Versions.FinishTurn = ops.External.Abandon
	ops.Workspaces.OnUnshare = s.endWork
	ops.Org.OnDemote = func(ctx context.Context, tx *store.Tx, by org.Actor, p org.Person) error {
		return errors.Join(ops.Runs.StopAll(ctx, tx, by, p.ID, ""), ops.Jobs.StopAll(ctx, tx, p.ID, ""), workspace.Settle(ctx, tx, by, p))
	}
	ops.Org.OnDeactivate = func(ctx context.Context, tx *store.Tx, by org.Actor, personID string) error {
		return s.endWork(ctx, tx, by, personID, "")
	}
	ops.Notices = s.notify(c, secrets)
	s.automate(c, secrets)
	if err := ops.Workspaces.SettleAll(ctx); err != nil {
		return fmt.Errorf("checking the workspaces against their owners' roles: %w", err)
	}
	return s.resume(ctx)
}

// endWork ends a person's turns, triggers, grants, invitations and jobs in a workspace or, if its id is empty, everywhere.
func (s *Server) endWork(ctx context.Context, tx *store.Tx, by org.Actor, personID, workspaceID string) error {
	return errors.Join(
		s.Operations.Runs.StopAll(ctx, tx, by, personID, workspaceID),
		trigger.PauseAll(ctx, tx, by, personID, workspaceID),
		gate.RevokeAll(ctx, tx, by, personID, workspaceID),
		record.RevokeAll(ctx, tx, by, personID, workspaceID),
		s.Operations.Jobs.StopAll(ctx, tx, personID, workspaceID),
	)
}

func (s *Server) stopFor(who org.Actor) error {
	err := who.MustAdminister("stop the server")
	if err == nil {
		s.tell(nil)
	}
	return err
}

func thisMachine(c Config) (m workspace.Machine, err error) {
	m = workspace.Machine{Home: c.UserHome, Data: c.Home.Dir, PID: os.Getpid()}
	if m.Home == "" {
		m.Home, err = os.UserHomeDir()
		if err != nil {
			return m, err
		}
	}
	if resolved, err := filepath.EvalSymlinks(m.Home); err == nil { // a service's home folder may not exist
		m.Home = resolved
	}
	m.Managed, err = filepath.Abs(cmp.Or(c.Workspaces, m.Data+"-workspaces"))
	if err != nil {
		return m, err
	}
	if resolved, err := filepath.EvalSymlinks(m.Managed); err == nil { // it is made with the first of them
		m.Managed = resolved
	}
	if rooted.Within(m.Managed, m.Data) || rooted.Within(m.Data, m.Managed) || rooted.Within(m.Home, m.Managed) {
		return m, fmt.Errorf("REMIT_WORKSPACES must name a folder of its own, apart from the data folder %s and not above the home folder", m.Data)
	}
	m.Exe, err = os.Executable()
	return m, err
}

// cacheDir holds the workspaces' caches. Commands write to it, so it lies outside the data folder.
func cacheDir(c Config, m workspace.Machine) string {
	dir, err := os.UserCacheDir()
	if err != nil || c.UserHome != "" {
		dir = filepath.Join(m.Home, ".cache")
	}
	return filepath.Join(dir, "remit-workspaces")
}

func userName() string {
	u, err := user.Current()
	if err != nil {
		return "Owner"
	}
	name, _, _ := strings.Cut(u.Name, ",")
	return cmp.Or(name, u.Username)
}
