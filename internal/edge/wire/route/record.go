package route

import "remit/internal/edge/wire"

// The routes of documents, tables and views.
var (
	ListRecords = Route[RecordFilter, wire.List[wire.Record]]{
		ID:      "list-records",
		Pattern: "GET /workspaces/{id}/records",
		Summary: "List records",
	}
	CreateRecord = Route[ByIDWithBody[wire.NewRecord], wire.Record]{
		ID:      "create-record",
		Pattern: "POST /workspaces/{id}/records",
		Summary: "Create a record",
	}
	GetRecord = Route[RecordQuery, wire.RecordContent]{
		ID:      "get-record",
		Pattern: "GET /records/{id}",
		Summary: "Get a record",
	}
	DeleteRecord = Route[ByID, wire.Record]{
		ID:      "move-record-to-bin",
		Pattern: "DELETE /records/{id}",
		Summary: "Move a record to the bin",
	}
	EmptyBin = Route[ByIDWithBody[wire.Selection], None]{
		ID:      "empty-bin",
		Pattern: "POST /workspaces/{id}/bin/empty",
		Summary: "Empty the bin",
	}
	ListRecordVersions = Route[PagingByID, wire.List[wire.RecordVersion]]{
		ID:      "list-record-versions",
		Pattern: "GET /records/{id}/versions",
		Summary: "List a record's versions",
	}
	GetRecordVersion = Route[ByVersion, wire.RecordVersion]{
		ID:      "get-record-version",
		Pattern: "GET /records/{id}/versions/{number}",
		Summary: "Get a record's version",
	}
	RestoreRecord = Route[ByIDWithBody[wire.Restore], wire.Record]{
		ID:      "restore-record",
		Pattern: "POST /records/{id}/restore",
		Summary: "Restore a record",
	}
	RenameRecord = Route[ByIDWithBody[wire.Rename], wire.Record]{
		ID:      "rename-record",
		Pattern: "PATCH /records/{id}",
		Summary: "Rename a record",
	}
	SaveDocument = Route[ByIDWithBody[wire.TextEdit], wire.Record]{
		ID:      "save-document",
		Pattern: "PUT /records/{id}/text",
		Summary: "Save a document",
	}
	EditRows = Route[ByIDWithBody[wire.RowEdits], wire.Record]{
		ID:      "edit-rows",
		Pattern: "PATCH /records/{id}/rows",
		Summary: "Edit rows",
	}
	ChangeView = Route[ByIDWithBody[wire.View], wire.Record]{
		ID:      "change-view",
		Pattern: "PUT /records/{id}/view",
		Summary: "Change a view",
	}
	SetColumns = Route[ByIDWithBody[wire.NewColumns], wire.Review]{
		ID:      "plan-or-change-columns",
		Pattern: "PUT /records/{id}/columns",
		Summary: "Plan or change columns",
	}
	ImportTable = Route[ByIDWithBody[wire.Import], wire.Review]{
		ID:      "plan-or-apply-import",
		Pattern: "POST /workspaces/{id}/imports",
		Summary: "Plan or apply an import",
	}
	PublishRecords = Route[ByIDWithBody[wire.Selection], wire.Review]{
		ID:      "review-or-publish-records",
		Pattern: "POST /workspaces/{id}/publications",
		Summary: "Review or publish records",
	}
	UnpublishRecord = Route[ByPublication, wire.Record]{
		ID:      "unpublish-record",
		Pattern: "DELETE /records/{id}/publications/{environment}",
		Summary: "Unpublish a record",
	}
	ReplaceRecordLinks = Route[ByID, wire.Record]{
		ID:      "replace-record-links",
		Pattern: "POST /records/{id}/links",
		Summary: "Replace a record's links",
	}
	ListConversationRecords = Route[ListingByID, wire.List[wire.Record]]{
		ID:      "list-conversation-records",
		Pattern: "GET /conversations/{id}/records",
		Summary: "List a conversation's records",
	}
	DiscardDrafts = Route[ByIDWithBody[wire.Selection], wire.Review]{
		ID:      "review-or-discard-drafts",
		Pattern: "POST /conversations/{id}/discards",
		Summary: "Review or discard drafts",
	}
	ListGuests = Route[ListingByID, wire.List[wire.Guest]]{
		ID:      "list-guests",
		Pattern: "GET /workspaces/{id}/guests",
		Summary: "List guests",
	}
	InviteGuest = Route[ByIDWithBody[wire.NewGuest], wire.Guest]{
		ID:      "invite-guest",
		Pattern: "POST /workspaces/{id}/guests",
		Summary: "Invite a guest",
	}
	RevokeGuest = Route[ByID, None]{
		ID:      "revoke-guest",
		Pattern: "DELETE /guests/{id}",
		Summary: "Revoke a guest",
	}
)

// RecordFilter is the input of ListRecords. Its ID is the workspace's.
type RecordFilter struct {
	ID          string `path:"id"`
	Binned      bool   `query:"binned"`
	Search      string `query:"search"`
	Environment string `query:"environment" doc:"preview or live lists what that holds, under the names there"`
	Listing
}

// RecordQuery is the input of GetRecord. Its pages are those of a table's rows.
type RecordQuery struct {
	ID string `path:"id"`
	Paging
	Environment string `query:"environment" doc:"dev if left out"`
	Search      string `query:"search"`
	Sort        string `query:"sort" doc:"A column"`
	Descending  bool   `query:"descending"`
}

// ByPublication is the input of UnpublishRecord.
type ByPublication struct {
	ID          string `path:"id"`
	Environment string `path:"environment" enum:"live,preview"`
}
