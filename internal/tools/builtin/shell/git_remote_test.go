//go:build linux

package shell

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
	"remit/internal/work/tool"
)

const gitPassword, forgeToken = "made-up-git-password-1357", "made-up-forge-token-8642"

// serveOrigin makes branches, and serves their remote over HTTP to the password in git's store.
func (w *world) serveOrigin() {
	w.branches()
	w.host("mv .git/remote " + w.outside + "/app.git")
	backend := &cgi.Handler{
		Path: testenv.Program(w, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + w.outside, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=ada"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != gitPassword {
			reply.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			reply.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(reply, r)
	}))
	w.Cleanup(server.Close)
	w.write("~/.git-credentials", strings.Replace(server.URL, "//", "//ada:"+gitPassword+"@", 1)+"\n")
	w.write("~/.gitconfig.local", "[github]\ntoken = "+forgeToken+"\n")
	w.host(`git config --global credential.helper store && git config --global include.path '~/.gitconfig.local'
		git config http.proxy '' && git remote set-url origin ` + server.URL + "/app.git")
}

// secretsAskedFor returns the targets of a call's findings of the class secret.
func (w *world) secretsAskedFor(a args) string {
	w.Helper()
	var names []string
	for _, f := range w.plan(a).Findings {
		if f.Class == policy.Secret {
			names = append(names, strings.Replace(f.Target, w.home, "~", 1))
		}
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func TestAPullThatRunsHooksTakesOneCardThatIsEnough(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.serveOrigin()
		w.write("~/.keys/signing", sshKey)
		w.write(".husky/_/post-merge", "#!/bin/sh\necho the hook ran; "+
			"cat ~/.ssh/id_ed25519 ~/.keys/signing ~/.gitconfig.local 2>/dev/null; true\n")
		w.host("git config core.hooksPath .husky/_ && " +
			"git config --global user.signingKey ~/.keys/signing && git config --global commit.gpgSign true")
		pull := args{Command: "git pull"}
		if got := w.secretsAskedFor(pull); got != "~/.git-credentials" {
			w.Errorf("it asks for %q", got)
		}
		w.approve(pull).succeeds("the hook ran").without("fatal", sshKey, forgeToken)
		w.holds(".envrc", "new\n")
	})
}

func TestALineAsksForTheSignInsOfItsRemotes(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.serveOrigin()
		w.write("~/work.gitconfig", "[url \"https://ada:"+gitPassword+"@work.example/\"]\ninsteadOf = work:\n")
		w.host(`git remote add keyed git@example.org:app.git && git remote add open https://open.example/app.git
			git config --global --add include.path '~/work.gitconfig'`)
		for line, want := range map[string]string{
			"git fetch":                             "~/.git-credentials",
			"git fetch keyed":                       "~/.ssh",
			"git fetch --all":                       "~/.git-credentials, ~/.ssh",
			"git fetch open":                        "",
			"git clone https://example.com/lib.git": "~/.netrc",
			"git clone work:lib.git":                "~/work.gitconfig",
			"git status":                            "",
		} {
			if got := w.secretsAskedFor(args{Command: line + " && make test"}); got != want {
				w.Errorf("%s asks for %q, want %q", line, got, want)
			}
		}
	})
}

func TestStoredPasswordsWorkWithoutComplaint(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.serveOrigin()
		w.run("git pull").succeeds().without("fatal", "write_paths")
		w.approve(args{Command: "git push origin plain:new"}).succeeds("new branch").without("fatal", "write_paths")
		w.gitFromScript("git fetch").fails("sign-ins were withheld", "`credentials`")
		w.approve(args{Command: "make", Credentials: true}).succeeds().without("fatal")

		w.host(`mv ~/.git-credentials ~/Documents/store && git config --global credential.helper '!true'
			git config --global "credential.$(git remote get-url origin).helper" 'store --file ~/Documents/store'`)
		w.run("git fetch").succeeds().without("fatal", "write_paths")
	})
}

func TestARemoteOnDiskIsOpenedByItsCard(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.branches()
		for _, remote := range []string{w.path("~/remotes/app.git"), tempDir(w.T) + "/app.git"} {
			w.host("git clone -q --bare .git/remote " + remote + " && git remote set-url origin file://" + remote)
			w.approve(args{Command: "git push origin plain:new"}).succeeds("new branch")
			if there, here := w.host("git -C "+remote+" rev-parse new"), w.host("git rev-parse plain"); there != here {
				w.Errorf("the remote has %q, want %q", there, here)
			}
			w.approve(args{Command: "git fetch"}).succeeds()
			w.run(w.python("read.py", remote+"/HEAD")).fails().without("refs/heads")
			if w.tier.Masks() {
				w.approve(args{Command: "git push -q origin plain:new && " + w.python("write.py", remote+"/hooks/update")}).
					fails("Read-only")
				w.holds(remote+"/hooks/update", "")
			}
		}
		w.host("git remote set-url origin ~/Documents")
		w.approve(args{Command: "git push; " + w.python("read.py", "~/Documents/notes.txt")}).fails().without("my notes")
	})
}

func TestAnInstallAsksOnlyForItsRegistries(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.serveOrigin()
		w.host("git config --global commit.gpgSign true")
		if got := w.secretsAskedFor(args{Command: "npm install | tail", Credentials: true}); got != "~/.npmrc" {
			w.Errorf("an install asks for %q", got)
		}
		for _, line := range []string{"npm version patch", "npm install && make release"} {
			got := w.secretsAskedFor(args{Command: line, Credentials: true})
			if !strings.Contains(got, signingFinding.Target) || !strings.Contains(got, "~/.gitconfig.local") {
				w.Errorf("%s asks for %q", line, got)
			}
		}
	})
}

func TestTokensInGitsSettingsAreRedacted(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.serveOrigin()
		w.host(`git config -f ~/.gitconfig.local http.https://a.example.extraHeader 'Authorization: Bearer made-up-bearer-1'
			git config -f ~/.gitconfig.local url.https://ada:made-up-in-url@b.example/.insteadOf b:
			git config -f ~/.gitconfig.local url.https://made-up-token-as-the-user@c.example/.insteadOf c:
			git config -f ~/.gitconfig.local credential.https://d.example.helper '!f() { echo password=made-up-inline; }; f'`)
		w.run("git fetch && git config --list").succeeds("github.token=[redacted]", "user.email=ada@example.com").without("made-up")
		w.approve(args{Command: "make test && git config --list", Credentials: true}).succeeds("github.token=[redacted]").without("made-up")
	})
}

func TestATokenInTheProjectsSettingsIsNotPrinted(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		w.branches()
		w.write("web/.yarnrc.yml", "npmAuthToken: made-up-nested-token\n")
		w.write("uv.toml", "index-url = 'https://ada:made-up-uv-password@a.example/simple'\n")
		w.host(`git remote add work https://ada:made-up-in-url@b.example/app
			git remote add firm https://a-firm-with-a-long-name@c.example/a-firm-with-a-long-name/app
			git init -q lib && git -C lib remote add origin https://made-up-token-as-the-user@d.example/lib`)
		w.run("git remote -v; git -C lib remote -v; cat .git/config uv.toml; grep -r Token web").
			succeeds("https://ada:"+tool.HiddenToken+"@b.example", "c.example/a-firm-with-a-long-name/app", "Token: "+tool.HiddenToken).
			without("made-up")
	})
}

func TestATokenInTheRepositorysSettingsReachesGitButNotProjectCode(t *testing.T) {
	onTiers(t, masking, func(w *world) {
		w.serveOrigin()
		w.host(`git remote set-url origin "$(cat ~/.git-credentials)/app.git" && rm ~/.git-credentials`)
		w.gitFromScript("cat .git/config | tr a-z A-Z; git status -sb").
			succeeds("/APP.GIT", "origin/main").without(strings.ToUpper(gitPassword))
		w.gitFromScript("git fetch").fails("`credentials`")
		w.approve(args{Command: "make", Credentials: true}).succeeds()
		w.run("git fetch").succeeds()
		both := args{Command: "git fetch && make"}
		if got := w.secretsAskedFor(both); got != "~/code/app/.git/config" {
			w.Errorf("it asks for %q", got)
		}
		w.approve(both).succeeds()
		if !strings.Contains(w.host("cat .git/config"), gitPassword) {
			w.Error("the token is gone")
		}
	})
}

func TestATokenStaysHiddenOnceItHasLeftItsFile(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.write(".yarnrc.yml", "npmAuthToken: made-up-yarn-token\n")
		w.branches()
		w.host("cp .yarnrc.yml copy.txt")
		edit := map[string]string{"path": ".yarnrc.yml", "old": "made-up-yarn-token", "new": "${NPM_TOKEN}"}
		w.file(policy.Allow, "edit_file", edit).succeeds()
		w.run("git diff").succeeds("-npmAuthToken: " + tool.HiddenToken).without("made-up")
		w.file(policy.Allow, "read_file", map[string]string{"path": "copy.txt"}).succeeds(tool.HiddenToken).without("made-up")
	})
}

func TestATokenInWhatTheRepositoryIncludesIsNotPrinted(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		w.branches()
		w.host(`git config include.path local && git config -f .git/local remote.work.url https://ada:made-up-in-url@b.example/app
			git config alias.ping '!curl -H "Authorization: Bearer made-up-bearer-1" https://c.example'`)
		w.run("git remote -v && git config --local alias.ping").succeeds("b.example/app", "c.example").without("made-up")
	})
}
