package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// conditions are all that is stored which bears on a run's next call, whatever that call is.
// The gate reads them afresh for each call and caches none, so a change applies at once.
type conditions struct {
	run          run.Run
	who          org.Actor // the run's person, acting as an agent
	shield       Shield
	rules        []policy.Rule // the remembered decisions
	givenSecrets []string      // the secret files that the workspace's programs have been given
	neighbours   workspace.Neighbours
	variables    []workspace.Variable
}

// conditionsOf reads a run again, since its level may have been raised, and then its conditions.
func (g *Gate) conditionsOf(ctx context.Context, runID string) (conditions, error) {
	r, err := run.Get(ctx, g.db.Read, runID)
	if err != nil {
		return conditions{}, fmt.Errorf("reading the run: %w", err)
	}
	return g.readConditions(ctx, r)
}

// readConditions also works for a run that is not stored.
func (g *Gate) readConditions(ctx context.Context, r run.Run) (conditions, error) {
	who, shield, err := g.readRights(ctx, r)
	if err != nil {
		return conditions{}, err
	}
	current := conditions{run: r, who: who, shield: shield}

	current.rules, err = workspace.RulesInForce(ctx, g.db.Read, r.WorkspaceID, r.ConversationID)
	if err != nil {
		return conditions{}, fmt.Errorf("reading the remembered decisions: %w", err)
	}
	current.givenSecrets, err = workspace.GivenSecrets(ctx, g.db.Read, r.WorkspaceID)
	if err != nil {
		return conditions{}, fmt.Errorf("reading which secrets programs were given: %w", err)
	}

	scope := shield.scopeOf(r)
	granted := func(workspaceID string) bool { return scope == nil || slices.Contains(scope.Workspaces, workspaceID) }
	current.neighbours, err = g.workspaces.Neighbours(ctx, g.db.Read, who, shield.Workspace, granted)
	if err != nil {
		return conditions{}, fmt.Errorf("reading the other workspaces: %w", err)
	}
	current.variables, err = g.workspaces.Environment(ctx, shield.Workspace, shield.Conversation.SealedVariables)
	if err != nil {
		return conditions{}, err
	}
	return current, nil
}

// readRights brings the tools up to date, and returns whom a run acts as and the shield that it works under.
func (g *Gate) readRights(ctx context.Context, r run.Run) (org.Actor, Shield, error) {
	if err := g.connectors.Refresh(ctx); err != nil {
		return org.Actor{}, Shield{}, fmt.Errorf("refreshing the tools: %w", err)
	}
	who, err := org.AgentOf(ctx, g.db.Read, r.ActorID)
	if err != nil {
		return org.Actor{}, Shield{}, err
	}
	shield, err := ReadShield(ctx, g.db.Read, who, r.WorkspaceID, r.ConversationID)
	if err != nil {
		return org.Actor{}, Shield{}, err
	}
	return who, shield, nil
}

// beginAssessment returns an assessment with all that follows from the conditions, and nothing of a call yet.
func (g *Gate) beginAssessment(current conditions) assessment {
	r, shield := current.run, current.shield
	errMoved := shield.Workspace.MustBeInPlace()

	a := assessment{conditions: current, folderMoved: errMoved != nil}
	a.Foreign = r.Kind == run.External && shield.Conversation.Hooked()
	a.Input = policy.Input{
		Workspace:  r.WorkspaceID,
		Level:      shield.LevelOf(r),
		Rules:      current.rules,
		ConfirmAll: shield.confirmsAllOf(r),
		Bounds: policy.Bounds{
			NotAdmin: !current.who.IsAdmin(),
			Mode:     policy.Narrowest(r.Mode, shield.Mode),
			Grant:    shield.scopeOf(r),
		},
	}
	a.bar(sentencesOf(shield.Access.MustWork(current.who)))
	a.bar(whyGrantEnded(r, shield.Grant))
	a.bar(sentencesOf(errMoved))
	a.env = g.toolEnv(current, a.Input)
	return a
}

// toolEnv returns what a tool is told of the place and the limits in which it plans and runs a call.
func (g *Gate) toolEnv(current conditions, in policy.Input) tool.Env {
	w, conversation, bounds := current.shield.Workspace, current.shield.Conversation, in.Bounds
	grantKeepsInside := bounds.Grant != nil && !bounds.Grant.Outside

	scope := g.workspaces.Machine().Scope(w.Settings.Folders, conversation.Dir)
	scope.Hidden = current.neighbours.Hidden
	scope.Open = slices.Sorted(maps.Keys(current.neighbours.Open))
	scope.Shell = g.workspaces.ShellOf(current.who, w)

	env := tool.Env{
		WorkspaceID:    w.ID,
		ConversationID: conversation.ID,
		PersonID:       current.who.ID,
		RunID:          current.run.ID,
		Scope:          scope,
		Level:          in.Level,
		NoNetwork:      w.Settings.NoNetwork,
		Hosts:          current.shield.Org.Hosts,
		SearchURL:      current.shield.Org.SearchURL,
		ReadOnly:       bounds.Mode.ReadOnly(),
		NotAdmin:       bounds.NotAdmin,
		Confined:       bounds.NotAdmin || grantKeepsInside,
		Closed:         closedEnvironments(current.run, bounds.Grant),
		Given:          current.givenSecrets,
	}
	for _, rule := range current.rules {
		if rejectsReading(rule) {
			env.Rejected = append(env.Rejected, rule.Target)
		}
		if allowsReadingSecrets(rule) {
			env.Allowed = append(env.Allowed, rule.Target)
		}
	}
	for _, v := range current.variables {
		if !v.Secret || current.who.Role.May(org.Work) {
			env.Vars = append(env.Vars, tool.Var{Name: v.Name, Value: v.Value, Secret: v.Secret})
		}
	}
	return env
}

func rejectsReading(rule policy.Rule) bool {
	return rule.Effect == policy.Deny && (rule.Action == policy.Read || rule.Action == policy.List)
}

// allowsReadingSecrets does not hold for a rule that only lets a program sign in with a secret.
func allowsReadingSecrets(rule policy.Rule) bool {
	return rule.Effect == policy.Allow && rule.Action == policy.Read && rule.Class == policy.Secret && rule.How != policy.ToSignIn
}
