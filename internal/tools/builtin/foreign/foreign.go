// Package foreign works out what the tools of other coding agents would do. Its
// plans have no Run: the client runs its own tool once the gate has allowed it.
//
// Start reading at the table in tools.go, which gives each client's tools a kind. command.go,
// file.go and patch.go plan those kinds. To teach Remit another client's tool, add a row to the table.
package foreign

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

// Args are the arguments that Remit stores for a client's call.
type Args struct {
	Dir   string          `json:"dir"` // the call's working folder
	Input json.RawMessage `json:"input"`
}

// Prepare plans a call of the tool CLIENT:TOOL, such as claude:Bash, with the JSON of Args.
func Prepare(_ context.Context, env tool.Env, name string, args []byte) (tool.Plan, error) {
	k, known := find(name)
	return prepareAs(k, known, env, name, args)
}

// PrepareUnknown is Prepare for a tool that is not what its name suggests.
func PrepareUnknown(_ context.Context, env tool.Env, name string, args []byte) (tool.Plan, error) {
	return prepareAs(kind{}, false, env, name, args)
}

func prepareAs(k kind, known bool, env tool.Env, name string, args []byte) (tool.Plan, error) {
	if len(args) > tool.MaxArgs {
		return tool.Plan{}, fmt.Errorf("the arguments hold more than %d MiB; do it in smaller steps", tool.MaxArgs>>20)
	}
	var a Args
	if err := json.Unmarshal(args, &a); err != nil {
		return tool.Plan{}, fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	if a.Dir != "" && !filepath.IsAbs(a.Dir) {
		return tool.Plan{}, fmt.Errorf("the working folder %q is not an absolute path", a.Dir)
	}
	env.Scope.Dir = cmp.Or(a.Dir, env.Scope.Dir)
	c := &call{env: env, raw: a.Input, judge: judge.New(env.Scope)}
	c.client, c.tool, _ = strings.Cut(name, ":")
	if !known {
		c.unlabelled()
		return c.Plan, nil
	}
	if len(a.Input) > 0 && json.Unmarshal(a.Input, &c.input) != nil {
		return tool.Plan{}, fmt.Errorf("the input of %s is not a JSON object", c.tool)
	}
	k.plan(c)
	if c.err != nil {
		return tool.Plan{}, c.err
	}
	return c.Plan, nil
}

// WithoutDescription returns a call's arguments without the model's description of a command, which changes with each retry.
func WithoutDescription(name string, args []byte) []byte {
	var a struct {
		Dir   string                     `json:"dir"`
		Input map[string]json.RawMessage `json:"input"`
	}
	if Builtin(name) != "shell" || json.Unmarshal(args, &a) != nil {
		return args
	}
	delete(a.Input, "description")
	essence, _ := json.Marshal(a) // it came from JSON
	return essence
}

// Bookkeeping is what Builtin returns for a tool that works only inside the client, or through Remit's MCP server.
const Bookkeeping = "todo"

// Builtin names the built-in tool that a grant must hold for a client's tool. It is empty for an unknown tool.
func Builtin(name string) string {
	k, _ := find(name)
	return k.builtin
}

// A call is a plan in the making.
type call struct {
	tool.Plan
	env          tool.Env
	judge        *judge.Judge
	client, tool string
	raw          json.RawMessage
	// input is no struct, since Go would match its fields in any letter case, and no client does.
	input map[string]json.RawMessage
	err   error // the first reason why the call is invalid
}

// fail notes why the call is invalid, unless there is a reason already. Planning goes on, and its result is dropped.
func (c *call) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// field returns the first of the input's fields that is set. The keys are separated by spaces.
func field[T any](c *call, keys string) T {
	var value T
	for key := range strings.FieldsSeq(keys) {
		if raw, ok := c.input[key]; ok && string(raw) != "null" && string(raw) != `""` {
			if json.Unmarshal(raw, &value) != nil {
				c.fail("%s of %s has the wrong type", key, c.tool)
			}
			break
		}
	}
	return value
}

// required is like field, for a string that must be there.
func (c *call) required(keys string) string {
	value := field[string](c, keys)
	switch {
	case strings.TrimSpace(value) == "":
		c.fail("%s needs %s", c.tool, strings.Fields(keys)[0])
	case strings.ContainsRune(value, 0):
		c.err = errors.New("a command or path cannot hold a NUL character")
	}
	return value
}

func (c *call) add(findings ...policy.Finding) { c.Findings = append(c.Findings, findings...) }

func (c *call) has(class policy.Class) bool {
	return slices.ContainsFunc(c.Findings, func(f policy.Finding) bool { return f.Class == class })
}

// maxShown is how much of a diff or an input a card shows.
const maxShown = 256 << 10

// use plans a call of which only the tool's name is judged.
func (c *call) use(class policy.Class, does string) {
	c.add(policy.Finding{Class: class, Action: policy.Run, Target: c.client + ":" + c.tool, Text: does})
	c.Preview = tool.Preview{Verb: "Use", Subject: c.tool, Body: text.Cut(string(c.raw), maxShown)}
}

func (c *call) unlabelled() {
	c.use(policy.Unlabelled, "uses "+c.tool+", a tool that Remit does not know")
	c.Unforeseen = true
}

func (c *call) bookkeeping() {
	c.use(policy.Routine, "uses "+c.tool+", which works inside the agent")
	c.KeepsFiles = true
}

// delegate plans a sub-agent. Each of its calls comes through the hook, unless it runs on another machine.
func (c *call) delegate() {
	if field[string](c, "isolation") == "remote" {
		c.use(policy.Publish, "hands work to an agent on another machine, where Remit sees nothing")
		return
	}
	c.bookkeeping()
}

// viaRemit plans a call to Remit's own MCP server. The plan must keep files: the
// call takes the workspace's lease itself when it arrives over MCP.
func (c *call) viaRemit() {
	c.use(policy.Routine, "calls Remit's MCP server, which decides on the call itself")
	c.KeepsFiles = true
}
