package gitdir

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
)

// These are keys without their subsections.
const (
	// dataKeys name a file or a folder that git reads, and folderKeys a folder of hooks.
	dataKeys = `core.excludesfile core.attributesfile commit.template gpg.allowedsignersfile gpg.revocationfile blame.ignorerevsfile
		diff.orderfile mailmap.file format.signaturefile fsck.skiplist fetch.skiplist receive.skiplist
		http.sslcainfo http.sslcapath http.proxysslcainfo http.pinnedpubkey`
	folderKeys = "core.hookspath init.templatedir"
	// signInKeys name a file that git signs in with, and signInCommands a command whose arguments may.
	signInKeys     = "http.sslcert http.sslkey http.proxysslcert http.proxysslkey http.cookiefile"
	signInCommands = "core.sshcommand credential.helper"
)

func (s Setting) isOneOf(keys string) bool { return programs.Lists(keys, s.Section+"."+s.Name) }

// Named returns the files and folders that git reads because the person's own settings say
// so, in whichever repository, or because it looks there by itself. They may not exist.
func (p Person) Named(s Settings) []string {
	named := append(p.Code(s), filepath.Join(p.folder(), "ignore"), filepath.Join(p.folder(), "attributes"))
	for _, setting := range s.Own().List {
		if setting.isOneOf(dataKeys) {
			named = append(named, p.Expand(strings.TrimPrefix(setting.Value, ":(optional)")))
		}
	}
	return absolute(named)
}

// Excludes returns the file that lists what git ignores besides a repository's own lists, when it runs in a folder.
func (p Person) Excludes(s Settings, dir string) string {
	if file := s.Last("core.excludesfile"); file != "" {
		return follow(dir, p.Expand(file))
	}
	return filepath.Join(p.folder(), "ignore")
}

// Files returns the person's files of settings, with those that they include in whichever repository.
func (p Person) Files(s Settings) []string {
	files := p.files()
	for _, setting := range s.Own().List {
		files = append(files, p.included(setting))
	}
	return absolute(files)
}

// Code returns the named paths that decide what git runs: files of settings, folders of hooks, and programs.
func (p Person) Code(s Settings) []string {
	code := p.Files(s)
	for _, setting := range s.Own().List {
		switch {
		case setting.isOneOf(folderKeys):
			code = append(code, p.Expand(setting.Value))
		case programs.HoldsCode(setting.Key()):
			first, _, _ := strings.Cut(strings.TrimPrefix(setting.Value, "!"), " ")
			if program := p.Expand(first); isFile(program) {
				code = append(code, program)
			}
		}
	}
	return absolute(code)
}

// SignIns returns the real paths of the person's files that git signs in with: keys and stores of
// passwords that the settings name, and files of settings that hold a token or lie among secrets.
func (p Person) SignIns(s Settings) []string {
	var named []string
	for _, setting := range s.Own().List {
		if setting.IsSecret() || paths.IsSecret(paths.FromNative(setting.File)) {
			named = append(named, setting.File)
		}
		if setting.Reach != Elsewhere && setting.isOneOf(signInKeys) {
			named = append(named, setting.Value)
		}
		if setting.Reach != Elsewhere && setting.isOneOf(signInCommands) {
			_, arguments, _ := strings.Cut(setting.Value, " ")
			named = append(named, strings.FieldsFunc(arguments, func(r rune) bool { return strings.ContainsRune(` ="'`, r) })...)
		}
	}
	var files []string
	for _, path := range named {
		route, own := p.Route(p.Expand(path))
		if own && !p.Writable(route.Target) && isFile(route.Target) {
			files = append(files, route.Target)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

var (
	secretName  = regexp.MustCompile(`token|passw|secret|apikey|extraheader|^(?:smtp)?pass$`)
	secretValue = regexp.MustCompile(`(?i)https?://[^/\s]+@|://[^/\s]*:[^/\s]*@|password=|token=|bearer `)
)

// IsSecret reports whether a setting looks as if it held a password or a token. One can be part of a key, as in url.*.insteadOf.
func (s Setting) IsSecret() bool {
	return secretName.MatchString(s.Name) || secretValue.MatchString(s.Sub) || secretValue.MatchString(s.Value)
}

var (
	// tokenIn finds the token in an address, and in a helper's script. Before an @, a name of under 24 characters
	// is taken for a user's.
	tokenIn = regexp.MustCompile(`(?i)://(?:([^/\s:@]{24,})|[^/\s:@]*)(?::([^/\s]*))?@|` +
		`(?:password=|token=|authorization: *(?:bearer|basic) )["']?([^\s"';&$][^\s"';&]*)`)
	// signInHeader finds it in a header.
	signInHeader = regexp.MustCompile(`(?i)^[\w-]*(?:auth|token|key|cookie|secret)[\w-]*:\s*(?:(?:bearer|basic|token) )?(.+)`)
)

// Tokens returns the secret parts of a setting.
func (s Setting) Tokens() []string {
	var tokens []string
	if m := signInHeader.FindStringSubmatch(s.Value); m != nil && s.Name == "extraheader" {
		tokens = append(tokens, m[1])
	} else if s.Name != "extraheader" && secretName.MatchString(s.Name) {
		tokens = append(tokens, s.Value)
	}
	for _, m := range tokenIn.FindAllStringSubmatch(s.Sub+" "+s.Value, -1) {
		if strings.Contains(s.Value, "/"+m[1]+"/") { // a long name of a user or a firm, which the path repeats
			m[1] = ""
		}
		tokens = append(tokens, m[1:]...)
	}
	// Anything shorter, or a switch, would blank out ordinary words.
	return slices.DeleteFunc(tokens, func(token string) bool { return len(token) < 4 || token == "true" || IsOff(token) })
}

// TokensIn returns the secret parts of the settings in a file's text.
func TokensIn(content string) []string {
	var tokens []string
	for _, s := range parse(content) {
		tokens = append(tokens, s.Tokens()...)
	}
	return tokens
}

func absolute(list []string) []string {
	return slices.DeleteFunc(list, func(path string) bool { return !filepath.IsAbs(path) })
}

func isFile(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
