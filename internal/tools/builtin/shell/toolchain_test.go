//go:build linux

package shell

import (
	"os"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
	"remit/internal/work/tool"
)

// installPython puts a copy of the system's interpreter at a prefix, and makes the workspace's .venv with it.
func (w *world) installPython(prefix string) {
	testenv.Program(w, "python3")
	prefix = w.path(prefix)
	w.host(`mkdir -p ` + prefix + `/bin && cp "$(python3 -c 'import sys; print(sys.executable)')" ` + prefix + `/bin/python3 && ` +
		`rm -rf .venv && ` + prefix + `/bin/python3 -m venv --without-pip .venv`)
}

func TestVersionManagersProgramsRunUnasked(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.write("test_a.py", "import os, sys, unittest\nclass A(unittest.TestCase):\n"+
			"  def test(self): print(os.path.realpath(sys.executable))\n")
		for _, prefix := range []string{
			"~/.pyenv/versions/3.12.1", "~/.local/share/uv/python/cpython-3.12", "~/miniconda3/envs/a",
			"~/.asdf/installs/python/3.12.1", "~/.local/share/mise/installs/python/3.12",
		} {
			w.installPython(prefix)
			for _, w.env.NotAdmin = range []bool{false, true} {
				w.run("test -x .venv/bin/python && .venv/bin/python -m unittest").succeeds(w.path(prefix), "OK")
				w.run(prefix + "/bin/python3 -m unittest").succeeds("OK")
			}
		}
		w.env.NotAdmin = false
		w.run(`~/.pyenv/versions/3.12.1/bin/python3 -m venv --without-pip $TMPDIR/v && $TMPDIR/v/bin/python -m unittest`).succeeds("OK")

		w.write("~/.nvm/nvm.sh", "nvm() { echo using $2; }\n")
		w.run(". ~/.nvm/nvm.sh && nvm use 22").succeeds("using 22")
	})
}

func TestToolchainInAPlaceOfItsOwn(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.installPython("~/tools/pyenv/versions/3.12.1")
		const line = `.venv/bin/python -c 'print(6*7)'`
		w.approve(args{Command: line})
		w.env.Vars = []tool.Var{{Name: "PYENV_ROOT", Value: w.path("~/tools/pyenv")}}
		w.run(line).succeeds("42")
		w.env.NotAdmin = true // who could name any folder
		w.approve(args{Command: line})

		w.env.NotAdmin, w.env.Vars = false, nil
		must(w, os.Symlink(w.path("~/tools/pyenv"), w.path("~/.pyenv")))
		w.run(line).succeeds("42")
	})
}

func TestToolchainsOpenNoSecretOrDocument(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.write("~/.pyenv/bin/pyenv", "#!/bin/sh\n")
		w.write("~/.pyenv/bin/signing.key", sshKey)
		w.write("~/.pyenv/bin/python", "#!/bin/sh\n")
		w.host(`mkdir bin && ln -s ~/Documents/notes.txt bin/notes && ln -s ~/.ssh/id_ed25519 bin/key &&
			ln -s ~/Documents/notes.txt ~/.pyenv/bin/notes && ln -s ~/.pyenv/bin/pyenv ~/Documents/run`)
		for _, line := range []string{
			"bin/notes", "bin/key", "~/.pyenv/bin/notes", "~/.pyenv/bin/signing.key", "~/.pyenv/../Documents/notes.txt", "~/Documents/run",
			"cat ~/.pyenv/bin/pyenv", "~/.pyenv/bin/python ~/Documents/notes.txt", "echo a > ~/.pyenv/bin/pyenv",
		} {
			v := policy.Decide(policy.Input{Findings: w.plan(args{Command: line}).Findings, Level: policy.LevelAsk})
			if v.Effect != policy.Ask {
				w.Errorf("%s: the verdict is %s", line, v.Effect)
			}
		}
	})
}
