//go:build linux

package shell

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
	"remit/internal/tools/builtin/shell/output"
	"remit/internal/work/tool"
)

// gitFromScript runs git as project code does, where the line does not show it.
func (w *world) gitFromScript(line string) outcome {
	w.Helper()
	testenv.Program(w, "make")
	w.write("Makefile", "all:\n\t@"+line+"\n")
	return w.run("make")
}

func TestGitReadsWhatThePersonsSettingsName(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.write("~/.gitconfig", `[include]
			path = dotfiles/git/base
			path = ~/Documents/not-on-this-machine
			[includeIf "gitdir:~/code/"]
			path = ~/code/.gitconfig`)
		w.write("~/code/.gitconfig", "[user]\nemail = ada@work.example\n")
		w.write("~/dotfiles/git/base", "[user]\nname = Ada\nemail = ada@home.example\n[include]\npath = ../linked\n")
		w.write("~/dotfiles/git/more", `[core]
			excludesFile = ~/dotfiles/ignore
			hooksPath = ~/hooks
			[commit]
			template = ~/dotfiles/message
			[init]
			templateDir = ~/dotfiles/template
			[diff "loud"]
			textconv = ~/dotfiles/shout`)
		w.write("~/dotfiles/ignore", "*.py\n")
		w.write("~/dotfiles/attributes", "*.txt diff=loud\n")
		w.write("~/dotfiles/shout", "#!/bin/sh\ntr a-z A-Z < \"$1\"\n")
		w.write("~/dotfiles/message", "from the template\n")
		w.write("~/dotfiles/template/description", "from my template\n")
		w.write("~/dotfiles/diary", "dear diary\n")
		w.write("~/hooks/commit-msg", "#!/bin/sh\necho and the hook >> \"$1\"\n")
		w.write("~/hooks/.env", "KEY="+envSecret+"\n")
		w.write("a.txt", "quiet\n")
		w.host("ln -s git/more ~/dotfiles/linked && mkdir -p ~/.config/git && ln -s ~/dotfiles/attributes ~/.config/git/attributes")

		w.run("git init -q && git add a.txt && git commit -q && git show && git status --short").
			succeeds("Ada <ada@work.example>", "from the template", "and the hook", "+QUIET").without("read.py", "denied")
		w.holds(".git/description", "from my template\n")
		w.gitFromScript("git config user.email").succeeds("ada@work.example")
		w.gitStateHas("from the template")
		for _, beside := range []string{"~/dotfiles/diary", "~/hooks/.env", "~/Documents/notes.txt"} {
			w.run(w.python("read.py", beside)).fails().without("dear diary", envSecret, "my notes")
		}
	})
}

func TestGitFindsSettingsThatAVariableMoves(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.write("~/dotfiles/global", "[include]\npath = name\n")
		w.write("~/dotfiles/name", "[user]\nname = Moved\n")
		w.Setenv("GIT_CONFIG_GLOBAL", w.path("~/dotfiles/global"))
		w.run("git config user.name").succeeds("Moved")

		w.env.NotAdmin, w.env.Vars = true, []tool.Var{{Name: "GIT_CONFIG_GLOBAL", Value: w.path("~/dotfiles/global")}}
		w.run("git config user.name").fails().without("Moved")
	})
}

func TestNoSettingOpensWhatThePersonDidNotName(t *testing.T) {
	testenv.Program(t, "git")
	const notes = "~/Documents/notes.txt"
	for name, c := range map[string]struct{ setUp, target string }{
		"the repository's include": {"git config include.path " + notes, notes},
		"the repository's setting": {"git config core.excludesFile " + notes, notes},
		"an own include in the workspace": {
			"git config --global include.path $PWD/shared && git config -f shared core.excludesFile " + notes, notes,
		},
		"a link in the workspace": {"git config --global core.excludesFile $PWD/ignore && ln -s " + notes + " ignore", notes},
		"a linked folder":         {"git config --global core.excludesFile $PWD/d/notes.txt && ln -s ~/Documents d", notes},
		"settings kept in there": {
			"mv ~/.gitconfig . && ln -s $PWD/.gitconfig ~ && git config --global commit.template " + notes, notes,
		},
		"the home folder":             {"git config --global core.hooksPath ~", notes},
		"a key":                       {"git config --global gpg.ssh.allowedSignersFile ~/.ssh/id_ed25519", "~/.ssh/id_ed25519"},
		"a folder of keys":            {"git config --global init.templateDir ~/.ssh", "~/.ssh/id_ed25519"},
		"another project's secret":    {"git config --global core.excludesFile ~/code/other/.env", "~/code/other/.env"},
		"a secret under another name": {"ln -sf " + notes + " ~/.netrc && git config --global commit.template " + notes, notes},
		"Remit's data":                {"git config --global commit.template ~/.local/share/remit/token", "~/.local/share/remit/token"},
	} {
		t.Run(name, func(t *testing.T) {
			onTiers(t, confining, func(w *world) {
				w.write(notes, "# my notes\n")
				w.host("git init -q && " + c.setUp)
				w.run(w.python("read.py", c.target)).fails().without("my notes", sshKey, envSecret, remitData)
			})
		})
	}
}

func TestATokenInTheSettingsReachesGitButNotProjectCode(t *testing.T) {
	testenv.Program(t, "git")
	const token = "made-up-git-token-2468"
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/info/refs":
			_, _ = w.Write([]byte("1111111111111111111111111111111111111111\trefs/heads/private\n"))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer remote.Close()
	list := "git -c http.proxy= ls-remote " + remote.URL
	for _, file := range []string{"~/dotfiles/private", "~/.ssh/gitconfig", "~/.gitconfig.local", "~/.gitconfig"} {
		onTiers(t, confining, func(w *world) {
			w.write(file, "[user]\nemail = ada@example.com\nname = \"Ada \\\"Al\\\" L\"\n"+
				"[http]\nextraHeader = Authorization: Bearer "+token+"\n"+
				"[url \"https://ada:"+token+"@example.com/\"]\ninsteadOf = https://example.com/\n")
			w.host("git init -q")
			if file != "~/.gitconfig" {
				w.host("git config --global 'includeIf.gitdir:~/code/.path' '" + file + "'")
			}

			w.run("git commit -qm first --allow-empty && git log && git config --list").succeeds(`Ada "Al" L`).without(token)
			w.gitStateHas("first")
			w.gitFromScript("git config --list; cat $$GIT_CONFIG_GLOBAL " + file).fails(`user.name=Ada "Al" L`).without(token)
			w.run(list).succeeds("refs/heads/private")
			w.gitFromScript(list).fails("`credentials`")
			w.approve(args{Command: "make", Credentials: true}).succeeds("refs/heads/private")
			if !w.tier.Masks() {
				return // Landlock cannot let git replace a file in the home folder
			}
			w.approve(args{Command: "git config --global core.abbrev 9"}).succeeds()
			if got := w.host("git config --global core.abbrev"); got != "9\n" {
				w.Errorf("the person's own setting is %q", got)
			}
		})
	}
}

func TestAnIncludeAmongSecretsMayBeMissing(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.host("git config --global include.path .ssh/not-on-this-machine")
		w.run("git config user.name").succeeds("Ada")
	})
}

func TestGitSignsInWithTheFilesThatItsSettingsName(t *testing.T) {
	testenv.Program(t, "git")
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("session"); err != nil {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer remote.Close()
	onTiers(t, confining, func(w *world) {
		w.write("~/dotfiles/jar", "127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tmade-up-cookie\n")
		w.host("git init -q && git config --global http.cookieFile '~/dotfiles/jar' && git config http.proxy ''")
		w.run("git ls-remote " + remote.URL).succeeds()
		w.run(w.python("read.py", "~/dotfiles/jar")).fails().without("made-up-cookie")
		w.approve(args{Command: w.python("write.py", "a") + " && git ls-remote " + remote.URL}).succeeds()
	})
}

func TestAWriteToWhatSteersGitAsksAtAuto(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.env.Level = policy.LevelAuto
		w.write("~/dotfiles/sign", "#!/bin/sh\n")
		w.write("~/dotfiles/base", "[gpg]\nprogram = ~/dotfiles/sign\n[core]\nhooksPath = ~/hooks\nexcludesFile = ~/dotfiles/ignore\n")
		w.host("git config --global include.path dotfiles/base")
		for _, path := range []string{"~/.gitconfig", "~/dotfiles/base", "~/dotfiles/sign", "~/hooks/pre-commit"} {
			if in := (policy.Input{Findings: w.plan(args{Command: "echo more >> " + path}).Findings}); !in.Has(policy.Script) {
				w.Errorf("writing %s is no script: %+v", path, in.Findings)
			}
		}
		w.run("echo '*.log' >> ~/dotfiles/ignore").succeeds()
	})
}

func TestAddingEverythingLeavesSecretsOut(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.write("~/.config/git/ignore", "*.log")
		w.write("a.log", "log\n")
		w.write("keys/my [1].pem", sshKey)
		w.write(".npmrc", "engine-strict=true\n")
		w.write(".env.local", "A=1\n")
		w.host("git init -q && echo .env.local > .git/info/exclude")
		w.gitFromScript("git add -A && git clean -fdXn").succeeds("a.log").without(".pem")
		w.run("git clean -fdn; git add -A && git commit -qm first").succeeds("pass over .env, keys/my [1].pem, as")
		if got := w.host("git ls-files"); got != ".npmrc\nMakefile\nread.py\nwrite.py\n" {
			w.Errorf("git has %q", got)
		}
		w.gitFromScript("cd $$TMPDIR && git init -q && touch .env && git add -A && git ls-files").succeeds(".env")
		w.approve(args{Command: "git add .env"}).succeeds()
		w.host("git show :.env")

		w.write("~/.ssh/list", sshKey)
		w.host("git config core.excludesFile ~/.ssh/list")
		w.write("look.sh", `cat "$(git config core.excludesFile)"; true`)
		w.run("git add -A; sh look.sh").without(sshKey)
	})
}

func TestARejectedSecretStaysOutOfGitAtFull(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.host("git init -q")
		w.env.Level, w.env.Rejected = policy.LevelFull, []string{w.path(".env")}
		w.run("git add -A && git ls-files").succeeds("read.py\nwrite.py\n", "pass over .env").without(".env\n")
	})
}

func TestGitAsksBeforeItReadsAChangedSecretThatItTracks(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.write(".env.test", "PORT=3000\n")
		w.host("rm .env && git init -q && git add -A && git commit -qm first && echo '# more' >> read.py")
		w.run("git diff && git add -A").succeeds("+# more")
		w.host("echo API_KEY=" + envSecret + " >> .env.test && echo '# more' >> write.py")
		w.run("git status -s && git diff --cached && git diff write.py && git add write.py && git commit -qm second").
			succeeds(" M .env.test")
		w.run("git add '*.py' && git diff -- . ':!.env.test'").succeeds()
		w.approve(args{Command: "git rebase -q --autostash HEAD~"}).succeeds()
		w.approve(args{Command: "git diff"}).succeeds("+API_KEY=" + output.Redacted)
		w.approve(args{Command: "git stash -q && git stash pop -q"}).succeeds()
		w.approve(args{Command: "git commit -qam third"}).succeeds()
	})
}

func TestASecretThatProgramsMayReadIsNotCommitted(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.branches()
		w.host("git rm -q .gitignore")
		w.approve(args{Command: "make test && git add -A", Paths: []string{".env"}}).succeeds("pass over .env")
		w.approve(args{Command: "cat .env && git add -A"}).succeeds("pass over .env")
		w.gitFromScript(`git stash push -qu -m "make a clean tree"`).succeeds()
		w.env.Level = policy.LevelFull
		w.host("git rm -q .gitignore")
		w.run("git add -A").succeeds("pass over .env")
		w.run("git add read.py").without("pass over")
		if got := w.host("cat .env; git ls-files .env"); strings.Contains(got, ".env") {
			w.Errorf("git has it: %s", got)
		}
	})
}

func TestGitStillProtectsASecretThatItDoesNotIgnore(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.host(`git init -q && git commit -qm first --allow-empty && git switch -qc dev
			echo theirs > .env.development && git add .env.development && git commit -qm dev && git switch -q main
			git worktree add -q --detach tree && echo mine | tee .env.development > tree/.env`)
		w.run("git switch dev").fails("would be overwritten")
		w.run("git merge dev").fails("would be overwritten")
		w.approve(args{Command: "git worktree remove tree"}).fails("untracked files")
		w.run("git status -s; git check-ignore .env").fails("?? .env\n")
		w.holds(".env.development", "mine\n")
		w.holds("tree/.env", "mine\n")
	})
}

func TestAddingASecretThatGitignoreExceptsAsks(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.write(".gitignore", ".env*\n!.env.development\n")
		w.write(".env.development", "PORT=1\n")
		w.host("git init -q")
		w.approve(args{Command: "git add -A && git ls-files"}).succeeds(".env.development\n").without("pass over", ".env\n")
	})
}

func TestMovedFixturesStayInGit(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.write("test/server.key", "a fixture\n")
		w.host("git init -q && git add test && git commit -qm first && mv test tests")
		w.run("git add -A && git status -s").succeeds("R  test/server.key -> tests/server.key")
	})
}

func TestARememberedReadDoesNotLetGitCommitAChangedSecret(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.host("git init -q && git add -A && git commit -qm first && echo TOKEN=mine >> .env")
		in := w.remember(policy.Bounds{}, policy.Rule{
			Effect: policy.Allow, Match: policy.Exact, Class: policy.Secret, Action: policy.Read, Target: w.path(".env"),
		})
		for _, line := range []string{"git commit -qam second", "python3 read.py; git add -A"} {
			in.Findings = w.plan(args{Command: line}).Findings
			if policy.Decide(in).Effect != policy.Ask {
				w.Errorf("%s does not ask: %+v", line, in.Findings)
			}
		}
		offers := policy.Offers(in, policy.Allow, policy.Place{})
		if len(offers) == 0 {
			w.Fatal("the decision cannot be remembered")
		}
		in.Rules = append(in.Rules, offers[0].Rules...)
		if policy.Decide(in).Effect != policy.Allow {
			w.Error("remembering that card does not cover it")
		}
	})
}
