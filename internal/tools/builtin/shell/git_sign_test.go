//go:build linux

package shell

import (
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/lib/testenv"
	"remit/internal/work/tool"
)

// signWithSSH makes a key, and a repository whose commits and tags are signed with it.
func (w *world) signWithSSH() {
	testenv.Program(w, "git")
	testenv.Program(w, "ssh-keygen")
	w.host(`rm ~/.ssh/id_ed25519 && ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
		echo "ada@example.com $(cat ~/.ssh/id_ed25519.pub)" > ~/.ssh/allowed_signers
		git config --global gpg.format ssh && git config --global gpg.ssh.allowedSignersFile '~/.ssh/allowed_signers'
		git config --global user.signingKey '~/.ssh/id_ed25519'`)
	w.startSignedRepository()
}

// signWithGPG does so with gpg, whose agent is left running.
func (w *world) signWithGPG() {
	testenv.Program(w, "git")
	testenv.Program(w, "gpg")
	w.Cleanup(func() { w.host("gpgconf --kill all") })
	w.host(`gpg -q --batch --passphrase '' --quick-generate-key 'Ada <ada@example.com>' ed25519 sign never`)
	w.startSignedRepository()
}

func (w *world) startSignedRepository() {
	w.write("Makefile", "test:\n\t@echo tested\n")
	w.host(`git init -q && echo .env > .gitignore && git add .gitignore && git commit -qm unsigned
		git config --global commit.gpgSign true && git config --global tag.gpgSign true`)
}

// startAgent starts an ssh agent that holds the key, and returns its socket.
func (w *world) startAgent() string {
	return w.startAgentAt(w.outside + "/agent") // in the temp folder, like a real one
}

func (w *world) startAgentAt(socket string) string {
	daemon(w, exec.Command(testenv.Program(w, "ssh-agent"), "-D", "-a", socket))
	eventually(w, "the agent listens", func() bool {
		conn, err := net.Dial("unix", socket)
		return err == nil && conn.Close() == nil
	})
	w.host("SSH_AUTH_SOCK=" + socket + " ssh-add -q ~/.ssh/id_ed25519")
	return socket
}

// signed has git, outside the sandbox, verify that the last commit has that subject and a good signature.
func (w *world) signed(subject string) {
	w.Helper()
	if got := w.host("git log -1 --format='%G? %s'"); got != "G "+subject+"\n" {
		w.Errorf("the last commit is %q, want a good signature on %q", got, subject)
	}
}

// signsEverything makes each kind of commit and a tag, without a card.
func (w *world) signsEverything() {
	w.Helper()
	w.run(`git add -A && git commit -m "$(echo first)"`).succeeds()
	w.signed("first")
	w.run("git tag -m release v1 && git tag -v v1 && git verify-commit HEAD").succeeds("Good")
	w.host("git verify-tag v1")
	w.run("git log -1 --format='status %G?'").succeeds("status G")
	w.host("git switch -qc side HEAD~ && echo a > a && git add a && git commit -qm side --no-gpg-sign")
	w.run("git rebase main").succeeds()
	w.signed("side")
	w.run("git switch main && git merge --no-ff -m merged side").succeeds()
	w.signed("merged")
	w.run("git revert --no-edit side && git cherry-pick side").succeeds()
	w.signed("side")
	if left, _ := filepath.Glob(w.home + "/.cache/remit/signer-*"); len(left) > 0 {
		w.Errorf("the signer left %v", left)
	}
}

func TestSigningWithSSH(t *testing.T) {
	const keyOnlyInAgent = "rm ~/.ssh/id_ed25519; "
	for name, c := range map[string]struct {
		agent bool
		setUp string
	}{
		"private key":              {false, "true"},
		"public key with no agent": {false, "git config --global user.signingKey ~/.ssh/id_ed25519.pub"},
		"locked key in the agent":  {true, "ssh-keygen -q -p -N made-up-phrase -f ~/.ssh/id_ed25519"},
		"public key":               {true, keyOnlyInAgent + "git config --global user.signingKey ~/.ssh/id_ed25519.pub"},
		"literal":                  {true, keyOnlyInAgent + `git config user.signingKey "key::$(cat ~/.ssh/id_ed25519.pub)"`},
		"default key": {true, keyOnlyInAgent +
			`git config --global --unset user.signingKey; git config --global gpg.ssh.defaultKeyCommand 'ssh-add -L'`},
		"own program": {false, `mkdir ~/apps && printf '#!/bin/sh\nexec ssh-keygen "$@"\n' > ~/apps/sign && chmod +x ~/apps/sign
			git config --global gpg.ssh.program ~/apps/sign`},
	} {
		t.Run(name, func(t *testing.T) {
			onTiers(t, confining, func(w *world) {
				w.signWithSSH()
				if c.agent {
					w.Setenv("SSH_AUTH_SOCK", w.startAgent())
				}
				w.host(c.setUp)
				w.signsEverything()
			})
		})
	}
}

func TestSigningWithGPG(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.signWithGPG()
		w.signsEverything()

		w.host("gpgconf --kill all")
		eventually(w, "the agent has ended", func() bool { return !exists(strings.TrimSpace(w.host("gpgconf --list-dirs agent-socket"))) })
		w.run("git commit --allow-empty -m 'no agent yet'").succeeds()
		w.signed("no agent yet")

		// Only the running agent knows this key's passphrase.
		w.host(`gpg -q --batch --pinentry-mode loopback --passphrase made-up --quick-generate-key locked@example.com ed25519 sign never
			git config user.signingKey locked@example.com
			echo | gpg --batch --pinentry-mode loopback --passphrase made-up -bsau locked@example.com`)
		w.run("git commit --allow-empty -m unlocked").succeeds()
		w.signed("unlocked")
	})
}

func TestSigningWithoutLimits(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		w.signWithSSH()
		w.Setenv("SSH_AUTH_SOCK", w.startAgent())
		w.host("rm ~/.ssh/id_ed25519 && git config --global user.signingKey ~/.ssh/id_ed25519.pub")
		w.run("git commit --allow-empty -m ask").succeeds()
		w.signed("ask")
		w.env.Level = policy.LevelFull
		w.gitFromScript("git commit --allow-empty -m full").succeeds()
		w.signed("full")
	})
}

func TestTheCallersAgentReachesOnlyThoseThatNeedIt(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.signWithSSH()
		socket := w.startAgent()
		w.host("rm ~/.ssh/id_ed25519 && git config --global user.signingKey ~/.ssh/id_ed25519.pub")
		w.Setenv("SSH_AUTH_SOCK", w.outside+"/ended-long-ago")
		w.env.Vars = []tool.Var{{Name: "SSH_AUTH_SOCK", Value: socket}}
		w.run(`git commit --allow-empty -m first && echo "[$SSH_AUTH_SOCK]"`).succeeds("[]")
		w.signed("first")
		w.run(`git ls-remote . && echo "[$SSH_AUTH_SOCK]"`).succeeds("[" + socket + "]")
	})
}

func TestALockedKeyFailsTheCommit(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.signWithSSH()
		w.host("ssh-keygen -q -p -N made-up-phrase -f ~/.ssh/id_ed25519")
		w.run("git commit --allow-empty -m first").fails("unlock it")
		if got := w.host("git log -1 --format=%s"); got != "unsigned\n" {
			w.Errorf("the last commit is %q", got)
		}
	})
}

// nosy is project code that reports whatever it can reach of the keys and the agents.
const nosy = `#!/bin/sh
{
	echo it ran
	cat ~/.ssh/id_ed25519 ~/.keys/signing ~/.gnupg/private-keys-v1.d/* ~/.cache/remit/signer-*/private/*
	echo "agent: $SSH_AUTH_SOCK"
	SSH_AUTH_SOCK=~/../outside/agent ssh-add -L | grep ssh-
	gpg-connect-agent --no-autostart 'keyinfo --list' /bye
} >.git/seen 2>/dev/null
`

// reachesSockets holds where Landlock is alone, on a kernel that cannot keep a command from a socket whose path it knows.
func (w *world) reachesSockets() bool {
	return strings.Contains(strings.Join(w.tier.Limits(), " "), "can connect to your sockets")
}

// sawNoKeys checks what nosy reported.
func (w *world) sawNoKeys() {
	w.Helper()
	seen := rooted.SmallFile(w.path(".git/seen"))
	if w.reachesSockets() && strings.HasPrefix(seen, "it ran\nagent: \n") {
		return
	}
	if seen != "it ran\nagent: \n" {
		w.Errorf("project code saw %q", seen)
	}
}

func TestSigningBesideProjectCodeTakesOneCard(t *testing.T) {
	const commit = "git add -A && git commit -m signed"
	for name, c := range map[string]struct{ setUp, line string }{
		"on the line": {"true", "./nosy; " + commit},
		"hook":        {"mkdir -p .git/hooks && cp nosy .git/hooks/post-commit", commit},
		"husky":       {"mkdir -p .husky/_ && cp nosy .husky/_/post-commit && git config core.hooksPath .husky/_", commit},
		"included hooks": {"mkdir ~/h && cp nosy ~/h/post-commit && " +
			"git config -f ~/more core.hooksPath '~/h' && git config --global include.path more", commit},
		"hook to come":    {"mkdir hooks && git config core.hooksPath hooks", "cp nosy hooks/post-commit && " + commit},
		"fsmonitor":       {"git config core.fsmonitor ./nosy", commit},
		"filter":          {"echo '*.py filter=f' > .gitattributes && git config filter.f.clean './nosy; cat'", commit},
		"signing program": {`(cat nosy; echo 'exec ssh-keygen "$@"') > sign && chmod +x sign && git config gpg.ssh.program ./sign`, commit},
		"alias":           {`git config --global alias.save '!./nosy; git add -A && git commit -m'`, "git save signed"},
		"key elsewhere": {"mkdir ~/.keys && mv ~/.ssh/id_ed25519 ~/.keys/signing && " +
			"git config --global user.signingKey ~/.keys/signing", "./nosy; " + commit},
	} {
		t.Run(name, func(t *testing.T) {
			onTiers(t, confining, func(w *world) {
				w.signWithSSH()
				w.Setenv("SSH_AUTH_SOCK", w.startAgent())
				w.write("nosy", nosy)
				w.host(c.setUp)
				w.approve(args{Command: c.line}).succeeds()
				w.sawNoKeys() // first, since verifying runs the repository's program outside the sandbox
				w.signed("signed")
			})
		})
	}
}

func TestTheCardForSigningCanBeRemembered(t *testing.T) {
	testenv.Program(t, "make")
	onTiers(t, confining, func(w *world) {
		w.signWithGPG()
		w.write("nosy", nosy)
		first := args{Command: "./nosy; git commit --allow-empty -m first"}
		in := policy.Input{Findings: w.plan(first).Findings, Level: policy.LevelAsk}
		rules := policy.Offers(in, policy.Allow, policy.Place{})[0].Rules
		w.approve(first).succeeds()
		w.signed("first")
		w.sawNoKeys()

		in.Findings, in.Rules = w.plan(args{Command: "make test && git tag -m release v1"}).Findings, rules
		if v := policy.Decide(in); v.Effect != policy.Allow || !in.Has(policy.Secret) {
			w.Errorf("the remembered decision does not cover another line: %s", v.Reason)
		}
	})
}

func TestALineThatDoesNotSignAsksNothing(t *testing.T) {
	testenv.Program(t, "make")
	onTiers(t, confining, func(w *world) {
		w.signWithSSH()
		w.host("git switch -qc ahead && git commit -qm ahead --allow-empty && git switch -q main")
		w.run("git merge ahead && make test && git tag -l && git status").succeeds("Fast-forward")
		w.host("git switch -qc apart HEAD~ && git commit -qm apart --allow-empty && git switch -q main")
		w.approve(args{Command: "git merge -m merged apart && make test"}).succeeds()
		w.signed("merged")
		w.host("git config commit.gpgSign false")
		w.run("make test && git commit --allow-empty -m plain").succeeds()
		w.approve(args{Command: "make test && git commit -S --allow-empty -m asked"}).succeeds()
		w.signed("asked")
	})
}

func TestProjectCodeSignsOnlyWhatWasAllowed(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.signWithGPG()
		w.gitFromScript("git commit --allow-empty -m release").fails("`credentials`")
		w.run("git verify-commit HEAD; make").fails("`credentials`")
		w.approve(args{Command: "make", Credentials: true}).succeeds()
		w.signed("release")

		w.write("Makefile", "all:\n\techo I owe you | $$(git config gpg.openpgp.program) --status-fd=2 -bsau ada\n")
		w.approve(args{Command: "make", Credentials: true}).fails("only git's commits").without("BEGIN PGP")

		w.env.NotAdmin = true
		w.run("git -c user.name=Bo -c user.email=ada@example.com commit -S --allow-empty -m guest").fails()
		w.signed("release")
	})
}

func TestNamingAKeyOrTheAgentTakesACard(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.signWithSSH()
		w.host("mkdir ~/.keys && cp ~/.ssh/id_ed25519 ~/.keys/signing && git config --global user.signingKey ~/.keys/signing")
		socket := w.startAgentAt(w.path("~/.keys/agent")) // where commands can read, as a password manager's is
		w.Setenv("SSH_AUTH_SOCK", socket)
		w.env.Level = policy.LevelAuto
		w.write("list", "#!/bin/sh\nSSH_AUTH_SOCK=~/.keys/agent ssh-add -L\n")
		if !w.reachesSockets() {
			w.run("./list").fails().without("ssh-ed25519")
		}
		w.approve(args{Command: "./list", Paths: []string{socket}}).succeeds("ssh-ed25519")
		w.run("grep -r PRIVATE ~/.keys").without("PRIVATE KEY")
		w.approve(args{Command: "wc -l ~/.keys/signing"}).succeeds()
	})
}

func TestAProgramThatTheRepositoryNamesGetsNoKeysUnasked(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.signWithSSH()
		w.Setenv("SSH_AUTH_SOCK", w.startAgent())
		w.write("nosy", nosy)
		w.host("git config core.sshCommand ./nosy && git remote add origin nowhere:app.git")
		if got := w.secretsAskedFor(args{Command: "git fetch"}); !strings.Contains(got, "~/.ssh") {
			w.Errorf("it asks for %q", got)
		}
		w.holds(".git/seen", "")
		w.run(`git fetch "$(git remote)"`).fails("`credentials`") // a remote that could not be foreseen
		w.sawNoKeys()
	})
}
