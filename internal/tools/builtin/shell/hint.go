package shell

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/lib/rooted"
	"remit/internal/lib/sandbox"
	"remit/internal/lib/text"
	"remit/internal/tools/builtin/shell/scan"
	"remit/internal/tools/builtin/tokens"
)

// denied matches how programs report what a sandbox refused.
var denied = regexp.MustCompile(`(?i)permission denied|read-only file system|not permitted|resource busy|\b(EACCES|EROFS|EPERM|EBUSY)\b`)

var absolutePath = regexp.MustCompile(`(?:^|[\s'"(=])(/[^\s'":,)]+)`)

// absent matches how programs report a path in a hidden folder, which seems not to exist.
var absent = regexp.MustCompile(`(?i)no such file|\bENOENT\b`)

// maxWatched bounds the secrets for which the sandbox notes an attempt to open them.
const maxWatched = 64

// A commandEnd is what is known of how a command, or the latest part of a job, went.
type commandEnd struct {
	output string
	failed bool
	opened []string // the hidden secrets that it tried to open
}

// secretsToWatch returns the hidden secrets whose opening the sandbox should report.
// Only project code needs that: it may swallow a refusal, where the programs that the judge knows print theirs.
func (r *rights) secretsToWatch() []string {
	if r.report.Known {
		return nil
	}
	secrets := r.stillHidden()
	return secrets[:min(len(secrets), maxWatched)]
}

// hint says what the sandbox kept from the command, and how to ask for it. It names
// a secret only if the command has tried to open it, or has complained of it.
func (r *rights) hint(e commandEnd) string {
	refused := denied.MatchString(e.output)
	needsSignIn := len(r.signIns.withheld) > 0 && registryRefusal.MatchString(e.output)
	if !e.failed && !refused && !needsSignIn && len(e.opened) == 0 {
		return ""
	}

	var hints []string
	if needsSignIn {
		hints = append(hints, "The sandbox withheld the sign-ins in "+r.listPaths(r.signIns.withheld)+". "+
			"If a registry needs them, run it again with `credentials`.")
	}
	hints = append(hints, r.pathHints(e, refused)...)
	if wrongStore.MatchString(e.output) {
		hints = append(hints, "Commands have a pnpm store of their own, apart from the user's. "+
			"Name pnpm's install, add or remove on the line itself, not in a script, and Remit has node_modules use that store meanwhile.")
	}
	if aboutGit := r.gitHint(e.output); aboutGit != "" {
		hints = append(hints, aboutGit)
	}
	if r.env.NoNetwork {
		hints = append(hints, "The network is off in this workspace.")
	}
	return strings.Join(hints, " ")
}

// pathHints says which paths the command can reach, under the conversation's mode and level.
func (r *rights) pathHints(e commandEnd, refused bool) []string {
	switch {
	case r.env.ReadOnly && refused:
		return []string{"In this mode the workspace is read-only. Only $TMPDIR can be written."}
	case r.env.Confined && refused:
		return []string{
			"This conversation's commands can write only in the workspace and $TMPDIR.",
			"Name a secret of the workspace in `paths` to read it.",
		}
	case !r.unrestricted():
		return r.limitHints(e, refused)
	case !refused:
		return nil
	}
	hints := []string{"The sandbox keeps Remit's own files and process out of reach, at every level."}
	if r.tier == sandbox.Landlock {
		hints = append(hints, "To make a new file or folder beside a folder that holds Remit's data, name it in `write_paths`.")
	}
	return hints
}

// limitHints says what a command below the level full can ask for.
func (r *rights) limitHints(e commandEnd, refused bool) []string {
	var hints []string
	if hid := slices.Concat(r.mentioned(e.output), e.opened, r.complainedOf(e.output)); len(hid) > 0 {
		hints = append(hints, "The sandbox hid "+r.listPaths(hid)+". If the command needs one, run it again with that path in `paths`.")
	} else if refused || r.missesHidden(e.output) {
		hints = append(hints, "The sandbox hid secrets outside the workspace, /tmp and the user's other folders. "+
			"If the command needs such a path, name it in `paths`.")
	}
	if strings.Contains(e.output, "/tmp/") && !r.env.Scope.Temp.AtTmp {
		hints = append(hints, "Keep temporary files in $TMPDIR, not in /tmp.")
	}
	if refused {
		hints = append(hints, "It can write only in the workspace and $TMPDIR. "+
			"Name any other path in `write_paths`, and also a hidden file that is to be changed, moved or deleted.")
	}
	if refused && r.tier.Masks() && len(r.guarded) > 0 {
		hints = append(hints, "The same goes for "+r.listPaths(r.guarded)+".")
	}
	if withheld := signInNames(r.signIns.paths, r.signIns.vars); !r.signIns.granted && len(withheld) > 0 {
		hints = append(hints, "It withheld "+r.listPaths(withheld)+", because more than the programs that sign in could read them. "+
			"Run those on a line of their own, or set `credentials`.")
	}
	return hints
}

// missingFile matches the path in the complaint of a shell or a C program, and in that of Python or Node.
var missingFile = regexp.MustCompile(`([^\s'"‘:]+)['"’]?: No such file|(?i:no such file or directory)(?::|, \w+) '([^']+)'`)

// missesHidden reports whether the output complains of a missing file that may only be hidden.
func (r *rights) missesHidden(output string) bool {
	for line := range strings.Lines(output) {
		if !absent.MatchString(line) {
			continue
		}
		m := missingFile.FindStringSubmatch(line)
		if m == nil {
			return true
		}
		path := m[1] + m[2]
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.env.Scope.Dir, path)
		}
		if links, _ := linksIn(path); len(links) > 0 || !withinAny(path, r.roots) || exists(path) {
			return true
		}
	}
	return false
}

// stillHidden returns the secrets that were found, and that the call was not allowed.
func (r *rights) stillHidden() []string {
	return slices.DeleteFunc(slices.Clone(r.secrets), func(path string) bool {
		return !r.isHidden(path) || r.isRemits(path)
	})
}

// complainedOf returns the hidden secrets that a refusal in the output names. Where
// the sandbox cannot watch them, the name of one of their settings counts too.
func (r *rights) complainedOf(output string) []string {
	var refusals []string
	for line := range strings.Lines(output) {
		if denied.MatchString(line) {
			refusals = append(refusals, line)
		}
	}
	return slices.DeleteFunc(r.stillHidden(), func(path string) bool {
		named := slices.ContainsFunc(refusals, func(line string) bool { return strings.Contains(line, filepath.Base(path)) })
		if !named && r.tier == sandbox.MacOS {
			named = namesSetting(output, path)
		}
		return !named
	})
}

func namesSetting(output, path string) bool {
	return slices.ContainsFunc(tokens.SettingNames(rooted.SmallFile(path)), func(name string) bool {
		return len(name) >= tokens.MinNamedValue && strings.Contains(output, name)
	})
}

// mentioned returns the hidden paths that the output names. It does not look
// whether they exist, which the command was not allowed to learn.
func (r *rights) mentioned(output string) []string {
	var paths []string
	for _, match := range absolutePath.FindAllStringSubmatch(output, 200) {
		path := match[1]
		if !r.isHidden(path) || r.isRemits(path) || sandbox.Within(path, "/dev") || sandbox.IsTemp(path) {
			continue
		}
		if !r.inTemp(path) && !r.paths.InPrivateTmp(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// warning names the secrets that the sandbox could not hide.
func (r *rights) warning() string {
	var lines []string
	if len(r.tracked) > 0 {
		lines = append(lines, fmt.Sprintf("Warning: git tracks %s, so the sandbox cannot hide it from commands.", r.listPaths(r.tracked)))
	}
	if len(r.unsearched) > 0 {
		const format = "Warning: only the top %d folders of %s were searched for secrets to hide."
		lines = append(lines, fmt.Sprintf(format, scan.MaxFolders, r.listPaths(r.unsearched)))
	}
	return strings.Join(lines, "\n")
}

// listPaths spells the first few distinct paths.
func (c *call) listPaths(paths []string) string {
	const most = 10
	var names []string
	for i, path := range paths {
		if len(names) == most {
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-i)
		}
		if name := text.Shorten(c.shortPath(path), 200); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
