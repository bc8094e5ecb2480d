//go:build linux

package shell

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
)

// startSSHD serves the test's user on loopback, and makes it the host "origin" in
// the made-up ~/.ssh. The account exists only in a file that nss_wrapper shows to sshd.
func startSSHD(w *world) {
	sshd := testenv.Program(w, "sshd", "/usr/sbin/sshd")
	testenv.Program(w, "ssh")
	wrapper, _ := filepath.Glob("/usr/lib/*/libnss_wrapper.so")
	if len(wrapper) == 0 {
		testenv.Missing(w, "libnss-wrapper is not installed")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(w, err)
	port := free.Addr().(*net.TCPAddr).Port
	must(w, free.Close())

	dir := w.top + "/server"
	w.write(dir+"/passwd", fmt.Sprintf("git:*:%d:%d::%s:/bin/sh\n", os.Geteuid(), os.Getegid(), dir))
	w.write(dir+"/group", fmt.Sprintf("git:*:%d:\n", os.Getegid()))
	w.write(dir+"/config", fmt.Sprintf("ListenAddress 127.0.0.1:%d\nHostKey %[2]s/key\nAuthorizedKeysFile %[2]s/allowed\n"+
		"StrictModes no\nUsePAM no\nPidFile none\n", port, dir))
	w.write("~/.ssh/config", fmt.Sprintf("Host origin\nHostName 127.0.0.1\nPort %d\nUser git\nBatchMode yes\nHostKeyAlias origin\n"+
		"IdentityFile %[2]s/id_ed25519\nUserKnownHostsFile %[2]s/known_hosts\n", port, w.path("~/.ssh")))
	w.host(`cd ` + dir + ` && rm ~/.ssh/id_ed25519 && git init -q --bare app.git
		ssh-keygen -q -t ed25519 -N '' -f key && echo "origin $(cat key.pub)" > ~/.ssh/known_hosts
		ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519 && cp ~/.ssh/id_ed25519.pub allowed
		git config --global core.sshCommand "ssh -F $HOME/.ssh/config"`) // ssh ignores $HOME

	server := exec.Command(sshd, "-D", "-e", "-f", dir+"/config")
	server.Env = []string{"LD_PRELOAD=" + wrapper[0], "NSS_WRAPPER_PASSWD=" + dir + "/passwd", "NSS_WRAPPER_GROUP=" + dir + "/group"}
	daemon(w, server)
	eventually(w, "sshd listens", func() bool {
		conn, err := net.Dial("tcp", free.Addr().String())
		return err == nil && conn.Close() == nil
	})
}

func daemon(w *world, cmd *exec.Cmd) {
	var log strings.Builder
	cmd.Stderr, cmd.WaitDelay = &log, time.Second
	must(w, cmd.Start())
	w.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		w.Log(cmd.Path, cmd.Wait(), log.String())
	})
}

func eventually(w *world, what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("still waiting until " + what)
		}
	}
}

func TestPushOverSSH(t *testing.T) {
	testenv.Program(t, "git")
	onTiers(t, confining, func(w *world) {
		startSSHD(w)
		w.host("git init -q && git remote add origin origin:app.git && git commit -qm first --allow-empty")
		pushed := func(branch string) {
			w.Helper()
			if got := w.host("git -C " + w.top + "/server/app.git log --format=%s " + branch); got != "first\n" {
				w.Errorf("the server's %s has %q", branch, got)
			}
		}
		w.approve(args{Command: "git push -u origin main"}).succeeds("set up to track").without("error")
		pushed("main")

		// Project code could read the key, so that takes a finding of its own.
		asksForKey := func(a args) bool {
			return policy.Input{Findings: w.plan(a).Findings}.Has(policy.Secret)
		}
		line := w.python("write.py", "a") + " && git push origin main:second"
		if asksForKey(args{Command: "git push origin main"}) || !asksForKey(args{Command: line}) {
			w.Error("only the push beside project code should ask for the key")
		}
		w.approve(args{Command: line}).succeeds()
		pushed("second")
		w.approve(args{Command: "python3 write.py && git fetch origin"}).succeeds()
		w.run(`python3 write.py && git fetch "$(git remote)"`).fails("It withheld", "~/.ssh", "`credentials`")
		w.approve(args{Command: "python3 write.py && git fetch origin", Credentials: true}).succeeds()
		w.write(".git/hooks/pre-push", "#!/bin/sh\n")
		if !asksForKey(args{Command: "git push origin main"}) {
			w.Error("a hook gets the key unasked")
		}
		must(w, os.Remove(w.path(".git/hooks/pre-push")))
		w.approve(args{Command: "git push origin main; grep -rs PRIVATE ~"}).without("PRIVATE KEY")

		socket := w.outside + "/agent"
		daemon(w, exec.Command(testenv.Program(w, "ssh-agent"), "-D", "-a", socket))
		eventually(w, "the agent listens", func() bool { return exists(socket) })
		w.host("SSH_AUTH_SOCK=" + socket + " ssh-add -q ~/.ssh/id_ed25519 && rm ~/.ssh/id_ed25519")
		w.Setenv("SSH_AUTH_SOCK", socket)
		w.approve(args{Command: "git push origin main:third"}).succeeds()
		pushed("third")
	})
}
