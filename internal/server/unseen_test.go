package server_test

import (
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/server/servertest"
)

func reading(path string) modeltest.Call { return modeltest.Tool("read_file", "path", path) }

func writing(path, content string) modeltest.Call {
	return modeltest.Tool("write_file", "path", path, "content", content)
}

// inTurn has each call in a reply of its own.
func inTurn(calls ...modeltest.Call) (replies []modeltest.Reply) {
	for _, c := range calls {
		replies = append(replies, modeltest.Use(c))
	}
	return replies
}

func TestAWriteOverWhatThePersonAddedIsRefused(t *testing.T) {
	servertest.Each(t, func(w *servertest.World) {
		w.Write("notes", "one\n")
		w.Ends(w.Send("Read", inTurn(reading("notes"))...), "", "done")
		w.Write("notes", "one\nmine\n")
		edit := modeltest.Tool("edit_file", "path", "notes", "old", "one", "new", "ONE")
		turn := w.Ends(w.Send("Write", inTurn(writing("notes", "new\n"), edit, writing("notes", "new\n"))...),
			"", "invalid", "done", "invalid")
		w.Says(servertest.Calls(turn)[0].Result, "have not seen", "read_file")
		w.Holds("notes", "ONE\nmine\n")

		w.Ends(w.Send("Again", inTurn(reading("notes"), writing("notes", "one\nmine\nnew\n"))...), "", "done", "done")
		servertest.Must(w.T, w.Server.Close())
		w.Start()
		w.Ends(w.Send("On", modeltest.Use(edit, writing("notes", "own\n"), writing("notes", "last\n"))), "", "done", "done", "done")
		w.Holds("notes", "last\n")
	})
}

func TestOnlyWhatTheModelHasReadCountsAsSeen(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	w.Write("never", "1\n", "together", "2\n", "long", "a\nb\nc\n", "empty", "", "undone", "3\n", "wide", strings.Repeat("x", 60<<10))
	part := func(args string) modeltest.Call {
		return modeltest.Call{Name: "read_file", Args: `{"path":"long",` + args + "}"}
	}
	w.Ends(w.Send("Go", inTurn(writing("never", "x"), writing("empty", "x"), writing("new", "x"))...), "", "invalid", "done", "done")
	w.Ends(w.Send("Go", modeltest.Use(reading("together"), writing("together", "x"))), "", "done", "invalid")
	w.Ends(w.Send("Go", inTurn(reading("wide"), writing("wide", "x"))...), "", "done", "invalid")
	w.Ends(w.Send("Go", inTurn(part(`"offset":3`), part(`"limit":1`), writing("long", "x"))...), "", "done", "done", "invalid")
	w.Ends(w.Send("Go", inTurn(part(`"offset":2,"limit":1`), writing("long", "x"))...), "", "done", "done")

	read := w.Ends(w.Send("Go", inTurn(reading("undone"))...), "", "done")
	servertest.Call[wire.Undo](w, "POST", "/undos", wire.UndoRequest{Turn: read.ID})
	w.Ends(w.Send("Go", inTurn(writing("undone", "x"), reading("never"))...), "", "invalid", "done")
	w.NewConversation()
	w.Ends(w.Send("Go", inTurn(writing("never", "x"))...), "", "invalid")
}

func TestAnUnseenSecretIsReplacedOnlyOnACard(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	w.Write(".env", "KEY=old\n")
	turn := w.Send("Go", inTurn(writing(".env", "KEY=new\n"))...)
	card := w.Card(turn)
	w.Says(card.Preview.Diff, "-KEY=old")
	w.Allow(card, wire.Allow{Decision: remembering("workspace", "")})
	w.Ends(turn, "", "done")
	w.Write(".env", "KEY=new\nMINE=1\n")
	w.Ends(w.Send("Go", inTurn(writing(".env", "KEY=newer\n"))...), "", "invalid")
}
