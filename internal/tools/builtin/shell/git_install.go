package shell

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/policy"
	"remit/internal/lib/rooted"
	"remit/internal/tools/builtin/shell/gitcmd"
)

// installWrites returns a finding for the repository's settings, if a script that the line's install runs would change them.
func (c *call) installWrites(person gitdir.Person) []policy.Finding {
	var findings []policy.Finding
	for _, use := range c.report.Needs.Managers {
		dir := rooted.Resolve(cmp.Or(use.Dir, c.env.Scope.Dir))
		if !use.Prepares || !withinAny(dir, person.Workspace) {
			continue
		}
		repo, ok := gitdir.Find(dir)
		if !ok {
			continue
		}
		config := filepath.Join(repo.Common, "config")
		inside := withinAny(config, person.Workspace)
		alreadyWritable := inside && !c.tier.Masks()
		neverWritable := !inside && c.env.Confined
		if alreadyWritable || neverWritable || c.mayChange(config) {
			continue
		}
		isElsewhere := func(s gitdir.Setting) bool { return s.File != config }
		local := gitdir.Settings{List: slices.DeleteFunc(repo.Settings(person).List, isElsewhere)}
		for _, s := range c.setByInstall(dir) {
			if local.Last(s.Key()) != s.Value {
				findings = append(findings, policy.Finding{
					Class: policy.Script, Action: policy.Write, Target: config, How: "by an install's scripts", Outside: !inside,
					Text: "sets " + shortLine(s.Key()) + " in " + c.shortPath(config) +
						", which all of the install's scripts could then write",
				})
				break
			}
		}
	}
	return findings
}

// huskyCall matches the command with which husky sets itself up, and the folder that it may be given.
var huskyCall = regexp.MustCompile(`(?:^|[\s;&|(/])husky( install)?(?: ([\w.][\w./-]*))?(?:$|[\s;&|)])`)

// setByInstall returns the settings that a package's own install scripts give git, as far as their text shows.
func (c *call) setByInstall(dir string) []gitdir.Setting {
	var manifest struct {
		Scripts struct{ Preinstall, Install, Postinstall, Prepare string }
	}
	if err := json.Unmarshal([]byte(rooted.SmallFile(filepath.Join(dir, "package.json"))), &manifest); err != nil {
		return nil // the install will say so
	}
	var settings []gitdir.Setting
	scripts := manifest.Scripts
	for _, script := range []string{scripts.Preinstall, scripts.Install, scripts.Postinstall, scripts.Prepare} {
		if m := huskyCall.FindStringSubmatch(script); m != nil && c.getenv("HUSKY") != "0" {
			settings = append(settings, gitdir.ParseSetting("core.hooksPath="+huskyHooks(dir, cmp.Or(m[2], ".husky"), m[1] != "")))
		}
		for _, g := range judge.New(c.env.Scope).Command(judge.Bash, script).Git {
			if g.Is("config") && gitcmd.WritesConfig(gitcmd.Command{GitCall: g}) && len(g.Operands) >= 2 && !g.Vague {
				pair := g.Operands[len(g.Operands)-2:]
				settings = append(settings, gitdir.ParseSetting(pair[0]+"="+pair[1]))
			}
		}
	}
	return settings
}

// huskyHooks returns the folder that husky names to git.
// Up to version 8, whose command was "husky install", that was the given folder itself.
func huskyHooks(dir, folder string, saysInstall bool) string {
	if saysInstall && !exists(filepath.Join(dir, path.Base(folder), "_", "h")) {
		return folder
	}
	return folder + "/_"
}
