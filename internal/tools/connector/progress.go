package connector

import (
	"context"
	"crypto/rand"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/work/tool"
)

// followProgress asks for a call's progress, if anyone listens, until stop is called.
func (s *session) followProgress(ctx context.Context, params *mcp.CallToolParams) (stop func()) {
	listener := tool.ProgressListener(ctx)
	if listener == nil {
		return func() {}
	}
	token := rand.Text()
	params.SetProgressToken(token)
	s.listeners.Store(token, listener)
	return func() { s.listeners.Delete(token) }
}

// passProgress passes on the numbers alone. A notification's text has not been through the gate, which hides secrets.
func (s *session) passProgress(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
	if r.Params == nil {
		return
	}
	token, _ := r.Params.ProgressToken.(string)
	if listener, ok := s.listeners.Load(token); ok {
		listener.(func(tool.Progress))(tool.Progress{Done: r.Params.Progress, Total: r.Params.Total})
	}
}
