package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/lib/text"
)

// reached is the reason with which the server denies the call that Check makes up. It records nothing of it.
const reached = "The hook reached Remit."

// A Report says whether a connected client is held by Remit.
type Report struct {
	Client      string   `json:"client"`
	File        string   `json:"file"`
	Fires       bool     `json:"fires"`
	FailsClosed bool     `json:"fails_closed"`
	Problems    []string `json:"problems"`
	Notes       []string `json:"notes"`
}

func (r *Report) problem(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

// Check runs the registered command of each connected client, as that client would.
func Check(ctx context.Context) []Report {
	reports := []Report{}
	for _, c := range Clients {
		if data, _ := c.read(); mentionsHook(string(data)) { // settings that cannot be read connect nothing
			reports = append(reports, c.check(ctx, data))
		}
	}
	return reports
}

func (c *Client) check(ctx context.Context, settings []byte) Report {
	r := Report{Client: c.Name, Problems: []string{}, Notes: []string{}}
	r.File, _ = c.File() // it has just been read
	line, err := c.registered(settings)
	if err != nil {
		r.problem("%s", text.Sentence(err.Error()))
		return r
	}
	out, log, _ := try(ctx, line, marshal(payload{Event: c.callEvent(), Probe: true}))
	r.Fires = out == c.deny(reached)
	if !r.Fires {
		r.problem("The hook does not reach Remit: %s", cmp.Or(out.reason(), log, "it says nothing."))
	}
	if err := c.failsClosed(ctx, line); err != nil {
		r.problem("%s", text.Sentence(err.Error()))
	} else {
		r.FailsClosed = true
	}
	if c == codex {
		checkTrust(ctx, &r)
	} else if c.Caveat != "" {
		r.Notes = append(r.Notes, c.Caveat)
	}
	return r
}

// failsClosed tries a call for which the server hangs up, and one on which the hook itself fails.
func (c *Client) failsClosed(ctx context.Context, line string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("a broken server cannot be tried: %w", err)
	}
	var serving sync.WaitGroup
	defer serving.Wait()
	defer listener.Close()
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	})
	broken := []string{"REMIT_URL=http://" + listener.Addr().String(), "REMIT_TOKEN=none"}
	out, log, code := try(ctx, line, marshal(payload{Event: c.callEvent()}), broken...)
	if denied := code == 0 && out.reason() != "" && out == c.deny(out.reason()); !denied && (code != 2 || log == "") {
		return fmt.Errorf("without a server, the call would run; run `remit connect %s` again", c.Name)
	}
	_, log, code = try(ctx, line, []byte("no JSON"), broken...)
	if code != 2 || log == "" {
		return fmt.Errorf("if the hook fails, the call would run; run `remit connect %s` again", c.Name)
	}
	return nil
}

func (a answer) reason() string { return cmp.Or(a.Specific.Reason, a.Reason, a.ToAgent) }

// registered returns the command that runs before a call, if the rest of the settings let it do its work.
func (c *Client) registered(settings []byte) (line string, err error) {
	incomplete := fmt.Errorf("the settings hold only part of what Remit needs; run `remit connect %s` again", c.Name)
	if c == opencode {
		m := regexp.MustCompile(`(?m)^const command = (".*");$`).FindSubmatch(settings)
		_, code, _ := strings.Cut(pluginSource, "$KEEP_PROMPTS")
		if m == nil || json.Unmarshal(m[1], &line) != nil || !bytes.HasSuffix(settings, []byte(code)) {
			return "", incomplete
		}
		return line, nil
	}
	d, err := c.parse(settings)
	if err == nil && bytes.HasPrefix(settings, []byte(bom)) && !c.takesBOM {
		err = errors.New("it starts with a byte order mark")
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot read its settings, and so runs no hook: %w", c.Title, err)
	}
	var switches struct {
		DisableAllHooks bool
		HooksConfig     struct {
			Enabled  *bool
			Disabled []string
		}
	}
	_ = json.Unmarshal(compact(&d.root), &switches) // a switch of another type is the client's to refuse
	if config := switches.HooksConfig; switches.DisableAllHooks || config.Enabled != nil && !*config.Enabled || slices.Contains(config.Disabled, "remit") {
		return "", errors.New("the settings turn hooks off, with disableAllHooks or hooksConfig")
	}
	hooks := member(&d.root, "hooks")
	if slices.ContainsFunc(c.events, func(e event) bool { return len(ours(member(hooks, e.name))) != 1 }) {
		return "", incomplete
	}
	for _, it := range itemsOf(member(hooks, c.callEvent())) {
		if found := ours(it.last); len(found) > 0 {
			line = commandOf(found[0])
			if limitsOf(compact(it.last)) != limitsOf(Setup{}.entry(c, event{step: before})) {
				return "", incomplete
			}
		}
	}
	return line, nil
}

// limits are the fields of an entry that decide which calls it sees, and what a time-out does.
type limits struct {
	Matcher, If, OnFailure string
	Timeout                int64
	FailClosed, Async      bool
}

func limitsOf(entry []byte) limits {
	var group struct {
		limits
		Hooks []json.RawMessage
	}
	_ = json.Unmarshal(entry, &group) // what does not fit stays empty, and so differs
	for _, handler := range group.Hooks {
		if mentionsHook(string(handler)) {
			_ = json.Unmarshal(handler, &group.limits)
		}
	}
	return group.limits
}

func try(ctx context.Context, line string, input []byte, env ...string) (out answer, log string, code int) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), env...), bytes.NewReader(input), &stderr, time.Second
	printed, _ := cmd.Output() // the code tells
	_ = json.Unmarshal(printed, &out)
	return out, strings.TrimSpace(stderr.String()), cmd.ProcessState.ExitCode()
}
