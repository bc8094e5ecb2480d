package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"remit/internal/edge"
	"remit/internal/edge/view"
	"remit/internal/edge/wire"
	"remit/internal/edge/wire/route"
	"remit/internal/lib/fault"
	"remit/internal/storage/feed"
)

// Events adds the stream of changes, as server-sent events.
//
// It reads its parameters itself, since huma cannot tell a cursor of 0 from none.
func (a *API) Events(views *view.Views) {
	op := describe(route.FollowEvents)
	number := &huma.Schema{Type: huma.TypeInteger}
	op.Parameters = []*huma.Param{
		{
			Name:        "after",
			In:          "query",
			Schema:      number,
			Description: "Resume after this seq, for up to a day. Without it, only new events come.",
		},
		{Name: "Last-Event-ID", In: "header", Schema: number, Description: "Replaces after."},
	}
	op.Responses = respondsWith(map[string]*huma.MediaType{"text/event-stream": {Schema: schemaOf[wire.Event](a)}})
	a.huma.OpenAPI().AddOperation(&op)

	a.router.Add(edge.Route{Pattern: patternOf(op), Linked: true}, func(w http.ResponseWriter, r *http.Request) {
		cursor, err := eventCursor(r, views)
		if err != nil {
			edge.WriteProblem(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Accel-Buffering", "no")
		fmt.Fprintf(w, "retry: 1000\nid: %d\n\n", cursor)
		if err := sendEvents(w, nil); err != nil {
			return
		}
		// However this ends, the reader comes back with its cursor and is told then.
		_ = views.Follow(r.Context(), edge.Actor(r.Context()), cursor, func(batch []feed.Event) error {
			return sendEvents(w, batch)
		})
	})
}

// eventCursor returns the seq after which the request wants events. Without one, that is the latest.
func eventCursor(r *http.Request, views *view.Views) (int64, error) {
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

// sendEvents flushes the batch to the reader. An empty one is sent as a comment, which serves as a heartbeat.
func sendEvents(w http.ResponseWriter, batch []feed.Event) error {
	if len(batch) == 0 {
		fmt.Fprint(w, ":\n\n")
	}
	for _, e := range batch {
		data, err := json.Marshal(wire.Event{
			Seq:          e.Seq,
			Kind:         string(e.Kind),
			Workspace:    e.WorkspaceID,
			Conversation: e.ConversationID,
			Turn:         e.TurnID,
			Subject:      e.Subject,
			State:        e.State,
			Text:         e.Text,
		})
		if err != nil {
			return fmt.Errorf("encoding event %d: %w", e.Seq, err)
		}
		fmt.Fprintf(w, "id: %d\ndata: %s\n\n", e.Seq, data)
	}
	return http.NewResponseController(w).Flush()
}
