package server

import (
	"context"
	"encoding/json"

	"remit/internal/account/org"
	"remit/internal/lib/pii"
	"remit/internal/work/call"
	"remit/internal/work/tool"
)

// withoutPersonalData bars each call of these tools that would pay a model to read protected data.
// Such a call's preview holds the text that the model gets.
func (s *Server) withoutPersonalData(tools []tool.Tool) []tool.Tool {
	for i, t := range tools {
		tools[i].Prepare = func(ctx context.Context, env tool.Env, args json.RawMessage) (tool.Plan, error) {
			p, err := t.Prepare(ctx, env, args)
			if err != nil || p.Cost == nil {
				return p, err
			}
			holds, err := s.holdsPersonalData(ctx, env, args, p.Preview.Body)
			if err != nil || holds {
				p = tool.Plan{Environment: p.Environment, KeepsFiles: true,
					Barred: "The text holds protected personal data, so it goes to no other model. Write the document yourself, with write_document."}
			}
			return p, err
		}
	}
	return tools
}

func (s *Server) holdsPersonalData(ctx context.Context, env tool.Env, args json.RawMessage, body string) (bool, error) {
	settings, err := org.ReadSettings(ctx, s.DB.Read)
	if err != nil {
		return false, err
	}
	detector, err := settings.Protection.Detector()
	if err != nil || !detector.On() {
		return false, err
	}
	holds, err := call.IsPersonal(ctx, s.DB.Read, env.ConversationID, args)
	pii.InJSON(string(args), func(s string) string { holds = holds || len(detector.Find(s)) > 0; return s })
	return holds || len(detector.Find(body)) > 0, err
}
