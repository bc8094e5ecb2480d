package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// A codexHook is a hook that Codex has found.
type codexHook struct {
	Command     string
	Enabled     bool
	TrustStatus string
}

// checkTrust asks Codex whether it runs Remit's hooks. Trusting them is left to its user.
func checkTrust(ctx context.Context, r *Report) {
	hooks, err := codexHooks(ctx)
	if err != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("Codex could not be asked whether it trusts the hooks (%v). %s", err, codex.Caveat))
		return
	}
	running := 0
	for _, h := range hooks {
		if isOurs(h.Command) && h.Enabled && (h.TrustStatus == "trusted" || h.TrustStatus == "managed") {
			running++
		}
	}
	if running < len(codex.events) {
		r.Fires = false
		r.problem("Codex runs %d of Remit's %d hooks. %s", running, len(codex.events), codex.Caveat)
		return
	}
	r.Notes = append(r.Notes, "Codex trusts the hooks.")
}

const listHooks = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"remit","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{}}
`

// codexHooks asks Codex's own server for the hooks that it has found.
func codexHooks(ctx context.Context) ([]codexHook, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "codex", "app-server")
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Cancel = func() error { return errors.Join(in.Close(), out.Close()) } // it ends with its input
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer func() {
		cancel()
		_ = cmd.Wait()
	}()

	if _, err := fmt.Fprint(in, listHooks); err != nil {
		return nil, fmt.Errorf("sending the question: %w", err)
	}
	return readHookList(out)
}

// readHookList reads Codex's replies up to that to the last request in listHooks.
func readHookList(out io.Reader) ([]codexHook, error) {
	replies := json.NewDecoder(out)
	for {
		var reply struct {
			ID     int
			Error  *struct{ Message string }
			Result struct{ Data []struct{ Hooks []codexHook } }
		}
		if err := replies.Decode(&reply); err != nil {
			return nil, fmt.Errorf("reading its reply: %w", err)
		}
		if reply.Error != nil {
			return nil, errors.New(reply.Error.Message)
		}
		if reply.ID != 2 {
			continue
		}
		var hooks []codexHook
		for _, folder := range reply.Result.Data {
			hooks = append(hooks, folder.Hooks...)
		}
		return hooks, nil
	}
}
