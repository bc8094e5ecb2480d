//go:build linux

package shell

import (
	"os"
	"testing"

	"remit/internal/lib/sandbox"
	"remit/internal/lib/testenv"
	"remit/internal/work/tool"
)

var masking = []sandbox.Tier{sandbox.Namespaces}

func TestWorkspaceSecretsAreMasked(t *testing.T) {
	onTiers(t, masking, func(w *world) {
		w.write(".env.example", "API_KEY=example")
		w.write("node_modules/pkg/ca.pem", "certificate")
		w.run(w.python("read.py", ".env")).fails("The sandbox hid .env.", "`paths`").without(envSecret)
		w.run(w.python("write.py", ".env")).fails()
		w.run(w.python("read.py", ".env.example")).succeeds("example")
		w.run(w.python("read.py", "node_modules/pkg/ca.pem")).succeeds("certificate")
		w.run("grep -r API_KEY . | cat").succeeds("The sandbox hid .env.").without(envSecret)

		// Editors save by rename, and secrets turn up between commands.
		w.host("cp .env saved && mv saved .env && mkdir -p a/b config && cp .env a/b/tls.key && " +
			"cp .env config/dev && ln -s config/dev .env.dev")
		for _, path := range []string{".env", "a/b/tls.key", ".env.dev", "config/dev"} {
			w.run(w.python("read.py", path)).fails().without(envSecret)
		}
		w.approve(args{Command: "echo A=1 > .env"}).succeeds()
		w.holds(".env", "A=1\n")
		w.approve(args{Command: "rm .env"}).succeeds()
		w.holds(".env", "")
	})
}

func TestMasksOutlastRearranging(t *testing.T) {
	onTiers(t, masking, func(w *world) {
		w.write("sub/.env", envSecret)
		w.write("sub/plain", "plain")
		w.write("do.py", "import os\nexec(os.environ['TARGET'])")
		w.run(w.python("do.py", "os.rename('sub/plain', 'plain')")).succeeds()
		for _, act := range []string{
			"os.rename('sub', 'node_modules')", "os.rename('.env', 'x')", "os.link('.env', 'x')", "os.chmod('.env', 0o600)",
		} {
			w.run(w.python("do.py", act)).fails()
		}
		w.run(w.python("do.py", "os.chmod('sub', 0)")).succeeds()
		w.run(w.python("do.py", "os.chmod('sub', 0o700); print(open('sub/.env').read())")).fails().without(envSecret)
		w.run("chmod 700 sub").succeeds()
		w.run("mv sub node_modules").fails()
		w.approve(args{Command: "grep -r made-up sub; rm -r sub"}).fails().without(envSecret)
		w.approve(args{Command: "rm -r sub"}).succeeds()
		w.holds("sub", "")
	})
}

func TestTrackedSecrets(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, masking, func(w *world) {
		w.write("test/fixture.pem", "committed")
		w.host("git init -q && git add test && git commit -qm first")
		w.run("git status --short --untracked-files=no").succeeds("git tracks test/fixture.pem").without(" M ")
		w.run(w.python("read.py", "test/fixture.pem")).succeeds("committed").without("Warning")

		w.run("git add -A && git commit -qm second").succeeds()
		if files := w.host("git ls-files"); files != "read.py\ntest/fixture.pem\nwrite.py\n" {
			w.Errorf("git tracks %q", files)
		}
		// Neither a name in the index nor an older version in git gives away today's content.
		w.host("git add --intent-to-add .env")
		w.write("test/fixture.pem", envSecret)
		w.run(w.python("read.py", ".env")).fails().without(envSecret)
		w.run(w.python("read.py", "test/fixture.pem")).fails().without(envSecret)
	})
}

func TestScriptsCannotPlantHooks(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, masking, func(w *world) {
		w.host("git init -q && mkdir -p .git/hooks && touch .envrc")
		for _, path := range []string{".git/hooks/pre-commit", ".git/config", ".envrc"} {
			w.run(w.python("write.py", path)).fails(".git/hooks")
		}
		w.write("move.py", "import os\nos.rename('.git', 'moved')")
		w.run("python3 move.py").fails()
		w.holds(".git/hooks/pre-commit", "")

		w.approve(args{Command: w.python("write.py", ".git/hooks/pre-push"), WritePaths: []string{".git/hooks/pre-push"}}).succeeds()
		w.holds(".git/hooks/pre-push", "new")
		outcome{w.T, "git config", w.plan(args{Command: "git config user.name Bo && git remote add origin ../x"}).
			Run(w.Context())}.succeeds()
		outcome{w.T, "rm", w.plan(args{Command: "rm -rf .git"}).Run(w.Context())}.succeeds()
	})
}

func TestGitFileGrantsNothingByItself(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.host("git init -q ../other")
		w.write(".git", "gitdir: ../other/.git\n")
		w.run("git --version && " + w.python("write.py", "../other/.git/description")).fails()
		must(w, os.Remove(w.path(".git")))

		w.host("git init -q && rm -rf .git/hooks && ln -s ~/Documents .git/hooks")
		w.run(w.python("read.py", ".git/hooks/notes.txt")).fails().without("my notes")
	})
}

func TestCommitHookGetsNoKey(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		w.write(".husky/pre-commit", "#!/bin/sh\necho hook ran; cat ~/.ssh/id_ed25519; true")
		w.host("git init -q && git config core.hooksPath .husky")
		w.run("git commit --allow-empty -m first").succeeds("hook ran").without(sshKey)
	})
}

func TestProgramGetsItsOwnCredentialsOnly(t *testing.T) {
	t.Setenv("DOCKER_CONTEXT", "made-up-context")
	t.Setenv("AWS_PROFILE", "made-up-profile")
	onTiers(t, confining, func(w *world) {
		w.write("~/.docker/config.json", "docker-login")
		// A stand-in shows what the row's program can see, without talking to any service.
		w.write("~/bin/docker", "#!/bin/sh\nenv; cat ~/.docker/config.json ~/.ssh/id_ed25519; mkdir -p ~/.docker/buildx")
		w.env.Vars = []tool.Var{{Name: "PATH", Value: w.path("~/bin:") + os.Getenv("PATH")}}
		w.run("docker ps").succeeds("docker-login", "made-up-context").without(sshKey, "made-up-profile")
		w.write("code.sh", "")
		w.run("./code.sh; docker ps").without("docker-login", "made-up-context")
	})
}
