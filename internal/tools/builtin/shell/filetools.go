package shell

import (
	"context"
	"encoding/json"
	"slices"

	"remit/internal/tools/builtin/tokens"
	"remit/internal/work/tool"
)

// WrapFileTools makes tools that work on files see a conversation's temp folder, and hide a workspace's tokens, as its commands do.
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
