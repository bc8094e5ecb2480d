package signer

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/paths"
	"remit/internal/lib/rooted"
	"remit/internal/tools/builtin/shell/gitcmd"
)

// A signFormat is a value of gpg.format.
type signFormat string

const (
	formatOpenPGP signFormat = "openpgp"
	formatX509    signFormat = "x509"
	formatSSH     signFormat = "ssh"
)

// usualPrograms are what git signs with, unless a setting names another program.
var usualPrograms = map[signFormat]string{formatOpenPGP: "gpg", formatX509: "gpgsm", formatSSH: "ssh-keygen"}

// Programs are the person's signing programs, and the keys that a line's commands name.
type Programs struct {
	own map[signFormat]string // by their absolute paths
	// replaced holds the formats for which the repository or the line names another program.
	replaced   map[signFormat]bool
	keyFiles   []string // the ssh keys that the settings name
	keyCommand string   // the person's gpg.ssh.defaultKeyCommand
	path       string
}

// FindPrograms takes the programs from the person's own settings alone, since they get the keys.
// There must be at least one command.
func FindPrograms(person gitdir.Person, commands []gitcmd.Command) Programs {
	settings := commands[0].Config.Own()
	folders := slices.DeleteFunc(filepath.SplitList(person.Getenv("PATH")), func(folder string) bool {
		route, own := person.Route(folder)
		return !own || person.Writable(route.Target)
	})
	p := Programs{
		own:        map[signFormat]string{},
		replaced:   map[signFormat]bool{},
		keyCommand: settings.Last("gpg.ssh.defaultkeycommand"),
		path:       strings.Join(folders, string(filepath.ListSeparator)),
	}
	for format := range usualPrograms {
		program := findProgram(person, folders, programFor(format, settings))
		if program != "" {
			p.own[format] = program
		}
		p.replaced[format] = slices.ContainsFunc(commands, func(g gitcmd.Command) bool {
			named := findProgram(person, folders, programFor(format, g.Config))
			return rooted.Resolve(named) != rooted.Resolve(program)
		})
	}
	for _, g := range commands {
		p.keyFiles = append(p.keyFiles, KeyFiles(person, g.Config)...)
		for _, key := range g.Values("-S --gpg-sign -u --local-user") {
			p.keyFiles = append(p.keyFiles, person.Expand(key))
		}
	}
	return p
}

// Path returns the person's PATH, without the folders that commands can write.
func (p Programs) Path() string { return p.path }

// IsReplaced reports whether the repository or the line names another program for a command's kind of signature.
func (p Programs) IsReplaced(g gitcmd.Command) bool {
	return p.replaced[cmp.Or(signFormat(g.Config.Last("gpg.format")), formatOpenPGP)]
}

// programFor returns the program that the settings name for a format. OpenPGP's has two keys.
func programFor(format signFormat, settings gitdir.Settings) string {
	program := usualPrograms[format]
	for _, s := range settings.List {
		names := s.Key() == "gpg."+string(format)+".program" || s.Key() == "gpg.program" && format == formatOpenPGP
		if names && s.Reach == gitdir.Applies {
			program = s.Value
		}
	}
	return program
}

// findProgram returns a program's path, or nothing if it is missing or commands could have changed it.
func findProgram(person gitdir.Person, folders []string, name string) string {
	candidates := []string{person.Expand(name)}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, folder := range folders {
			candidates = append(candidates, filepath.Join(folder, name))
		}
	}
	for _, path := range candidates {
		route, own := person.Route(path)
		if own && !person.Writable(route.Target) && paths.IsProgram(paths.FromNative(path)) {
			return path
		}
	}
	return ""
}

// KeyFiles returns the values of user.signingKey that are paths.
func KeyFiles(person gitdir.Person, settings gitdir.Settings) []string {
	var files []string
	for _, s := range settings.List {
		if path := person.Expand(s.Value); s.Key() == "user.signingkey" && filepath.IsAbs(path) {
			files = append(files, path)
		}
	}
	return files
}

var signerLine = regexp.MustCompile(`^\S.*\s` + publicKey + `(?:\s.*)?$`)

// ListsSigners reports whether a text is a file of allowed signers, as ssh-keygen(1) describes it.
func ListsSigners(content string) bool {
	found := false
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if !signerLine.MatchString(line) {
			return false
		}
		found = true
	}
	return found
}
