package route

import "remit/internal/edge/wire"

// The routes of turns, and their messages and calls.
var (
	StartTurn = Route[ByIDWithBody[wire.NewTurn], wire.Turn]{
		ID:      "start-turn",
		Pattern: "POST /conversations/{id}/turns",
		Summary: "Start a turn",
		Large:   true,
	}
	AddInstruction = Route[ByIDWithBody[wire.Instruction], None]{
		ID:      "add-instruction",
		Pattern: "POST /conversations/{id}/instructions",
		Summary: "Add an instruction",
	}
	GetTurn = Route[TurnQuery, wire.Turn]{
		ID:      "get-turn",
		Pattern: "GET /turns/{id}",
		Summary: "Get a turn",
	}
	StopTurn = Route[ByID, None]{
		ID:      "stop-turn",
		Pattern: "POST /turns/{id}/stop",
		Summary: "Stop a turn",
	}
	AskAgain = Route[ByID, wire.Turn]{
		ID:      "ask-again",
		Pattern: "POST /turns/{id}/again",
		Summary: "Ask again",
	}
	GetMessage = Route[ByID, wire.Message]{
		ID:      "get-message",
		Pattern: "GET /messages/{id}",
		Summary: "Get a message",
	}
	GetCall = Route[ByID, wire.Call]{
		ID:      "get-call",
		Pattern: "GET /calls/{id}",
		Summary: "Get a call",
	}
	GetAttachedFile = Route[ByID, File]{
		ID:      "get-attached-file",
		Pattern: "GET /files/{id}",
		Summary: "Get an attached file",
	}
	GetResultPicture = Route[ByImage, File]{
		ID:      "get-picture-of-result",
		Pattern: "GET /calls/{id}/images/{index}",
		Summary: "Get a picture of a result",
	}
)

// TurnQuery is the input of GetTurn.
type TurnQuery struct {
	ID   string `path:"id"`
	From int64  `query:"from" doc:"Leave out the messages before this seq"`
}

// ByImage is the input of GetResultPicture. Its ID is the call's.
type ByImage struct {
	ID    string `path:"id"`
	Index string `path:"index"`
}
