package record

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
func (rs *Records) withoutPersonalData(tools []tool.Tool) []tool.Tool {
	for i, t := range tools {
		tools[i].Prepare = func(ctx context.Context, env tool.Env, args json.RawMessage) (tool.Plan, error) {
			plan, err := t.Prepare(ctx, env, args)
			if err != nil {
				return tool.Plan{}, err
			}
			if plan.Cost == nil { // it asks no model
				return plan, nil
			}
			personal, err := rs.holdsPersonalData(ctx, env, args, plan.Preview.Body)
			if err != nil {
				return tool.Plan{}, err
			}
			if personal {
				return tool.Plan{Environment: plan.Environment, KeepsFiles: true, Barred: personalDataBarred}, nil
			}
			return plan, nil
		}
	}
	return tools
}

const personalDataBarred = "The text holds protected personal data, so it goes to no other model. " +
	"Write the document yourself, with write_document."

// holdsPersonalData looks for protected data in a call's arguments, and in the text that it would send.
func (rs *Records) holdsPersonalData(ctx context.Context, env tool.Env, args json.RawMessage, body string) (bool, error) {
	settings, err := org.ReadSettings(ctx, rs.db.Read)
	if err != nil {
		return false, err
	}
	detector, err := settings.Protection.Detector()
	if err != nil {
		return false, err
	}
	if !detector.On() {
		return false, nil
	}
	found, err := call.IsPersonal(ctx, rs.db.Read, env.ConversationID, args)
	if err != nil {
		return false, err
	}
	pii.InJSON(string(args), func(s string) string {
		found = found || len(detector.Find(s)) > 0
		return s
	})
	return found || len(detector.Find(body)) > 0, nil
}
