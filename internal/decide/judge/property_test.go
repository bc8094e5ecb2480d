package judge

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"remit/internal/decide/policy"
)

const rounds = 3000

// A generator builds lines from the cases: nested, joined, and now and then damaged.
type generator struct {
	*rand.Rand
	lines []string
}

func newGenerator(t *testing.T, seed uint64) generator {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for _, s := range readCases(t) {
		if s.shell == Bash {
			g.lines = append(g.lines, s.line)
		}
	}
	return g
}

func (g generator) pick(list ...string) string { return list[g.IntN(len(list))] }

func (g generator) line() string {
	line := g.pick(g.lines...)
	for range g.IntN(3) {
		form := g.pick("(\n@\n)", "{ @\n}", "if true; then @\nfi", "for i in a b; do @\ndone", "f() { @\n}; f", "x=$(\n@\n)",
			"@ && #", "# | @", "#\n@", "cd src; @", "nice @", "@ &")
		before, after, _ := strings.Cut(form, "@")
		other := strings.NewReplacer("#", g.pick(g.lines...))
		line = other.Replace(before) + line + other.Replace(after)
	}
	if at := g.IntN(len(line)); g.IntN(4) == 0 {
		line = line[:at] + g.pick("", "'", `"`, `\`, "$", "`", "(", ")", "\n", "#", "*", " ", "-", "\xff") + line[at+1:]
	}
	return line
}

func singleQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func neverLooser(t *testing.T, j *Judge, line, longer string) {
	t.Helper()
	before, after := verdicts(j.Command(Bash, line).Findings...), verdicts(j.Command(Bash, longer).Findings...)
	for i := range before {
		if after[i] < before[i] {
			t.Fatalf("%q gets %v, but %q gets %v", line, before, longer, after)
		}
	}
}

func TestStricterLevelNeverPermitsMore(t *testing.T) {
	j, g := New(newMachine(t)), newGenerator(t, 1)
	for range rounds {
		line := g.line()
		if v := verdicts(j.Command(Bash, line).Findings...); v[0] < v[1] || v[1] < v[2] {
			t.Fatalf("%q gets %v", line, v)
		}
	}
}

// continuesOnNextLine reports whether the next line would go on with this one's last command, and so be no command of its own.
func continuesOnNextLine(line string) bool {
	_, err := parseBash(sanitizeForParser(line))
	return err != nil || strings.HasSuffix(strings.TrimSuffix(line, "\r"), `\`)
}

func TestAppendingNeverLoosens(t *testing.T) {
	j, g := New(newMachine(t)), newGenerator(t, 2)
	for range rounds {
		line := g.line()
		if continuesOnNextLine(line) {
			line = "(\n" + g.pick(g.lines...) + "\n)"
		}
		if !continuesOnNextLine(line) {
			neverLooser(t, j, line, line+"\n"+g.line())
		}
	}
}

func TestQuotingIntoShNeverLoosens(t *testing.T) {
	j, g := New(newMachine(t)), newGenerator(t, 3)
	for range rounds {
		line := g.line()
		neverLooser(t, j, line, "sh -c "+singleQuote(line))
	}
}

func TestEchoOfAnyLineIsRoutine(t *testing.T) {
	j, g := New(newMachine(t)), newGenerator(t, 4)
	for range rounds {
		line := "echo " + singleQuote(g.line()+strings.Repeat(g.pick("", "(", "$(", "if ", "{ "), MaxDepth+1))
		if findings := j.Command(Bash, line).Findings; len(findings) > 0 {
			t.Fatalf("%q: %+v", line, findings)
		}
	}
}

func FuzzCommand(f *testing.F) {
	shells := []Shell{Bash, PowerShell, Cmd}
	for i, s := range readCases(f) {
		if i%2 == 0 {
			f.Add(uint8(slices.Index(shells, s.shell)), s.line)
		}
	}
	scope := newMachine(f)
	f.Fuzz(func(t *testing.T, shell uint8, line string) {
		j := New(scope)
		for _, f := range j.Command(shells[int(shell)%len(shells)], line).Findings {
			switch {
			case strings.Contains(f.Text, "runs a line that could not be judged"):
				t.Fatal(f.Text)
			case f.Text == "" || f.Span.Start < 0 || f.Span.Start > f.Span.End || f.Span.End > len(line):
				t.Fatalf("malformed finding %+v", f)
			}
		}
		if len(line) < MaxBytes/8 {
			neverLooser(t, j, line, "sh -c "+singleQuote(line))
			if findings := policy.Notable(j.Command(Bash, "echo "+singleQuote(line)).Findings); len(findings) > 0 {
				t.Fatalf("echo of the line: %+v", findings)
			}
		}
	})
}
