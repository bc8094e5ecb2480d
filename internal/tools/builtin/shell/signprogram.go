package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge/gitdir"
	"remit/internal/decide/judge/paths"
	"remit/internal/lib/rooted"
)

// findSigningPrograms takes the programs from the person's own settings alone, since they get the keys.
func findSigningPrograms(person gitdir.Person, commands []gitCommand) signing {
	own := commands[0].settings.Own()
	s := signing{programs: map[signFormat]string{}, foreign: map[signFormat]bool{}, keyCommand: own.Last("gpg.ssh.defaultkeycommand")}
	folders := slices.DeleteFunc(filepath.SplitList(person.Getenv("PATH")), func(folder string) bool {
		route, own := person.Route(folder)
		return !own || person.Writable(route.Target)
	})
	s.path = strings.Join(folders, string(filepath.ListSeparator))
	for format := range usualPrograms {
		program := findProgram(person, folders, programFor(format, own))
		if program != "" {
			s.programs[format] = program
		}
		for _, g := range commands {
			named := findProgram(person, folders, programFor(format, g.settings))
			s.foreign[format] = s.foreign[format] || rooted.Resolve(named) != rooted.Resolve(program)
		}
	}
	for _, g := range commands {
		s.keyFiles = append(s.keyFiles, keyFiles(person, g.settings)...)
		for _, key := range g.Values("-S --gpg-sign -u --local-user") {
			s.keyFiles = append(s.keyFiles, person.Expand(key))
		}
	}
	return s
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
