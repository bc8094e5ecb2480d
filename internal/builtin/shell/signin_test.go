//go:build linux

package shell

import (
	"testing"

	"remit/internal/judge"
	"remit/internal/policy"
	"remit/internal/testenv"
)

func TestARememberedSignInAllowsNoReading(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "npm")
		w.apply(setUps[0], w.serveRegistry(""), "")
		install := policy.Input{Tool: "shell", Level: w.env.Level, Findings: w.plan(args{Command: setUps[0].private}).Findings}
		offer := policy.Offers(install, policy.Allow, policy.Place{Roots: w.env.Scope.Roots, Home: w.home})[0]
		if offer.Words != "signing in with ~/.npmrc" {
			w.Errorf("the card offers to remember %q", offer.Words)
		}
		if install.Rules = offer.Rules; policy.Decide(install).Effect != policy.Allow {
			w.Error("the remembered sign-in asks again")
		}
		for name, findings := range map[string][]policy.Finding{
			"a file tool": {judge.New(w.env.Scope).Path(policy.Read, "~/.npmrc")},
			"cat":         w.plan(args{Command: "npm install @acme/answer; cat ~/.npmrc"}).Findings,
			"paths":       w.plan(args{Command: "sh look.sh", Paths: []string{"~/.npmrc"}}).Findings,
		} {
			if v := policy.Decide(policy.Input{Level: w.env.Level, Rules: offer.Rules, Findings: findings}); v.Effect != policy.Ask {
				w.Errorf("reading the token with %s: %s", name, v.Reason)
			}
		}
		install.Rules = append(install.Rules, policy.Rule{Effect: policy.Deny, Match: policy.Exact, Action: policy.Read, Target: w.path("~/.npmrc")})
		if policy.Decide(install).Effect != policy.Deny {
			w.Error("a rejection of reading does not stop the sign-in")
		}
	})
}
