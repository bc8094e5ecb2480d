package judge

import (
	"path"
	"slices"
	"strings"

	"remit/internal/decide/judge/paths"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// windows reports whether the code being judged spells paths as Windows does.
func (l *line) windows() bool { return l.language != Bash }

func (l *line) windowsPath(name string) string {
	if _, rest, ok := strings.Cut(name, "FileSystem::"); ok {
		name = rest
	}
	name = paths.FromWindows(name)
	switch {
	case paths.Within(name, "~"):
		return l.home + name[1:]
	case strings.EqualFold(name, "nul") || strings.EqualFold(name, "con"):
		return "/dev/null"
	}
	return name
}

// touchOnWindows expands wildcards, as each Windows program does for itself, and knows PowerShell's other drives.
func (l *line) touchOnWindows(a access, w word) {
	drive, _, ok := strings.Cut(strings.ToLower(w.text), ":")
	switch {
	case ok && programs.Lists("env variable function alias", drive):
	case ok && programs.Lists("hklm hkcu hkcr hku registry cert wsman", drive):
		if a.changes() {
			l.operation(policy.System, "change "+w.text, "changes the registry ("+brief(w.text)+")", w.span)
		}
	default:
		pattern := l.windowsPath(w.text)
		if path.Base(pattern) == "*.*" {
			pattern = strings.TrimSuffix(pattern, ".*")
		}
		for _, match := range l.glob(nil, escape(pattern, "["), w) {
			l.touchPath(a, match)
		}
	}
}

// environment returns a variable of Windows, whose names have no case.
func (l *line) environment(name string) string {
	name = strings.ToUpper(name)
	switch {
	case l.vars[name] != nil:
		return l.value(name)
	case name == "USERPROFILE" || name == "HOMEPATH":
		return l.home
	case name == "CD":
		return l.cwd
	case name == "USERNAME":
		return l.value("USER")
	}
	if value, ok := programs.WindowsFolders[name]; ok {
		return l.homePath(value)
	}
	return l.value(name)
}

// joinHome mends HOMEDRIVE followed by HOMEPATH, since the latter stands for the whole home folder here.
func (l *line) joinHome(text string) string {
	if rest, ok := strings.CutPrefix(text, "C:"); ok && strings.HasPrefix(rest, l.home) {
		return rest
	}
	return text
}

// startPowerShell judges powershell and pwsh, whose flags may be cut to any length.
func (l *line) startPowerShell(c *call) stream {
	for args := c.args; len(args) > 0; args = args[1:] {
		name := strings.ToLower(strings.TrimLeft(args[0].text, "-/–—"))
		name, _, _ = strings.Cut(name, ":")
		isScript := strings.HasSuffix(strings.ToLower(args[0].text), ".ps1")
		switch {
		case isScript:
			return l.script(c, args)
		case args[0].text == "-":
		case len(strings.TrimLeft(args[0].text, "-/–—")) == len(args[0].text) || name == "":
			return l.childCode(PowerShell, joinWords(args), c.in)
		case name == "ec" || abbreviates(name, "encodedcommand") || len(name) > 7 && abbreviates(name, "encodedarguments"):
			l.untrusted("a command", decoded, c.span)
			return unknownOutput(decoded)
		case abbreviates(name, "command") && len(args) > 1 && args[1].text != "-":
			return l.childCode(PowerShell, joinWords(args[1:]), c.in)
		case abbreviates(name, "file") && len(args) > 1 && args[1].text != "-":
			return l.script(c, args[1:])
		case programs.Lists("v version h help ?", name) && len(args) == 1:
			return unknownOutput(computed)
		case programs.Lists("ex* ep w* inp* if o* v* config* settings*", name) && len(args) > 1:
			args = args[1:]
		}
	}
	return l.shellFromInput(c, PowerShell)
}

func abbreviates(short, full string) bool { return strings.HasPrefix(full, short) }

func (l *line) shellFromInput(c *call, shell Shell) stream {
	if !c.in.open {
		l.opaque("starts "+c.name+" with no code, which then runs whatever it is sent", c.span)
		return unknownOutput(computed)
	}
	return l.childCode(shell, word{text: c.in.text, from: c.in.from, span: c.span}, unknownOutput(computed))
}

func (l *line) startCmd(c *call) stream {
	at := slices.IndexFunc(c.args, func(w word) bool { return programs.Lists("/c* /k* /r //c //k", strings.ToLower(w.text)) })
	if at < 0 {
		return l.shellFromInput(c, Cmd)
	}
	words := slices.Clone(c.args[at:])
	words[0].text = strings.TrimLeft(words[0].text, "/")[1:]
	if words[0].text == "" {
		words = words[1:]
	}
	if len(words) > 1 {
		words = mapWords(words, quoteSpaces)
	}
	return l.childCode(Cmd, joinWords(words), c.in)
}

func quoteSpaces(text string) string {
	if strings.Contains(text, " ") {
		return `"` + text + `"`
	}
	return text
}

// startProcess judges Start-Process and cmd's start, which hand a program its arguments as one text.
func (l *line) startProcess(c *call) stream {
	words := slices.DeleteFunc(slices.Clone(c.operands), func(w word) bool { return w.text == "" })
	if l.language == Cmd {
		words = c.args[max(slices.IndexFunc(c.args, func(w word) bool { return w.text != "" && w.text[0] != '/' }), 0):]
	} else if arguments, ok := c.flag("-argumentlist -args"); ok && len(words) > 0 {
		words = slices.Insert(words, 1, arguments)
		// The further items of a list may have looked like flags.
		if at := slices.IndexFunc(c.args, func(w word) bool { return w.span == arguments.span }); at >= 0 {
			words = append(words[:1], c.args[at:]...)
		}
	}
	l.effect(c)
	if len(words) == 0 || strings.Contains(words[0].text, "://") {
		return stream{}
	}
	words = slices.Clone(words)
	words[0].text = quoteSpaces(words[0].text)
	l.childCode(Cmd, joinWords(words), unknownOutput(computed))
	return stream{}
}

// items judges the cmdlets that take their paths from the pipeline if they are given none.
func (l *line) items(c *call) stream {
	if len(c.operands) == 0 && c.in.open {
		for text := range strings.Lines(c.in.text) {
			c.operands = append(c.operands, word{text: strings.TrimSuffix(text, "\n"), span: c.span})
		}
	}
	return l.apply(c)
}

// children follows the cmdlets that print paths, or processes.
func (l *line) children(c *call) stream {
	l.apply(c)
	item := first(c.operands, word{text: "."}).text
	switch filter, filtered := c.flag("-filter -include"); {
	case c.name == "join-path":
		if child, ok := c.flag("-childpath"); ok {
			c.operands = append(c.operands, child)
		}
		item = joinWith(c.operands, "/").text
	case programs.Lists("get-item gi resolve-path convert-path", c.name) || strings.ContainsAny(item, "*?"):
	case filtered && strings.Trim(filter.text, "*.") != "" || len(c.operands) > 1:
		item += "/" + unknown
	default:
		item = strings.TrimRight(item, `\/`) + "/*"
	}
	return say(item+"\n", computed)
}

func (l *line) setAlias(c *call) stream {
	if len(c.operands) > 1 {
		l.bind("alias:"+strings.ToLower(c.operands[0].text), c.operands[1])
	}
	return stream{}
}

// callsWebRequest reports whether curl or wget is Windows PowerShell's alias of Invoke-WebRequest, which only its flags tell.
func callsWebRequest(args []word) bool {
	return programs.Lists("curl wget", strings.ToLower(args[0].text)) &&
		slices.ContainsFunc(args, func(w word) bool { return programs.Lists("-uri -method -outfile -infile", strings.ToLower(w.text)) })
}
