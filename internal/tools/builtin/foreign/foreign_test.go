package foreign

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/testenv"
	"remit/internal/work/tool"
)

func newEnv(t *testing.T) tool.Env {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"ws/a.txt": "one\r\ntwo\r\n", "ws/.env": "K=1\n", "ws/src/deep/b.go": "", "data/key": "k", "notes": "",
	} {
		put(t, filepath.Join(home, name), content)
	}
	ws := filepath.Join(home, "ws")
	for link, to := range map[string]string{"deep": "src/deep", "key": "../data/key"} {
		if err := os.Symlink(to, filepath.Join(ws, link)); err != nil {
			testenv.Missing(t, "there are no symlinks here")
		}
	}
	return tool.Env{Scope: judge.Scope{Roots: []string{ws}, Dir: ws, Home: home, Data: filepath.Join(home, "data")}}
}

func put(t *testing.T, name, content string) {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func prepare(t *testing.T, env tool.Env, name, input string) (tool.Plan, error) {
	args, err := json.Marshal(Args{Dir: env.Scope.Dir, Input: []byte(input)})
	if err != nil {
		t.Fatal(input, err)
	}
	return Prepare(t.Context(), env, name, args)
}

func class(p tool.Plan) policy.Class {
	return policy.Decide(policy.Input{Findings: p.Findings, Level: policy.LevelAsk}).Class
}

func TestClasses(t *testing.T) {
	env := newEnv(t)
	for _, c := range []struct{ name, input, want string }{
		{"claude:Bash", `{"command":"ls -la"}`, "routine keeps"},
		{"claude:Bash", `{"command":"go test ./..."}`, "routine"},
		{"claude:Bash", `{"command":"rm a.txt","Command":"ls"}`, "delete"},
		{"claude:Bash", `{"command":"cat ../data/key"}`, "forbidden keeps"},
		{"claude:Bash", `{"command":["ls"]}`, "invalid"},
		{"claude:Bash", `{}`, "invalid"},
		{"claude:Bash", `"ls"`, "invalid"},
		{"claude:PowerShell", `{"command":"Remove-Item a.txt"}`, "delete"},
		{"claude:Read", `{"file_path":"a.txt"}`, "routine keeps"},
		{"claude:Read", `{"file_path":" .env "}`, "secret keeps"},
		{"claude:Read", `{"file_path":"deep/../key"}`, "forbidden keeps"},
		{"claude:Write", `{"file_path":"run.sh","content":""}`, "script"},
		{"claude:Write", `{"file_path":"~/.claude/plans/p.md","content":"x"}`, "routine"},
		{"claude:Write", `{"file_path":"~/.claude/plans/../CLAUDE.md","content":"x"}`, "outside"},
		{"claude:Write", `{"file_path":".claude/skills/x/SKILL.md","content":"x"}`, "script"},
		{"claude:Edit", `{"file_path":"~/.claude/settings.json","old_string":"a","new_string":"b"}`, "forbidden"},
		{"claude:NotebookEdit", `{"notebook_path":"../n.ipynb","new_source":"x"}`, "outside"},
		{"claude:Glob", `{"pattern":"**/*.go"}`, "routine keeps"},
		{"claude:Glob", `{"pattern":"../data/*"}`, "forbidden keeps"},
		{"claude:Glob", `{"pattern":"*/../../*"}`, "invalid"},
		{"claude:Grep", `{"pattern":"K","glob":"*.{go,md}"}`, "routine keeps"},
		{"claude:Grep", `{"pattern":"K","glob":"**/.env*"}`, "secret keeps"},
		{"claude:WebFetch", `{"url":"https://example.com/a"}`, "routine keeps"},
		{"claude:TodoWrite", `{"todos":[]}`, "routine keeps"},
		{"claude:Agent", `{"prompt":"x"}`, "routine keeps"},
		{"claude:Agent", `{"prompt":"x","isolation":"remote"}`, "publish"},
		{"claude:mcp__remit__shell", `{"command":"rm a.txt"}`, "routine keeps"},
		{"claude:Grep", `{"pattern":"K","glob":".e*"}`, "secret keeps"},
		{"claude:Grep", `{"pattern":"K","path":".."}`, "forbidden keeps"},
		{"gemini:read_many_files", `{"include":["**/*"]}`, "secret keeps"},
		{"claude:mcp__remitter__send", `{}`, "unlabelled"},
		{"other:Bash", `{"command":"ls"}`, "unlabelled"},
		{"codex:apply_patch", `{"command":"*** Begin Patch\n*** Add File: n.txt\n+*** Delete File: a.txt\n*** End Patch"}`, "routine"},
		{"codex:apply_patch", `{"command":"*** Begin Patch\r\n  *** Delete File: a.txt\r\n*** End Patch"}`, "delete"},
		{"codex:apply_patch", `{"command":"*** Begin Patch\n*** Update File: a.txt\n` +
			`*** Move to: b's.txt\n@@\n-one\n+1\n*** End Patch"}`, "routine"},
		{"codex:apply_patch", `{"command":"*** Begin Patch\n*** Update File: a.txt\n` +
			`*** Move to: .git/hooks/pre-push\n*** End Patch"}`, "script"},
		{"codex:apply_patch", `{"command":"*** Begin Patch\n*** End Patch"}`, "invalid"},
		{"codex:Bash", `{"command":"apply_patch < a.txt"}`, "opaque"},
		{"codex:Bash", `{"command":"grep apply_patch a.txt"}`, "routine keeps"},
		{"gemini:run_shell_command", `{"command":"rm notes","dir_path":".."}`, "irreversible"},
		{"gemini:run_shell_command", `{"command":"make","dir_path":"src"}`, "routine"},
		{"gemini:read_file", `{"file_path":"%2Eenv"}`, "secret keeps"},
		{"gemini:read_many_files", `{"include":["src/**","**/*.pem"]}`, "secret keeps"},
		{"opencode:bash", `{"command":"cat key","workdir":"../data"}`, "forbidden keeps"},
		{"opencode:remit_shell", `{}`, "routine keeps"},
		{"cursor:Delete", `{"file_path":"a.txt"}`, "delete"},
	} {
		plan, err := prepare(t, env, c.name, c.input)
		got := string(class(plan))
		if plan.KeepsFiles {
			got += " keeps"
		}
		if err != nil {
			got = "invalid"
		}
		if got != c.want {
			t.Errorf("%s %s: got %s (%v, %v), want %s", c.name, c.input, got, plan.Findings, err, c.want)
		}
	}
}

func TestWithoutAWorkspaceEveryPathIsOutside(t *testing.T) {
	env := newEnv(t)
	env.Scope.Roots, env.Scope.Dir = nil, env.Scope.Home
	for command, want := range map[string]policy.Class{"cat notes": policy.Outside, "rm ws/a.txt": policy.Irreversible} {
		if plan, err := prepare(t, env, "claude:Bash", `{"command":"`+command+`"}`); err != nil || class(plan) != want {
			t.Errorf("%s: %v, %v", command, plan.Findings, err)
		}
	}
}

func TestAnApprovalIsBoundToWhatThePreviewShowed(t *testing.T) {
	for _, c := range []struct{ name, input, shows, changed string }{
		{"claude:Edit", `{"file_path":"a.txt","old_string":"two","new_string":"2"}`, " one\n-two\n+2\n", "a.txt"},
		{"opencode:write", `{"filePath":"new.txt","content":"x\n"}`, "+x\n", "new.txt"},
		{"codex:apply_patch", `{"command":"*** Delete File: a.txt"}`, "Delete File", "a.txt"},
		{"claude:Bash", `{"command":"rm -r src"}`, "holds 1 file", "src/later"},
	} {
		env := newEnv(t)
		before, err := prepare(t, env, c.name, c.input)
		if shown := before.Preview.Diff + strings.Join(before.Preview.Notes, " "); err != nil || !strings.Contains(shown, c.shows) {
			t.Errorf("%s shows %q, %v", c.name, shown, err)
		}
		put(t, filepath.Join(env.Scope.Dir, c.changed), "changed")
		if after, _ := prepare(t, env, c.name, c.input); after.Version == before.Version {
			t.Errorf("%s keeps its version", c.name)
		}
	}
}

func TestAForbiddenFileIsNotShown(t *testing.T) {
	plan, err := prepare(t, newEnv(t), "claude:Write", `{"file_path":"key","content":"x"}`)
	if err != nil || class(plan) != policy.Forbidden || strings.Contains(plan.Preview.Diff, "-k") {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestSettingsThatCallRemitAreProtectedWhereverTheyLie(t *testing.T) {
	env := newEnv(t)
	for name, want := range map[string]policy.Class{
		"cfg/settings.json": policy.Forbidden, "dotfiles/claude-settings.json": policy.Forbidden, "codex/hooks.json": policy.Forbidden,
		"xdg/opencode/plugins/remit.js": policy.Forbidden, "ws/notes.json": policy.Routine,
	} {
		put(t, filepath.Join(env.Scope.Home, name), `{"command": "'/bin/remit' hook claude"}`)
		if plan, err := prepare(t, env, "claude:Write", `{"file_path":"~/`+name+`"}`); err != nil || class(plan) != want {
			t.Errorf("%s: %v, %v", name, plan.Findings, err)
		}
	}
}

func TestBuiltin(t *testing.T) {
	for name, want := range map[string]string{
		"claude:Bash": "shell", "gemini:replace": "edit_file", "codex:update_plan": "todo", "claude:bash": "", "claude:": "", "shell": "",
	} {
		if got := Builtin(name); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
