package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"remit/internal/account/grant"
	"remit/internal/account/ledger"
	"remit/internal/account/org"
	"remit/internal/account/workspace"
	"remit/internal/decide/policy"
	"remit/internal/lib/fault"
	"remit/internal/storage/store"
	"remit/internal/tools/builtin/foreign"
	"remit/internal/work/call"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

// A setting is what is stored that bears on every call of a run.
type setting struct {
	run        run.Run
	who        org.Actor
	shield     Shield
	rules      []policy.Rule
	given      []string // the secret files that the workspace's programs have got
	neighbours workspace.Neighbours
	variables  []workspace.Variable
}

// settingOf reads a stored run as it is now, with its setting.
func (g *Gate) settingOf(ctx context.Context, runID string) (setting, error) {
	r, err := run.Get(ctx, g.db.Read, runID)
	if err != nil {
		return setting{}, err
	}
	return g.readSetting(ctx, r)
}

func (g *Gate) readSetting(ctx context.Context, r run.Run) (s setting, err error) {
	q := g.db.Read
	s.run = r
	if err := g.tools.Refresh(ctx); err != nil {
		return s, err
	}
	s.who, err = org.AgentOf(ctx, q, r.ActorID)
	if err != nil {
		return s, err
	}
	s.shield, err = ReadShield(ctx, q, s.who, r.WorkspaceID, r.ConversationID)
	if err != nil {
		return s, err
	}
	s.rules, err = workspace.RulesInForce(ctx, q, r.WorkspaceID, r.ConversationID)
	if err != nil {
		return s, err
	}
	s.given, err = workspace.GivenSecrets(ctx, q, r.WorkspaceID)
	if err != nil {
		return s, err
	}
	s.neighbours, err = g.workspaces.Neighbours(ctx, q, s.who, s.shield.Workspace, func(id string) bool {
		scope := s.shield.scopeOf(r)
		return scope == nil || slices.Contains(scope.Workspaces, id)
	})
	if err != nil {
		return s, err
	}
	s.variables, err = g.workspaces.Environment(ctx, s.shield.Workspace, s.shield.Conversation.SealedVariables)
	return s, err
}

// surroundings starts an assessment with everything that bears on a call, but the call itself.
func (g *Gate) surroundings(in setting) assessment {
	a := assessment{setting: in}
	r := in.run
	s := in.shield
	moved := in.shield.Workspace.MustBeInPlace()
	a.moved = moved != nil
	a.Foreign = r.Kind == run.External && s.Conversation.Hooked()
	a.Input = policy.Input{
		Workspace: r.WorkspaceID, Level: s.LevelOf(r), Rules: in.rules,
		ConfirmAll: s.confirms(r),
		Bounds: policy.Bounds{
			Barred: sentence(cmp.Or(s.Access.MustWork(a.who), ended(r, s.Grant), moved)), Confined: !a.who.IsAdmin(),
			Mode: policy.Narrowest(r.Mode, s.Mode), Grant: s.scopeOf(r),
		},
	}
	a.env = g.env(a)
	a.env.RunID, a.env.Closed = r.ID, closed(r, a.Input.Bounds.Grant)
	return a
}

// ended is the grant's own fault, with the way on for the kind of run.
func ended(r run.Run, granted grant.Grant) error {
	f, hasEnded := errors.AsType[*fault.Error](granted.Ended())
	switch {
	case !hasEnded:
		return nil
	case r.Kind == run.External:
		return f.WithHint("The user can give this agent the code of a new one, or let it work without one again by `remit grant release %s`.", granted.ID)
	}
	return f
}

// sentence words a refusal, or is empty.
func sentence(refusal error) string {
	if f, ok := errors.AsType[*fault.Error](refusal); ok {
		return f.Sentences()
	}
	return ""
}

func (g *Gate) env(a assessment) tool.Env {
	w := a.shield.Workspace
	c := a.shield.Conversation
	bounds := a.Input.Bounds
	env := tool.Env{
		WorkspaceID: w.ID, ConversationID: c.ID, Scope: g.workspaces.Machine().Scope(w.Settings.Folders, c.Dir), Level: a.Input.Level,
		NoNetwork: w.Settings.NoNetwork, Hosts: a.shield.Org.Hosts,
		ReadOnly: bounds.Mode.ReadOnly(), Guest: bounds.Confined, Confined: bounds.Confined || bounds.Grant != nil && !bounds.Grant.Outside,
	}
	env.PersonID = a.who.ID
	env.SearchURL = a.shield.Org.SearchURL
	env.Given = a.given
	env.Scope.Hidden, env.Scope.Open = a.neighbours.Hidden, slices.Sorted(maps.Keys(a.neighbours.Open))
	for _, rule := range a.Input.Rules {
		if rule.Effect == policy.Deny && (rule.Action == policy.Read || rule.Action == policy.List) {
			env.Rejected = append(env.Rejected, rule.Target)
		}
		if rule.Effect == policy.Allow && rule.Action == policy.Read && rule.Class == policy.Secret && rule.How != policy.ToSignIn {
			env.Allowed = append(env.Allowed, rule.Target)
		}
	}
	env.Scope.Shell = g.workspaces.ShellOf(a.who, w)
	for _, v := range a.variables {
		if !v.Secret || a.who.Role.May(org.Work) {
			env.Vars = append(env.Vars, tool.Var{Name: v.Name, Value: v.Value, Secret: v.Secret})
		}
	}
	return env
}

type preparer func(ctx context.Context, env tool.Env, name string, args []byte) (tool.Plan, error)

// bound adds what depends on the tool to the surroundings, and returns what plans its calls.
func (g *Gate) bound(a *assessment, r run.Run, name string) preparer {
	in := &a.Input
	in.Tool = name
	if name == tool.Find && r.Kind != run.External {
		return g.finder(a)
	}
	if !a.Foreign {
		spec := g.specOf(name)
		in.ToolDigest, in.Environment = g.tools.Digest(name), spec.Environment
		in.Bounds.Barred = cmp.Or(in.Bounds.Barred, barred(r, a.shield.Org, spec))
		return g.tools.Prepare
	}
	// A client's own tool counts as the built-in one that does the same.
	like, prepare := foreign.Builtin(name), foreign.Prepare
	if own, claims := foreign.Remits(name); claims && g.tools.Digest(own) == "" && !slices.Contains(tool.GatewayTools, own) {
		like, prepare = "", foreign.PrepareUnknown
	}
	if like == foreign.Bookkeeping { // so that an agent whose grant has ended can still ask its user, and bind another
		in.Bounds.Grant, in.Bounds.Barred, in.ConfirmAll = nil, sentence(a.shield.Access.MustWork(a.who)), false
	}
	in.Bounds.Barred = cmp.Or(in.Bounds.Barred, barred(r, a.shield.Org, g.specOf(like)))
	if scope := in.Bounds.Grant; scope != nil && slices.Contains(scope.Tools, like) {
		scope.Tools = []string{name}
	}
	return prepare
}

// barred says why the organisation's settings, or the run's own narrowing, keep a tool from it, or is empty.
func barred(r run.Run, settings org.Settings, spec tool.Spec) string {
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
	return elsewhere(r, spec.Environment)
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

// specOf returns a tool's definition. A tool that does not exist has one with its name alone.
func (g *Gate) specOf(name string) tool.Spec {
	if spec, ok := g.tools.Spec(name); ok {
		return spec
	}
	return tool.Spec{Name: name}
}

func closed(r run.Run, scope *policy.Scope) []policy.Environment {
	return slices.DeleteFunc(slices.Clone(policy.Environments), func(env policy.Environment) bool {
		return elsewhere(r, env) == "" && (scope == nil || slices.Contains(scope.Environments, env))
	})
}

func elsewhere(r run.Run, env policy.Environment) string {
	if only := r.Narrowing.Environment; only != "" && env != "" && env != only {
		return fmt.Sprintf("This agent is connected only for the environment %s, and the call concerns %s.", only, env)
	}
	return ""
}

// adopt makes a plan the assessment's, and checks its price against what is left.
func (g *Gate) adopt(ctx context.Context, a *assessment, r run.Run, c call.Call, plan tool.Plan) error {
	in := &a.Input
	a.plan, a.Preview, a.KeepsFiles, a.Price, a.Delegates = plan, plan.Preview, plan.KeepsFiles, plan.Price, len(plan.Tasks) > 0
	in.Findings, in.Environment = plan.Findings, plan.Environment
	in.Unconfined = plan.Unconfined
	in.MayWrite = plan.Unconfined && !plan.KeepsFiles
	in.Bounds.Barred = cmp.Or(in.Bounds.Barred, elsewhere(r, plan.Environment), plan.Barred)
	for i, f := range in.Findings {
		if !f.Outside {
			continue
		}
		in.Findings[i].Workspace = a.neighbours.Of(f.Path())
		// A glob or a link would otherwise list the names in a place that is closed to this agent.
		if closed := a.env.Guest || a.env.Scope.Hides(f.Path()); closed && (f.Real != "" || !bytes.Contains(c.Args, []byte(filepath.Base(f.Target)))) {
			in.Findings[i] = policy.Finding{Class: f.Class, Action: f.Action, Text: "reaches a place that is closed to this agent", Outside: true, Unknown: true, Span: f.Span}
		}
	}
	personal, err := g.personalFinding(ctx, a, r, c)
	if err != nil {
		return err
	}
	in.Findings = append(in.Findings, personal...)
	*in = in.Trimmed()
	if !a.priced() {
		return nil
	}
	room, err := r.Use(c.Tool).Room(ctx, g.db.Read)
	in.Bounds.Barred = cmp.Or(in.Bounds.Barred, sentence(room.Fits(c.Tool, a.quote(room))))
	return err
}

func (a assessment) priced() bool { return a.Price > 0 || a.plan.Unpriced }

func (a assessment) quote(ledger.Room) ledger.Quote {
	return ledger.Quote{Most: a.Price, Estimate: a.Price, Unpriced: a.plan.Unpriced}
}

// stillGranted reads the grant once more, under the run's lock. If it has ended since, the call must be assessed again.
func (g *Gate) stillGranted(ctx context.Context, tx *store.Tx, r run.Run, a *assessment) error {
	if a.Input.Bounds.Grant == nil {
		return nil
	}
	granted, err := grant.Get(ctx, tx, r.GrantID)
	if err == nil && granted.Ended() != nil {
		return call.ErrMoved
	}
	return err
}

// reserve holds the call's price. If that no longer fits, the call must be assessed again.
func (g *Gate) reserve(ctx context.Context, tx *store.Tx, r run.Run, a *assessment) (charge ledger.Charge, err error) {
	if err = g.stillGranted(ctx, tx, r, a); err == nil && (a.Price > 0 || a.plan.Cost != nil) {
		charge, err = ledger.Reserve(ctx, tx, r.Use(a.Input.Tool), a.quote)
	}
	if sentence(err) != "" {
		err = call.ErrMoved
	}
	return charge, err
}
