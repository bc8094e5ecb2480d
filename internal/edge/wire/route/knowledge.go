package route

import "remit/internal/edge/wire"

// The routes of knowledge areas.
var (
	ListAreas = Route[Listing, wire.List[wire.Area]]{
		ID:      "list-knowledge-areas",
		Pattern: "GET /knowledge",
		Summary: "List knowledge areas",
	}
	CreateArea = Route[WithBody[wire.NewArea], wire.Area]{
		ID:      "create-knowledge-area",
		Pattern: "POST /knowledge",
		Summary: "Create a knowledge area",
	}
	GetArea = Route[ByID, wire.Area]{
		ID:      "show-knowledge-area",
		Pattern: "GET /knowledge/{id}",
		Summary: "Show a knowledge area",
	}
	ChangeArea = Route[ByIDWithBody[wire.AreaChange], None]{
		ID:      "change-knowledge-area",
		Pattern: "PATCH /knowledge/{id}",
		Summary: "Change a knowledge area",
	}
	DeleteArea = Route[ByID, None]{
		ID:      "delete-knowledge-area",
		Pattern: "DELETE /knowledge/{id}",
		Summary: "Delete a knowledge area",
	}
	UploadSource = Route[ByIDWithBody[wire.Upload], wire.Source]{
		ID:      "upload-source",
		Pattern: "POST /knowledge/{id}/sources",
		Summary: "Upload a source",
		Large:   true,
	}
	AddDocumentSource = Route[ByIDWithBody[wire.NewDocumentSource], wire.Source]{
		ID:      "add-document-as-source",
		Pattern: "POST /knowledge/{id}/documents",
		Summary: "Add a document as a source",
	}
	RemoveSource = Route[ByName, None]{
		ID:      "remove-source",
		Pattern: "DELETE /knowledge/{id}/sources/{name}",
		Summary: "Remove a source",
	}
	ShareArea = Route[ByNameWithBody[wire.NewAreaShare], None]{
		ID:      "share-knowledge-area",
		Pattern: "PUT /knowledge/{id}/shares/{name}",
		Summary: "Share a knowledge area",
	}
	UnshareArea = Route[ByName, None]{
		ID:      "stop-sharing-knowledge-area",
		Pattern: "DELETE /knowledge/{id}/shares/{name}",
		Summary: "Stop sharing a knowledge area",
	}
	SearchKnowledge = Route[KnowledgeQuery, wire.List[wire.Passage]]{
		ID:      "search-knowledge",
		Pattern: "GET /passages",
		Summary: "Search knowledge",
	}
)

// KnowledgeQuery is the input of SearchKnowledge.
type KnowledgeQuery struct {
	Query string `query:"query"`
	Area  string `query:"area" doc:"Its id or name; all that you may read if left out"`
	Listing
}
