//go:build linux

package shell

import (
	"os"
	"testing"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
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
		install.Rules = offer.Rules
		if policy.Decide(install).Effect != policy.Allow {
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
		install.Rules = append(install.Rules, policy.Rule{
			Effect: policy.Deny, Match: policy.Exact, Action: policy.Read, Target: w.path("~/.npmrc"),
		})
		if policy.Decide(install).Effect != policy.Deny {
			w.Error("a rejection of reading does not stop the sign-in")
		}
	})
}

func TestThePresentShellCounts(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "npm")
		r := w.serveRegistry("")
		w.apply(setUp{files: setUps[1].files}, r, "")
		w.write("package.json", "{}")
		w.write("~/jdk/release", "a toolchain\n")
		w.Setenv("GOPRIVATE", "from-the-first-shell")
		w.env.Scope.Shell = judge.Environment{
			"PATH": os.Getenv("PATH"), "JAVA_HOME": w.path("~/jdk"), "npm_config_registry": r.URL + "/public/", "npm_config_audit": "false",
			"ACME_TOKEN": registryToken, "FOO": envSecret, "OPENAI_API_KEY": envSecret, "REMIT_TOKEN": envSecret,
		}
		w.write("~/.npmrc", "init-author-name=${OPENAI_API_KEY}${REMIT_TOKEN}\n")
		w.write("look.sh", "cat $JAVA_HOME/release; env")
		w.run("sh look.sh").succeeds("a toolchain", r.URL+"/public/").without(envSecret, registryToken, "from-the-first-shell")
		w.approve(args{Command: "npm install answer @acme/answer && sh look.sh"}).
			succeeds("added 2 packages").without(envSecret, "_API_KEY")
	})
}
