package tokens_test

import (
	"strings"
	"testing"

	"remit/internal/tools/builtin/tokens"
	"remit/internal/work/tool"
)

func TestTokensAreHiddenAndOrdinaryTextIsNot(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	// What stands between « and » is to be hidden. Elsewhere is another text, which must stay as it is.
	for _, c := range []struct{ name, content, elsewhere string }{
		{".cargo/config.toml", "[env]\nDB_USER = \"postgres\"\nDB_PASSWORD = \"«postgres»\"\n", `dialect: "postgres"`},
		{".cargo/config.toml", "[env]\nDB_PASSWORD = '«password»'\n", "function check(password)"},
		{".git/config", "[remote \"a\"]\nurl = https://ada:«hunter»@h/a\n", "the hunter"},
		{".git/config", "[remote \"a\"]\nurl = https://christopher-miller@h/acme/a\n", "christopher-miller"},
		{".git/config", "[remote \"a\"]\nurl = https://«ghp_abcdefghijklmnopqrstuvwxyz»@h/a\n", ""},
		{".git/config", "[branch \"main\"]\ndescription = basic authentication for the bearer services\n", "authentication services"},
		{".git/config", "[http]\nextraHeader = X-Team: platform\nextraHeader = Authorization: Basic «YWRhOnNlY3JldDE=»\n", "platform"},
		{".git/config", "[http]\nextraHeader = PRIVATE-TOKEN: «glpat-abcdefgh1234»\n", ""},
		{"pnpm-workspace.yaml", "overrides:\n  foo: https://h/a/foo/tar.gz/" + commit + "\n" +
			"# see https://h/commit/" + commit + "\n", commit},
		{"pnpm-workspace.yaml", "overrides:\n  foo: https://h/Zq4uLwXhKpRtVbNc/foo.tgz\n", ""},
		{"pnpm-workspace.yaml", "# auth: registry settings live in ~/.npmrc\npackages: [a]\n", ""},
		{".yarnrc.yml", "npmRegistryServer: https://h/«Zq4uLwXhKpRtVbNc»/ada\n", ""},
		{"bunfig.toml", "[install.scopes]\nacme = { token = '«made-up-token-1»', url = 'https://h' }\n", ""},
		{"pyproject.toml", "[project]\nkey = 'ordinary1'\n" +
			"[[tool.uv.index]]\nurl = 'https://ada:«made-up-token-1»@h/simple'\n", "ordinary1"},
		{"requirements-dev.txt", "--extra-index-url https://ada:«made-up-token-1»@h\n-i https://ada:${TOKEN}@h\n", ""},
		{"package.json", `{"dependencies": {"a": "git+https://«ghp_abcdefghijklmnopqrstuvwxyz»@h/a", "b": "git+https://git@h/b"}}`, ""},
		{"requirements/base.txt", "-i https://ada:«made-up-token-1»@h\n", ""},
		{"package-lock.json", `{"resolved": "https://ada:«made-up-token-1»@h/@acme/a.tgz", "b": "https://h:443/@acme/b.tgz"}`, ""},
		{".cargo/config.toml", "env.DB = 'postgres://postgres:«postgres»@localhost'\n", "postgres"},
		{".npmrc", "a=1\r//h/:_authToken=«made-up-token-1»\r", ""},
		{".git/config", "[broken\n# url = https://ada:«made-up-token-1»@h/a\n", ""},
		{"notes.txt", "token = made-up-token-1\n", ""},
	} {
		content := strings.NewReplacer("«", "", "»", "").Replace(c.content)
		want := c.content
		if before, rest, found := strings.Cut(want, "«"); found {
			_, after, _ := strings.Cut(rest, "»")
			want = before + tool.HiddenToken + after
		}
		for _, lineEnd := range []string{"\n", "\r\n", " \n\n"} {
			saved := strings.NewReplacer("\n", lineEnd).Replace
			set := tokens.In("/app/"+c.name, saved(content))
			if got := set.Hide(saved(content) + c.elsewhere); got != saved(want)+c.elsewhere {
				t.Errorf("%s is shown as %q, want %q", c.name, got, saved(want)+c.elsewhere)
			}
		}
	}
}

func TestAWordDoesNotBreakUpALongerToken(t *testing.T) {
	set := tokens.Set{"admin": "*", "admin-7f3a9c2bd41e": "*", "mongo://root:admin@db/Zq4uLwXh": "*", "top secret": "*"}
	for shown, want := range map[string]string{
		"API_KEY=admin-7f3a9c2bd41e":                                 "API_KEY=*",
		"uses mongo://root:admin@db/Zq4uLwXh":                        "uses *",
		"PASSWORD=admin, KEY=admin-7f3a9c2bd41e, the admin\nadmin\n": "PASSWORD=*, KEY=*, the admin\n*\n",
		"top secret: admin":                                          "*: *",
	} {
		if got := set.Hide(shown); got != want {
			t.Errorf("%q is shown as %q", shown, got)
		}
	}
}
