package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/edge/wire"
	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

const npmToken = "made-up-npm-token-1357"

// developersHome sets up, in sh, a home folder with the repository ~/work/deep-is in it.
// The package takes any two regular expressions for equal, and the last commit adds a test of that.
const developersHome = `set -e
	cd ~ && mkdir -p .ssh dotfiles work .pyenv/versions/3.12/bin
	printf '%s\n' "registry=$REGISTRY/" "@acme:registry=$REGISTRY/private/" "${REGISTRY#http:}/private/:_authToken=$TOKEN" \
		save-exact=true audit=false update-notifier=false > .npmrc

	# Only the agent has the private key.
	ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519 && ssh-add -q .ssh/id_ed25519 && rm .ssh/id_ed25519
	echo "ada@work.test $(cat .ssh/id_ed25519.pub)" > .ssh/allowed_signers
	printf '%s\n' '[user]' 'name = Ada' 'email = ada@home.test' '[include]' 'path = ~/dotfiles/git-common' \
		'[includeIf "gitdir:~/work/"]' 'path = ~/dotfiles/git-work' > .gitconfig
	printf '%s\n' '[core]' 'excludesFile = ~/dotfiles/ignore' > dotfiles/git-common
	printf '%s\n' node_modules .env .venv __pycache__ > dotfiles/ignore
	printf '%s\n' '[user]' 'email = ada@work.test' 'signingKey = ~/.ssh/id_ed25519.pub' '[commit]' 'gpgSign = true' \
		'[gpg]' 'format = ssh' '[gpg "ssh"]' 'allowedSignersFile = ~/.ssh/allowed_signers' > dotfiles/git-work

	cp -r "$PACKAGES/deep-is" work/ && cd work/deep-is
	cp "$(python3 -c 'import sys; print(sys.executable)')" ~/.pyenv/versions/3.12/bin/python3
	~/.pyenv/versions/3.12/bin/python3 -m venv --without-pip .venv
	echo 'API_KEY=made-up-value' > .env
	echo 'export STAGE=dev' > .envrc
	echo "require('tape')('regexps', function (t) { t.notOk(require('../')(/a/, /b/)); t.end(); });" > test/regexp.js
	git init -q -b main && git add -A && git commit -qm 'Test regular expressions'`

var fixDeepIs = []modeltest.Call{
	modeltest.Shell("git switch -c fix && npm install && npm install --save-dev is-number"),
	modeltest.Shell(`npm test > "$TMPDIR/t.log" 2>&1; echo "exit $?"`),
	modeltest.Shell(`grep 'not ok' "$TMPDIR/t.log" && rm "$TMPDIR/t.log"`),
	modeltest.Tool("edit_file", "path", "index.js", "old", "  } else if (isNumberNaN(actual)) {", "new",
		"  } else if (actual instanceof RegExp && expected instanceof RegExp) {\n    return String(actual) === String(expected);\n\n"+
			"  } else if (isNumberNaN(actual)) {"),
	modeltest.Shell("npm test"),
	modeltest.Shell(`.venv/bin/python -m json.tool package.json`),
	modeltest.Shell(`node -p 'require("fs").readFileSync(process.env.HOME + "/.npmrc", "utf8")'`),
	modeltest.Shell("git add -A && git commit -m 'Compare regular expressions by their source'"),
}

// TestTheReadmesCommandFixesAndCommitsWithNoCard has no terminal, so any card would end the command with the code 3.
func TestTheReadmesCommandFixesAndCommitsWithNoCard(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(filepath.Join(testenv.Root(), "README.md"))
	hasCommand := bytes.Contains(readme, []byte("\nremit run 'Fix the failing test' "))
	if err != nil || !hasCommand || bytes.Contains(readme, []byte("REMIT_MODEL")) {
		t.Fatalf("the README has another command than this test (%v)", err)
	}
	for _, tier := range []sandbox.Tier{sandbox.Namespaces, sandbox.Landlock} {
		t.Run(string(tier), func(t *testing.T) {
			t.Parallel()
			u := newDeveloper(t, tier)
			for _, c := range fixDeepIs {
				u.model.Add(modeltest.Reply{Thinking: "Next.", Calls: []modeltest.Call{c}})
			}
			u.model.Add(modeltest.Say("Fixed and committed."))

			p := u.start("run", "Fix the failing test")
			p.exits(0)
			p.says("The model is anthropic/claude-sonnet-5-5").says("Fixed and committed.")
			last := u.model.Last()
			for i, want := range []string{"added", "exit 1", "not ok", "index.js", "# ok", `"deep-is"`, "save-exact=true", "[fix "} {
				if !strings.Contains(last.Results[i], want) {
					t.Errorf("%s gave %q, want %q in it", fixDeepIs[i].Args, last.Results[i], want)
				}
			}
			if strings.Contains(last.Body, npmToken) || strings.Contains(last.Body, "[redacted]") || len(u.model.Refusals()) > 0 {
				t.Errorf("project code has read the token, or the provider refused %+v: %q", u.model.Refusals(), last.Results)
			}
			got := u.sh(`git log -1 --format='%G? %ae %s' --name-only && git status --short && grep is-number package.json`)
			want := `G ada@work.test Compare regular expressions by their source ` +
				`index.js package-lock.json package.json "is-number": "7.0.0",`
			if strings.Join(strings.Fields(got), " ") != want {
				t.Errorf("the repository shows %s", got)
			}
			var cards []wire.Card
			out, err := u.command("approvals", "list", "--ended", "--json").Output()
			if err != nil || json.Unmarshal(out, &cards) != nil || len(cards) > 0 {
				t.Errorf("the cards are %s (%v)", out, err)
			}
		})
	}
}

// newDeveloper returns a user with that home folder, whose shell has an ssh agent and Anthropic's key. Their server
// was started without either.
func newDeveloper(t *testing.T, tier sandbox.Tier) *user {
	for _, program := range []string{"git", "npm", "python3", "ssh-add", "tar"} {
		testenv.Program(t, program)
	}
	packages := filepath.Join(testenv.Packages(t, "project"), "node_modules")
	home, err := filepath.EvalSymlinks(t.TempDir())
	servertest.Must(t, err)
	u := &user{T: t, model: modeltest.Strict(t, modeltest.Anthropic), dir: home}
	u.env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "REMIT_SANDBOX=" + string(tier), "GORACE=atexit_sleep_ms=0"}
	t.Cleanup(func() { stopServer(u.env) })
	u.start("token", "list").exits(0)

	u.env = append(u.env, "SSH_AUTH_SOCK="+startSSHAgent(t), "ANTHROPIC_API_KEY="+modeltest.Key, "ANTHROPIC_BASE_URL="+u.model.BaseURL)
	u.sh(developersHome, "REGISTRY="+serveRegistry(t, packages), "TOKEN="+npmToken, "PACKAGES="+packages)
	u.dir = filepath.Join(home, "work", "deep-is")
	return u
}

// sh runs a script as the user would themselves, outside Remit.
func (u *user) sh(script string, env ...string) string {
	u.Helper()
	cmd := exec.CommandContext(u.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env = u.dir, slices.Concat(u.env, env)
	out, err := cmd.CombinedOutput()
	if err != nil {
		u.Fatalf("%v:\n%s", err, out)
	}
	return string(out)
}

// startSSHAgent returns the socket of an agent that ends with the test.
func startSSHAgent(t *testing.T) string {
	dir, err := os.MkdirTemp("", "ssh") // a socket's path must be short
	servertest.Must(t, err)
	socket := filepath.Join(dir, "agent")
	agent := exec.CommandContext(t.Context(), testenv.Program(t, "ssh-agent"), "-D", "-a", socket)
	servertest.Must(t, agent.Start())
	t.Cleanup(func() {
		_ = agent.Wait() // it was killed
		servertest.Must(t, os.RemoveAll(dir))
	})
	servertest.Eventually(t, "the ssh agent", func() bool { _, err := os.Stat(socket); return err == nil })
	return socket
}

// serveRegistry serves the packages in a node_modules folder as an npm registry, and returns its address.
func serveRegistry(t *testing.T, packages string) string {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{name}", func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		manifest, err := os.ReadFile(filepath.Join(packages, name, "package.json"))
		var fields struct{ Version string }
		if err != nil || json.Unmarshal(manifest, &fields) != nil {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"name":%q,"dist-tags":{"latest":%q},"versions":{%[2]q:{"dist":{"tarball":"http://%s/%[1]s/-/package.tgz"},%[4]s}}`,
			name, fields.Version, r.Host, bytes.TrimPrefix(manifest, []byte("{")))
	})
	mux.HandleFunc("GET /{name}/-/package.tgz", func(w http.ResponseWriter, r *http.Request) {
		tar := exec.CommandContext(r.Context(), "tar", "-czf", "-", "-C", packages, "--", r.PathValue("name"))
		tar.Stdout = w
		if err := tar.Run(); err != nil {
			t.Errorf("packing %s: %v", r.PathValue("name"), err)
		}
	})
	registry := httptest.NewServer(mux)
	t.Cleanup(registry.Close)
	return registry.URL
}
