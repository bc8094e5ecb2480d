package shell

import (
	"context"
	"encoding/json"
	"slices"

	"remit/internal/tools/builtin/tokens"
	"remit/internal/work/tool"
)

// WrapFileTools tells the file tools what the shell knows: the conversation's temp folder, and the workspace's
// tokens. It does not change their results. Each tool hides those tokens in what it shows.
func (s *Shell) WrapFileTools(tools []tool.Tool) []tool.Tool {
	tools = slices.Clone(tools)
	for i, t := range tools {
		tools[i].Prepare = func(ctx context.Context, env tool.Env, args json.RawMessage) (tool.Plan, error) {
			env.Scope.Temp = s.tempOf(env)
			env.Tokens = s.tokens.learn(env.WorkspaceID, nil)
			env.HandedOut = handedOut(env, func(string) bool { return false })
			plan, err := t.Prepare(ctx, env, args)
			for _, f := range plan.Findings {
				if !f.Outside && tokens.MayHold(f.Path()) { // the call may be about to take a token out of it
					s.tokens.learn(env.WorkspaceID, []string{f.Path()})
				}
			}
			return plan, err
		}
	}
	return tools
}
