package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/tools/builtin/shell/gitcmd"
)

// readPasswordsOnly keeps git from saving a password to its store, which it tries after each sign-in,
// and reports as fatal where the store is read-only. Git cannot replace one helper, so it is given all anew.
func (r *rights) readPasswordsOnly(person gitdir.Person, settings gitdir.Settings) {
	if !r.usesGitSignIns() {
		return
	}
	helpers := settings.Helpers()
	// The new list would hold in every repository, so it must be that of each one on the line.
	differs := func(g gitcmd.Command) bool { return !slices.Equal(g.Config.Helpers(), helpers) }
	isUnsure := func(s gitdir.Setting) bool { return s.Reach != gitdir.Applies }
	if !slices.ContainsFunc(helpers, isStore) || slices.ContainsFunc(helpers, isUnsure) {
		return
	}
	if slices.ContainsFunc(r.gitCommands(person), differs) {
		return
	}
	r.overrideGitSetting("credential.helper", "") // which empties the list
	for _, helper := range helpers {
		isPrivate := helper.IsSecret() || !helper.Own
		switch {
		case isPrivate && r.isHidden(helper.File): // it stays withheld
		case isStore(helper):
			r.overrideGitSetting(helper.Key(), `!f() { [ "$1" != get ] || git credential-`+helper.Value+` get; }; f`)
		default:
			r.overrideGitSetting(helper.Key(), helper.Value)
		}
	}
}

// usualStores returns the files in which git keeps passwords, unless a setting names another.
func usualStores(home string) []string {
	return []string{filepath.Join(home, ".git-credentials"), filepath.Join(home, ".config", "git", "credentials")}
}

func isStore(helper gitdir.Setting) bool {
	return helper.Value == "store" || strings.HasPrefix(helper.Value, "store ")
}
