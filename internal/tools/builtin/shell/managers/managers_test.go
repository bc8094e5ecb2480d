package managers

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"remit/internal/lib/rooted"
)

const token = "made-up-token-1357"

// read makes a home folder with the workspace "app" in it. Names that start with $ are variables.
func read(t *testing.T, files ...string) *Settings {
	home := rooted.Resolve(t.TempDir())
	app := filepath.Join(home, "app")
	place := Place{Home: home, Roots: []string{app}, Folders: []string{app}, Server: map[string]string{}}
	for i := 0; i < len(files); i += 2 {
		content := strings.ReplaceAll(files[i+1], "SECRET", token)
		if name, ok := strings.CutPrefix(files[i], "$"); ok {
			place.Server[name] = content
			continue
		}
		path := filepath.Join(home, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Read(place)
}

func fileOf(t *testing.T, s *Settings, name string) File {
	for _, f := range s.Files {
		if f.Path == filepath.Join(s.place.Home, name) {
			return f
		}
	}
	t.Fatalf("%s was not read", name)
	return File{}
}

func TestCopiesKeepAllButSecrets(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{".npmrc", "a=1 ; one\n//h:80/p/:_authToken = \"SECRET\" # x\n_auth=SECRET\nalways-auth=true\n", "a=1 ; one\nalways-auth=true\n"},
		{".npmrc", "# //h/:_authToken=SECRET\n//h/:_authToken=${T}\n//i/:_password=${T:-SECRET}\n", "\n//h/:_authToken=${T}\n"},
		{".npmrc", "@token:registry=https://a:SECRET@h/\nproxy=a:SECRET@h:1\n", "@token:registry=https://h/\nproxy=h:1\n"},
		{".yarnrc", "\"//h/:_authToken\" \"SECRET\"\nregistry \"https://SECRET@h\"\n", "registry \"https://h\"\n"},
		{".pip/pip.conf", "[a]\nb =\n  https://a:S@SECRET@h/?c=d\nindex-url:https://a:SECRET@h\n", "[a]\nb =\n  https://h/?c=d\n"},
		{".config/go/env", "GOPROXY=https://g,https://a:SECRET@h|direct\n", "GOPROXY=https://g,https://h|direct\n"},
		{".yarnrc.yml", "a: &t SECRET\nnpmAuthToken: *t\n", "a: &t \"\"\nnpmAuthToken: *t\n"},
		{".yarnrc.yml", "# npmAuthIdent: SECRET\npackageExtensions: {jsonwebtoken: a}\n", "packageExtensions: {jsonwebtoken: a}\n"},
		{".cargo/config.toml", "[registry]\ntoken = '''\nSECRET'''\ndefault = 'a'\n", "[registry]\ndefault = 'a'\n"},
		{".cargo/config.toml", "env.A_TOKEN.value = 'SECRET'\n", "[env]\n[env.A_TOKEN]\nvalue = ''\n"},
		{".config/uv/uv.toml", "extra-index-url = ['https://a:SECRET@h']\n", "extra-index-url = ['https://h']\n"},
		{
			".m2/settings.xml",
			`<s a:b="c"><password><![CDATA[SECRET]]></password><!-- <password>SECRET</password> --><e/><url>a&amp;b</url>` +
				`<httpHeaders><p><value>SECRET</value></p></httpHeaders><gpg.passphrase>SECRET</gpg.passphrase></s>`,
			`<s a:b="c"><password></password><e/><url>a&amp;b</url>` +
				`<httpHeaders><p><value></value></p></httpHeaders><gpg.passphrase></gpg.passphrase></s>`,
		},
	} {
		content := strings.ReplaceAll(c.content, "SECRET", token)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{content, "\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n"), wide} {
			if f := fileOf(t, read(t, c.name, saved), c.name); !f.Secret || !f.HasCopy || f.Copy != c.want {
				t.Errorf("%q gives %+v, want %q", saved, f, c.want)
			}
		}
	}
}

func TestFileWithoutSecretsNeedsNoCopy(t *testing.T) {
	for name, content := range map[string]string{
		".npmrc":                  "# sign in with npm login\n//h/:_authToken=${NPM_TOKEN}\nauth-type=web\n",
		"app/pnpm-workspace.yaml": "catalog:\n  registry-auth-token: ^5\n",
		"app/.yarnrc.yml":         "npmAlwaysAuth: true\nnpmAuthToken: \"${NPM_TOKEN:-}\"\n",
		".cargo/config.toml":      "[registries.a]\nindex = 'ssh://git@h/a'\ncredential-provider = 'cargo:token'\n",
	} {
		if f := fileOf(t, read(t, name, content), name); f.Secret {
			t.Errorf("%s counts as a secret", name)
		}
	}
}

func TestATokenInAPathIsASecret(t *testing.T) {
	for step, isToken := range map[string]bool{
		"1xYz9Q-aB3dEfGh7JkLmNoP": true, "Zq4uLwXhKpRtVbNc": true, "0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0": true,
		"MyCompanyNpmRegistry": false, "releases-2024-2025": false, "NPM_VIRTUAL_REPOSITORY": false, "npm": false,
	} {
		content := "registry=https://h/" + step + "/ada/\n//h/" + step + "/:always-auth=true\n# registry=https://h/" + step + "\n"
		s := read(t, ".npmrc", content, "$PIP_INDEX_URL", "https://h/"+step+"/simple")
		f := fileOf(t, s, ".npmrc")
		if shown := strings.Contains(f.Copy+s.Vars["PIP_INDEX_URL"], step); f.Secret != isToken || shown == isToken {
			t.Errorf("%s gives %+v and %v", step, f, s.Vars)
		}
		if !strings.Contains(f.Copy, "registry=https://h/") {
			t.Errorf("%s: npm would turn to the public registry with %q", step, f.Copy)
		}
		if asks := !s.ForInstall("npm", s.place.Roots[0], "npm ci", func() string { return "https://public" }).IsEmpty(); asks != isToken {
			t.Errorf("%s: whether an install signs in is %v", step, asks)
		}
	}
}

func TestAnOldEncodingSpoilsNoSetting(t *testing.T) {
	for name, content := range map[string]string{
		".npmrc": "; Zo\xeb\na=kept\n_auth=SECRET\n", ".m2/settings.xml": "<s><!-- Zo\xeb --><a>kept</a><password>SECRET</password></s>",
	} {
		if f := fileOf(t, read(t, name, content), name); !strings.Contains(f.Copy, "kept") || strings.Contains(f.Copy, token) {
			t.Errorf("%s gives %+v", name, f)
		}
	}
}

func TestBrokenFileIsOneSecret(t *testing.T) {
	for name, content := range map[string]string{
		".npmrc": "a\x00=\x00", ".yarnrc.yml": "a: [", ".cargo/config.toml": "token = SECRET", ".m2/settings.xml": "<a><b></a>",
		".yarnrc": strings.Repeat("#", rooted.MaxSmallFile+1),
	} {
		if f := fileOf(t, read(t, name, content), name); !f.Secret || f.HasCopy || f.Copy != "" {
			t.Errorf("%s gives %+v", name, f)
		}
	}
}

func TestVariablesLoseTheirSecrets(t *testing.T) {
	s := read(t, "$GOPROXY", "https://a:SECRET@h", "$YARN_NPM_AUTH_TOKEN", "SECRET", "$npm_config_//h/:_authToken", "SECRET",
		"$CARGO_REGISTRIES_A_TOKEN", "SECRET", "$PIP_TIMEOUT", "5", "$MAVEN_OPTS", "-Xmx1g -Da.password=SECRET", "$OTHER", "a",
		".npmrc", "registry=${MINE}\n//h/:_authToken=${T}\ncache=https://a:${P}@h\n", "$MINE", "https://h", "$T", "SECRET", "$P", "SECRET",
		"app/.npmrc", "a=${OTHER}\n")
	want := map[string]string{"GOPROXY": "https://h", "PIP_TIMEOUT": "5", "MAVEN_OPTS": "-Xmx1g ", "MINE": "https://h", "T": "", "P": ""}
	if !maps.Equal(s.Vars, want) {
		t.Errorf("the variables are %q", s.Vars)
	}
	if got := s.SignIns("go"); len(got.Paths) > 0 || !maps.Equal(got.Vars, map[string]string{"GOPROXY": "https://a:" + token + "@h"}) {
		t.Errorf("go signs in with %q", got)
	}
}

func TestInstallGetsOnlyItsOwnSignIns(t *testing.T) {
	s := read(t, ".config/uv/uv.toml", "index-url = 'https://a:SECRET@h'",
		".netrc", "machine i password SECRET", "$UV_PUBLISH_TOKEN", "SECRET")
	got := s.ForInstall("uv", s.place.Roots[0], "uv sync", nil)
	if len(got.Paths) != 1 || filepath.Base(got.Paths[0]) != "uv.toml" || len(got.Vars) > 0 {
		t.Errorf("it signs in with %q", got)
	}
}

func TestWhichInstallsSignIn(t *testing.T) {
	const scoped = "@acme:registry=https://h/\n//h/:_authToken=SECRET\n"
	const netrc = "machine h.test\n login a\n password SECRET\n"
	for _, c := range []struct {
		want  bool
		line  string
		files []string
	}{
		{true, "npm ci", []string{".npmrc", "registry=https://h/a/\n//h/:_authToken=SECRET"}},
		{true, "npm ci", []string{".npmrc", "registry=https://h/\n_auth=${T}", "$T", "SECRET"}},
		{true, "npm ci", []string{".npmrc", "https-proxy=http://a:SECRET@p:1"}},
		{true, "npm ci", []string{".npmrc", scoped, "app/package-lock.json", `{"node_modules/@acme/deep": {}}`}},
		{true, "npm i a --registry https://h", []string{".npmrc", scoped}},
		{false, "npm ci", []string{".npmrc", "registry=https://h/open/\n//h/ours/:_authToken=SECRET"}},
		{false, "npm ci", []string{".npmrc", "registry=https://h/\n//h/:_authToken=SECRET", "app/.npmrc", "registry=https://public/"}},
		{false, "npm ci", []string{".npmrc", "registry=https://h/\n//h/:_authToken=${UNSET}"}},
		{false, "npm ci", []string{
			".npmrc", scoped, "app/package-lock.json", `{"name": "@acme/app"}`,
			"app/package.json", `{"name": "@acme/app", "publishConfig": {"registry": "https://h/"}}`,
		}},
		{true, "pnpm i", []string{".config/pnpm/config.yaml", "_auth: {'https://h:1': {'@': {authToken: SECRET}}}"}},
		{false, "pnpm i", []string{".config/pnpm/config.yaml", "_auth: {'https://public': {'@': {authToken: SECRET}}}"}},
		{true, "pnpm add @acme/a", []string{
			".npmrc", "//h/:_auth=SECRET", "app/pnpm-workspace.yaml", "registries: {'https://h': {scopes: ['@acme']}}",
		}},
		{true, "yarn", []string{".yarnrc.yml", "npmRegistryServer: https://h:1\nnpmRegistries: {'//h:1': {npmAuthToken: SECRET}}"}},
		{true, "yarn", []string{"app/.yarnrc.yml", "npmRegistryServer: https://h", "$YARN_NPM_AUTH_TOKEN", "SECRET"}},
		{false, "yarn", []string{".yarnrc.yml", "npmAuthToken: SECRET"}},
		{true, "pip install a", []string{"$PIP_INDEX_URL", "https://h.test/simple", ".netrc", netrc}},
		{false, "pip install a", []string{"$PIP_INDEX_URL", "https://h.test.org/simple", ".netrc", netrc}},
		{true, "uv sync", []string{"app/pyproject.toml", "[[tool.uv.index]]\nname = 'my-firm'", "$UV_INDEX_MY_FIRM_PASSWORD", "SECRET"}},
		{false, "uv sync", []string{
			"app/pyproject.toml", "[project.urls]\nurl = 'https://h.test'", ".netrc", netrc, "$UV_PUBLISH_TOKEN", "SECRET",
		}},
		{true, "go mod tidy", []string{"$GOPRIVATE", "h.test/*", "app/go.mod", "module a\nrequire h.test/b v1.0.0", ".netrc", netrc}},
		{false, "go mod tidy", []string{
			"$GOPRIVATE", "h.test/a", "app/go.mod", "module h.test/a\nrequire h.test/b v1.0.0", ".netrc", netrc,
		}},
		{true, "cargo fetch", []string{
			".cargo/config.toml", "source.crates-io.replace-with = 'my-firm'", "$CARGO_REGISTRIES_MY_FIRM_TOKEN", "SECRET",
		}},
		{false, "cargo fetch", []string{".cargo/credentials.toml", "registry.token = 'SECRET'\nregistries.a.token = 'SECRET'"}},
		{true, "maven install", []string{
			".m2/settings.xml", "<settings><servers><server><id>a</id><password>SECRET</password></server></servers></settings>",
			"app/pom.xml", "<project><repositories><repository><id>a</id></repository></repositories></project>",
		}},
	} {
		s := read(t, c.files...)
		tool, _, _ := strings.Cut(c.line, " ")
		if got := s.ForInstall(tool, s.place.Roots[0], c.line, func() string { return "https://public/" }); got.IsEmpty() == c.want {
			t.Errorf("%s with %q signs in with %q", c.line, c.files, got)
		}
	}
}
