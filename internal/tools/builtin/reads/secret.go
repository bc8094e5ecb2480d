package reads

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"remit/internal/decide/judge"
	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// NoteHow sets the How of each finding on a secret that the line reads. A remembered decision covers only
// the same How, so allowing programs, or ssh, to use a secret does not let the model print it.
func NoteHow(line string, report judge.Report) {
	how := ""
	for i, f := range report.Findings {
		if f.Class != policy.Secret || f.Action != policy.Read || f.How != "" {
			continue
		}
		if how == "" {
			how = howOf(line, report.Known)
		}
		report.Findings[i].How = how
	}
}

// howOf looks at the whole line, since one finding stands for all of its commands that read the same file.
func howOf(line string, known bool) string {
	if !known {
		return policy.ByPrograms
	}
	if Only(line) {
		return policy.WithCommands
	}
	if program := soleProgram(line); program != "" {
		return policy.With + program
	}
	// The line itself may hold a secret, and this goes into the audit log.
	return fmt.Sprintf("%sone exact line (%.8x)", policy.With, sha256.Sum256([]byte(line)))
}

// soleProgram returns the one program of a line that can read a file, or "" if there may be others.
func soleProgram(line string) string {
	file, ok := parse(line)
	if !ok {
		return ""
	}
	var names []string
	redirected := false // the shell then opens the file, for any command
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			if len(n.Args) > 0 && !opensNoFile(n.Args[0].Lit(), n.Args[1:]) {
				names = append(names, path.Base(n.Args[0].Lit()))
			}
		case *syntax.Redirect:
			redirected = redirected || n.Op == syntax.RdrIn || n.Op == syntax.RdrInOut || n.Op == syntax.DplIn
		}
		return true
	})
	names = slices.Compact(names)
	if redirected || len(names) != 1 || mayRunAnother(names[0]) {
		return ""
	}
	return names[0]
}

var lineCount = regexp.MustCompile(`^(-n|(-n?)?\d+)$`)

// opensNoFile knows the commands that usually stand around the one that does the work.
func opensNoFile(program string, args []*syntax.Word) bool {
	switch program {
	case "cd", "echo", "true":
		return true
	case "head", "tail":
		return !slices.ContainsFunc(args, func(arg *syntax.Word) bool { return !lineCount.MatchString(arg.Lit()) })
	}
	return false
}

// mayRunAnother holds for a program such as timeout, sh or find, which runs what its arguments say on this machine.
func mayRunAnother(name string) bool {
	row := programs.Find(strings.ToLower(name))
	if row == nil || row.Rule == programs.FindFiles || row.Rule == programs.Fd {
		return true
	}
	isCode := func(role programs.Role) bool { return role >= programs.Code }
	takesCode := row.Lang == programs.Shell || isCode(row.Rest) || slices.ContainsFunc(row.First, isCode)
	return takesCode && row.Is&programs.RunsElsewhere == 0
}
