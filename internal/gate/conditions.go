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
// The gate reads them afresh for each call and caches none, so a change bites at once.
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
	now := conditions{run: r, who: who, shield: shield}

	now.rules, err = workspace.RulesInForce(ctx, g.db.Read, r.WorkspaceID, r.ConversationID)
	if err != nil {
		return conditions{}, fmt.Errorf("reading the remembered decisions: %w", err)
	}
	now.givenSecrets, err = workspace.GivenSecrets(ctx, g.db.Read, r.WorkspaceID)
	if err != nil {
		return conditions{}, fmt.Errorf("reading which secrets programs were given: %w", err)
	}

	scope := shield.scopeOf(r)
	granted := func(workspaceID string) bool { return scope == nil || slices.Contains(scope.Workspaces, workspaceID) }
	now.neighbours, err = g.workspaces.Neighbours(ctx, g.db.Read, who, shield.Workspace, granted)
	if err != nil {
		return conditions{}, fmt.Errorf("reading the other workspaces: %w", err)
	}
	now.variables, err = g.workspaces.Environment(ctx, shield.Workspace, shield.Conversation.SealedVariables)
	if err != nil {
		return conditions{}, err
	}
	return now, nil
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
func (g *Gate) beginAssessment(now conditions) assessment {
	r, shield := now.run, now.shield
	moved := shield.Workspace.MustBeInPlace()

	a := assessment{conditions: now, folderMoved: moved != nil}
	a.Foreign = r.Kind == run.External && shield.Conversation.Hooked()
	a.Input = policy.Input{
		Workspace:  r.WorkspaceID,
		Level:      shield.LevelOf(r),
		Rules:      now.rules,
		ConfirmAll: shield.confirmsAllOf(r),
		Bounds: policy.Bounds{
			Confined: !now.who.IsAdmin(),
			Mode:     policy.Narrowest(r.Mode, shield.Mode),
			Grant:    shield.scopeOf(r),
		},
	}
	a.bar(sentencesOf(shield.Access.MustWork(now.who)))
	a.bar(whyGrantEnded(r, shield.Grant))
	a.bar(sentencesOf(moved))
	a.env = g.toolEnv(now, a.Input)
	return a
}

// toolEnv returns what a tool is told of the place and the limits in which it plans and runs a call.
func (g *Gate) toolEnv(now conditions, in policy.Input) tool.Env {
	w, conversation, bounds := now.shield.Workspace, now.shield.Conversation, in.Bounds
	grantKeepsInside := bounds.Grant != nil && !bounds.Grant.Outside

	scope := g.workspaces.Machine().Scope(w.Settings.Folders, conversation.Dir)
	scope.Hidden = now.neighbours.Hidden
	scope.Open = slices.Sorted(maps.Keys(now.neighbours.Open))
	scope.Shell = g.workspaces.ShellOf(now.who, w)

	env := tool.Env{
		WorkspaceID:    w.ID,
		ConversationID: conversation.ID,
		PersonID:       now.who.ID,
		RunID:          now.run.ID,
		Scope:          scope,
		Level:          in.Level,
		NoNetwork:      w.Settings.NoNetwork,
		Hosts:          now.shield.Org.Hosts,
		SearchURL:      now.shield.Org.SearchURL,
		ReadOnly:       bounds.Mode.ReadOnly(),
		Guest:          bounds.Confined,
		Confined:       bounds.Confined || grantKeepsInside,
		Closed:         closedEnvironments(now.run, bounds.Grant),
		Given:          now.givenSecrets,
	}
	for _, rule := range now.rules {
		if rejectsReading(rule) {
			env.Rejected = append(env.Rejected, rule.Target)
		}
		if allowsReadingSecrets(rule) {
			env.Allowed = append(env.Allowed, rule.Target)
		}
	}
	for _, v := range now.variables {
		if !v.Secret || now.who.Role.May(org.Work) {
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
