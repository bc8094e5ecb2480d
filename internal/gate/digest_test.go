package gate

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/work/call"
)

// Stored cards hold digests. If their form changed, an upgrade would make every waiting card and approval stale.
func TestTheDigestKeepsItsForm(t *testing.T) {
	var a assessment
	a.run.GrantID = "grant"
	a.env.Scope.Dir = "/dir"
	a.plan.Version = "version"
	a.Price = 7
	a.Input = policy.Input{ToolDigest: "definition", Environment: policy.Dev, Unsaved: "why", Findings: []policy.Finding{
		{Class: policy.Routine, Action: policy.Read, Target: "/read"},
		{Class: policy.Delete, Action: policy.Remove, Target: "/link", Real: "/real"},
		{Class: policy.Publish, Action: policy.Run, Target: "git push", How: "with --tags"},
	}}
	const covered = `{"Tool":"tool","ToolDigest":"definition","Environment":"dev","Grant":"grant","Dir":"/dir",` +
		`"Version":"version","Args":"e30=","Unsaved":true,"Price":"0.000007","Touches":[` +
		`{"Class":"delete","Action":"delete","Target":"/link","Real":"/real"},` +
		`{"Class":"publish","Action":"run","Target":"git push","Real":"","How":"with --tags"}]}`

	got, err := a.digestOf(call.Call{Tool: "tool", Args: []byte("{}")})
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte(covered))); err != nil || got != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
