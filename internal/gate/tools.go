package gate

import (
	"cmp"
	"context"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/model"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// AllTools returns the definition of every tool.
func (g *Gate) AllTools() []tool.Spec { return g.tools.Specs() }

// An Outlook is what a run may do now, and where. It is for telling the run's model: each call is still decided alone.
type Outlook struct {
	Mode policy.Mode
	// Tools holds those that the run may call in some mode.
	Tools []tool.Spec
	Env   tool.Env
	// Commands is set if it may run commands.
	Commands bool
	// Effort is the conversation's, or else the one in the settings.
	Effort model.Effort
}

// Outlook reads a run's rights afresh.
func (g *Gate) Outlook(ctx context.Context, r run.Run) (Outlook, error) {
	in, err := g.readSetting(ctx, r)
	if err != nil {
		return Outlook{}, err
	}
	s := in.shield
	if err := s.Workspace.MustBeInPlace(); err != nil {
		return Outlook{}, err
	}
	a := g.surroundings(in)
	return Outlook{
		Mode: a.Input.Bounds.Mode, Tools: g.usable(r, s), Env: a.env, Commands: s.RunsCommands(r),
		Effort: cmp.Or(s.Conversation.Effort, s.Org.Effort),
	}, nil
}

// Tools returns the definitions of the tools that a run may call in its mode.
func (g *Gate) Tools(ctx context.Context, r run.Run) ([]tool.Spec, error) {
	if err := g.tools.Refresh(ctx); err != nil {
		return nil, err
	}
	who, err := org.AgentOf(ctx, g.db.Read, r.ActorID)
	if err != nil {
		return nil, err
	}
	s, err := ReadShield(ctx, g.db.Read, who, r.WorkspaceID, r.ConversationID)
	if err != nil {
		return nil, err
	}
	mode := policy.Narrowest(r.Mode, s.Mode)
	return slices.DeleteFunc(g.usable(r, s), func(spec tool.Spec) bool { return !mode.Offers(spec.Name) }), nil
}

// usable returns the tools that the organisation, the run's narrowing and its grant all leave it.
func (g *Gate) usable(r run.Run, s Shield) []tool.Spec {
	scope := s.scopeOf(r)
	return slices.DeleteFunc(g.tools.Specs(), func(spec tool.Spec) bool {
		if barred(r, s.Org, spec) != "" {
			return true
		}
		if scope == nil {
			return false
		}
		return !slices.Contains(scope.Tools, spec.Name) || spec.Environment != "" && !slices.Contains(scope.Environments, spec.Environment)
	})
}

// finder returns what plans a search for tools. That shows the model only what a request could
// have carried anyway, so no grant needs to name it, and nobody needs to confirm it.
func (g *Gate) finder(a *assessment) preparer {
	a.Input.Bounds.Grant, a.Input.ConfirmAll = nil, false
	finder := tool.Finder(slices.DeleteFunc(g.usable(a.run, a.shield), func(spec tool.Spec) bool { return tool.IsCore(spec.Name) }))
	return func(ctx context.Context, env tool.Env, _ string, args []byte) (tool.Plan, error) {
		return finder.Prepare(ctx, env, args)
	}
}
