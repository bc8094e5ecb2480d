package gitdir

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/lib/rooted"
	"remit/internal/lib/testenv"
)

// A home is a made-up home folder with the repository code/app, which is on the branch topic/one.
type home struct {
	*testing.T
	person Person
	top    string
}

func newHome(t *testing.T) home {
	testenv.Program(t, "git")
	dir := rooted.Resolve(t.TempDir())
	getenv := func(name string) string { return map[string]string{"GIT_CONFIG_NOSYSTEM": "1"}[name] }
	top := filepath.Join(dir, "code", "app")
	h := home{t, Person{Home: dir, Getenv: getenv, Workspace: []string{top}}, top}
	h.write("code/app/README", "")
	h.git("init", "-q", "-b", "topic/one")
	h.git("remote", "add", "origin", "git@example.com:work/app.git")
	return h
}

func (h home) write(name, content string) {
	path := filepath.Join(h.person.Home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		h.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		h.Fatal(err)
	}
}

func (h home) git(arguments ...string) string {
	cmd := exec.CommandContext(h.Context(), "git", arguments...)
	cmd.Dir, cmd.Env = h.top, []string{"HOME=" + h.person.Home, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.Fatalf("git %v: %v\n%s", arguments, err, out)
	}
	return string(out)
}

// listed returns the key=value of each setting that git sees, but for the includes.
func (h home) listed() []string {
	var pairs []string
	for entry := range strings.SplitSeq(strings.TrimSuffix(h.git("config", "--list", "-z"), "\x00"), "\x00") {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		if !strings.HasPrefix(key, "include") {
			pairs = append(pairs, key+"="+value)
		}
	}
	return pairs
}

func TestSettingsAreReadAndCopiedAsGitReadsThem(t *testing.T) {
	configs := []string{
		"[A]\nB = c  d ; comment\nalone\nempty =\n",
		"\ufeff[a \"Sub.\\\"x\\\\\"] b = \" quoted ; # \" tail\r\n",
		"[a.OLD]\nb = one\\\n two\\n\\t\\\\\n# [not] this = one\n",
		"[a]\nb = before\n[include]\npath = dotfiles/more\npath = ~/missing\n[a]\nb = after\n",
	}
	for _, condition := range []string{
		"gitdir:~/code/", "gitdir:~/code", "gitdir:~/CODE/", "gitdir/i:~/CODE/", "gitdir:./code/*/.git",
		"gitdir:app/", "gitdir:~/*/.git",
		"gitdir:~/c[a-p]d?/**", "gitdir:~/[!c]ode/", "onbranch:topic/", "onbranch:topic", "onbranch:*/one", "onbranch:*",
		"hasconfig:remote.*.url:git@example.com:work/**", "hasconfig:remote.*.url:git@example.com:home/**", "unknown:x",
	} {
		configs = append(configs, "[includeIf \""+condition+"\"]\npath = dotfiles/more\n")
	}
	for _, config := range configs {
		h := newHome(t)
		h.write(".gitconfig", config)
		h.write("dotfiles/more", "[a]\nb = more\n[include]\npath = last\n")
		h.write("dotfiles/last", "[a]\nb = last\n")
		want, settings := h.listed(), At(h.top).Settings(h.person)
		var got []string
		for _, s := range settings.List {
			if s.Reach == Applies && !s.isInclude() {
				got = append(got, s.Key()+"="+s.Value)
			}
		}
		if !slices.Equal(got, want) || settings.Partial {
			t.Errorf("%q is read as %q, want %q", config, got, want)
		}
		h.write(".gitconfig", settings.Own().Text())
		if copied := h.listed(); !slices.Equal(copied, want) {
			t.Errorf("the copy of %q holds %q, want %q", config, copied, want)
		}
	}
}

func TestSettingsThatIncludeThemselvesArePartial(t *testing.T) {
	h := newHome(t)
	h.write(".gitconfig", "[include]\npath = .gitconfig\npath = .gitconfig\n")
	if !At(h.top).Settings(h.person).Partial {
		t.Error("endless includes count as read in full")
	}
}

func TestWhichSettingsAreSecret(t *testing.T) {
	for pair, want := range map[string]bool{
		"github.token=x": true, "sendemail.smtpPass=x": true, "http.extraHeader=Authorization: x": true,
		"url.https://x@example.com/.insteadOf=https://example.com/": true, "http.proxy=socks5://ada:x@proxy": true,
		"credential.helper=!f() { echo password=x; }; f":            true,
		"user.email=ada@example.com":                                false,
		"core.askPass=ask":                                          false,
		"url.ssh://git@example.com/.insteadOf=https://example.com/": false,
	} {
		if got := ParseSetting(pair).IsSecret(); got != want {
			t.Errorf("%s is secret: %v, want %v", pair, got, want)
		}
	}
}
