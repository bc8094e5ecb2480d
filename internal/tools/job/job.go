// Package job records the background jobs with the replica that runs each, and lets
// people and agents see and stop them from any other. A job ends with its replica.
package job

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"

	"remit/internal/account/org"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/text"
	"remit/internal/storage/audit"
	"remit/internal/storage/feed"
	"remit/internal/storage/peer"
	"remit/internal/storage/store"
	"remit/internal/tools/builtin/shell"
	"remit/internal/work/chat"
	"remit/internal/work/tool"
)

// A Job is a command that outlives its turn.
type Job = shell.Job

type ports []int

func (p ports) Value() (driver.Value, error) { return store.JSONValue(p) }
func (p *ports) Scan(column any) error       { return store.ScanJSON(column, p) }

func (r jobRow) job() Job {
	return Job{
		ID: r.ID, WorkspaceID: r.WorkspaceID, ConversationID: r.ConversationID, Command: r.Command,
		Running: r.Running, ExitCode: int(r.ExitCode), Started: r.StartedAt.Time, Ports: r.Ports,
	}
}

// Jobs are the operations on jobs.
type Jobs struct {
	Shell *shell.Shell

	db   *store.DB
	look peer.Route[shell.Look, tool.Result]
	halt peer.Route[name, peer.None]
}

// A name identifies a job to another replica.
type name struct{ Conversation, Job string }

// A Watcher is told when a job starts and ends, since a job changes files outside any call.
type Watcher interface {
	JobChanged(workspaceID, jobID string, running bool)
}

// A Config holds what Jobs need. Tier and CacheDir are those of [shell.Config].
type Config struct {
	DB       *store.DB
	Peers    *peer.Peers
	Watcher  Watcher
	Tier     sandbox.Tier
	CacheDir string
}

// New makes a shell, and returns its jobs. Close the shell afterwards.
func New(c Config) *Jobs {
	js := &Jobs{db: c.DB}
	js.Shell = shell.New(shell.Config{
		Tier:      c.Tier,
		CacheDir:  c.CacheDir,
		Elsewhere: js.elsewhere,
		OnJob: func(j Job) {
			c.Watcher.JobChanged(j.WorkspaceID, j.ID, j.Running)
			js.record(j)
		},
	})
	js.look = peer.Handle(c.Peers, "job.look", js.Shell.Look)
	js.halt = peer.Handle(c.Peers, "job.halt", func(_ context.Context, n name) (peer.None, error) {
		return peer.None{}, js.Shell.Stop(n.Conversation, n.Job)
	})
	return js
}

// List returns the jobs of one of the actor's conversations.
func (js *Jobs) List(ctx context.Context, who org.Actor, conversationID string) ([]Job, error) {
	if _, err := chat.Get(ctx, js.db.Read, who, conversationID); err != nil {
		return nil, err
	}
	rows, err := on(js.db.Read).jobsOf(ctx, conversationID)
	if err != nil {
		return nil, fmt.Errorf("listing the jobs: %w", err)
	}
	var jobs []Job
	for _, r := range rows {
		jobs = append(jobs, r.job())
	}
	return jobs, nil
}

func (js *Jobs) get(ctx context.Context, conversationID, id string) (jobRow, error) {
	r, err := on(js.db.Read).getJob(ctx, getJobParams{text.Storable(id), conversationID})
	return r, store.Found(err, "job", id)
}

// elsewhere finds a job that another replica runs, and the way to ask that replica for its output.
func (js *Jobs) elsewhere(ctx context.Context, conversationID, id string) (Job, shell.Looker, error) {
	r, err := js.get(ctx, conversationID, id)
	if err != nil {
		return Job{}, nil, err
	}
	look := func(ctx context.Context, l shell.Look) (tool.Result, error) { return js.look.Ask(ctx, r.Replica, l) }
	return r.job(), look, nil
}

// Stop ends a job.
func (js *Jobs) Stop(ctx context.Context, who org.Actor, conversationID, id string) error {
	c, err := chat.Get(ctx, js.db.Read, who, conversationID)
	if err != nil {
		return err
	}
	r, err := js.get(ctx, conversationID, id)
	if err != nil {
		return err
	}
	if err := js.Halt(ctx, r.Replica, conversationID, id); err != nil {
		return err
	}
	return js.db.WriteUrgently(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		audit.Record(ctx, tx, who.Act("job.stopped", c.WorkspaceID, id, "Stopped a background job."))
		return nil
	})
}

// Halt ends a job on its replica, and waits for it. It checks nobody's rights.
func (js *Jobs) Halt(ctx context.Context, replica, conversationID, id string) error {
	_, err := js.halt.Ask(ctx, replica, name{conversationID, id})
	if errors.Is(err, peer.ErrGone) { // the job has ended with it
		return nil
	}
	return err
}

// record stores a job of this replica as it has become, and tells open pages.
func (js *Jobs) record(j Job) {
	ctx := context.Background()
	err := js.db.WriteUntilDone(ctx, func(tx *store.Tx) error {
		feed.Append(ctx, tx, feed.Event{Kind: feed.Job, WorkspaceID: j.WorkspaceID, ConversationID: j.ConversationID, Subject: j.ID})
		err := on(tx).putJob(ctx, putJobParams{
			ID:             j.ID,
			Replica:        tx.Replica(),
			WorkspaceID:    j.WorkspaceID,
			ConversationID: j.ConversationID,
			Command:        text.Storable(j.Command),
			Running:        j.Running,
			ExitCode:       int64(j.ExitCode),
			Ports:          j.Ports,
			StartedAt:      store.At(j.Started),
		})
		if err != nil {
			return err
		}
		return on(tx).forgetOld(ctx, forgetOldParams{tx.Replica(), shell.MaxEndedJobs})
	})
	if err != nil {
		slog.WarnContext(ctx, "a job's change was not recorded", "job", j.ID, "error", err)
	}
}

// StopAll ends a person's jobs in a workspace or, if its id is empty, everywhere, once the transaction has committed.
func (js *Jobs) StopAll(ctx context.Context, tx *store.Tx, personID, workspaceID string) error {
	rows, err := on(tx).runningFor(ctx, runningForParams{personID, workspaceID})
	if err != nil {
		return fmt.Errorf("listing the person's jobs: %w", err)
	}
	for _, r := range rows {
		if err := js.halt.Tell(ctx, tx, r.Replica, name{r.ConversationID, r.ID}); err != nil {
			return fmt.Errorf("stopping job %s: %w", r.ID, err)
		}
	}
	return nil
}
