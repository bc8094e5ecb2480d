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
	probe := runLine(ctx, line, marshal(payload{Event: c.callEvent(), Probe: true}))
	r.Fires = probe.answer == c.deny(reached)
	if !r.Fires {
		r.problem("The hook does not reach Remit: %s", cmp.Or(probe.answer.reason(), probe.stderr, "it says nothing."))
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
	serving.Go(func() { hangUpOnAll(listener) })

	broken := []string{"REMIT_URL=http://" + listener.Addr().String(), "REMIT_TOKEN=none"}
	unreached := runLine(ctx, line, marshal(payload{Event: c.callEvent()}), broken...)
	if !unreached.denies(c) && !unreached.blocks() {
		return fmt.Errorf("without a server, the call would run; run `remit connect %s` again", c.Name)
	}
	if !runLine(ctx, line, []byte("no JSON"), broken...).blocks() {
		return fmt.Errorf("if the hook fails, the call would run; run `remit connect %s` again", c.Name)
	}
	return nil
}

// hangUpOnAll returns when the listener is closed.
func hangUpOnAll(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		conn.Close()
	}
}

func (a answer) reason() string { return cmp.Or(a.Specific.Reason, a.Reason, a.ToAgent) }

// registered returns the command that runs before a call, if the rest of the settings let it do its work.
func (c *Client) registered(settings []byte) (string, error) {
	if c == opencode {
		return registeredInPlugin(settings)
	}
	d, err := c.parse(settings)
	if err != nil {
		return "", c.cannotRead(err)
	}
	if bytes.HasPrefix(settings, []byte(bom)) && !c.takesBOM {
		return "", c.cannotRead(errors.New("it starts with a byte order mark"))
	}
	if turnsHooksOff(d) {
		return "", errors.New("the settings turn hooks off, with disableAllHooks or hooksConfig")
	}

	hooks := member(&d.root, "hooks")
	if slices.ContainsFunc(c.events, func(e event) bool { return len(ours(member(hooks, e.name))) != 1 }) {
		return "", c.incomplete()
	}
	for _, entry := range itemsOf(member(hooks, c.callEvent())) {
		handlers := ours(entry.last)
		if len(handlers) == 0 {
			continue
		}
		if limitsOf(compact(entry.last)) != limitsOf(Setup{}.entry(c, event{step: before})) {
			return "", c.incomplete()
		}
		return commandOf(handlers[0]), nil
	}
	return "", c.incomplete()
}

// registeredInPlugin returns the command in OpenCode's plugin, if the code after it is still Remit's.
func registeredInPlugin(source []byte) (string, error) {
	_, code, _ := strings.Cut(pluginSource, "$KEEP_PROMPTS")
	m := regexp.MustCompile(`(?m)^const command = (".*");$`).FindSubmatch(source)
	var line string
	if m == nil || json.Unmarshal(m[1], &line) != nil || !bytes.HasSuffix(source, []byte(code)) {
		return "", opencode.incomplete()
	}
	return line, nil
}

func (c *Client) cannotRead(why error) error {
	return fmt.Errorf("%s cannot read its settings, and so runs no hook: %w", c.Title, why)
}

func (c *Client) incomplete() error {
	return fmt.Errorf("the settings hold only part of what Remit needs; run `remit connect %s` again", c.Name)
}

func turnsHooksOff(d *document) bool {
	var switches struct {
		DisableAllHooks bool
		HooksConfig     struct {
			Enabled  *bool
			Disabled []string
		}
	}
	_ = json.Unmarshal(compact(&d.root), &switches) // a switch of another type is the client's to refuse
	config := switches.HooksConfig
	notEnabled := config.Enabled != nil && !*config.Enabled
	return switches.DisableAllHooks || notEnabled || slices.Contains(config.Disabled, "remit")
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

// An outcome is all that a client sees of its hook.
type outcome struct {
	answer   answer
	stderr   string
	exitCode int
}

// denies reports whether the hook has answered with a denial in the client's format.
func (o outcome) denies(c *Client) bool {
	return o.exitCode == 0 && o.answer.reason() != "" && o.answer == c.deny(o.answer.reason())
}

// blocks reports whether the hook has failed in the one way that stops a call in every client.
func (o outcome) blocks() bool { return o.exitCode == 2 && o.stderr != "" }

// runLine runs a hook's command as a client would, with those further variables.
func runLine(ctx context.Context, line string, input []byte, env ...string) outcome {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	printed, _ := cmd.Output() // the exit code tells

	o := outcome{stderr: strings.TrimSpace(stderr.String()), exitCode: cmd.ProcessState.ExitCode()}
	_ = json.Unmarshal(printed, &o.answer) // anything else is no answer
	return o
}
