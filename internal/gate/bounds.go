package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"remit/internal/account/grant"
	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/tools/builtin/foreign"
	"remit/internal/work/call"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// bar has the policy deny the call for that reason, at any level. An empty reason does nothing, and the first one stays.
func (a *assessment) bar(why string) { a.Input.Bounds.Barred = cmp.Or(a.Input.Bounds.Barred, why) }

// sentencesOf returns the words of a fault, as a reason for bar. For nil, or any other error, they are empty.
func sentencesOf(refusal error) string {
	if f, ok := errors.AsType[*fault.Error](refusal); ok {
		return f.Sentences()
	}
	return ""
}

// whyGrantEnded says that the grant has ended and what would help this kind of run, or is empty.
func whyGrantEnded(r run.Run, granted grant.Grant) string {
	ended, ok := errors.AsType[*fault.Error](granted.Ended())
	if !ok {
		return ""
	}
	if r.Kind == run.External {
		ended = ended.WithHint("The user can give this agent the code of a new one, "+
			"or let it work without one again by `remit grant release %s`.", granted.ID)
	}
	return ended.Sentences()
}

// A preparer plans a call of the named tool, and changes nothing. An error makes the call invalid.
type preparer func(ctx context.Context, env tool.Env, name string, args []byte) (tool.Plan, error)

// applyToolBounds adds to an assessment what follows from the tool alone, and returns what plans that tool's calls.
func (g *Gate) applyToolBounds(a *assessment, name string) preparer {
	a.Input.Tool = name
	if name == tool.Find && a.run.Kind != run.External {
		return g.applyFinderBounds(a)
	}
	if a.Foreign {
		return g.applyForeignBounds(a, name)
	}
	spec := g.specOf(name)
	a.Input.ToolDigest = g.tools.Digest(name)
	a.Input.Environment = spec.Environment
	a.bar(whyToolBarred(a.run, a.shield.Org, spec))
	return g.tools.Prepare
}

// applyFinderBounds is for a search for tools. That shows the model only what a request could have carried
// anyway, so no grant needs to name it, and nobody needs to confirm it.
func (g *Gate) applyFinderBounds(a *assessment) preparer {
	a.Input.Bounds.Grant = nil
	a.Input.ConfirmAll = false
	loadable := slices.DeleteFunc(g.usableTools(a.run, a.shield), func(spec tool.Spec) bool { return tool.IsCore(spec.Name) })
	finder := tool.Finder(loadable)
	return func(ctx context.Context, env tool.Env, _ string, args []byte) (tool.Plan, error) {
		return finder.Prepare(ctx, env, args)
	}
}

// applyForeignBounds is for a tool that an external agent runs itself. It counts as the built-in tool that does the same.
func (g *Gate) applyForeignBounds(a *assessment, name string) preparer {
	builtIn, prepare := foreign.Builtin(name), foreign.Prepare
	if g.posesAsOurs(name) {
		builtIn, prepare = "", foreign.PrepareUnknown
	}
	if builtIn == foreign.Bookkeeping { // an agent whose grant has ended can still ask its user, and bind another
		a.Input.Bounds.Grant = nil
		a.Input.Bounds.Barred = sentencesOf(a.shield.Access.MustWork(a.who))
		a.Input.ConfirmAll = false
	}
	a.bar(whyToolBarred(a.run, a.shield.Org, g.specOf(builtIn)))

	// The grant names the built-in tool, and the policy looks for the name that was called.
	if scope := a.Input.Bounds.Grant; scope != nil && slices.Contains(scope.Tools, builtIn) {
		scope.Tools = []string{name}
	}
	return prepare
}

// posesAsOurs reports whether an external agent's tool is named like one that Remit offers over MCP, but is none of those.
func (g *Gate) posesAsOurs(name string) bool {
	ours, claims := foreign.RemitTool(name)
	return claims && !g.toolExists(ours) && !slices.Contains(tool.GatewayTools, ours)
}

// whyToolBarred says why the organisation's settings, or the run's own narrowing, keep a tool from the run, or is empty.
func whyToolBarred(r run.Run, settings org.Settings, spec tool.Spec) string {
	for _, feature := range featuresUsed(r, spec) {
		if !settings.Has(feature) {
			return fmt.Sprintf("An admin has turned the feature “%s” off.", feature.Label())
		}
	}
	if spec.Needs == tool.NeedsSearchEngine && settings.SearchURL == "" {
		return "No search engine is set up. An admin can name a SearXNG under Settings."
	}
	if !r.Narrowing.Permits(spec.Name) {
		return "This agent was not given the tool " + spec.Name + "."
	}
	return whyEnvironmentBarred(r, spec.Environment)
}

// featuresUsed returns the organisation's features that must be on for a run to call a tool.
func featuresUsed(r run.Run, spec tool.Spec) []org.Feature {
	var features []org.Feature
	switch spec.Needs {
	case tool.NeedsCommands:
		features = append(features, org.Commands)
	case tool.NeedsWeb, tool.NeedsSearchEngine:
		features = append(features, org.Web)
	case tool.NeedsSubAgents:
		features = append(features, org.SubAgents)
	}
	if spec.Connector != "" {
		features = append(features, org.Connectors)
	}
	if r.Kind == run.External {
		features = append(features, org.ExternalAgents)
	}
	return features
}

// whyEnvironmentBarred says that the run is narrowed to another environment than this one, or is empty.
func whyEnvironmentBarred(r run.Run, env policy.Environment) string {
	only := r.Narrowing.Environment
	if only == "" || env == "" || env == only {
		return ""
	}
	return fmt.Sprintf("This agent is connected only for the environment %s, and the call concerns %s.", only, env)
}

// closedEnvironments returns those that the run's narrowing or its grant keeps it from. A nil scope is no grant.
func closedEnvironments(r run.Run, scope *policy.Scope) []policy.Environment {
	return slices.DeleteFunc(slices.Clone(policy.Environments), func(env policy.Environment) bool {
		granted := scope == nil || slices.Contains(scope.Environments, env)
		return granted && whyEnvironmentBarred(r, env) == ""
	})
}

// applyBudget bars a call whose price does not fit into what the run may still spend.
func (g *Gate) applyBudget(ctx context.Context, a *assessment, toolName string) error {
	if a.Price <= 0 && !a.plan.Unpriced {
		return nil
	}
	room, err := a.run.Use(toolName).Room(ctx, g.db.Read)
	if err != nil {
		return fmt.Errorf("reading what is left to spend: %w", err)
	}
	a.bar(sentencesOf(room.Fits(toolName, a.quote())))
	return nil
}

func (a assessment) quote() ledger.Quote {
	return ledger.Quote{Most: a.Price, Estimate: a.Price, Unpriced: a.plan.Unpriced}
}

// recheckGrant reads the grant once more, under the run's lock, which a revocation takes too.
// If the grant has ended since the assessment, it returns call.ErrMoved, so that the call is judged again.
func recheckGrant(ctx context.Context, tx *store.Tx, a assessment) error {
	if a.Input.Bounds.Grant == nil {
		return nil
	}
	granted, err := grant.Get(ctx, tx, a.run.GrantID)
	if err != nil {
		return fmt.Errorf("reading the grant: %w", err)
	}
	if granted.Ended() != nil {
		return call.ErrMoved
	}
	return nil
}
