package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"time"
)

// A listed hook is one that Codex has found.
type listed struct {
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

func codexHooks(ctx context.Context) (hooks []listed, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "codex", "app-server")
	in, noIn := cmd.StdinPipe()
	out, noOut := cmd.StdoutPipe()
	if err := errors.Join(noIn, noOut); err != nil {
		return nil, err
	}
	cmd.Cancel = func() error { return errors.Join(in.Close(), out.Close()) }
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer func() { cancel(); _ = cmd.Wait() }() // it ends with its input
	if _, err := fmt.Fprint(in, listHooks); err != nil {
		return nil, err
	}
	for replies := json.NewDecoder(out); ; {
		var reply struct {
			ID     int
			Error  *struct{ Message string }
			Result struct{ Data []struct{ Hooks []listed } }
		}
		switch err := replies.Decode(&reply); {
		case err != nil:
			return nil, err
		case reply.Error != nil:
			return nil, errors.New(reply.Error.Message)
		case reply.ID == 2:
			for _, folder := range reply.Result.Data {
				hooks = append(hooks, folder.Hooks...)
			}
			return hooks, nil
		}
	}
}
