//go:build linux

package shell

import (
	"slices"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
	"remit/internal/tools/builtin/shell/output"
	"remit/internal/work/tool"
)

// needsEnv swallows the error, as most dotenv libraries do, and fails without a word of the file.
const needsEnv = `import os, unittest
try:
    os.environ.update(line.strip().split('=') for line in open(os.environ.get('TARGET', '.env')))
except OSError:
    pass
class A(unittest.TestCase):
    def test(self):
        print('key', os.environ.get('API_KEY'))
        self.assertEqual(os.environ.get('PORT'), '3000')
`

func TestHintNamesASecretOnlyIfItWasOpened(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "python3")
		w.write("certs/tls.key", sshKey)
		w.write("test_a.py", "import no_such_module\n")
		w.run("python3 -m unittest").fails("ModuleNotFoundError").without(".env", "sandbox")
		w.run("ls -la; test -f .env && python3 -m unittest").fails("ModuleNotFoundError").without("sandbox")

		w.write("test_a.py", needsEnv)
		if !w.tier.Masks() { // the file is in sight, so nothing is to be said
			w.run("python3 -m unittest 2>&1 | tail").succeeds("OK").without("sandbox")
			return
		}
		w.run("python3 -m unittest 2>&1 | tail").succeeds("FAILED", "The sandbox hid .env. ", "`paths`").without("tls.key", envSecret)
		w.run("python3 -m unittest; python3 -m unittest").fails("key None", "The sandbox hid .env. ")
		w.gate(policy.Allow, args{Command: "python3 -m unittest; sleep 30", Background: true}).
			succeeds("is running", "The sandbox hid .env. ")
		w.run(w.python("read.py", "certs/tls.key")).fails("PermissionError", "The sandbox hid certs/tls.key. ")
	})
}

// remember makes the world's calls as the gate would with these decisions and bounds.
func (w *world) remember(bounds policy.Bounds, rules ...policy.Rule) policy.Input {
	in := policy.Input{Tool: "shell", Level: w.env.Level, Rules: rules, Bounds: bounds}
	w.env.Remembers, w.env.Allowed, w.env.Rejected = in.Remembers, nil, nil
	for _, rule := range rules {
		if rule.Effect == policy.Allow {
			w.env.Allowed = append(w.env.Allowed, rule.Target)
		} else {
			w.env.Rejected = append(w.env.Rejected, rule.Target)
		}
	}
	return in
}

func TestRememberedSecretReachesLaterCommands(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "python3")
		w.write("test_a.py", needsEnv)
		w.write("config/.env.test", "PORT=3000\nAPI_KEY="+envSecret+"\n")
		rule := func(effect policy.Effect, match policy.Match, name string) policy.Rule {
			return policy.Rule{Effect: effect, Match: match, Class: policy.Secret, Action: policy.Read, Target: w.path(name)}
		}
		// run returns the secrets among the findings of a line, which must need no card.
		run := func(in policy.Input, line string) (outcome, []string) {
			plan := w.plan(args{Command: line})
			in.Findings = plan.Findings
			if policy.Decide(in).Effect != policy.Allow {
				w.Fatalf("%s: %s", line, policy.Decide(in).Reason)
			}
			var secrets []string
			for _, f := range policy.Notable(plan.Findings) {
				secrets = append(secrets, f.Text)
			}
			return outcome{w.T, line, plan.Run(w.Context())}, secrets
		}
		env, ssh := rule(policy.Allow, policy.Exact, ".env"), rule(policy.Allow, policy.Exact, "~/.ssh")

		for _, w.env.NotAdmin = range []bool{true, false} {
			result, secrets := run(w.remember(policy.Bounds{NotAdmin: w.env.NotAdmin}, env, ssh), "python3 -m unittest 2>&1 | tail")
			result.succeeds("key "+output.Redacted, "OK").without(envSecret, "sandbox")
			if !slices.Equal(secrets, []string{"reads .env, a secret"}) {
				w.Errorf("the findings are %q", secrets)
			}
		}
		result, _ := run(w.remember(policy.Bounds{}, env, ssh), w.python("read.py", "~/.ssh/id_ed25519"))
		result.fails().without(sshKey)
		result, _ = run(w.remember(policy.Bounds{}, rule(policy.Allow, policy.Under, "config")), w.python("read.py", "config/.env.test"))
		result.succeeds("API_KEY=" + output.Redacted)

		lapsed := env
		lapsed.Tool, lapsed.ToolDigest = "shell", "of an earlier definition"
		for _, rules := range [][]policy.Rule{{env, rule(policy.Deny, policy.Exact, ".env")}, {lapsed}} {
			result, secrets := run(w.remember(policy.Bounds{}, rules...), w.python("read.py", ".env"))
			result.check(w.tier.Masks(), nil)
			if len(secrets) > 0 {
				w.Errorf("with %+v the findings are %q", rules, secrets)
			}
		}
		if _, secrets := run(w.remember(policy.Bounds{}, env), "ls"); len(secrets) > 0 {
			w.Errorf("a line without project code has the findings %q", secrets)
		}
	})
}

func TestASearchPrintsNoSecretOnAnyTier(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		const code = "connect('postgres', 'db1.example.com', 'http://localhost:3000', 'storefront-web-client', 'ada@work.example')\n"
		w.write("db.js", code)
		w.write(".env", "API_KEY="+envSecret+`
DB_PASSWORD=postgres
STRIPE_SK=sk_live_abc123def456ghi789
HOOK="https://hooks.example/services/T0/XXXXXXXX11111111YYYY"
HOST=db1.example.com
NEXTAUTH_URL=http://localhost:3000
KEYCLOAK_CLIENT_ID=storefront-web-client
AUTHOR_EMAIL=ada@work.example
`)
		w.run("grep -r . . 2>/dev/null; true").succeeds(code).without(envSecret, "DB_PASSWORD=postgres", "abc123", "XXXX")
		w.approve(args{Command: "cat .env"}).succeeds(envSecret)
	})
}

func TestThePasswordInASecretAddressIsRedactedByItself(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		w.env.Vars = []tool.Var{{Name: "DATABASE_URL", Value: "postgres://ada:made-up-password-1@db/app", Secret: true}}
		w.write("look.sh", `echo "$DATABASE_URL" | cut -d: -f3`)
		w.run("sh look.sh").succeeds(output.Redacted + "@db/app")
	})
}
