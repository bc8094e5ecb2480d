package judge

import (
	"slices"
	"strings"

	"remit/internal/decide/judge/programs"
)

// startPowerShell judges powershell and pwsh, whose flags may be cut to any length.
func (l *line) startPowerShell(c *call) stream {
	for args := c.args; len(args) > 0; args = args[1:] {
		arg := args[0].text
		bare := strings.TrimLeft(arg, "-/–—")
		name, _, _ := strings.Cut(strings.ToLower(bare), ":")
		isFlag := bare != arg && name != ""
		switch {
		case strings.HasSuffix(strings.ToLower(arg), ".ps1"):
			return l.judgeScript(c, args)
		case arg == "-":
			continue
		case !isFlag:
			return l.judgeInNewShell(PowerShell, joinWords(args), c.in)
		case isEncodedFlag(name):
			l.recordUntrusted("a command", decoded, c.span)
			return unknownOutput(decoded)
		case abbreviates(name, "command") && len(args) > 1 && args[1].text != "-":
			return l.judgeInNewShell(PowerShell, joinWords(args[1:]), c.in)
		case abbreviates(name, "file") && len(args) > 1 && args[1].text != "-":
			return l.judgeScript(c, args[1:])
		case programs.Lists("v version h help ?", name) && len(args) == 1:
			return unknownOutput(computed)
		case programs.Lists("ex* ep w* inp* if o* v* config* settings*", name) && len(args) > 1: // these take a value
			args = args[1:]
		}
	}
	return l.shellFromInput(c, PowerShell)
}

func abbreviates(short, full string) bool { return strings.HasPrefix(full, short) }

// isEncodedFlag holds for -EncodedCommand and -EncodedArguments, in all their short forms.
func isEncodedFlag(name string) bool {
	if name == "ec" || abbreviates(name, "encodedcommand") {
		return true
	}
	return len(name) > len("encoded") && abbreviates(name, "encodedarguments")
}

// shellFromInput judges a shell that was given no code, and so runs its input.
func (l *line) shellFromInput(c *call, shell Shell) stream {
	if !c.in.open {
		l.recordOpaque("starts "+c.name+" with no code, which then runs whatever it is sent", c.span)
		return unknownOutput(computed)
	}
	return l.judgeInNewShell(shell, word{text: c.in.text, from: c.in.from, span: c.span}, unknownOutput(computed))
}

// startCmd judges cmd /c.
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
	return l.judgeInNewShell(Cmd, joinWords(words), c.in)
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
		at := slices.IndexFunc(c.args, func(w word) bool { return w.text != "" && w.text[0] != '/' })
		words = c.args[max(at, 0):]
	} else if arguments, ok := c.flagValue("-argumentlist -args"); ok && len(words) > 0 {
		words = slices.Insert(words, 1, arguments)
		// The further items of a list may have looked like flags.
		if at := slices.IndexFunc(c.args, func(w word) bool { return w.span == arguments.span }); at >= 0 {
			words = append(words[:1], c.args[at:]...)
		}
	}
	l.recordEffect(c)
	if len(words) == 0 || strings.Contains(words[0].text, "://") {
		return stream{}
	}
	words = slices.Clone(words)
	words[0].text = quoteSpaces(words[0].text)
	l.judgeInNewShell(Cmd, joinWords(words), unknownOutput(computed))
	return stream{}
}

// pipedItems judges the cmdlets that take their paths from the pipeline if they are given none.
func (l *line) pipedItems(c *call) stream {
	if len(c.operands) == 0 && c.in.open {
		for text := range strings.Lines(c.in.text) {
			c.operands = append(c.operands, word{text: strings.TrimSuffix(text, "\n"), span: c.span})
		}
	}
	return l.applyRow(c)
}

// listItems follows the cmdlets that print paths, or processes.
func (l *line) listItems(c *call) stream {
	l.applyRow(c)
	item := firstOr(c.operands, word{text: "."}).text
	filter, _ := c.flagValue("-filter -include")
	filtered := strings.Trim(filter.text, "*.") != ""
	switch {
	case c.name == "join-path":
		if child, ok := c.flagValue("-childpath"); ok {
			c.operands = append(c.operands, child)
		}
		item = joinWith(c.operands, "/").text
	case programs.Lists("get-item gi resolve-path convert-path", c.name) || strings.ContainsAny(item, "*?"):
		// It prints the item itself.
	case filtered || len(c.operands) > 1:
		item += "/" + unknown
	default:
		item = strings.TrimRight(item, `\/`) + "/*"
	}
	return streamOf(item+"\n", computed)
}

func (l *line) setAlias(c *call) stream {
	if len(c.operands) > 1 {
		l.bind("alias:"+strings.ToLower(c.operands[0].text), c.operands[1])
	}
	return stream{}
}

// callsWebRequest reports whether curl or wget is Windows PowerShell's alias of Invoke-WebRequest, which only its flags tell.
func callsWebRequest(args []word) bool {
	if !programs.Lists("curl wget", strings.ToLower(args[0].text)) {
		return false
	}
	return slices.ContainsFunc(args, func(w word) bool {
		return programs.Lists("-uri -method -outfile -infile", strings.ToLower(w.text))
	})
}
