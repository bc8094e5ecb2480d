package connector

import (
	"context"
	"maps"
	"slices"

	"remit/internal/account/org"
	"remit/internal/decide/policy"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

// A State says how a connector is doing.
type State string

// The states.
const (
	Idle        State = "idle" // it starts with the next call
	Connected   State = "connected"
	Failing     State = "failing"
	NeedsSignIn State = "needs_sign_in"
)

// An Info describes a connector, without its secrets.
type Info struct {
	Name string
	// Setup holds, for all but admins, only the preset, environment, trust, price and time-out.
	Setup
	HasToken    bool
	SecretNames []string
	State       State
	Failure     string // why it is failing; for admins
	// SignInURL is where the admin who asks has begun to sign in.
	SignInURL string
	// Suggested is a preset that is made for this command, if the connector has none.
	Suggested string
	Tools     []ToolInfo
}

// A Status says how a tool's definition compares with the pinned one.
type Status string

// The statuses.
const (
	Pinned   Status = "pinned"
	New      Status = "new"
	Changed  Status = "changed"
	Unusable Status = "unusable" // it is not offered
)

// A ToolInfo describes a connector's tool.
type ToolInfo struct {
	Name, OwnName, Description string
	Hints                      tool.Hints
	// Class and Price are those of a call that meets no condition. Price is nil if nobody has set one.
	Class policy.Class
	Price *money.Amount
	// Rules are the admin's, which come before the preset's.
	Rules, PresetRules Rules
	Status             Status
	Problem            string // why it is unusable
	// Digest identifies the definition, and Diff shows how it differs from the pinned one.
	Digest, Diff string
}

// Unseen counts the tools whose definitions wait for an admin.
func (i Info) Unseen() int {
	n := 0
	for _, t := range i.Tools {
		if t.Status == New || t.Status == Changed {
			n++
		}
	}
	return n
}

// List describes every connector. It starts none.
func (cs *Connectors) List(ctx context.Context, who org.Actor) ([]Info, error) {
	if err := cs.Refresh(ctx); err != nil {
		return nil, err
	}
	var infos []Info
	for _, e := range cs.all() {
		infos = append(infos, cs.describe(ctx, who, e))
	}
	return infos, nil
}

// Get describes one connector, and does not start it.
func (cs *Connectors) Get(ctx context.Context, who org.Actor, name string) (Info, error) {
	if err := cs.Refresh(ctx); err != nil {
		return Info{}, err
	}
	e, err := cs.find(name)
	if err != nil {
		return Info{}, err
	}
	return cs.describe(ctx, who, e), nil
}

func (cs *Connectors) describe(ctx context.Context, who org.Actor, e *entry) Info {
	s := e.Setup
	h := cs.healthOf(ctx, e, who.ID)
	info := Info{
		Name:  e.Name,
		Setup: Setup{Preset: s.Preset, Environment: s.Environment, Trusted: s.Trusted, Price: s.Price, Timeout: s.Timeout},
		State: h.State,
	}
	if who.Human && who.IsAdmin() {
		info.Setup = s
		info.Failure = h.Failure
		info.SignInURL = h.SignInURL
		info.HasToken = e.pool.secrets.Token != ""
		info.SecretNames = slices.Sorted(maps.Keys(e.pool.secrets.Variables))
		info.Suggested = suggestPreset(s)
	}
	for _, o := range e.tools {
		if o.Latest != "" {
			info.Tools = append(info.Tools, o.describe())
		}
	}
	return info
}

func (o *offeredTool) describe() ToolInfo {
	terms := o.terms(func(*condition) (bool, error) { return false, nil })
	t := ToolInfo{
		Name: o.Name, OwnName: o.OwnName, Description: o.definition.Description, Hints: o.definition.Annotations,
		Class: terms.classes[0], Price: terms.price, Rules: o.Rules, PresetRules: o.preset.Rules,
		Status: Pinned, Problem: o.problem, Digest: o.digest,
	}
	switch {
	case o.problem != "":
		t.Status = Unusable
	case o.Pinned == "":
		t.Status, t.Diff = New, text.Diff("", canonical(o.Latest))
	case o.changed:
		t.Status, t.Diff = Changed, text.Diff(canonical(o.Pinned), canonical(o.Latest))
	}
	return t
}
