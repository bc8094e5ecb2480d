package gate

import (
	"cmp"
	"context"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/lib/model"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// AllTools returns the definition of every tool.
func (g *Gate) AllTools() []tool.Spec { return g.tools.Specs() }

// Capabilities are what a run may do now, and where. They are for telling the run's model, and permit nothing:
// each call is still decided alone.
type Capabilities struct {
	Mode policy.Mode
	// Tools holds those that the run may call in some mode.
	Tools []tool.Spec
	Env   tool.Env
	// Commands is set if it may run commands.
	Commands bool
	// Effort is the conversation's, or else the one in the settings.
	Effort model.Effort
}

// Capabilities reads afresh what a run may do.
func (g *Gate) Capabilities(ctx context.Context, r run.Run) (Capabilities, error) {
	current, err := g.readConditions(ctx, r)
	if err != nil {
		return Capabilities{}, err
	}
	shield := current.shield
	if err := shield.Workspace.MustBeInPlace(); err != nil {
		return Capabilities{}, err
	}
	a := g.beginAssessment(current)
	return Capabilities{
		Mode:     a.Input.Bounds.Mode,
		Tools:    g.usableTools(r, shield),
		Env:      a.env,
		Commands: shield.RunsCommands(r),
		Effort:   cmp.Or(shield.Conversation.Effort, shield.Org.Effort),
	}, nil
}

// Redact hides the values of the secret variables in a text for the model that is not a call's result.
func (c Capabilities) Redact(s string) string { return redact(c.Env, s) }

// Tools returns the definitions of the tools that a run may call in its mode.
func (g *Gate) Tools(ctx context.Context, r run.Run) ([]tool.Spec, error) {
	_, shield, err := g.readRights(ctx, r)
	if err != nil {
		return nil, err
	}
	mode := policy.Narrowest(r.Mode, shield.Mode)
	return slices.DeleteFunc(g.usableTools(r, shield), func(spec tool.Spec) bool { return !mode.Offers(spec.Name) }), nil
}

func (g *Gate) usableTools(r run.Run, shield Shield) []tool.Spec {
	return slices.DeleteFunc(g.tools.Specs(), func(spec tool.Spec) bool { return !shield.permitsTool(r, spec) })
}

// RunsCommands reports whether the organisation, the run's agent and its grant all let it run commands.
func (s Shield) RunsCommands(r run.Run) bool {
	return s.permitsTool(r, tool.Spec{Name: "shell", Needs: tool.NeedsCommands})
}

// permitsTool reports whether the organisation, the run's narrowing and its grant all leave it the tool.
func (s Shield) permitsTool(r run.Run, spec tool.Spec) bool {
	if whyToolBarred(r, s.Org, spec) != "" {
		return false
	}
	scope := s.scopeOf(r)
	if scope == nil {
		return true
	}
	environmentGranted := spec.Environment == "" || slices.Contains(scope.Environments, spec.Environment)
	return environmentGranted && slices.Contains(scope.Tools, spec.Name)
}

// specOf returns a tool's definition. A tool that does not exist has one with its name alone.
func (g *Gate) specOf(name string) tool.Spec {
	if spec, ok := g.tools.Spec(name); ok {
		return spec
	}
	return tool.Spec{Name: name}
}

func (g *Gate) toolExists(name string) bool {
	_, ok := g.tools.Spec(name)
	return ok
}
