package gate

import (
	"cmp"
	"context"
	"slices"

	"remit/internal/org"
	"remit/internal/policy"
	"remit/internal/run"
	"remit/internal/tool"
)

// AllTools returns the definition of every tool.
func (g *Gate) AllTools() []tool.Spec { return g.tools.Specs() }

// Tools returns the definitions of the tools that a run may call.
func (g *Gate) Tools(ctx context.Context, r run.Run) ([]tool.Spec, error) {
	who, err := org.AgentOf(ctx, g.db.Read, r.ActorID)
	if err = cmp.Or(err, g.tools.Refresh(ctx)); err != nil {
		return nil, err
	}
	s, err := ReadShield(ctx, g.db.Read, who, r.WorkspaceID, r.ConversationID)
	mode, scope := policy.Narrowest(r.Mode, s.Mode), s.scopeOf(r)
	return slices.DeleteFunc(g.tools.Specs(), func(spec tool.Spec) bool {
		return !mode.Offers(spec.Name) || barred(r, s.Org, spec.Name, spec) != "" ||
			scope != nil && (!slices.Contains(scope.Tools, spec.Name) || spec.Environment != "" && !slices.Contains(scope.Environments, spec.Environment))
	}), err
}
