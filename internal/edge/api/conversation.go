package api

import (
	"context"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/tools/job"
	"remit/internal/work/chat"
)

func conversations(a huma.API, cs *chat.Chats, views *view.Views, jobs *job.Jobs) {
	type filter struct {
		Paging
		Workspace string `query:"workspace"`
		Archived  bool   `query:"archived"`
	}
	answer(a, "GET /conversations", "List conversations", func(ctx context.Context, who org.Actor, in *filter) (wire.List[wire.Conversation], error) {
		page, err := cs.List(ctx, who, chat.Filter{WorkspaceID: in.Workspace, Archived: in.Archived}, in.page())
		return list(page.Items, page.Next, conversationOf), err
	})
	answer(a, "POST /conversations", "Open a conversation", func(ctx context.Context, who org.Actor, in *body[wire.NewConversation]) (wire.Conversation, error) {
		c, err := cs.Create(ctx, who, opening(in.Body))
		return conversationOf(c), err
	})
	answer(a, "GET /conversations/{id}", "Get a conversation", func(ctx context.Context, who org.Actor, in *ByID) (wire.Conversation, error) {
		c, err := cs.Get(ctx, who, in.ID)
		return conversationOf(c), err
	})
	answer(a, "PATCH /conversations/{id}", "Change a conversation", func(ctx context.Context, who org.Actor, in *byIDWith[wire.ConversationChange]) (wire.Conversation, error) {
		b := in.Body
		c, err := cs.Update(ctx, who, in.ID, chat.Change{
			Title: b.Title, Model: b.Model, Effort: b.Effort, ConfirmAll: b.ConfirmAll, Archived: b.Archived, Mode: (*policy.Mode)(b.Mode),
		})
		return conversationOf(c), err
	})
	act(a, "POST /conversations/{id}/read", "Mark a conversation read", func(ctx context.Context, who org.Actor, in *ByID) error {
		return cs.MarkRead(ctx, who, in.ID)
	})
	answer(a, "GET /conversations/{id}/messages", "List messages", func(ctx context.Context, who org.Actor, in *pageOf) (wire.List[wire.Message], error) {
		timeline, err := views.Timeline(ctx, who, in.ID, in.page())
		var entries []view.Entry
		for _, t := range timeline.Turns {
			entries = append(entries, t.Entries...)
		}
		slices.Reverse(entries) // the newest first, as in every listing
		return list(entries, timeline.Earlier, messageOf), err
	})

	answer(a, "GET /conversations/{id}/jobs", "List background jobs", func(ctx context.Context, who org.Actor, in *ByID) (wire.List[wire.Job], error) {
		all, err := jobs.List(ctx, who, in.ID)
		return list(all, "", func(j job.Job) wire.Job {
			return wire.Job{ID: j.ID, Command: j.Command, Running: j.Running, ExitCode: j.ExitCode, Ports: j.Ports, StartedAt: j.Started.UTC()}
		}), err
	})
	act(a, "POST /conversations/{id}/jobs/{name}/stop", "Stop a background job", func(ctx context.Context, who org.Actor, in *Part) error {
		return jobs.Stop(ctx, who, in.ID, in.Name)
	})
}

func opening(c wire.NewConversation) chat.Opening {
	return chat.Opening{WorkspaceID: c.Workspace, Dir: c.Folder, Mode: policy.Mode(c.Mode), Carry: c.Carry, AgentID: c.Agent}
}

func conversationOf(c chat.Conversation) wire.Conversation {
	return wire.Conversation{
		ID: c.ID, Workspace: c.WorkspaceID, Title: c.Title, Folder: c.Dir, Model: c.Model, Effort: string(c.Effort), Mode: string(c.Mode),
		Grant: c.GrantID, Client: c.Client, Agent: c.AgentID, Trigger: c.TriggerID,
		ConfirmAll: c.ConfirmAll, Archived: c.Archived, Unread: c.Unread, CreatedAt: c.CreatedAt.Time, UpdatedAt: c.UpdatedAt.Time,
	}
}
