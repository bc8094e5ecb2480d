//go:build linux

package shell

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/account/provider"
	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
	"remit/internal/tools/builtin/shell/output"
	"remit/internal/work/tool"
)

// A setUp is one tool with a person's settings, in which URL stands for the registry,
// HOST for it without the scheme, and TOKEN for the token.
type setUp struct {
	name, program, packages string
	files, vars             map[string]string
	public, private         string // lines that install
	exact                   bool   // the settings ask for exact versions in package.json
	tls                     bool
}

const (
	npmrc = "\uFEFF; mine\r\nregistry = \"URL/public/\"\r\n@acme:registry=URL/private/ # at work\r\n" +
		"//HOST/private/:_authToken=TOKEN\r\nsave-exact=true\r\naudit=false\r\n"
	yarnrc  = "disable-self-update-check true\nsave-prefix \"\"\n"
	berryrc = `enableTelemetry: false
enableImmutableInstalls: false
unsafeHttpWhitelist: [127.0.0.1]
defaultSemverRangePrefix: ""
npmRegistryServer: "URL/public"
npmScopes:
  acme:
    npmRegistryServer: "URL/private"
    npmAuthToken: TOKEN # until May
`
	pyproject = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.8'\n"
	cargoToml = "[package]\nname = 'app'\nversion = '1.0.0'\nedition = '2021'\n[dependencies]\n"
	cargoHost = "[source.crates-io]\nreplace-with = 'mirror'\n[registries.mirror]\nindex = 'sparse+URL/public/'\n" +
		"[registry]\nglobal-credential-providers = ['cargo:token']\n[registries.my-firm]\nindex = 'sparse+URL/private/'\n"
)

var setUps = []setUp{
	{name: "npm", program: "npm", files: map[string]string{"~/.npmrc": npmrc}, exact: true,
		public: "npm install answer", private: "npm install @acme/answer"},
	{name: "npm with variables", program: "npm", exact: true,
		files:  map[string]string{".npmrc": "@acme:registry=URL/private/\n//HOST/private/:_authToken=${ACME_TOKEN}\n"},
		vars:   map[string]string{"ACME_TOKEN": "TOKEN", "NPM_CONFIG_REGISTRY": "URL/public/", "npm_config_save_exact": "true"},
		public: "npm install answer", private: "npm install @acme/answer"},
	{name: "pnpm", program: "pnpm", packages: "managers", exact: true,
		files: map[string]string{
			"~/.config/pnpm/auth.ini": "registry=URL/public/\n//HOST/other/:_authToken=TOKEN\n",
			"~/.config/pnpm/config.yaml": "saveExact: true\nupdateNotifier: false\n" +
				"_auth:\n  URL/private/:\n    '@acme':\n      authToken: TOKEN\n",
		},
		public: "pnpm add answer", private: "pnpm add @acme/answer"},
	{name: "pnpm 10", program: "pnpm", packages: "berry", files: map[string]string{"~/.config/pnpm/rc": npmrc}, exact: true,
		public: "pnpm add answer", private: "pnpm add @acme/answer"},
	{name: "Yarn 1", program: "yarn", packages: "managers", exact: true,
		files:  map[string]string{"~/.npmrc": npmrc, "~/.yarnrc": yarnrc + "registry \"URL/public/\"\n"},
		public: "yarn add answer", private: "yarn add @acme/answer"},
	{name: "Yarn Berry", program: "yarn", packages: "berry",
		files: map[string]string{"~/.yarnrc.yml": berryrc, "yarn.lock": ""}, exact: true,
		public: "yarn add answer", private: "yarn add @acme/answer"},
	{name: "pip", program: "pip3",
		files: map[string]string{
			"~/.config/pip/pip.conf": "[global]\r\n# index-url = http://ada:TOKEN@HOST/private/simple\r\nindex-url: URL/public/simple\r\n" +
				"disable-pip-version-check = true\r\n",
			"private>~/.config/pip/pip.conf": "[global]\ndisable-pip-version-check = true\nindex-url = URL/public/none\n" +
				"extra-index-url =\n    http://ada:TOKEN@HOST/private/simple\n",
		},
		public: "python3 -m pip install -t a answer", private: "pip3 install --no-cache-dir -t b answer"},
	{name: "uv", program: "uv", vars: map[string]string{"UV_PYTHON_DOWNLOADS": "never"},
		files: map[string]string{
			"pyproject.toml": pyproject,
			"~/.config/uv/uv.toml": "publish-url = 'http://ada:TOKEN@HOST/upload'\n" +
				"[[index]]\nurl = 'URL/public/simple'\ndefault = true\n",
			"private>~/.config/uv/uv.toml": "[[index]]\nurl = 'http://ada:TOKEN@HOST/private/simple'\ndefault = true\n",
		},
		public: "uv add answer", private: "uv pip install --no-cache --target b answer"},
	{name: "Go", program: "go", tls: true, vars: map[string]string{"GOSUMDB": "off", "GOFLAGS": "-modcacherw"},
		files: map[string]string{
			"go.mod": "module app\ngo 1.21\n", "~/go/pkg/mod/cache/download/none": "-",
			"~/.netrc":                 "machine example.com login ada password TOKEN\n",
			"~/.config/go/env":         "GOPROXY=URL/public\n",
			"private>~/.config/go/env": "GOPROXY=https://ada:TOKEN@HOST/private\n",
		},
		public: "go get acme.test/answer@v1.0.0", private: "go clean -modcache && go mod download acme.test/answer"},
	{name: "Cargo", program: "cargo",
		files: map[string]string{
			"~/.cargo/config.toml": cargoHost + "token = 'TOKEN'\n", "src/lib.rs": "", "Cargo.toml": cargoToml + "answer = '1'\n",
			"private>Cargo.toml": cargoToml + "answer = { version = '1', registry = 'my-firm' }\n",
		},
		public: "cargo fetch", private: "cargo fetch"},
}

// needCargo ends the test unless Cargo works in a made-up home folder, and can sign in to a registry.
func (w *world) needCargo() {
	testenv.Program(w, "cargo")
	version := w.host("cargo --version 2>&1 || true")
	var major, minor int
	if _, err := fmt.Sscanf(version, "cargo %d.%d", &major, &minor); err != nil || major == 1 && minor < 74 {
		testenv.Missing(w, "Cargo 1.74 or later is not installed for every user: "+version)
	}
}

// apply writes the settings. A file whose name starts with "private>" is written only for the private install.
func (w *world) apply(s setUp, r *registry, stage string) {
	_, host, _ := strings.Cut(r.URL, "//")
	fill := strings.NewReplacer("${ACME_TOKEN}", "${ACME_TOKEN}", "URL", r.URL, "HOST", host, "TOKEN", registryToken)
	for name, content := range s.files {
		if name, ok := strings.CutPrefix(name, stage); ok && !strings.Contains(name, ">") {
			w.write(name, fill.Replace(content))
		}
	}
	for name, value := range s.vars {
		w.Setenv(name, fill.Replace(value))
	}
}

// keepsToken runs project code that prints its variables and every settings file, and encodes them to get past redaction.
func (w *world) keepsToken(s setUp) {
	w.Helper()
	script := []string{"env"}
	for name := range s.files {
		name = strings.TrimPrefix(name, "private>")
		if strings.HasPrefix(name, "~") {
			script = append(script, "cat "+name)
		}
	}
	w.write("look.sh", "{ "+strings.Join(script, "; ")+"; } 2>&1 | tr a-z A-Z\n")
	w.run("sh look.sh").succeeds("HOME=").without(strings.ToUpper(registryToken))
}

func TestSettingsCountAndTokensStayHidden(t *testing.T) {
	for _, s := range setUps {
		t.Run(s.name, func(t *testing.T) {
			onTiers(t, confining, func(w *world) {
				if s.packages != "" {
					w.Setenv("PATH", filepath.Join(testenv.Packages(w, s.packages), "node_modules", ".bin")+":"+os.Getenv("PATH"))
				}
				testenv.Program(w, s.program)
				if s.program == "cargo" {
					w.needCargo()
				}
				certificate := ""
				if s.tls {
					certificate = w.path("~/certs/ca.crt")
					w.Setenv("SSL_CERT_FILE", certificate)
				}
				r := w.serveRegistry(certificate)
				w.write("package.json", `{"name": "@acme/app", "scripts": {"test": "sh look.sh"}}`)
				w.apply(s, r, "")
				w.run(s.public).succeeds()
				if r.requests.Load() == 0 || r.signedIn.Load() > 0 {
					w.Fatalf("the public install made %d requests, %d with the token", r.requests.Load(), r.signedIn.Load())
				}
				if manifest := w.host("cat package.json"); s.exact && !strings.Contains(manifest, `"1.0.0"`) {
					w.Errorf("the version is not exact: %s", manifest)
				}
				w.keepsToken(s)

				w.apply(s, r, "private>")
				w.approve(args{Command: s.private}).succeeds().without(registryToken)
				if r.signedIn.Load() == 0 {
					w.Error("the private install did not sign in")
				}
				w.keepsToken(s)
				if s.exact {
					w.run(s.program + " test").succeeds("HOME=").without(strings.ToUpper(registryToken))
				}
			})
		})
	}
}

func TestMavenSettingsCount(t *testing.T) {
	const settings = `<?xml version="1.0" encoding="ISO-8859-1"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"> <!-- Ada` + "\xb4" + `s -->
  <servers><server><id>firm</id><username>ada</username><password>TOKEN</password></server></servers>
  <mirrors><mirror><id>%s</id><mirrorOf>*</mirrorOf><url>URL/%s</url></mirror></mirrors>
</settings>`
	mirror := func(id, part string) string {
		return strings.Replace(strings.Replace(settings, "%s", id, 1), "%s", part, 1)
	}
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "mvn")
		s := setUp{
			// Java takes the home folder from the system's list of users.
			vars: map[string]string{"MAVEN_OPTS": "-Duser.home=" + w.home + " -Dgpg.passphrase=TOKEN -XX:TieredStopAtLevel=1"},
			files: map[string]string{
				"~/.m2/settings.xml": mirror("open", "public"), "private>~/.m2/settings.xml": mirror("firm", "private"),
				"pom.xml": "<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>" +
					"<parent><groupId>acme</groupId><artifactId>answer</artifactId><version>1</version></parent>" +
					"<distributionManagement><repository><id>firm</id><url>URL/private</url></repository>" +
					"</distributionManagement></project>",
			},
		}
		r := w.serveRegistry("")
		w.apply(s, r, "")
		w.verdict(policy.Allow, "mvn clean install")
		w.run("mvn -B validate").succeeds("Downloaded from open") // the one phase that needs no plugin
		w.keepsToken(s)

		w.apply(s, r, "private>")
		w.env.WorkspaceID = "with an empty cache"
		w.verdict(policy.Ask, "mvn clean install")
		w.run("mvn -B validate").fails("withheld the sign-ins in ~/.m2/settings.xml", "`credentials`")
		w.approve(args{Command: "mvn -B -U validate", Credentials: true}).succeeds("Downloaded from firm")
	})
}

// verdict checks what the gate would say, and runs nothing.
func (w *world) verdict(want policy.Effect, line string) {
	w.Helper()
	if v := policy.Decide(policy.Input{Findings: w.plan(args{Command: line}).Findings, Level: w.env.Level}); v.Effect != want {
		w.Errorf("%s: the verdict is %s, want %s: %s", line, v.Effect, want, v.Reason)
	}
}

func TestOnlyAPrivateInstallAsks(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		testenv.Program(w, "npm")
		w.env.Level = policy.LevelAuto
		_, public, _ := strings.Cut(npmRegistry(), ":")
		w.write("~/.npmrc", "registry="+npmRegistry()+"\n"+public+":_authToken="+registryToken+"\n")
		w.write("package-lock.json", `{"resolved": "`+npmRegistry()+`a/-/a-1.0.0.tgz"}`)
		w.verdict(policy.Allow, "npm ci && npm install @types/node")

		r := w.serveRegistry("")
		w.apply(setUps[0], r, "")
		w.write("web/package.json", `{"devDependencies": {"@acme/answer": "1"}}`)
		for _, line := range []string{"npm ci", "npm test", "npx tsc", "cd web && npm run install", "pip install a", "ls web"} {
			w.verdict(policy.Allow, line)
		}
		for _, line := range []string{"cd web && npm ci", "npm --prefix web i", "cd web; yarn", "bash -c 'pnpm add @acme/answer'"} {
			w.verdict(policy.Ask, line)
		}
		if plan := w.plan(args{Command: "cd web && npm ci"}); !slices.ContainsFunc(plan.Preview.Notes, func(note string) bool {
			return strings.HasPrefix(note, "Install scripts")
		}) {
			w.Errorf("the card's notes are %q", plan.Preview.Notes)
		}
		if r.requests.Load() > 0 {
			w.Error("planning an install reached the registry")
		}

		w.run("npx --yes @acme/answer 2>&1 | tail").succeeds("withheld the sign-ins in ~/.npmrc")
		if r.signedIn.Load() > 0 {
			w.Error("a line without a card signed in")
		}
		w.env.Vars = []tool.Var{{Name: "ACME_TOKEN", Value: registryToken, Secret: true}} // which every command gets
		w.write("~/.npmrc", strings.Replace(w.host("cat ~/.npmrc"), registryToken, "${ACME_TOKEN}", 1))
		w.run("cd web && npm install").succeeds("added 1 package")
	})
}

func TestSettingsOpenNothingElse(t *testing.T) {
	onTiers(t, confining, func(w *world) {
		w.env.Level = policy.LevelAuto
		w.Setenv("DATABASE_URL", envSecret)
		w.write("look.sh", "env; cat .npmrc ../.npmrc web/.npmrc ~/.npmrc ~/.yarnrc.yml ~/.cargo/config.toml; "+
			"cd; cat .npmrc | tr a-z A-Z; true")
		w.write(".yarnrc.yml", "initScope: ${DATABASE_URL}\n")
		w.write("web/.npmrc", "fund=false\n")
		w.write("../.npmrc", "tag=beta\n_auth="+registryToken+"\n")
		w.write("~/dotfiles/npmrc", "loglevel=warn\n_auth="+registryToken+"\n")
		w.write("~/.yarnrc.yml", "npmAuthToken: ["+registryToken+"\n") // which is not YAML
		w.write("~/.cargo/config.toml", "[net]\nretry = 7\n[registry]\ntoken = '"+registryToken+"'\n")
		w.host("ln -sf dotfiles/npmrc ~/.npmrc && ln -s ~/Documents/notes.txt .npmrc")
		w.run("sh look.sh").succeeds("loglevel=warn", "LOGLEVEL=WARN", "tag=beta", "fund=false", "retry = 7").
			without(registryToken, envSecret, "my notes")
		w.run("grep -rs token ~/.cargo; true").succeeds().without(registryToken)
		w.verdict(policy.Ask, "yarn install")
		w.verdict(policy.Ask, "cp ~/.cargo/config.toml .")
		w.approve(args{Command: "sh look.sh", Paths: []string{"~/.cargo/config.toml"}}).succeeds("token = '" + output.Redacted)

		w.env.Rejected = []string{w.path("~/.cargo")}
		w.run("sh look.sh").succeeds("loglevel=warn").without("retry")
		w.env.Rejected, w.env.NotAdmin = nil, true
		w.run("sh look.sh").succeeds("fund=false").without(registryToken, "loglevel", "retry")
	})
}

func TestTokenInAProjectsFileIsMasked(t *testing.T) {
	onTiers(t, masking, func(w *world) {
		r := w.serveRegistry("")
		w.apply(setUp{files: map[string]string{".npmrc": npmrc, ".yarnrc.yml": berryrc}}, r, "")
		w.write("look.sh", "cat .npmrc .yarnrc.yml | tr a-z A-Z")
		w.run("sh look.sh").succeeds("SAVE-EXACT=TRUE", "NPMSCOPES").without(strings.ToUpper(registryToken))

		in := w.remember(policy.Bounds{}, policy.Rule{
			Effect: policy.Allow, Match: policy.Exact, Class: policy.Secret, Action: policy.Read, Target: w.path(".npmrc"),
		})
		in.Findings = w.plan(args{Command: "npm i @acme/answer"}).Findings
		if !in.Has(policy.Secret) || policy.Decide(in).Effect != policy.Allow {
			w.Errorf("a remembered install has the findings %+v", in.Findings)
		}
		w.run("sh look.sh").succeeds("SAVE-EXACT=TRUE").without(strings.ToUpper(registryToken))
	})
}

func TestProvidersKeysReachNoCommand(t *testing.T) {
	onTiers(t, allTiers, func(w *world) {
		testenv.Program(w, "npm")
		var settings []string
		for _, known := range provider.AllKnown {
			name := cmp.Or(known.KeyVariable, "GOOGLE_API_KEY") // which Gemini's own tools also take
			w.Setenv(name, envSecret)
			settings = append(settings, "//"+known.Name+".test/:_authToken=${"+name+"}")
		}
		w.write("~/.npmrc", strings.Join(settings, "\n"))
		w.write("package.json", `{"scripts": {"test": "env"}}`)
		for _, w.env.Level = range []policy.Level{policy.LevelAsk, policy.LevelFull} {
			// The rows of gcloud and gsutil name variables that start with GOOGLE_.
			plan := w.plan(args{Command: "npm test; false && gcloud info && gsutil ls && terraform plan", Credentials: true})
			outcome{w.T, "env", plan.Run(w.Context())}.fails("HOME=").without("_API_KEY")
		}
	})
}
