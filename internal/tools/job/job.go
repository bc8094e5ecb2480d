// Package job records the background jobs with the replica that runs each, and lets
// people and agents see and stop them from any other. A job ends with its replica.
package job

import (
	"context"
	"database/sql/driver"
	"errors"
	"log/slog"

	"remit/internal/account/org"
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

type name struct{ Conversation, Job string }

// New returns the jobs of a shell that is made with that configuration. Close the shell afterwards.
func New(db *store.DB, peers *peer.Peers, config shell.Config) *Jobs {
	js, onJob := &Jobs{db: db}, config.OnJob
	config.OnJob = func(j Job) { onJob(j); js.record(j) }
	config.Elsewhere = js.elsewhere
	js.Shell = shell.New(config)
	js.look = peer.Handle(peers, "job.look", js.Shell.Look)
	js.halt = peer.Handle(peers, "job.halt", func(_ context.Context, n name) (peer.None, error) {
		return peer.None{}, js.Shell.Stop(n.Conversation, n.Job)
	})
	return js
}

// List returns the jobs of one of the actor's conversations.
func (js *Jobs) List(ctx context.Context, who org.Actor, conversationID string) (jobs []Job, _ error) {
	if _, err := chat.Get(ctx, js.db.Read, who, conversationID); err != nil {
		return nil, err
	}
	rows, err := on(js.db.Read).jobsOf(ctx, conversationID)
	for _, r := range rows {
		jobs = append(jobs, r.job())
	}
	return jobs, err
}

func (js *Jobs) get(ctx context.Context, conversationID, id string) (jobRow, error) {
	r, err := on(js.db.Read).getJob(ctx, getJobParams{text.Storable(id), conversationID})
	return r, store.Found(err, "job", id)
}

func (js *Jobs) elsewhere(ctx context.Context, conversationID, id string) (Job, shell.Looker, error) {
	r, err := js.get(ctx, conversationID, id)
	return r.job(), func(ctx context.Context, l shell.Look) (tool.Result, error) { return js.look.Ask(ctx, r.Replica, l) }, err
}

// Stop ends a job.
func (js *Jobs) Stop(ctx context.Context, who org.Actor, conversationID, id string) error {
	c, err := chat.Get(ctx, js.db.Read, who, conversationID)
	if err != nil {
		return err
	}
	r, err := js.get(ctx, conversationID, id)
	if err == nil {
		err = js.Halt(ctx, r.Replica, conversationID, id)
	}
	if err != nil {
		return err
	}
	return js.db.WriteUrgently(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		audit.Record(ctx, tx, who.Act("job.stopped", c.WorkspaceID, id, "Stopped a background job."))
		return nil
	})
}

// Halt ends a job on its replica, and waits for it. It checks nobody's rights.
func (js *Jobs) Halt(ctx context.Context, replica, conversationID, id string) error {
	if _, err := js.halt.Ask(ctx, replica, name{conversationID, id}); !errors.Is(err, peer.ErrGone) {
		return err
	}
	return nil
}

// record stores a job of this replica as it has become, and tells open pages.
func (js *Jobs) record(j Job) {
	ctx := context.Background()
	err := js.db.WriteUntilDone(ctx, func(tx *store.Tx) error {
		feed.Append(ctx, tx, feed.Event{Kind: feed.Job, WorkspaceID: j.WorkspaceID, ConversationID: j.ConversationID, Subject: j.ID})
		return errors.Join(
			on(tx).putJob(ctx, putJobParams{j.ID, tx.Replica(), j.WorkspaceID, j.ConversationID, text.Storable(j.Command), j.Running, int64(j.ExitCode), j.Ports, store.At(j.Started)}),
			on(tx).forgetOld(ctx, forgetOldParams{tx.Replica(), shell.MaxEndedJobs}),
		)
	})
	if err != nil {
		slog.WarnContext(ctx, "a job's change was not recorded", "job", j.ID, "error", err)
	}
}

// StopAll ends a person's jobs in a workspace or, if its id is empty, everywhere, once the transaction has committed.
func (js *Jobs) StopAll(ctx context.Context, tx *store.Tx, personID, workspaceID string) error {
	rows, err := on(tx).runningFor(ctx, runningForParams{personID, workspaceID})
	for _, r := range rows {
		err = errors.Join(err, js.halt.Tell(ctx, tx, r.Replica, name{r.ConversationID, r.ID}))
	}
	return err
}
