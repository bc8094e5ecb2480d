package connector

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"remit/internal/decide/judge"
	"remit/internal/decide/policy"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

// prepare plans a call from what is stored. It does not start the connector.
func (o *offeredTool) prepare(_ context.Context, env tool.Env, raw json.RawMessage) (tool.Plan, error) {
	if err := refuseRepeats(raw); err != nil {
		return tool.Plan{}, err
	}
	args := sync.OnceValue(func() (args map[string]any) { // as CEL takes them
		_ = json.Unmarshal(raw, &args) // they fit a schema for objects
		return args
	})
	t := o.terms(func(c *condition) (bool, error) { return c.holds(args()) })
	paths, sent, err := o.judgePaths(env.Scope, raw)
	if err != nil {
		return tool.Plan{}, err
	}
	plan := tool.Plan{
		Findings:    append(o.findings(t), paths...),
		Preview:     o.preview(t, sent),
		Environment: o.setup.Environment,
		Unpriced:    t.price == nil,
		Unforeseen:  !o.keepsFiles(t),
	}
	plan.KeepsFiles = !plan.Unforeseen && !slices.ContainsFunc(paths, policy.Finding.Changes)
	if t.price != nil {
		plan.Price = *t.price
	}
	plan.Version = fmt.Sprint(plan.Environment, plan.Price, plan.Unpriced)
	plan.Run = func(ctx context.Context) tool.Result { return o.runOnHost(ctx, env, sent) }
	return plan, nil
}

func (o *offeredTool) findings(t terms) []policy.Finding {
	f := policy.Finding{Class: t.classes[0], Action: policy.Run, Target: o.Name, Text: "uses " + o.Name}
	f.OnlyReads = t.onlyReads && f.Class == policy.Change
	switch {
	case o.changed:
		f.Text += ", whose definition no admin has accepted yet"
	case f.OnlyReads && t.price != nil && *t.price > 0:
		f.Text += ", which only reads but has a price"
	case f.OnlyReads && o.preset.Rules == nil:
		f.Text += ", which says that it only reads, of a connector that is not marked trusted"
	}
	findings := []policy.Finding{f}
	// A graver class asks only once, so a call that may also be irreversible gets that finding too.
	if f.Class != policy.Irreversible && slices.Contains(t.classes, policy.Irreversible) {
		f.Class = policy.Irreversible
		findings = append(findings, f)
	}
	return findings
}

// keepsFiles reports whether a call can change no file on this machine, but those that its path arguments name.
func (o *offeredTool) keepsFiles(t terms) bool {
	switch {
	case o.setup.URL != "" && !isLocal(o.setup.URL):
		return true
	case o.preset.Rules != nil && presets[o.setup.Preset].KeepsFiles:
		return !t.classes[0].Graver(policy.Change)
	}
	return t.onlyReads && o.setup.Trusted && o.definition.Annotations.Annotations().ReadOnly
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Hostname()
}

func isLocal(address string) bool {
	host := strings.ToLower(hostOf(address))
	if addr, err := netip.ParseAddr(host); err == nil && (addr.Unmap().IsLoopback() || addr.IsUnspecified()) {
		return true
	}
	return strings.HasSuffix("."+host, ".localhost")
}

// judgePaths judges the arguments that the preset knows to be paths. It also returns the arguments
// to send, in which those paths are absolute, so that the connector takes the very files that were judged.
func (o *offeredTool) judgePaths(scope judge.Scope, raw json.RawMessage) ([]policy.Finding, json.RawMessage, error) {
	if len(o.preset.Paths) == 0 {
		return nil, raw, nil
	}
	var args keywords
	if err := json.Unmarshal(raw, &args); err != nil {
		return nil, nil, fmt.Errorf("reading the arguments: %w", err)
	}
	var findings []policy.Finding
	j := judge.New(scope)
	for _, p := range o.preset.Paths {
		absolute := func(path string) string {
			f := j.Path(p.Action, path)
			findings = append(findings, f)
			return f.Path()
		}
		var one string
		var many []string
		switch value := args[p.Argument]; {
		case value == nil || string(value) == "null" || string(value) == `""`:
		case json.Unmarshal(value, &one) == nil:
			args[p.Argument] = json.RawMessage(encode(absolute(one)))
		case json.Unmarshal(value, &many) == nil:
			for i := range many {
				many[i] = absolute(many[i])
			}
			args[p.Argument] = json.RawMessage(encode(many))
		default:
			return nil, nil, fmt.Errorf("%s must be a path", p.Argument)
		}
	}
	if len(findings) == 0 {
		return nil, raw, nil
	}
	return findings, json.RawMessage(encode(args)), nil
}

// refuseRepeats refuses an object that has a name twice, since Remit might judge one value and the connector take the other.
func refuseRepeats(raw json.RawMessage) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	return refuseRepeatsInNext(decoder)
}

// refuseRepeatsInNext reads one whole value.
func refuseRepeatsInNext(decoder *json.Decoder) error {
	open, err := decoder.Token()
	if err != nil {
		return err
	}
	if _, nested := open.(json.Delim); !nested {
		return nil
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if open == json.Delim('{') {
			name, err := decoder.Token()
			if err != nil {
				return err
			}
			if seen[name] {
				return fmt.Errorf("the arguments give %.100q twice", name)
			}
			seen[name] = true
		}
		if err := refuseRepeatsInNext(decoder); err != nil {
			return err
		}
	}
	_, err = decoder.Token() // the closing bracket
	return err
}

func (o *offeredTool) preview(t terms, args json.RawMessage) tool.Preview {
	p := tool.Preview{Verb: "Use", Subject: o.Name}
	lines := argumentLines(args)
	p.Body = strings.Join(lines, "\n")
	if p.Body != "" {
		p.Subject += " (" + text.Shorten(text.Cut(strings.Join(lines, ", "), 1000), 80) + ")"
	}
	if t.failure != nil {
		cause := text.Shorten(t.failure.Error(), 200)
		p.Notes = append(p.Notes, "A condition on this tool failed ("+cause+"), so the stricter class and price apply.")
	}
	return p
}

// argumentLines spells each argument for a card, in the order in which they were given.
func argumentLines(args json.RawMessage) []string {
	decoder := json.NewDecoder(bytes.NewReader(args))
	if _, err := decoder.Token(); err != nil {
		return nil
	}
	var lines []string
	for decoder.More() {
		name, _ := decoder.Token() // if it fails, so does the next step
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			break
		}
		// Every further line is indented, so none can pass for another argument.
		shown := strings.ReplaceAll(readable(value), "\n", "\n  ")
		lines = append(lines, text.Line(fmt.Sprint(name))+": "+shown)
	}
	return lines
}

// readable shows a string as its bare text, unless that could be misread: if it is
// empty, has space around it, or looks like another kind of value. All else stays JSON.
func readable(value json.RawMessage) string {
	var s string
	isString := value[0] == '"' && json.Unmarshal(value, &s) == nil
	if isString && s != "" && s == strings.TrimSpace(s) && !json.Valid([]byte(s)) {
		return s
	}
	return text.Indented(value)
}
