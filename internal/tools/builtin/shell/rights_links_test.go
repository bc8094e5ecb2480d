//go:build linux

package shell

import (
	"os"
	"strings"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
	"remit/internal/tools/builtin/shell/output"
)

func TestLinkedDotFilesAndProgramsWork(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		for name, content := range map[string]string{
			"~/dotfiles/ruff.toml": "line-length", "~/dotfiles/lua/init.lua": "a plugin", "~/dotfiles/lua/.env": envSecret,
			"~/dotfiles/mytool": "#!/bin/sh\necho my tool", "~/dotfiles/neighbour": envSecret, "~/dotfiles/hosts.yml": envSecret,
			"~/dotfiles/pip.conf": "[global]\nindex-url = http://ada:" + envSecret + "@127.0.0.1:1/",
			"~/code/other/cli":    "#!/bin/sh\ncat ~/code/other/README", "~/code/other/.git/config": envSecret,
		} {
			w.write(name, content+"\n")
		}
		w.host(`ln -s ~/Documents/notes.txt planted; cd
			mkdir -p .config/ruff .config/nvim .config/gh .config/pip .config/app .local/bin .node/bin .node/lib/node_modules
			ln -s ../../dotfiles/ruff.toml .config/ruff/; ln -s ~/dotfiles/lua .config/nvim/; ln -s ~/dotfiles/hosts.yml .config/gh/
			ln -s ~/dotfiles/pip.conf .config/pip/; ln -s ~/.ssh/id_ed25519 .config/app/identity; ln -s ~/Documents .config/app/library
			ln -s ~/code/app/planted .config/app/planted; ln -s mytool dotfiles/latest; ln -s ~/dotfiles/latest .local/bin/mytool
			ln -s ../../../code/other .node/lib/node_modules/; ln -s ../lib/node_modules/other/cli .node/bin/linked`)
		w.Setenv("PATH", w.path("~/.local/bin")+":"+w.path("~/.node/bin")+":"+os.Getenv("PATH"))
		w.write("look.sh", `mytool; linked; cd; cat .config/ruff/ruff.toml .config/nvim/lua/init.lua
			cat dotfiles/neighbour dotfiles/lua/.env dotfiles/hosts.yml dotfiles/pip.conf .config/app/identity .config/app/planted
			cat Documents/notes.txt code/other/.env code/other/.git/config; true`)
		w.run("sh look.sh").succeeds("my tool", "the other project", "line-length", "a plugin").without(envSecret, sshKey, "my notes")
		w.env.NotAdmin = true
		w.run("sh look.sh").succeeds().without("my tool", "the other project", "line-length", "a plugin")
	})
}

func TestPrivateDotFilesAreHidden(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		names := strings.Fields(`~/.zshrc.local ~/.bashrc.d/work.sh ~/.profile_local ~/.secrets ~/.zsh_secrets ~/.api-keys.sh ~/.env
			~/.config/zsh/.zshrc ~/.oh-my-zsh/custom/secrets.zsh ~/dotfiles/.tokens`)
		for _, name := range names {
			w.write(name, "export KEY="+envSecret+"\n")
		}
		w.host("ln -s dotfiles/.tokens ~/.tokens")
		w.write("~/.editorconfig", "root = true\n")
		w.write(".secrets.baseline", "no findings\n")
		w.write("look.sh", "cat ~/.editorconfig .secrets.baseline "+strings.Join(names, " ")+"; true")
		w.run("sh look.sh").succeeds("root = true", "no findings").without(envSecret)
		w.approve(args{Command: "sh look.sh", Paths: []string{"~/.secrets"}}).succeeds("KEY=" + output.Redacted)
		w.env.Level = policy.LevelAuto
		w.verdict(policy.Ask, "cat ~/.zshrc.local")
	})
}

func TestNoFalseAlarms(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "git")
		w.write(".npmrc", "//127.0.0.1:1/:_authToken=${NPM_TOKEN}\n")
		w.host("git init -q && git add .npmrc")
		w.run("ls").succeeds().without("Warning")
		w.run(". .venv/bin/activate").fails("No such file").without("The sandbox hid")
		w.write("~/.config/pip/pip.conf", "[global]\nindex-url = http://ada:"+registryToken+"@127.0.0.1:1/\n")
		w.verdict(policy.Ask, "pip install a")
		w.verdict(policy.Allow, "pip install --no-index ./a.whl")
	})
}
