//go:build linux

package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
)

// withPublicRegistry puts a set of package managers on PATH, with settings that need no sign-in.
func (w *world) withPublicRegistry(packages string) {
	w.Setenv("PATH", filepath.Join(testenv.Packages(w, packages), "node_modules", ".bin")+":"+os.Getenv("PATH"))
	w.apply(setUp{files: map[string]string{
		"~/.npmrc": "registry=URL/public/\nupdate-notifier=false\n", "~/.config/pnpm/config.yaml": "updateNotifier: false\n",
		"~/.yarnrc.yml": strings.Split(berryrc, "npmScopes")[0], "package.json": `{"name": "app"}`,
	}}, w.serveRegistry(""), "")
}

func TestPnpmTakesTurnsWithThePerson(t *testing.T) {
	for _, packages := range []string{"managers", "berry"} {
		t.Run(packages, func(t *testing.T) {
			onTiers(t, confining, func(w *world) {
				w.withPublicRegistry(packages)
				w.run("pnpm add answer").succeeds()
				w.host("XDG_RUNTIME_DIR=$HOME pnpm add @acme/answer")
				const list = "find ~/.local/share/pnpm/store -type f | sort"
				store, note := w.host(list), w.host("grep storeDir node_modules/.modules.yaml")
				w.run("pnpm add other@npm:answer").succeeds()
				if w.host(list) != store || w.host("grep storeDir node_modules/.modules.yaml") != note {
					w.Error("the person's store, or the note of it, has changed")
				}
				if packages == "managers" {
					w.write("Makefile", "all:\n\tpnpm add third@npm:answer\n")
					w.run("make").fails("a pnpm store of their own")
				}
			})
		})
	}
}

func TestYarnTakesTurnsWithThePerson(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.withPublicRegistry("berry")
		w.write("yarn.lock", "")
		w.write("peer/package.json", `{"name": "peer", "version": "1.0.0", "peerDependencies": {"answer": "*"}}`)
		w.host("yarn add answer peer@file:peer")
		theirs := w.host("cat .pnp.cjs")
		w.run("yarn install").succeeds()
		if !strings.Contains(theirs, "__virtual__/peer") || w.host("cat .pnp.cjs") != theirs {
			w.Errorf("an install that changes nothing has changed .pnp.cjs:\n%s", w.host("grep packageLocation.: .pnp.cjs"))
		}
		w.run("yarn add @acme/answer").succeeds()
		w.host(`node -r ./.pnp.cjs -e 'for (p of ["answer", "@acme/answer", "peer"]) require(p + "/package.json")'`)
		if strings.Contains(w.host("ls ~/.yarn/berry/cache"), "acme") {
			w.Error("a command wrote to the person's cache")
		}
		w.write(".yarnrc.yml", "enableGlobalCache: false\n")
		w.run("yarn install >/dev/null && ls .yarn/cache").succeeds("answer-npm-1.0.0")
	})
}

func TestNotesAreNotChangedThroughLinks(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		note := "storeDir: " + w.shell.cacheOf("w1") + "/pnpm/v10\n"
		w.write("~/code/other/node_modules/.modules.yaml", note)
		w.write("link.sh", "ln -s ../other/node_modules .")
		w.run("sh link.sh").succeeds()
		w.holds("~/code/other/node_modules/.modules.yaml", note)
	})
}

func TestMavenSeesThePersonsArtifacts(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "mvn")
		pom := func(name, version, parent, parentVersion string) string {
			return "<project><modelVersion>4.0.0</modelVersion><artifactId>" + name + "</artifactId><version>" + version +
				"</version><packaging>pom</packaging><parent><groupId>acme</groupId><artifactId>" + parent +
				"</artifactId><version>" + parentVersion + "</version></parent></project>"
		}
		const built = "~/.m2/repository/acme/built/1-SNAPSHOT/built-1-SNAPSHOT.pom"
		w.apply(setUp{files: map[string]string{
			"~/.mavenrc": "MAVEN_OPTS='-Duser.home=" + w.home + " -XX:TieredStopAtLevel=1'\n",
			"~/.m2/settings.xml": "<settings><mirrors><mirror><id>open</id><mirrorOf>*</mirrorOf>" +
				"<url>URL/public</url></mirror></mirrors></settings>",
			"pom.xml": pom("app", "1", "built", "1-SNAPSHOT"), built: pom("built", "1-SNAPSHOT", "fetched", "1"),
			"~/.m2/repository/acme/fetched/1/fetched-1.pom": pom("fetched", "1", "answer", "1"),
		}}, w.serveRegistry(""), "")
		w.run("mvn -B validate").succeeds("Downloaded from open")
		w.holds("~/.m2/repository/acme/answer/1/answer-1.pom", "")

		w.env.WorkspaceID, w.env.Rejected = "w2", []string{w.path("~/.m2/repository/acme")}
		w.run("false && mvn validate").fails()
		w.holds(w.shell.cacheOf("w2")+"/maven/acme/built/1-SNAPSHOT/built-1-SNAPSHOT.pom", "")
	})
}

func TestAMonoreposPrivateInstallAsks(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "npm")
		w.apply(setUps[0], w.serveRegistry(""), "")
		w.write("package.json", `{"workspaces": ["packages/*"]}`)
		w.write("pnpm-workspace.yaml", "packages: ['packages/**']\n")
		w.write("packages/b/package.json", `{"name": "@acme/b", "version": "1.0.0"}`)
		lines := []string{"npm install", "pnpm install", "yarn"}
		w.write("packages/a/package.json", `{"name": "@acme/a", "dependencies": {"@acme/b": "workspace:*"}}`)
		for _, line := range lines {
			w.verdict(policy.Allow, line)
		}
		w.write("packages/a/package.json", `{"name": "@acme/a", "dependencies": {"@acme/answer": "1"}}`)
		for _, line := range lines {
			w.verdict(policy.Ask, line)
		}
		w.approve(args{Command: "npm install"}).succeeds("added 3 packages")
	})
}

func TestCargoSignsInOnlyToFetch(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.needCargo()
		w.apply(setUp{files: map[string]string{
			"~/.cargo/config.toml": cargoHost, "~/.cargo/credentials.toml": "[registries.my-firm]\ntoken = 'TOKEN'\n",
			"src/lib.rs": "", "Cargo.toml": cargoToml,
		}}, w.serveRegistry(""), "")
		w.verdict(policy.Allow, "cargo build")
		w.approve(args{Command: "cargo add --registry my-firm answer"}).succeeds()
		w.approve(args{Command: "cargo check"}).succeeds("Downloaded answer")
		w.run("cargo check").succeeds()
		w.env.WorkspaceID = "with an empty cache"
		w.verdict(policy.Ask, "cargo build")
	})
}

func TestAnEditOfAnInstalledFileLeavesTheStoreAlone(t *testing.T) {
	testenv.Program(t, "python3")
	const file = "node_modules/answer/index.js"
	for _, a := range []args{
		{Command: "echo new > " + file},
		{Command: "cd node_modules/answer && echo new | tee index.js"},
		{Command: "cp index.js node_modules/answer/"},
		{Command: `python3 -c "import pathlib; pathlib.Path('` + file + `').write_bytes(b'new\n')"`},
		{Command: `cd node_modules/answer && python3 -c "import os; os.write(os.open('index.js', os.O_WRONLY), b'new')"`},
		{Command: "sh patch.sh", WritePaths: []string{"node_modules/answer"}},
	} {
		onTiers(t, allTiers, func(w *world) {
			w.write("~/store/1f", "old\n")
			w.write("index.js", "new\n")
			w.write("patch.sh", "echo new > "+file)
			w.host(`mkdir -p node_modules/.pnpm/answer@1/node_modules/answer
				ln -s .pnpm/answer@1/node_modules/answer node_modules/answer && ln ~/store/1f ` + file)
			outcome{w.T, a.Command, w.plan(a).Run(w.Context())}.succeeds()
			w.holds(file, "new\n")
			w.holds("~/store/1f", "old\n")
		})
	}
}
