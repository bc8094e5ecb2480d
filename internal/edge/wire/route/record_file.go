package route

import "remit/internal/edge/wire"

// The routes of records' uploads, pictures and exports.
var (
	UploadImport = Route[Upload, wire.Stored]{
		ID:      "upload-file-to-import",
		Pattern: "POST /workspaces/{id}/uploads",
		Summary: "Upload a file to import",
	}
	AddPicture = Route[Upload, wire.Stored]{
		ID:      "add-picture-to-document",
		Pattern: "POST /records/{id}/pictures",
		Summary: "Add a picture to a document",
	}
	GetDocumentPicture = Route[ByID, File]{
		ID:      "get-document-picture",
		Pattern: "GET /pictures/{id}",
		Summary: "Get a document's picture",
	}
	ExportRecord = Route[RecordExport, File]{
		ID:      "export-record",
		Pattern: "GET /records/{id}/export",
		Summary: "Export a record",
	}
	GetAgentExport = Route[AgentExport, File]{
		ID:      "get-agent-export",
		Pattern: "GET /exports/{id}",
		Summary: "Get an agent's export",
	}
)

// Upload is the input of a route whose body is a file.
type Upload struct {
	ID      string `path:"id"`
	RawBody []byte
}

// RecordExport is the input of ExportRecord.
type RecordExport struct {
	ID          string `path:"id"`
	Environment string `query:"environment"`
	Search      string `query:"search"`
	Sort        string `query:"sort"`
	Descending  string `query:"descending"`
	BOM         string `query:"bom"`
}

// AgentExport is the input of GetAgentExport.
type AgentExport struct {
	ID  string `path:"id"`
	BOM string `query:"bom"`
}
