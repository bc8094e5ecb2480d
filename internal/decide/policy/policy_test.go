package policy_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"remit/internal/decide/policy"
)

// table is what each class gets at ask, auto and full.
var table = map[policy.Class]string{
	policy.Routine: "allow allow allow", policy.Outside: "ask allow allow", policy.Change: "ask allow allow",
	policy.Unlabelled: "ask ask allow", policy.Delete: "ask ask allow", policy.Secret: "ask ask allow", policy.Script: "ask ask allow",
	policy.Publish:      "ask ask allow",
	policy.Opaque:       "ask ask allow",
	policy.Irreversible: "twice twice allow",
	policy.Bulk:         "ask ask ask",
	policy.System:       "deny ask allow", policy.Forbidden: "deny deny deny", "of a later release": "deny deny deny",
}

var strictness = []string{"allow", "ask", "twice", "deny"}

func word(v policy.Verdict) string {
	if v.Twice {
		return "twice"
	}
	return v.Effect.String()
}

func on(class policy.Class, action policy.Action, target string) policy.Finding {
	return policy.Finding{Class: class, Action: action, Target: target, Text: "does it"}
}

func TestTheStrictestFindingWins(t *testing.T) {
	for first, firstRow := range table {
		for second, secondRow := range table {
			for i, level := range policy.Levels {
				a, b := strings.Fields(firstRow)[i], strings.Fields(secondRow)[i]
				want := strictness[max(slices.Index(strictness, a), slices.Index(strictness, b))]
				v := policy.Decide(policy.Input{Level: level, Findings: []policy.Finding{{Class: first}, {Class: second}}})
				if word(v) != want || strings.Fields(table[v.Class])[i] != want || v.Reason == "" {
					t.Errorf("%s and %s at %s: got %+v, want %s", first, second, level, v, want)
				}
			}
		}
	}
}

func TestConfirmingEveryCallOnlyTightens(t *testing.T) {
	for class, want := range map[policy.Class]string{policy.Routine: "ask", policy.Irreversible: "twice", policy.Forbidden: "deny"} {
		in := policy.Input{Level: policy.LevelFull, ConfirmAll: true, Findings: []policy.Finding{{Class: class}}}
		if v := policy.Decide(in); word(v) != want {
			t.Errorf("%s: got %+v, want %s", class, v, want)
		}
	}
	if v := policy.Decide(policy.Input{
		Level: "unheard of", Findings: []policy.Finding{{Class: policy.Outside}},
	}); v.Effect != policy.Ask {
		t.Errorf("an unknown level gave %+v", v)
	}
}

var place = policy.Place{Roots: []string{"/h/ws"}, Home: "/h"}

func asking(f policy.Finding) policy.Input {
	return policy.Input{Tool: "shell", ToolDigest: "v1", Level: policy.LevelAuto, Findings: []policy.Finding{f}}
}

func TestWhatARuleCovers(t *testing.T) {
	remove := func(path string) policy.Finding { return on(policy.Delete, policy.Remove, path) }
	push := on(policy.Publish, policy.Run, "git push origin main")
	push.Wider = "git push origin"
	linked, unknown := remove("/h/ws/build/link"), remove("/h/ws/build/x")
	linked.Real, unknown.Unknown = "/h/ws/src", true
	const exact, wider = 0, 1
	for _, c := range []struct {
		from   policy.Finding
		effect policy.Effect
		reach  int
		later  policy.Finding
		want   string
	}{
		{remove("/h/ws/build/a"), policy.Allow, exact, remove("/h/ws/build/a"), "allow"},
		{remove("/h/ws/build/a"), policy.Allow, exact, remove("/h/ws/build/b"), "ask"},
		{remove("/h/ws/build/a"), policy.Allow, wider, remove("/h/ws/build/deep/b"), "allow"},
		{remove("/h/ws/build/a"), policy.Allow, wider, remove("/h/ws/build2/b"), "ask"},
		{remove("/h/ws/build/a"), policy.Allow, wider, linked, "ask"},
		{remove("/h/ws/build/a"), policy.Allow, wider, unknown, "ask"},
		{remove("/h/ws/build/a"), policy.Allow, wider, on(policy.Secret, policy.Remove, "/h/ws/build/.env"), "ask"},
		{on(policy.Secret, policy.Read, "/h/ws/.env"), policy.Allow, exact, on(policy.Secret, policy.Write, "/h/ws/.env"), "ask"},
		{push, policy.Allow, wider, on(policy.Publish, policy.Run, "git push origin dev"), "allow"},
		{push, policy.Allow, wider, on(policy.Publish, policy.Run, "git push origin2 dev"), "ask"},
		{push, policy.Allow, wider, on(policy.Irreversible, policy.Run, "git push origin main"), "twice"},
		{push, policy.Deny, exact, on(policy.Publish, policy.Run, "git push"), "deny"},
		{push, policy.Deny, exact, on(policy.Irreversible, policy.Run, "git push origin main"), "deny"},
		{push, policy.Deny, exact, on(policy.Publish, policy.Run, "git push origin dev"), "ask"},
		{remove("/h/ws/src/a"), policy.Deny, exact, remove("/h/ws/src"), "deny"},
		{remove("/h/ws/src"), policy.Deny, exact, linked, "deny"},
	} {
		in := asking(c.later)
		in.Rules = policy.Offers(asking(c.from), c.effect, place)[c.reach].Rules
		if v := policy.Decide(in); word(v) != c.want || v != policy.Decide(in.Trimmed()) {
			t.Errorf("%s %q, then %+v: got %+v, want %s", c.effect, in.Rules[0].Words, c.later, v, c.want)
		}
	}
}

func TestARejectionBeatsAnAllowAndAnAllowLapses(t *testing.T) {
	in := asking(on(policy.Delete, policy.Remove, "/h/ws/a"))
	allow, reject := policy.Offers(in, policy.Allow, place)[0].Rules, policy.Offers(in, policy.Deny, place)[0].Rules
	in.Rules, in.ToolDigest = allow, "v2"
	if v := policy.Decide(in); v.Effect != policy.Ask {
		t.Errorf("after the tool changed: %+v", v)
	}
	in.Rules, in.ToolDigest, in.Level = slices.Concat(allow, reject), "v1", policy.LevelFull
	if v := policy.Decide(in); v.Effect != policy.Deny {
		t.Errorf("with both rules: %+v", v)
	}
}

func TestWhatIsOffered(t *testing.T) {
	for f, want := range map[policy.Finding][]string{
		on(policy.Delete, policy.Remove, "/h/ws/a"):       {"deleting a"},
		on(policy.Secret, policy.Read, "/h/.aws/config"):  {"reading ~/.aws/config", "reading secrets under ~/.aws/"},
		on(policy.Unlabelled, policy.Run, "lookup"):       {"“lookup”", "every use of shell"},
		on(policy.System, policy.Run, "apt-get install"):  nil,
		on(policy.Irreversible, policy.Remove, "/h/more"): nil,
		on(policy.Bulk, policy.Run, "import"):             nil,
	} {
		var got []string
		for _, offer := range policy.Offers(asking(f), policy.Allow, place) {
			got = append(got, offer.Words)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: got %q, want %q", f, got, want)
		}
	}
}
