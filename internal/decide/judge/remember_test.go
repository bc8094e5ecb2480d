package judge

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
)

func shellInput(scope Scope, line string, level policy.Level, rules []policy.Rule) policy.Input {
	return policy.Input{Tool: "shell", Findings: New(scope).Command(Bash, line).Findings, Level: level, Rules: rules}
}

func offers(scope Scope, line string, effect policy.Effect) []policy.Offer {
	return policy.Offers(shellInput(scope, line, policy.LevelAuto, nil), effect, policy.Place{Roots: scope.Roots, Home: scope.Home})
}

func TestAnAllowIsBoundToFlagsAndFolder(t *testing.T) {
	scope := newMachine(t)
	for _, c := range []struct {
		line, words    string
		covers, misses []string
	}{
		{
			"git clean -f", "“git clean” with -f",
			[]string{"git clean -qf"},
			[]string{"git clean -fdx", "git clean -ff", "cd src && git clean -f", "git clean -f; git clean -fx"},
		},
		{"git clean -fd", "“git clean” with -d -f", []string{"git clean -d -f"}, []string{"git clean -fdx"}},
		{
			"git push origin main", "“git push origin main”",
			[]string{"CI=1 nice git -C . push -u origin main", "git remote -v; git push origin main"},
			[]string{
				"git push --tags origin main", "git -C src push origin main",
				`cd "$D"; git push origin main`, "GIT_DIR=src/.git git push origin main",
				"git --git-dir=src/.git push origin main", "git -c remote.origin.url=r2 push origin main",
				"git push $FLAGS origin main",
				"git remote set-url origin ./r2.git && git push origin main",
				"git config remote.origin.pushurl r2; git push origin main",
				"while true; do git push origin main; git remote rename other origin; done",
			},
		},
		{"git -C src push", "“git push” in src", []string{"cd src && git push"}, []string{"git push", "false && cd src; git push"}},
		{"kubectl -n dev apply -f a.yaml", "“kubectl apply” with -n=dev -f=a.yaml", nil, []string{
			"kubectl -n prod apply -f a.yaml", "kubectl -n dev apply -f b.yaml", `kubectl -n "$NS" apply -f a.yaml`,
			"kubectl config use-context prod; kubectl -n dev apply -f a.yaml", "kubectx prod; kubectl -n dev apply -f a.yaml",
		}},
		{
			"npm publish", "“npm publish”", nil,
			[]string{"cd src; npm publish", "npm publish --registry=https://example.com", "npm config set registry r; npm publish"},
		},
		{"aws s3 cp README.md s3://b/", "“aws s3 cp README.md s3://b/”", nil, []string{"AWS_PROFILE=prod aws s3 cp README.md s3://b/"}},
		{
			"psql -h db dev -c 'INSERT INTO a VALUES (1)'", "“psql db” with -h=db database=dev",
			[]string{"psql -h db dev -c 'INSERT INTO a VALUES (2)'"},
			[]string{"psql -h db prod -c 'INSERT INTO a VALUES (1)'"},
		},
	} {
		offered := offers(scope, c.line, policy.Allow)
		if offered[0].Words != c.words {
			t.Errorf("%s is remembered as %s, want %s", c.line, offered[0].Words, c.words)
		}
		for _, offer := range offered {
			for want, lines := range map[policy.Effect][]string{policy.Allow: append(c.covers, c.line), policy.Ask: c.misses} {
				for _, line := range lines {
					if got := policy.Decide(shellInput(scope, line, policy.LevelAuto, offer.Rules)).Effect; got != want {
						t.Errorf("allowing %s: %s gets %s, want %s", offer.Words, line, got, want)
					}
				}
			}
		}
	}
}

func TestAnAllowedPushIsBoundToItsAddress(t *testing.T) {
	git := testenv.Program(t, "git")
	for _, c := range []struct {
		change, to string // to is empty if the allow still holds
	}{
		{"git remote add up https://example.com/up.git; git config user.name A; git checkout -b other", ""},
		{"git remote set-url origin https://ada:new@example.com/a.git", ""},
		{"git remote set-url origin https://token@example.org/b.git", "https://example.org/b.git"},
		{"git remote rename origin old; git remote add origin 'git@example.org:a #1'", "git@example.org:a #1"},
		{"git remote set-url --add origin ../b", "https://example.com/a.git and ../b"},
		{"git config REMOTE.origin.pushURL ../b", "../b"},
		{"git config extensions.worktreeConfig true; git config --worktree remote.origin.pushurl ../b", "../b"},
		{"git config --global url.ssh://git@example.org/.pushInsteadOf https://ada:old@example.com/", "ssh://git@example.org/a.git"},
		{"git remote add up ../b; git config remote.pushDefault up", "../b"},
		{"git remote add up ../b; git config branch.main.remote up", "../b"},
		{"git config -f ~/more remote.origin.pushurl ../b; git config --global include.path more", "../b"},
		{"git config -f ~/more remote.origin.pushurl ../b; git config --global includeIf.gitdir:/nowhere/.path more", ""},
		{"git config -f more remote.origin.pushurl ../b; git config includeIf.onbranch:main.path ../more", "../b"},
		{"git config -f ~/more remote.origin.pushurl ../b; git config include.path ~/more", "…"},
		{"mv .git/config moved; ln -s ../moved .git/config", "…"},
	} {
		scope := newMachine(t)
		run := func(line string) {
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", line)
			cmd.Dir = onDisk(scope, scope.Dir)
			cmd.Env = []string{"HOME=" + onDisk(scope, scope.Home), "PATH=" + filepath.Dir(git) + ":/bin", "GIT_CONFIG_NOSYSTEM=1"}
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %s", line, out)
			}
		}
		run("git init -b main; git remote add origin https://ada:old@example.com/a.git")
		allow := offers(scope, "git push", policy.Allow)[0]
		if want := "“git push” to https://example.com/a.git"; allow.Words != want {
			t.Fatalf("it is remembered as %s, want %s", allow.Words, want)
		}
		run(c.change)
		v := policy.Decide(shellInput(scope, "git push", policy.LevelAuto, allow.Rules))
		namesAddress := strings.Contains(v.Reason, "(git push, to "+cmp.Or(c.to, "https://example.com/a.git")+")")
		if (v.Effect == policy.Allow) != (c.to == "") || !namesAddress {
			t.Errorf("after %s: %s: %s", c.change, v.Effect, v.Reason)
		}
	}
}

func TestARejectionSurvivesRespelling(t *testing.T) {
	scope := newMachine(t)
	for _, c := range []struct {
		line          string
		stops, spares []string
	}{
		{
			"git -C src push --tags",
			[]string{"git push", "git push origin main", "git remote add o u; git push o"},
			[]string{"git fetch"},
		},
		{
			"rm docs/keep",
			[]string{
				"git clean -f docs/keep", "git clean -fd", "cd docs; git clean -f", "git clean -f 'd*'",
				"cd src; git clean -f :/", `git clean -f "$P"`,
				"mv docs/keep k2; rm k2", "mv docs d2", "git mv docs/keep k2", "gzip docs/keep", "rename s/keep/k2/ docs/keep",
			},
			[]string{
				"git clean -n", "git clean -f src", "cd src; git clean -f", "git clean -f 'src/*.o'",
				"mv README.md docs/", "cp docs/keep k2", "gzip -k docs/keep",
			},
		},
		{
			"cat config/.env",
			[]string{"mv config/.env e3", "mv config c2", "ln config/.env e3"},
			[]string{"git clean -f", "mv README.md config/a", "ls config"},
		},
	} {
		rules := offers(scope, c.line, policy.Deny)[0].Rules
		for want, lines := range map[policy.Effect][]string{policy.Deny: c.stops, policy.Allow: c.spares} {
			for _, line := range lines {
				if got := policy.Decide(shellInput(scope, line, policy.LevelFull, rules)).Effect; got != want {
					t.Errorf("rejecting %s: %s gets %s, want %s", rules[0].Words, line, got, want)
				}
			}
		}
	}
}

func TestAProgramThatOpensUnnamedFilesIsNotKnown(t *testing.T) {
	scope := newMachine(t)
	for known, lines := range map[bool][]string{
		true: {
			"awk '$1 > 2 || /a|b/ {print $2}' a", "sed -n 's/r/w/p' a", "jq .name a", "grep -r a src",
			"tar cf a.tar src", "find . -name a", "sha256sum a",
			"psql -c 'SELECT * FROM profile'", "curl -s example.com",
		},
		false: {
			"awk 'getline < f'", `awk 'BEGIN{ARGV[1]=f; ARGC=2} 1'`, "awk '{print | c}'",
			"awk '{print > f}'", `awk "$P" a`, "awk -i lib 1",
			"sed 'r f' a", "sed -f s a", `sed "s/a/$B/" a`, "sed 'v;r f' a", "sort --files0-from=l",
			"tar cf - -T l", "tar chf - src", "grep -R a .",
			"find -L . -name a", "sha256sum -c l", "curl -K c", `yq 'load_str(.f)' a`, `jq 'import "a" as $a; $a'`, "cpio -o",
			`sqlite3 a 'SELECT readfile(f) FROM t'`, "psql -f a.sql", `psql -c '\i f'`,
		},
	} {
		for _, line := range lines {
			if got := New(scope).Command(Bash, line+"; git push").Known; got != known {
				t.Errorf("%s: known is %t", line, got)
			}
		}
	}
}
