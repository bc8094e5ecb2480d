package shell

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/judge"
)

// inheritedVars are the person's variables that every command gets. A trailing * stands
// for any ending.
var inheritedVars = append(strings.Fields(`
	PATH USER LOGNAME SHELL LANG LANGUAGE LC_* TZ XDG_CONFIG_HOME XDG_DATA_HOME
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
	SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO PIP_CERT
	GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL
	GOFLAGS GOTOOLCHAIN CGO_ENABLED CC CXX PKG_CONFIG_PATH
	RUSTUP_TOOLCHAIN npm_config_prefix NPM_CONFIG_PREFIX PYENV_VERSION GEM_HOME GEM_PATH
	DEVELOPER_DIR SDKROOT
	Path PATHEXT SystemRoot SystemDrive ComSpec windir USERPROFILE APPDATA LOCALAPPDATA ProgramFiles ProgramData`),
	toolchainVars...)

// remitsVars are Remit's own variables, which no command inherits even if its program's row names them.
var remitsVars = strings.Fields(`
	REMIT_* ANTHROPIC_* OPENAI_* GEMINI_API_KEY GOOGLE_API_KEY OPENROUTER_* MISTRAL_* DEEPSEEK_* GROQ_* XAI_*`)

// unattendedVars tell programs that nobody will answer a prompt or leave a pager.
var unattendedVars = map[string]string{
	"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_EDITOR": "true",
	"GIT_TERMINAL_PROMPT": "0", "PYTHONUNBUFFERED": "1", "npm_config_update_notifier": "false",
}

// cacheVars are the variables that move a toolchain's cache, with its folder in the workspace's.
var cacheVars = map[string]string{
	"XDG_CACHE_HOME": "xdg", "GOCACHE": "go-build", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod",
	"npm_config_cache": "npm", "pnpm_config_store_dir": "pnpm", "YARN_CACHE_FOLDER": "yarn", "YARN_GLOBAL_FOLDER": "berry",
	"BUN_INSTALL_CACHE_DIR": "bun", "DENO_DIR": "deno", "PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv",
	"CARGO_HOME": "cargo", "GRADLE_USER_HOME": "gradle", "NUGET_PACKAGES": "nuget", "CCACHE_DIR": "ccache",
}

// inherited returns the variables that match one of the patterns: those of the person's present shell, or else the server's.
func (c *call) inherited(patterns []string) map[string]string {
	return pick(c.env.Scope.Shell, patterns)
}

func pick(from judge.Environment, patterns []string) map[string]string {
	vars := from.All()
	maps.DeleteFunc(vars, func(name, _ string) bool { return !matches(patterns, name) || matches(remitsVars, name) })
	return vars
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if prefix, isPrefix := strings.CutSuffix(pattern, "*"); isPrefix {
			return strings.HasPrefix(name, prefix)
		}
		return name == pattern
	})
}

// variables returns the command's environment. Without a cache, toolchains keep their defaults.
func (c *call) variables(cache string) map[string]string {
	vars := maps.Clone(c.managerSettings().Vars)
	maps.Copy(vars, c.inherited(inheritedVars))
	maps.Copy(vars, unattendedVars)
	vars["HOME"] = c.env.Scope.Home
	vars["PWD"] = c.env.Scope.Dir
	if c.signIns.granted {
		maps.Copy(vars, c.signIns.vars)
	}
	if cache != "" {
		c.moveCaches(vars, cache)
	}
	for _, v := range c.env.Vars {
		vars[v.Name] = v.Value
	}
	c.addGitVariables(vars)
	if cache != "" {
		c.addGoProxy(vars)
	}
	return vars
}

// moveCaches points each toolchain at its folder in the workspace's cache.
func (c *call) moveCaches(vars map[string]string, cache string) {
	for name, dir := range cacheVars {
		// npm reads its variables in any letter case.
		maps.DeleteFunc(vars, func(other, _ string) bool { return strings.EqualFold(other, name) })
		vars[name] = filepath.Join(cache, dir)
	}
	// A ~/.mavenrc may replace the first. Maven's script passes the second after it.
	for _, name := range []string{"MAVEN_OPTS", "MAVEN_DEBUG_OPTS"} {
		vars[name] = strings.TrimSpace(vars[name] + " -Dmaven.repo.local=" + filepath.Join(cache, "maven"))
	}
	if slices.ContainsFunc(c.projectFolders(), usesNewYarn) { // which has its cache in the global folder, or in the project
		delete(vars, "YARN_CACHE_FOLDER")
	}
	c.addPnpm(vars, cache)
	// What is installed for the user must not vanish into the cache.
	vars["CARGO_INSTALL_ROOT"] = c.cargoHome()
	vars["GOBIN"] = c.userGo().bin
}

// addPnpm sets two variables only where pnpm is used, since npm warns of the first, and many programs heed the second.
func (c *call) addPnpm(vars map[string]string, cache string) {
	if !c.runsManager("pnpm") && !exists(filepath.Join(c.env.Scope.Dir, "pnpm-lock.yaml")) {
		return
	}
	vars["npm_config_store_dir"] = vars["pnpm_config_store_dir"]     // up to pnpm 10
	vars["XDG_RUNTIME_DIR"] = cmp.Or(vars["XDG_RUNTIME_DIR"], cache) // or else pnpm 12 keeps its locks in /tmp
}

func usesNewYarn(dir string) bool {
	return exists(filepath.Join(dir, ".yarnrc.yml")) || exists(filepath.Join(dir, ".pnp.cjs"))
}

func (c *call) cargoHome() string {
	return cmp.Or(c.env.Scope.Shell.Get("CARGO_HOME"), filepath.Join(c.env.Scope.Home, ".cargo"))
}

// goFolders are where the user's own go command keeps programs and modules.
type goFolders struct{ bin, downloads string }

func (c *call) userGo() goFolders {
	get := func(name, fallback string) string {
		return cmp.Or(c.env.Scope.Shell.Get(name), c.managerSettings().Value("go", name, c.opened), fallback)
	}
	path := filepath.SplitList(get("GOPATH", filepath.Join(c.env.Scope.Home, "go")))[0]
	return goFolders{
		bin:       get("GOBIN", filepath.Join(path, "bin")),
		downloads: filepath.Join(get("GOMODCACHE", filepath.Join(path, "pkg", "mod")), "cache", "download"),
	}
}

var asksForVersions = regexp.MustCompile(`\bgo\s+(get|list)\b|@(latest|upgrade|patch)\b`)

// addGoProxy offers the modules that the user has downloaded as a read-only
// proxy. It knows no newer versions, so a line that asks for those tries it last.
func (c *call) addGoProxy(vars map[string]string) {
	user := c.userGo()
	if c.report.Known || !exists(user.downloads) {
		return
	}
	proxy := cmp.Or(vars["GOPROXY"], c.managerSettings().Value("go", "GOPROXY", c.opened))
	if proxy == "" {
		proxy = goProxy()
	}
	if proxy == "" { // without its default, the local proxy would be the only one
		return
	}
	local := (&url.URL{Scheme: "file", Path: filepath.ToSlash(user.downloads)}).String()
	vars["GOPROXY"] = local + "," + proxy
	if proxy != "off" && !c.env.NoNetwork && asksForVersions.MatchString(c.Command) {
		vars["GOPROXY"] = proxy + "|" + local
	}
}

// prependToPath puts a folder first on PATH.
func prependToPath(vars map[string]string, dir string) {
	vars["PATH"] = dir + string(filepath.ListSeparator) + vars["PATH"]
}

// environ returns the variables as a process takes them.
func environ(vars map[string]string) []string {
	var list []string
	for _, name := range sortedKeys(vars) {
		list = append(list, name+"="+vars[name])
	}
	return list
}
