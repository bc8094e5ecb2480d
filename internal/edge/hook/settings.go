package hook

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Connect registers the hook in the client's settings, and reports whether that changed them.
func (c *Client) Connect(s Setup) (changed bool, err error) {
	if runtime.GOOS == "windows" {
		return false, errors.New("hooks need a POSIX shell to fail closed; on Windows, run Remit and the agent in WSL")
	}
	return c.revise(func(old []byte) ([]byte, error) { return c.with(old, &s) })
}

// Disconnect takes the hook out of the client's settings, and reports whether it was there.
func (c *Client) Disconnect() (changed bool, err error) {
	return c.revise(func(old []byte) ([]byte, error) {
		if !mentionsHook(string(old)) {
			return old, nil
		}
		return c.with(old, nil)
	})
}

// with returns the settings with the setup's entries and no others of Remit's. Without a setup, none are left.
func (c *Client) with(old []byte, s *Setup) ([]byte, error) {
	if c == opencode {
		return plugin(old, s)
	}
	d, err := c.parse(old)
	if err != nil {
		return nil, err
	}
	hooks := member(&d.root, "hooks")
	if hooks != nil && hooks.Value.Kind() != '{' {
		return nil, errors.New(`"hooks" is not an object`)
	}
	if s == nil {
		d.removeHook(c, hooks)
	} else if err := d.addHook(c, *s); err != nil {
		return nil, err
	}
	return d.bytes(), nil
}

// removeHook takes Remit's entries out, and "hooks" itself if that leaves it empty. Cursor's file keeps it.
func (d *document) removeHook(c *Client, hooks *hujson.Value) {
	if hooks == nil || !d.clear(hooks) {
		return
	}
	if isEmpty(hooks) && c != cursor {
		d.remove(&d.root, func(v *hujson.Value) bool { return v == hooks })
	}
}

// addHook leaves exactly one entry of Remit's under each of the client's events.
func (d *document) addHook(c *Client, s Setup) error {
	if c == cursor && member(&d.root, "version") == nil {
		d.add(&d.root, 0, "version", []byte("1"))
	}
	hooks := member(&d.root, "hooks")
	if hooks == nil {
		hooks = d.add(&d.root, 0, "hooks", []byte("{}"))
	}
	for _, e := range c.events {
		list, entry := member(hooks, e.name), s.entry(c, e)
		if list == nil {
			list = d.add(hooks, 1, e.name, []byte("[]"))
		}
		if list.Value.Kind() != '[' {
			return fmt.Errorf(`"%s" in "hooks" is not a list`, e.name)
		}
		// An entry that is right stays where it is: Codex's trust goes by its place.
		isEntry := func(it item) bool { return bytes.Equal(compact(it.last), entry) }
		if len(ours(list)) != 1 || !slices.ContainsFunc(itemsOf(list), isEntry) {
			d.strip(list)
			d.add(list, 2, "", entry)
		}
	}
	return nil
}

// clear removes Remit's entries from every event, and the events that this leaves empty.
func (d *document) clear(hooks *hujson.Value) bool {
	return d.remove(hooks, func(list *hujson.Value) bool {
		return list.Value.Kind() == '[' && d.strip(list) && isEmpty(list)
	})
}

// strip removes Remit's handlers from a list, and the groups that this leaves empty.
func (d *document) strip(list *hujson.Value) bool {
	return d.remove(list, func(v *hujson.Value) bool {
		if group := member(v, "hooks"); group != nil && group.Value.Kind() == '[' {
			return d.strip(group) && isEmpty(group)
		}
		return isOurs(commandOf(v))
	})
}

func commandOf(handler *hujson.Value) string {
	if command := member(handler, "command"); command != nil && command.Value.Kind() == '"' {
		return command.Value.(hujson.Literal).String()
	}
	return ""
}

// ours returns Remit's handlers in a value.
func ours(v *hujson.Value) []*hujson.Value {
	if v == nil {
		return nil
	}
	var handlers []*hujson.Value
	for inner := range v.All() {
		if isOurs(commandOf(inner)) {
			handlers = append(handlers, inner)
		}
	}
	return handlers
}

//go:embed plugin.js
var pluginSource string

// plugin returns the whole file for OpenCode, which is Remit's own. Without a setup it is nil.
func plugin(old []byte, s *Setup) ([]byte, error) {
	switch {
	case len(old) > 0 && !mentionsHook(string(old)):
		return nil, errors.New("it is a plugin that Remit did not write")
	case s == nil:
		return nil, nil
	}
	return []byte(strings.NewReplacer(
		"$COMMAND", string(marshal(s.line(opencode, before))), "$KEEP_PROMPTS", fmt.Sprint(s.KeepPrompts),
	).Replace(pluginSource)), nil
}

// connected reports whether the client's settings call the hook before each call.
func (c *Client) connected() bool {
	data, _ := c.read() // settings that cannot be read call nothing
	d, err := c.parse(data)
	return err == nil && len(ours(member(member(&d.root, "hooks"), c.callEvent()))) > 0
}
