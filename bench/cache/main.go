// Cache measures how much of what a turn of 40 calls sends could come from a provider's cache.
package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"remit/bench/rig"
)

const calls = 40

func main() { rig.Main(measure) }

func measure(scratch string) error {
	program, err := rig.Program(scratch)
	if err != nil {
		return err
	}
	rig.Table("Format", "Requests", "Sent", "Tools in the first", "From the cache", "Target")
	for i, f := range formats {
		user := rig.User{Program: program, Home: filepath.Join(scratch, fmt.Sprint("user", i))}
		p := &provider{format: f, script: script(), cache: map[digest]bool{}}
		if err := turn(user, p); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		share := 100 * float64(p.cached) / float64(p.sent)
		rig.Row("%s | %d | %.1f MB | %.1f KB | %.1f%% | %s",
			f.name, p.requests, float64(p.sent)/1e6, float64(p.firstTools)/1e3, share, rig.Target("90%", share >= 90))
	}
	return nil
}

// turn has a real server work through the provider's script.
func turn(user rig.User, p *provider) error {
	if err := makeProject(user); err != nil {
		return err
	}
	listener := httptest.NewServer(p)
	defer listener.Close()
	server, err := user.Serve(
		"REMIT_MODEL="+p.format.model, "ANTHROPIC_API_KEY=any", "ANTHROPIC_BASE_URL="+listener.URL, "OPENAI_BASE_URL="+listener.URL)
	if err != nil {
		return err
	}
	defer server.Kill()
	if _, err := user.Run("run", "Rename the helper in each package, and note the rule."); err != nil {
		return err
	}
	if p.requests != calls+1 {
		return fmt.Errorf("the turn made %d requests, and not %d", p.requests, calls+1)
	}
	return nil
}

func makeProject(user rig.User) error {
	for i := range calls / 4 {
		dir := filepath.Join(user.Project(), fmt.Sprint("pkg", i))
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		code := "function helper() {}\n" + strings.Repeat("// A line of code that the task does not concern.\n", 80)
		if err := os.WriteFile(filepath.Join(dir, "index.js"), []byte(code), 0o644); err != nil {
			return err
		}
	}
	for _, guide := range []string{"AGENTS.md", "pkg3/AGENTS.md"} {
		rules := strings.Repeat("A rule of the project.\n", 60)
		if err := os.WriteFile(filepath.Join(user.Project(), guide), []byte(rules), 0o644); err != nil {
			return err
		}
	}
	return user.Command("git", "init", "-q").Run()
}

// script reads, edits and checks ten packages, a call at a time. It also does each thing that changes
// what the model is given: it enters a folder with its own instructions, loads a tool, and changes the instructions.
func script() []call {
	var all []call
	for i := range calls / 4 {
		file := fmt.Sprintf("pkg%d/index.js", i)
		all = append(all,
			call{"list_files", fmt.Sprintf(`{"path":"pkg%d"}`, i)},
			call{"read_file", fmt.Sprintf(`{"path":%q}`, file)},
			call{"edit_file", fmt.Sprintf(`{"path":%q,"old":"helper","new":"tidy"}`, file)},
			call{"shell", fmt.Sprintf(`{"command":"grep -n tidy %s"}`, file)},
		)
	}
	all[calls/2] = call{"find_tools", `{"query":"write a document"}`}
	all[calls*3/4+1] = call{"shell", `{"command":"echo 'Name helpers by what they do.' >> pkg3/AGENTS.md"}`}
	return all
}
