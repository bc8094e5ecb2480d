package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	servertest.Must(t, err)
	return string(content)
}

func manualPages(t *testing.T) []string {
	top, err := filepath.Glob("../../*.md")
	servertest.Must(t, err)
	docs, err := filepath.Glob("../../docs/*/*.md")
	servertest.Must(t, err)
	if len(top) == 0 || len(docs) == 0 {
		t.Fatal("the manual was not found")
	}
	return append(top, docs...)
}

var (
	markdownLink    = regexp.MustCompile(`\]\(([^)#\s]*)(?:#([^)\s]+))?\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnAnchor   = regexp.MustCompile(`[^a-z0-9 -]`)
)

// anchorsOf returns the names that GitHub gives to a page's headings.
func anchorsOf(page string) []string {
	var anchors []string
	for _, heading := range markdownHeading.FindAllStringSubmatch(page, -1) {
		words := notInAnAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, link := range markdownLink.FindAllStringSubmatch(readFile(t, page), -1) {
			file, anchor := link[1], link[2]
			if strings.Contains(file, "://") {
				continue
			}
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
				continue
			}
			if anchor != "" && !slices.Contains(anchorsOf(readFile(t, target)), anchor) {
				t.Errorf("%s: %s has no heading %q", page, target, anchor)
			}
		}
	}
}

func TestEachStepOfTheArchitecturePageNamesAFunctionOfItsFile(t *testing.T) {
	const dir = "../../docs/internals/"
	row := regexp.MustCompile("(?m)^\\| \\d+ \\| \\[[^]]*\\]\\(([^)]*)\\) \\| `(\\w+)`")
	steps := row.FindAllStringSubmatch(readFile(t, dir+"architecture.md"), -1)
	if len(steps) == 0 {
		t.Fatal("no step was found")
	}
	for _, step := range steps {
		file, function := step[1], step[2]
		declaration := regexp.MustCompile(`(?m)^func (\([^)]*\) )?` + function + `\(`)
		if !declaration.MatchString(readFile(t, dir+file)) {
			t.Errorf("%s has no function %s", file, function)
		}
	}
}

// The reader types each line after a $ into a terminal. Each line below it must then appear, in order. In those,
// … stands for anything, and what follows a card's question is typed too.
func TestTheTutorialWorksAsWritten(t *testing.T) {
	t.Parallel()
	u := newUser(t, "PS1=", "NO_COLOR=1", "REMIT_MODEL=", "OPENAI_API_KEY=", "OPENAI_BASE_URL=")
	terminal := u.startShell()

	tutorial := readFile(t, "../../docs/guides/tutorial.md")
	blocks := regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(tutorial, -1)
	if len(blocks) == 0 {
		t.Fatal("the tutorial has no commands")
	}
	for _, block := range blocks {
		for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, output, _ := strings.Cut(step, "\n")
			terminal.types(command + "; echo END-$((1+1))\n")
			terminal.says("1+1") // the terminal has echoed the line, so what follows is output
			for line := range strings.Lines(output) {
				terminal.shows(line)
			}
			terminal.says("END-2")
		}
	}
	terminal.types("exit\n")
	terminal.exits(0)
}

func (u *user) startShell() *process {
	p := &process{Cmd: exec.CommandContext(u.Context(), testenv.Program(u.T, "bash"), "--norc", "--noediting"), user: u}
	p.Dir = u.dir
	p.Env = u.env
	return p.onTerminal()
}

// shows waits for one line of the tutorial's output.
func (p *process) shows(line string) {
	p.user.Helper()
	if question, answer, isQuestion := strings.Cut(line, "workspace: "); isQuestion {
		p.says(question).types(answer)
		return
	}
	for part := range strings.SplitSeq(line, "…") {
		if words := strings.TrimSpace(part); words != "" {
			p.says(words)
		}
	}
}
