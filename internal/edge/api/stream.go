package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/edge"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/lib/fault"
	"remit/internal/storage/feed"
	"remit/internal/work/chat"
)

// stream adds a route whose answer is not JSON.
func stream(a huma.API, router *edge.Router, op huma.Operation, mediaType string, schema *huma.Schema, handler http.HandlerFunc) {
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{mediaType: {Schema: schema}}}}
	a.OpenAPI().AddOperation(&op)
	router.Add(edge.Route{Pattern: op.Method + " " + op.Path, Linked: op.Method == http.MethodGet}, handler)
}

func files(a huma.API, router *edge.Router, chats *chat.Chats, views *view.Views) {
	op := operation("GET /files/{id}", "Get an attached file")
	op.Parameters = []*huma.Param{{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}}
	stream(a, router, op, "*/*", nil, edge.ServeFile(chats))

	op = operation("GET /calls/{id}/images/{index}", "Get a picture of a result")
	for _, name := range []string{"id", "index"} {
		op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
	}
	stream(a, router, op, "image/*", nil, func(w http.ResponseWriter, r *http.Request) {
		c, err := views.Call(r.Context(), edge.Actor(r.Context()), r.PathValue("id"))
		index, invalid := strconv.Atoi(r.PathValue("index"))
		if err == nil && (invalid != nil || index < 0 || index >= len(c.Result.Images)) {
			err = fault.NotFound("picture", r.PathValue("index"))
		}
		if err != nil {
			edge.WriteProblem(w, r, err)
			return
		}
		edge.Offer(w, "inline", "picture", c.Result.Images[index].MediaType)
		_, _ = w.Write(c.Result.Images[index].Data) // the reader has gone
	})
}

func events(a huma.API, router *edge.Router, views *view.Views) {
	op := operation("GET /events", "Follow events")
	number := &huma.Schema{Type: huma.TypeInteger}
	op.Parameters = []*huma.Param{
		{Name: "after", In: "query", Schema: number, Description: "Resume after this seq, for up to a day. Without it, only new events come."},
		{Name: "Last-Event-ID", In: "header", Schema: number, Description: "Replaces after."},
	}
	schema := a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[wire.Event](), true, "")
	stream(a, router, op, "text/event-stream", schema, func(w http.ResponseWriter, r *http.Request) {
		cursor, err := cursorOf(r, views)
		if err != nil {
			edge.WriteProblem(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Accel-Buffering", "no")
		fmt.Fprintf(w, "retry: 1000\nid: %d\n\n", cursor)
		if send(w, nil) == nil {
			// However this ends, the reader comes back with its cursor and is told then.
			_ = views.Follow(r.Context(), edge.Actor(r.Context()), cursor, func(batch []feed.Event) error { return send(w, batch) })
		}
	})
}

func cursorOf(r *http.Request, views *view.Views) (int64, error) {
	after := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"))
	if after == "" {
		return views.Cursor(r.Context())
	}
	cursor, err := strconv.ParseInt(after, 10, 64)
	if err != nil {
		return 0, fault.Invalid("%q is not the seq of an event", after)
	}
	return cursor, nil
}

func send(w http.ResponseWriter, batch []feed.Event) error {
	if len(batch) == 0 {
		fmt.Fprint(w, ":\n\n")
	}
	for _, e := range batch {
		data, err := json.Marshal(wire.Event{
			Seq: e.Seq, Kind: string(e.Kind), Workspace: e.WorkspaceID, Conversation: e.ConversationID, Turn: e.TurnID,
			Subject: e.Subject, State: e.State, Text: e.Text,
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "id: %d\ndata: %s\n\n", e.Seq, data)
	}
	return http.NewResponseController(w).Flush()
}
