package route

import "remit/internal/edge/wire"

// The routes of conversations and their background jobs.
var (
	ListConversations = Route[ConversationFilter, wire.List[wire.Conversation]]{
		ID:      "list-conversations",
		Pattern: "GET /conversations",
		Summary: "List conversations",
	}
	OpenConversation = Route[WithBody[wire.NewConversation], wire.Conversation]{
		ID:      "open-conversation",
		Pattern: "POST /conversations",
		Summary: "Open a conversation",
	}
	GetConversation = Route[ByID, wire.Conversation]{
		ID:      "get-conversation",
		Pattern: "GET /conversations/{id}",
		Summary: "Get a conversation",
	}
	ChangeConversation = Route[ByIDWithBody[wire.ConversationChange], wire.Conversation]{
		ID:      "change-conversation",
		Pattern: "PATCH /conversations/{id}",
		Summary: "Change a conversation",
	}
	MarkConversationRead = Route[ByID, None]{
		ID:      "mark-conversation-read",
		Pattern: "POST /conversations/{id}/read",
		Summary: "Mark a conversation read",
	}
	ListMessages = Route[PagingByID, wire.List[wire.Message]]{
		ID:      "list-messages",
		Pattern: "GET /conversations/{id}/messages",
		Summary: "List messages",
	}
	ListJobs = Route[ListingByID, wire.List[wire.Job]]{
		ID:      "list-background-jobs",
		Pattern: "GET /conversations/{id}/jobs",
		Summary: "List background jobs",
	}
	StopJob = Route[ByName, None]{
		ID:      "stop-background-job",
		Pattern: "POST /conversations/{id}/jobs/{name}/stop",
		Summary: "Stop a background job",
	}
)

// ConversationFilter is the input of ListConversations.
type ConversationFilter struct {
	Paging
	Workspace string `query:"workspace"`
	Archived  bool   `query:"archived"`
}
