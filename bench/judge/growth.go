package main

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"remit/bench/rig"
	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
)

// A shape is a line of any length: its middle is repeated, with a new number for each #.
type shape struct {
	name               string
	shell              judge.Shell
	start, middle, end string
}

var shapes = []shape{
	{"statements", judge.Bash, "", "grep -n x src/a#.go; ", ""},
	{"operands", judge.Bash, "rm", " build/a#.o", ""},
	{"flags", judge.Bash, "curl", " -H a#", " example.com"},
	{"pipeline", judge.Bash, "ls", " | sort -k#", ""},
	{"variables", judge.Bash, "", "v#=a; (echo $v#); ", ""},
	{"substitutions", judge.Bash, "echo", " $(cat a#)", ""},
	{"braces and globs", judge.Bash, "ls", " src/{a,b}#/*.go", ""},
	{"cd", judge.Bash, "", "cd a#; cd ..; ", ""},
	{"here-document", judge.Bash, "cat > a <<X\n", "line # of $HOME\n", "X"},
	{"inline program", judge.Bash, "python3 -c '", "x# = f(os.remove(\"a#\"))\n", "'"},
	{"powershell", judge.PowerShell, "", "Get-Content a#.txt | Out-Null; ", ""},
	{"cmd", judge.Cmd, "", "type a#.txt & ", ""},
}

func (s shape) line(size int) string {
	var b strings.Builder
	b.WriteString(s.start)
	for i := 0; b.Len() < size-64; i++ {
		b.WriteString(strings.ReplaceAll(s.middle, "#", strconv.Itoa(10000+i)))
	}
	return b.String() + s.end
}

// measure returns the median time that new judges take for a line, so many times over, and its findings.
func (p place) measure(shell judge.Shell, line string, count int) (time.Duration, []policy.Finding) {
	var times []time.Duration
	var report judge.Report
	for range 7 {
		runtime.GC()
		start := time.Now()
		for range count {
			report = judge.New(judge.Scope{Roots: []string{p.workspace}, Dir: p.workspace, Home: p.home}).Command(shell, line)
		}
		times = append(times, time.Since(start))
	}
	return rig.Median(times), report.Findings
}

// growth judges the same number of bytes as short lines and as a long one, so that each pays for as much garbage.
func (p place) growth() {
	worst, name := 0.0, ""
	for _, s := range shapes {
		small, _ := p.measure(s.shell, s.line(judge.MaxBytes/16), 16)
		large, _ := p.measure(s.shell, s.line(judge.MaxBytes), 1)
		if ratio := float64(large) / float64(small); ratio > worst {
			worst, name = ratio, s.name
		}
	}
	rig.Row("One line of 256 KiB against 16 of 16 KiB, at worst of %d shapes | %.1f times as long (%s) | Linear is 1, quadratic 16",
		len(shapes), worst, name)
}

func (p place) refusals() error {
	var slowest time.Duration
	for _, s := range []struct {
		name  string
		shell judge.Shell
		line  string
	}{
		{"16 MiB", judge.Bash, strings.Repeat("ls; ", 4<<20)},
		{"100,000 of $(", judge.Bash, strings.Repeat("$(", 100_000)},
		{"201 levels at the end", judge.Bash, strings.Repeat("ls; ", 60_000) + strings.Repeat("( ", judge.MaxDepth+1)},
		{"200,000 of ! in (( ))", judge.Bash, "((" + strings.Repeat("!", 200_000)},
		{"200,000 of ( in pwsh", judge.PowerShell, strings.Repeat("(", 200_000)},
	} {
		took, findings := p.measure(s.shell, s.line, 1)
		if !(policy.Input{Findings: findings}).Has(policy.Forbidden) {
			return fmt.Errorf("%s was not refused", s.name)
		}
		slowest = max(slowest, took)
	}
	rig.Row("Refusing a line past the limits, at worst | %s | %s",
		rig.Millis(slowest), rig.Target("Under 50 ms", slowest < 50*time.Millisecond))
	return nil
}
