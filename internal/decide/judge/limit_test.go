package judge

import (
	"slices"
	"strings"
	"testing"

	"remit/internal/decide/policy"
)

func refusedFor(r Report, why string) bool {
	return !r.Known && slices.ContainsFunc(r.Findings, func(f policy.Finding) bool {
		return f.Class == policy.Forbidden && strings.HasSuffix(f.Text, why)
	})
}

func TestLength(t *testing.T) {
	j := New(newMachine(t))
	line := "echo " + strings.Repeat("a", MaxBytes-5)
	for _, shell := range []Shell{Bash, PowerShell, Cmd} {
		if r := j.Command(shell, line); len(r.Findings) > 0 {
			t.Errorf("%s, at the limit: %+v", shell, r.Findings)
		}
		if r := j.Command(shell, line+"a"); !refusedFor(r, tooLong) {
			t.Errorf("%s, past the limit: %+v", shell, r.Findings)
		}
	}
}

func TestNesting(t *testing.T) {
	j := New(newMachine(t))
	for _, c := range []struct {
		shell       Shell
		open, close string
	}{
		{Bash, "( ", " )"}, {Bash, "{ ", "; }"}, {Bash, "echo $(", ")"}, {Bash, `echo "$(`, `)"`}, {Bash, "echo ${a:-", "}"},
		{Bash, "if true; then ", "; fi"}, {Bash, "while false; do ", "; done"}, {Bash, "case a in a) ", ";; esac"}, {Bash, "nice ", ""},
		{PowerShell, "(", ")"}, {PowerShell, "{", "}"}, {Cmd, "(", ")"},
	} {
		nest := func(depth int) Report {
			return j.Command(c.shell, strings.Repeat(c.open, depth)+"pwd"+strings.Repeat(c.close, depth))
		}
		if r := nest(MaxDepth); len(policy.Notable(r.Findings)) > 0 {
			t.Errorf("%q at the limit: %+v", c.open, r.Findings)
		}
		for _, depth := range []int{MaxDepth + 1, 10_000} {
			if r := nest(depth); !refusedFor(r, tooDeep) {
				t.Errorf("%q %d times: %+v", c.open, depth, r.Findings)
			}
		}
	}
}

func TestUnclosedNesting(t *testing.T) {
	j := New(newMachine(t))
	for _, line := range []string{
		strings.Repeat("(", MaxDepth+1), strings.Repeat("$(", 100_000), strings.Repeat("time ", 50_000),
		"((" + strings.Repeat("!", 200_000), "[[ " + strings.Repeat("! ", 100_000), "echo " + strings.Repeat("$[", 100_000),
		"cat <<X\n" + strings.Repeat("$(", 100_000),
	} {
		if r := j.Command(Bash, line); !refusedFor(r, tooDeep) {
			t.Errorf("%.20q…: %+v", line, r.Findings)
		}
	}
}

func TestLengthIsNoNesting(t *testing.T) {
	j := New(newMachine(t))
	for _, line := range []string{
		strings.Repeat("ls && ", 20_000) + "ls", strings.Repeat("ls | ", 20_000) + "ls", strings.Repeat("(ls); ", 20_000),
		"cat <<X\n" + strings.Repeat("if ({\n", 20_000) + "X", strings.Repeat("# ((\n", 20_000),
		`echo "` + strings.Repeat("(", 20_000) + `"`,
		strings.Repeat("case a in a) ls;; esac\n", 5000), strings.Repeat("if ls; then { ls; } fi\n", 5000),
	} {
		if r := j.Command(Bash, line); len(policy.Notable(r.Findings)) > 0 {
			t.Errorf("%.20q…: %+v", line, r.Findings)
		}
	}
}

// Followed in full, none of these lines would end. Each must be stopped, and must not run unasked.
func TestShortLinesThatExpandWithoutEnd(t *testing.T) {
	j := New(newMachine(t))
	calls := []string{"a() { ls; }"}
	for name := 'b'; name <= 'z'; name++ {
		calls = append(calls, string(name)+"() { "+strings.Repeat(string(name-1)+"; ", 9)+"}")
	}
	for _, c := range []struct {
		shell Shell
		line  string
	}{
		{Bash, "echo " + strings.Repeat("{a,b}", 100)},
		{Bash, "a=xx; " + strings.Repeat("a=$a$a; ", 100)},
		{Bash, "a=(x); " + strings.Repeat(`a=("${a[@]}" "${a[@]}"); `, 100)},
		{Bash, strings.Repeat("for i in 1 2 3 4 5 6 7 8; do ", 50) + "ls" + strings.Repeat("; done", 50)},
		{Bash, "ls " + strings.Repeat("*/../", 100)},
		{Bash, `a='eval "$a"; eval "$a"'; eval "$a"`},
		{Bash, "a=1; : && a=2; " + strings.Repeat("{ : > $a; ", 100) + "ls" + strings.Repeat("; } < $a", 100)},
		{Bash, strings.Join(calls, "; ")},
		{Bash, "f() { : " + strings.Repeat("''", 60_000) + "; }; " + strings.Repeat("f;", 60_000)},
		{Bash, "curl -O --output-dir " + strings.Repeat("a", 120_000) + strings.Repeat(" b", 60_000)},
		{Bash, "find" + strings.Repeat(" a", 60_000) + " -name " + strings.Repeat("b", 120_000) + " -delete"},
		{PowerShell, "$a = 'xx'; " + strings.Repeat(`$a = "$a$a"; `, 100)},
		{Cmd, "set a=xx&" + strings.Repeat("set a=%a%%a%&", 100)},
	} {
		if r := j.Command(c.shell, c.line); strictness(r.Findings, policy.LevelAuto) == 0 {
			t.Errorf("%.40q… runs unasked", c.line)
		}
	}
}
