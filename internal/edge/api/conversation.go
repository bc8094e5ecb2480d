package api

import (
	"context"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/tools/job"
	"remit/internal/work/chat"
)

// Conversations adds the routes of conversations and their background jobs.
func (a *API) Conversations(chats *chat.Chats, views *view.Views, jobs *job.Jobs) {
	answer(a, route.ListConversations,
		func(ctx context.Context, who org.Actor, in route.ConversationFilter) (wire.List[wire.Conversation], error) {
			page, err := chats.List(ctx, who, chat.Filter{
				WorkspaceID: in.Workspace,
				Archived:    in.Archived,
			}, pageAsked(in.Paging))
			if err != nil {
				return wire.List[wire.Conversation]{}, err
			}
			return listOf(page, conversationOf), nil
		})

	answer(a, route.OpenConversation,
		func(ctx context.Context, who org.Actor, in route.WithBody[wire.NewConversation]) (wire.Conversation, error) {
			c, err := chats.Create(ctx, who, openingFrom(in.Body))
			if err != nil {
				return wire.Conversation{}, err
			}
			return conversationOf(c), nil
		})

	answer(a, route.GetConversation, func(ctx context.Context, who org.Actor, in route.ByID) (wire.Conversation, error) {
		c, err := chats.Get(ctx, who, in.ID)
		if err != nil {
			return wire.Conversation{}, err
		}
		return conversationOf(c), nil
	})

	answer(a, route.ChangeConversation,
		func(ctx context.Context, who org.Actor, in route.ByIDWithBody[wire.ConversationChange]) (wire.Conversation, error) {
			b := in.Body
			c, err := chats.Update(ctx, who, in.ID, chat.Change{
				Title:      b.Title,
				Model:      b.Model,
				Effort:     b.Effort,
				ConfirmAll: b.ConfirmAll,
				Archived:   b.Archived,
				Mode:       (*policy.Mode)(b.Mode),
			})
			if err != nil {
				return wire.Conversation{}, err
			}
			return conversationOf(c), nil
		})

	act(a, route.MarkConversationRead, func(ctx context.Context, who org.Actor, in route.ByID) error {
		return chats.MarkRead(ctx, who, in.ID)
	})

	answer(a, route.ListMessages, func(ctx context.Context, who org.Actor, in route.PagingByID) (wire.List[wire.Message], error) {
		timeline, err := views.Timeline(ctx, who, in.ID, pageAsked(in.Paging))
		if err != nil {
			return wire.List[wire.Message]{}, err
		}
		var entries []view.Entry
		for _, t := range timeline.Turns {
			entries = append(entries, t.Entries...)
		}
		slices.Reverse(entries) // the newest first, as in every listing
		return wire.List[wire.Message]{Items: each(entries, messageOf), Next: timeline.Earlier}, nil
	})

	answer(a, route.ListJobs, func(ctx context.Context, who org.Actor, in route.ListingByID) (wire.List[wire.Job], error) {
		all, err := jobs.List(ctx, who, in.ID)
		if err != nil {
			return wire.List[wire.Job]{}, err
		}
		return listPart(all, in.Listing, jobOf)
	})

	act(a, route.StopJob, func(ctx context.Context, who org.Actor, in route.ByName) error {
		return jobs.Stop(ctx, who, in.ID, in.Name)
	})
}

func jobOf(j job.Job) wire.Job {
	return wire.Job{
		ID:        j.ID,
		Command:   j.Command,
		Running:   j.Running,
		ExitCode:  j.ExitCode,
		Ports:     j.Ports,
		StartedAt: j.Started.UTC(),
	}
}

func openingFrom(c wire.NewConversation) chat.Opening {
	return chat.Opening{WorkspaceID: c.Workspace, Dir: c.Folder, Mode: policy.Mode(c.Mode), Carry: c.Carry, AgentID: c.Agent}
}

func conversationOf(c chat.Conversation) wire.Conversation {
	return wire.Conversation{
		ID:         c.ID,
		Workspace:  c.WorkspaceID,
		Title:      c.Title,
		Folder:     c.Dir,
		Model:      c.Model,
		Effort:     string(c.Effort),
		Mode:       string(c.Mode),
		Grant:      c.GrantID,
		Client:     c.Client,
		Agent:      c.AgentID,
		Trigger:    c.TriggerID,
		ConfirmAll: c.ConfirmAll,
		Archived:   c.Archived,
		Unread:     c.Unread,
		CreatedAt:  c.CreatedAt.Time,
		UpdatedAt:  c.UpdatedAt.Time,
	}
}
