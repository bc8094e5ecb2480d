package managers

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/lib/rooted"
)

// A source says where tools keep settings. Its lists are words with spaces between them.
type source struct {
	tools, paths string
	format       format
}

// node are the tools that read npm's settings.
const node = "npm pnpm yarn"

// personal are the files of the system and of the person. A path whose variable is not set is left out.
var personal = []source{
	{node, "/etc/npmrc $NODE/etc/npmrc $npm_config_globalconfig $NPM_CONFIG_GLOBALCONFIG", filterLines},
	{node, "$HOME/.npmrc $npm_config_userconfig $NPM_CONFIG_USERCONFIG", filterLines},
	{"pnpm", "$XDG_CONFIG_HOME/pnpm/rc $XDG_CONFIG_HOME/pnpm/auth.ini $PNPM_CONFIG_HOME/auth.ini", filterLines},
	{"pnpm", "$HOME/Library/Preferences/pnpm/rc $HOME/Library/Preferences/pnpm/auth.ini", filterLines},
	{"pnpm", "$XDG_CONFIG_HOME/pnpm/config.yaml $HOME/Library/Preferences/pnpm/config.yaml $PNPM_CONFIG_HOME/config.yaml", filterYAML},
	{"yarn", "$HOME/.yarnrc", filterLines},
	{"yarn", "$HOME/.yarnrc.yml", filterYAML},
	{"pip", "/etc/xdg/pip/pip.conf /etc/pip.conf $HOME/.pip/pip.conf $XDG_CONFIG_HOME/pip/pip.conf", filterLines},
	{"pip", "$SUPPORT/pip/pip.conf $VIRTUAL_ENV/pip.conf $PIP_CONFIG_FILE", filterLines},
	{"uv", "/etc/uv/uv.toml $XDG_CONFIG_HOME/uv/uv.toml $UV_CONFIG_FILE $XDG_DATA_HOME/uv/credentials/credentials.toml", filterTOML},
	{"go", "$XDG_CONFIG_HOME/go/env $SUPPORT/go/env $GOENV", filterLines},
	{"cargo", "$CARGO_HOME/config $CARGO_HOME/config.toml $CARGO_HOME/credentials $CARGO_HOME/credentials.toml", filterTOML},
	{"maven", "$HOME/.m2/settings.xml $HOME/.m2/settings-security.xml", filterXML},
	{"pip uv go", "$HOME/.netrc", filterNetrc},
}

// inFolders are the files that tools look for where they run, and above.
var inFolders = []source{
	{node, ".npmrc", filterLines},
	{"pnpm", "pnpm-workspace.yaml", filterYAML},
	{"yarn", ".yarnrc", filterLines},
	{"yarn", ".yarnrc.yml", filterYAML},
	{"pip", ".venv/pip.conf venv/pip.conf", filterLines},
	{"uv", "uv.toml", filterTOML},
	{"cargo", ".cargo/config .cargo/config.toml", filterTOML},
	{"maven", ".mvn/settings.xml", filterXML},
}

// expand fills in the person's variables only, since a workspace's could name any file.
func (p Place) expand(paths string) []string {
	known := map[string]string{
		"HOME": p.Home, "NODE": p.Node, "SUPPORT": filepath.Join(p.Home, "Library", "Application Support"),
		"XDG_CONFIG_HOME": cmp.Or(p.Server["XDG_CONFIG_HOME"], filepath.Join(p.Home, ".config")),
		"XDG_DATA_HOME":   cmp.Or(p.Server["XDG_DATA_HOME"], filepath.Join(p.Home, ".local", "share")),
		"CARGO_HOME":      cmp.Or(p.Server["CARGO_HOME"], filepath.Join(p.Home, ".cargo")),
	}
	var found []string
	for path := range strings.FieldsSeq(paths) {
		path = os.Expand(path, func(name string) string {
			value, isKnown := known[name]
			if !isKnown {
				value = p.Server[name]
			}
			return cmp.Or(value, "unset")
		})
		if filepath.IsAbs(path) {
			found = append(found, filepath.Clean(path))
		}
	}
	return found
}

// withParents returns the folders and those above them, outermost first. Outside the
// workspace it goes only through the home folder, since anybody may write in a place such as /tmp.
func (p Place) withParents() []string {
	var all []string
	home := rooted.Resolve(p.Home)
	for _, folder := range p.Folders {
		for ; folder != home && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if p.inWorkspace(folder) || rooted.Within(folder, home) {
				all = append(all, folder)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (p Place) inWorkspace(path string) bool {
	return slices.ContainsFunc(p.Roots, func(root string) bool { return rooted.Within(path, root) })
}
