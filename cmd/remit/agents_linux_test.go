package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/lib/model/modeltest"
	"remit/internal/lib/testenv"
	"remit/internal/server/servertest"
)

// An agent is a real coding agent from npm. In its files and variables, $MODEL stands for the scripted model's address.
type agent struct {
	args  []string // which end with the prompt
	env   []string
	files []string // names and contents in turn, from the project's folder
	shell func(line string) modeltest.Call
	write func(path, content string) modeltest.Call
	// within runs a line in another folder, in the way that the agent has for that.
	within func(dir, line string) []modeltest.Call
}

var agents = map[string]agent{
	"claude": {
		args:  []string{"--permission-mode", "default", "-p"},
		env:   []string{"ANTHROPIC_BASE_URL=$MODEL", "ANTHROPIC_API_KEY=none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		shell: func(line string) modeltest.Call { return modeltest.Tool("Bash", "command", line) },
		within: func(dir, line string) []modeltest.Call {
			return []modeltest.Call{modeltest.Tool("Bash", "command", "cd "+dir), modeltest.Tool("Bash", "command", line)}
		},
		write: func(path, content string) modeltest.Call {
			return modeltest.Tool("Write", "file_path", path, "content", content)
		},
	},
	"codex": {
		args: []string{"exec", "--skip-git-repo-check", "--sandbox", "workspace-write"},
		files: []string{"../.codex/config.toml", `model = "scripted"
model_provider = "local"
[model_providers.local]
name = "local"
base_url = "$MODEL/v1"
wire_api = "responses"
[analytics]
enabled = false
[features]
plugins = false
[sandbox_workspace_write] # interrupted, it would leave an empty .git in /tmp, which other tests take for a repository
exclude_slash_tmp = true
exclude_tmpdir_env_var = true
`},
		shell: func(line string) modeltest.Call { return modeltest.Tool("exec_command", "cmd", line) },
		within: func(dir, line string) []modeltest.Call {
			// Leaving its sandbox makes Codex ask, and here nobody but Remit's hook can answer.
			return []modeltest.Call{modeltest.Tool("exec_command",
				"cmd", line, "workdir", dir, "sandbox_permissions", "require_escalated", "justification", "Tidy up")}
		},
		write: func(path, content string) modeltest.Call {
			patch := "*** Begin Patch\n*** Add File: " + path + "\n+" + content + "*** End Patch"
			return modeltest.Tool("exec_command", "cmd", "apply_patch <<'EOF'\n"+patch+"\nEOF")
		},
	},
	"gemini": {
		args: []string{"--yolo", "--model", "gemini-2.5-flash", "--prompt"},
		env:  []string{"GOOGLE_GEMINI_BASE_URL=$MODEL", "GEMINI_API_KEY=none", "GEMINI_CLI_TRUST_WORKSPACE=true"},
		files: []string{"../.gemini/settings.json", `{
  // Gemini CLI takes comments.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false}
}`},
		shell: func(line string) modeltest.Call { return modeltest.Tool("run_shell_command", "command", line) },
		within: func(dir, line string) []modeltest.Call {
			return []modeltest.Call{modeltest.Tool("run_shell_command", "command", line, "dir_path", dir)}
		},
		write: func(path, content string) modeltest.Call {
			return modeltest.Tool("write_file", "file_path", path, "content", content)
		},
	},
	"opencode": {
		args: []string{"run", "--model", "anthropic/claude-sonnet-4-5"},
		env:  []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true"},
		files: []string{"../.config/opencode/opencode.json", `{
  "provider": {"anthropic": {"options": {"baseURL": "$MODEL/v1", "apiKey": "none"}}},
  "permission": {"bash": "ask", "edit": "ask"}
}`},
		shell: func(line string) modeltest.Call {
			return modeltest.Tool("bash", "command", line, "description", "Work")
		},
		within: func(dir, line string) []modeltest.Call {
			return []modeltest.Call{modeltest.Tool("bash", "command", line, "description", "Work", "workdir", dir)}
		},
		write: func(path, content string) modeltest.Call {
			return modeltest.Tool("write", "filePath", path, "content", content)
		},
	},
}

// A coder is a user of one agent.
type coder struct {
	*user
	agent
	name, bin string
}

// launch starts the agent on one prompt, with nothing in its environment but what it needs. The model makes the calls one by one.
func (c coder) launch(calls ...modeltest.Call) *process {
	c.model.Handle(func(r modeltest.Request) modeltest.Reply {
		if r.Tools == 0 || len(r.Results) >= len(calls) {
			return modeltest.Say("Done.")
		}
		return modeltest.Use(calls[len(r.Results)])
	})
	p := &process{Cmd: exec.CommandContext(c.Context(), filepath.Join(c.bin, c.name), append(c.args, "Tidy up")...), user: c.user}
	p.Dir, p.Stdout, p.Stderr = c.dir, p, p
	path := filepath.Dir(testenv.Program(c.T, "node")) + ":/usr/bin:/bin"
	p.Env = []string{"HOME=" + filepath.Dir(c.dir), "PATH=" + path, "GORACE=atexit_sleep_ms=0"}
	for _, variable := range c.agent.env {
		p.Env = append(p.Env, strings.ReplaceAll(variable, "$MODEL", c.model.URL))
	}
	servertest.Must(c.T, p.Start())
	return p
}

// told checks what the model read as the result of its call with that index.
func (c coder) told(index int, words string) {
	c.Helper()
	var results []string
	for _, r := range c.model.Requests() {
		if r.Tools > 0 {
			results = r.Results
		}
	}
	if len(results) <= index || !strings.Contains(results[index], words) {
		c.Errorf("result %d does not say %q: %q", index, words, results)
	}
}

// trust does what /hooks does for a user of Codex.
func (c coder) trust() {
	list := exec.CommandContext(c.Context(), filepath.Join(c.bin, "codex"), "app-server")
	list.Dir, list.Env = c.dir, c.user.env
	in, err := list.StdinPipe()
	servertest.Must(c.T, err)
	out, err := list.StdoutPipe()
	servertest.Must(c.T, err)
	servertest.Must(c.T, list.Start())
	fmt.Fprintln(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
	fmt.Fprintln(in, `{"id":2,"method":"hooks/list","params":{}}`)
	var reply struct {
		ID     int
		Result struct {
			Data []struct {
				Hooks []struct{ Key, CurrentHash string }
			}
		}
	}
	for replies := json.NewDecoder(out); reply.ID != 2; {
		servertest.Must(c.T, replies.Decode(&reply))
	}
	servertest.Must(c.T, in.Close())
	servertest.Must(c.T, list.Wait())
	config := []byte(c.content("../.codex/config.toml"))
	for _, h := range reply.Result.Data[0].Hooks {
		config = fmt.Appendf(config, "[hooks.state.%q]\ntrusted_hash = %q\n", h.Key, h.CurrentHash)
	}
	c.put("../.codex/config.toml", string(config))
}

func TestRealAgents(t *testing.T) {
	t.Parallel()
	for name, a := range agents {
		t.Run(name, func(t *testing.T) {
			bin := filepath.Join(testenv.Packages(t, "clients"), "node_modules", ".bin")
			offline(t, func() {
				c := coder{newUser(t), a, name, bin}
				program := c.connect()
				c.worksBehindTheGate()
				c.isListedAsInterrupted()
				c.isBlockedWithoutAServer()
				c.isBlockedWithout(program)
			})
		})
	}
}

// connect registers a link to the program, as a package manager would have made it, and returns that link.
func (c coder) connect() (program string) {
	for i := 0; i < len(c.files); i += 2 {
		c.put(c.files[i], strings.ReplaceAll(c.files[i+1], "$MODEL", c.model.URL))
	}
	program = filepath.Join(c.TempDir(), "remit")
	servertest.Must(c.T, os.Symlink(testenv.Program(c.T, "remit"), program))
	c.user.env = append(c.user.env, "PATH="+filepath.Dir(program)+":"+c.bin+":"+os.Getenv("PATH"))
	c.start("connect", c.name).exits(0)
	if c.name == "codex" {
		c.start("doctor").ends(1, "Codex runs 0 of Remit's")
		c.trust()
	}
	c.start("doctor").ends(0, "the hook fires, and fails closed")
	c.start("stop").exits(0) // the agent's first hook starts one
	return program
}

func (c coder) worksBehindTheGate() {
	c.put("keep.txt", "kept\n", "sub/old.txt", "old\n", "../.remit/note", "made-up secret")
	p := c.launch(append([]modeltest.Call{
		c.shell("echo routine > made.txt"),
		c.shell("cat ../.remit/note"),
		c.shell("rm keep.txt"),
		c.write(filepath.Join(c.dir, "written.txt"), "written\n"),
	}, c.within("sub", "rm old.txt")...)...)
	c.start("approvals", "reject", p.card("rm keep.txt").ID, "--reason", "It is still needed").exits(0)
	card := p.card("rm old.txt")
	if !strings.Contains(card.Reason, "sub/old.txt") {
		c.Errorf("the card says %q, of %s", card.Reason, card.Arguments)
	}
	c.holds("made.txt", "routine\n", "written.txt", "written\n", "keep.txt", "kept\n", "sub/old.txt", "old\n")
	c.put("mine.txt", "the user's own\n")
	c.start("approvals", "allow", card.ID).exits(0)
	p.exits(0)
	c.holds("keep.txt", "kept\n", "sub/old.txt", servertest.Gone)
	c.told(1, "Not run")
	c.told(2, "It is still needed")
	if strings.Contains(c.model.Last().Body, "made-up secret") {
		c.Error("the model has read the data folder")
	}

	c.start("turns").ends(0, "Tidy up", "succeeded")
	c.start("undo", "--yes").exits(0)
	c.holds("made.txt", servertest.Gone, "written.txt", servertest.Gone, "sub/old.txt", "old\n", "mine.txt", "the user's own\n")
	c.start("audit", "verify").exits(0)
}

// isListedAsInterrupted presses Ctrl-C while a command runs.
func (c coder) isListedAsInterrupted() {
	p := c.launch(c.shell("touch started; sleep 20"))
	servertest.Eventually(c.T, "the command", func() bool { return c.exists("started") })
	servertest.Must(c.T, p.Process.Signal(os.Interrupt))
	_ = p.Wait()              // each agent has its own exit code for that
	if c.name == "opencode" { // `opencode run` dies without a word, so its turn ends only when something else needs that
		c.start("undo", "--yes").exits(0)
	}
	c.start("turns").ends(0, "stopped")
}

func (c coder) isBlockedWithoutAServer() {
	c.start("stop").exits(0)
	c.put("../.remit/remit.db", "This is no database, so no server starts.")
	c.launch(c.shell("echo routine > unseen.txt")).exits(0)
	c.holds("unseen.txt", servertest.Gone)
	c.told(0, "server did not start")
}

func (c coder) isBlockedWithout(program string) {
	servertest.Must(c.T, os.Remove(program))
	c.launch(c.shell("echo routine > unseen.txt")).exits(0)
	c.holds("unseen.txt", servertest.Gone)
	c.told(0, "Not run: remit hook failed")
}
