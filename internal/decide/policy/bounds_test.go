package policy_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"remit/internal/decide/policy"
)

func pick[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

func some[T any](random *rand.Rand, items ...T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(T) bool { return random.IntN(5) == 0 })
}

var (
	tools    = []string{"shell", "crm_send", policy.TodoTool, policy.DelegateTool}
	findings = []policy.Finding{
		on(policy.Routine, policy.Read, "/h/ws/a"), on(policy.Routine, policy.Write, "/h/ws/a"),
		on(policy.Delete, policy.Remove, "/h/ws/b/a"),
		on(policy.Secret, policy.Read, "/h/ws/.env"), on(policy.Change, policy.Run, "crm_send"),
		on(policy.System, policy.Run, "sudo ls"),
		on(policy.Publish, policy.Run, "git push origin main"), on(policy.Publish, policy.Run, "curl https://b.test/x"),
		{Class: policy.Outside, Action: policy.Read, Target: "/h/other/a", Outside: true},
		{Class: policy.Secret, Action: policy.Read, Target: "/h/.aws/config", Outside: true},
	}
	recipientOf = map[string]string{"git push origin main": "origin", "curl https://b.test/x": "b.test"}
)

// within is the specification of the bounds, written apart from the code.
func within(in policy.Input) bool {
	b, g := in.Bounds, in.Bounds.Grant
	switch {
	case b.Barred != "",
		b.NotAdmin && in.Unconfined,
		in.Tool == policy.TodoTool && b.Mode == policy.Answer,
		in.Tool == policy.DelegateTool && b.Mode != policy.Coordinate,
		g != nil && !slices.Contains(g.Tools, in.Tool),
		g != nil && !slices.Contains(g.Workspaces, in.Workspace),
		g != nil && in.Environment != "" && !slices.Contains(g.Environments, in.Environment):
		return false
	}
	readOnly := b.Mode == policy.Answer || b.Mode == policy.Plan
	for _, f := range in.Findings {
		leaves := f.Outside || f.Class == policy.System
		switch {
		case leaves && b.NotAdmin,
			leaves && g != nil && !g.Outside,
			readOnly && f.Action != policy.Read,
			f.Class == policy.Publish && in.Environment == "" && g != nil && !slices.Contains(g.Recipients, recipientOf[f.Target]):
			return false
		}
	}
	return true
}

func TestNoLevelOrRuleReachesPastTheBounds(t *testing.T) {
	random, counts := rand.New(rand.NewPCG(2, 2)), map[bool]int{}
	for range 20_000 {
		in := policy.Input{
			Tool: pick(random, tools...), Workspace: "ws", Level: pick(random, policy.Levels...),
			Environment: pick(random, "", "", policy.Dev, policy.Live),
			Findings:    []policy.Finding{pick(random, findings...), pick(random, findings...)}[random.IntN(2):],
			Unconfined:  random.IntN(8) == 0,
		}
		for _, f := range some(random, in.Findings...) {
			alone := policy.Input{Tool: in.Tool, Level: policy.LevelAsk, Findings: []policy.Finding{f}}
			for _, offer := range policy.Offers(alone, policy.Allow, place) {
				in.Rules = append(in.Rules, offer.Rules...)
			}
		}
		unbounded := policy.Decide(in)
		in.Bounds = policy.Bounds{
			NotAdmin: random.IntN(3) == 0, Mode: pick(random, policy.Modes...),
			Barred: pick(random, "", "", "", "", "The grant has expired."),
		}
		if random.IntN(3) > 0 {
			in.Bounds.Grant = &policy.Scope{
				Workspaces: some(random, "ws"), Tools: some(random, tools...), Environments: some(random, policy.Environments...),
				Recipients: some(random, "origin", "b.test"), Outside: random.IntN(2) == 0,
			}
		}
		v := policy.Decide(in)
		counts[within(in)]++
		right := v == unbounded
		if !within(in) {
			right = v.Effect == policy.Deny && v.Bounded
		}
		if !right || v != policy.Decide(in.Trimmed()) {
			t.Fatalf("%+v under %+v: got %+v", in, in.Bounds.Grant, v)
		}
	}
	if counts[true] < 2000 || counts[false] < 2000 {
		t.Errorf("the inputs prove too little: %v", counts)
	}
}

func TestARecipientIsWhereACallReallySends(t *testing.T) {
	for target, want := range map[string]bool{
		"git push origin main":                         true,
		"git push origin2 main":                        false,
		"git push":                                     false,
		"npm publish --tag next":                       true,
		"npm unpublish x":                              false,
		"curl https://API.example.test/v1":             true,
		"curl https://api.example.test https://b.test": false,
		"curl https://api.example.test@b.test/":        false,
		"curl https://api.example.test.b.test":         false, "POST https://api.example.test:8443/x": true,
		"scp a me@api.example.test:b":   true,
		"scp a b.test:api.example.test": false,
		"mail kim@example.test":         true,
		"mail lee@example.test":         false,
	} {
		in := asking(on(policy.Publish, policy.Run, target))
		in.Level, in.Workspace = policy.LevelFull, "ws"
		in.Bounds.Grant = &policy.Scope{Workspaces: []string{"ws"}, Tools: []string{"shell"}}
		for _, typed := range []string{"origin", " npm  publish", "https://api.example.test/docs", "Kim@example.test"} {
			in.Bounds.Grant.Recipients = append(in.Bounds.Grant.Recipients, policy.Recipient(typed))
		}
		if v := policy.Decide(in); (v.Effect == policy.Allow) != want {
			t.Errorf("%s: %+v", target, v)
		}
	}
}
