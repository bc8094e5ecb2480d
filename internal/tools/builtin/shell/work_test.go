//go:build linux

package shell

import (
	"archive/zip"
	"bytes"
	"os"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
	"remit/internal/work/tool"
)

const loopbackScript = `import socket
server = socket.create_server(('127.0.0.1', 0))
client = socket.create_connection(server.getsockname())
server.accept()[0].sendall(b'pong')
print(client.recv(4))
`

func TestPythonWorks(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "python3")
		w.write("work.py", `import getpass, multiprocessing, os, pty, tempfile
if __name__ == '__main__':
    with tempfile.TemporaryDirectory() as d:
        open(d + '/a', 'w').write('a')
        os.mkdir(d + '/b')
        os.rename(d + '/a', d + '/b/a')
    with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
        print(manager.list(pool.map(abs, [-1, -2])))
    main, terminal = pty.openpty()
    os.close(os.open(os.ttyname(terminal), os.O_RDWR))
    print('terminal', os.isatty(terminal), len(open('/dev/urandom', 'rb').read(4)))
`+loopbackScript)
		w.run("python3 work.py").succeeds("[1, 2]", "terminal True 4", "pong")
	})
}

func TestShellFeaturesWork(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		testenv.Program(w, "bash")
		w.run("cat <(echo one) >/dev/stdout; echo two >/dev/stderr; cat <<E\nthree\nE\ncat; echo four >/dev/null").
			succeeds("one\ntwo\nthree").without("four")
		w.run("yes | head -1").succeeds("y").without("Broken pipe")
		w.run("true").succeeds("(no output)")
		w.run("echo half; exit 3").fails("half", "Exit code 3.")
	})
}

func TestMakeWorks(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "make")
		testenv.Program(w, "cc")
		w.write("hello.c", "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n")
		w.write("Makefile", "test: hello\n\t./hello\n")
		w.run("make -j2").succeeds("./hello\nhello")
	})
}

func TestNpmWorks(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "npm")
		w.write("package/package.json", `{"name": "answer", "version": "1.0.0", `+
			`"scripts": {"postinstall": "echo 'module.exports = 42' > index.js"}}`)
		w.host("tar czf answer.tgz package && rm -r package")
		w.write("package.json", `{"dependencies": {"answer": "file:answer.tgz"}, "scripts": {"test": "node test.js"}}`)
		w.write("test.js", `console.log('answer', require('answer'))`)
		w.run("npm install --offline --no-audit").succeeds("added 1 package")
		w.run("npm test").succeeds("answer 42")
		w.holds("~/.npm", "")

		w.env.Vars = []tool.Var{{Name: "npm_config_prefix", Value: w.path("~/.npm-global")}}
		w.approve(args{Command: "npm install -g --offline ./answer.tgz"}).succeeds()
		w.holds("~/.npm-global/lib/node_modules/answer/index.js", "module.exports = 42\n")
	})
}

func TestGoWorksWithTheUsersModules(t *testing.T) {
	dropRoot(t)
	cache := tempDir(t) // shared, so that the standard library is compiled once
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOSUMDB", "off")
	// Nearly all of this test's time goes into that, so the compiler neither optimises nor writes debug data.
	t.Setenv("GOFLAGS", "-mod=mod '-gcflags=all=-N -l -dwarf=false' -ldflags=-s")
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "go")
		w.open(Config{Tier: w.tier, CacheDir: cache})
		module := "example.com/" + string(w.tier)
		var archive bytes.Buffer
		z := zip.NewWriter(&archive)
		file, err := z.Create(module + "@v1.0.0/a.go")
		must(w, err)
		_, err = file.Write([]byte("package answer\nconst Answer = 42\n"))
		must(w, err)
		must(w, z.Close())
		download := "~/go/pkg/mod/cache/download/" + module + "/@v/v1.0.0"
		w.write(download+".zip", archive.String())
		w.write(download+".mod", "module "+module+"\n")
		w.write(download+".info", `{"Version": "v1.0.0"}`)

		w.write("go.mod", "module app\ngo 1.21\nrequire "+module+" v1.0.0\n")
		w.write("a_test.go", `package app
import ("os"; "testing"; answer "`+module+`")
func TestA(t *testing.T) { t.Log("answer", answer.Answer, os.WriteFile(t.TempDir()+"/a", nil, 0o600)) }`)
		w.env.Vars = []tool.Var{{Name: "GOGC", Value: "800"}}
		w.gate(policy.Allow, args{Command: "go test -vet=off -v ./...", Timeout: 600}).succeeds("answer 42 <nil>")
		w.run(w.python("write.py", download+".mod")).fails()
		w.holds("~/.cache/go-build", "")
	})
}

func TestToolchainsInTheHomeFolderWork(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		path := os.Getenv("PATH")
		for name, prefix := range map[string]string{
			"pyenv": "~/.pyenv", "nvm": "~/.nvm/v1", "cargo": "~/.cargo", "go": "~/go", "own": "~/tools/own",
		} {
			w.write(prefix+"/bin/from-"+name, "#!/bin/sh\ncat \"$(dirname \"$0\")/../lib/name\"")
			w.write(prefix+"/lib/name", name+" ")
			path = w.path(prefix+"/bin") + ":" + path
		}
		w.env.Vars = []tool.Var{{Name: "PATH", Value: path}}
		w.run("from-pyenv; from-nvm; from-cargo; from-go; from-own").succeeds("pyenv nvm cargo go own")

		w.host("mkdir ~/dotfiles && mv ~/.gitconfig ~/.bashrc ~/dotfiles && ln -s dotfiles/.gitconfig dotfiles/.bashrc ~")
		w.run(w.python("read.py", "~/.gitconfig")).succeeds("Ada")
		w.run(w.python("read.py", "~/.bashrc")).fails()
	})
}

func TestGitCommitWorks(t *testing.T) {
	testenv.Program(t, "git")
	for name, setUp := range map[string]string{
		"repository": "git init -q",
		"subfolder":  "git init -q .. && git add ../other/README && git commit -qm first",
		"work tree": "git init -q ~/main && git -C ~/main commit -qm first --allow-empty && " +
			"git -C ~/main worktree add -q ~/tree && mv ~/tree/.git . && git worktree repair",
	} {
		t.Run(name, func(t *testing.T) {
			onTiers(t, confining, func(w *world) {
				w.host(setUp)
				w.run("git add read.py && git commit -qam change").succeeds()
				got := w.host("git log -1 --format=%an --name-only --relative; git show --shortstat --format=")
				if got != "Ada\n\nread.py\n 1 file changed, 2 insertions(+)\n" {
					w.Errorf("the commit is %q", got)
				}
				w.run(w.python("read.py", "../other/.env")).fails()
			})
		})
	}
}

func TestWorkspaceBehindALinkWorks(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		link := w.path("~/Documents/app")
		must(w, os.Symlink(w.work, link))
		w.env.Scope.Roots, w.env.Scope.Dir = []string{link}, link
		w.run(w.python("write.py", "caf\u00e9 \"x\".txt")).succeeds()
		w.holds("caf\u00e9 \"x\".txt", "new")
	})
}
