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
)

// denied matches how programs report what a sandbox refused.
var denied = regexp.MustCompile(`(?i)permission denied|read-only file system|not permitted|resource busy|\b(EACCES|EROFS|EPERM|EBUSY)\b`)

var absolutePath = regexp.MustCompile(`(?:^|[\s'"(=])(/[^\s'":,)]+)`)

// absent matches how they report a path in a hidden folder, which seems not to exist.
var absent = regexp.MustCompile(`(?i)no such file|\bENOENT\b`)

// maxWatched bounds the secrets for which the sandbox notes an attempt to open them.
const maxWatched = 64

// An ending is what is known of how a command, or the latest part of a job, went.
type ending struct {
	output string
	failed bool
	opened []string // the hidden secrets that it tried to open
}

// watchSecrets is for code that may swallow a refusal. The programs that the judge knows report theirs.
func (r *rights) watchSecrets() {
	if !r.report.Known {
		secrets := r.stillHidden()
		r.Watched = secrets[:min(len(secrets), maxWatched)]
	}
}

// hint says what the sandbox kept from the command, and how to ask for it. It names
// a secret only if the command has tried to open it, or has complained of it.
func (r *rights) hint(e ending) string {
	output := e.output
	refused := denied.MatchString(output)
	needsSignIn := len(r.needs.withheld) > 0 && turnedAway.MatchString(output)
	if !e.failed && !refused && !needsSignIn && len(e.opened) == 0 {
		return ""
	}
	var lines []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	add(needsSignIn, "The sandbox withheld the sign-ins in %s. If a registry needs them, run it again with `credentials`.", r.list(r.needs.withheld))
	switch {
	case r.env.ReadOnly && refused:
		add(true, "In this mode the workspace is read-only. Only $TMPDIR can be written.")
	case r.env.Confined && refused:
		add(true, "This conversation's commands can write only in the workspace and $TMPDIR. Name a secret of the workspace in `paths` to read it.")
	case r.wide():
		add(refused, "The sandbox keeps Remit's own files and process out of reach, at every level.")
		add(refused && r.tier == sandbox.Landlock, "To make a new file or folder beside a folder that holds Remit's data, name it in `write_paths`.")
	default:
		hid := slices.Concat(r.mentioned(output), e.opened, r.complainedOf(output))
		add(len(hid) > 0, "The sandbox hid %s. If the command needs one, run it again with that path in `paths`.", r.list(hid))
		add(len(hid) == 0 && (refused || r.missesHidden(output)),
			"The sandbox hid secrets outside the workspace, /tmp and the user's other folders. If the command needs such a path, name it in `paths`.")
		add(strings.Contains(output, "/tmp/") && r.Tmp == "", "Keep temporary files in $TMPDIR, not in /tmp.")
		add(refused, "It can write only in the workspace and $TMPDIR. Name any other path in `write_paths`, and also a hidden file that is to be changed, moved or deleted.")
		add(refused && r.tier.Masks() && len(r.guarded) > 0, "The same goes for %s.", r.list(r.guarded))
		withheld := slices.Clone(r.needs.paths)
		for _, name := range sortedKeys(r.needs.vars) {
			withheld = append(withheld, "$"+name)
		}
		add(!r.needs.granted && len(withheld) > 0, "It withheld %s, because more than the programs that sign in could read them. Run those on a line of their own, or set `credentials`.", r.list(withheld))
	}
	add(wrongStore.MatchString(output), "Commands have a pnpm store of their own, apart from the user's. "+
		"Name pnpm's install, add or remove on the line itself, not in a script, and Remit has node_modules use that store meanwhile.")
	aboutGit := r.gitHint(output)
	add(aboutGit != "", "%s", aboutGit)
	add(r.env.NoNetwork, "The network is off in this workspace.")
	return strings.Join(lines, " ")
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
		return r.Rules.At(path).Access != sandbox.Hidden || r.isRemits(path)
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
		return !named && (r.tier != sandbox.MacOS || !namesSetting(output, path))
	})
}

func namesSetting(output, path string) bool {
	return slices.ContainsFunc(setting.FindAllStringSubmatch(rooted.SmallFile(path), -1), func(m []string) bool {
		return len(m[1]) >= minNamedValue && strings.Contains(output, m[1])
	})
}

// mentioned returns the hidden paths that the output names. It does not look
// whether they exist, which the command was not allowed to learn.
func (r *rights) mentioned(output string) []string {
	var paths []string
	for _, match := range absolutePath.FindAllStringSubmatch(output, 200) {
		path := match[1]
		if r.Rules.At(path).Access != sandbox.Hidden || r.isRemits(path) || sandbox.Within(path, "/dev") || sandbox.IsTemp(path) {
			continue
		}
		if !r.inTemp(path) && !r.paths.InPrivateTmp(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (r *rights) isRemits(path string) bool { return r.data != "" && sandbox.Within(path, r.data) }

// warning names the secrets that the sandbox could not hide.
func (r *rights) warning() string {
	var lines []string
	if len(r.tracked) > 0 {
		lines = append(lines, fmt.Sprintf("Warning: git tracks %s, so the sandbox cannot hide it from commands.", r.list(r.tracked)))
	}
	if len(r.unsearched) > 0 {
		lines = append(lines, fmt.Sprintf("Warning: only the top %d folders of %s were searched for secrets to hide.", maxFolders, r.list(r.unsearched)))
	}
	return strings.Join(lines, "\n")
}

// list spells the first few distinct paths.
func (c *call) list(paths []string) string {
	const most = 10
	var names []string
	for i, path := range paths {
		if len(names) == most {
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-i)
		}
		if name := text.Shorten(c.short(path), 200); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
