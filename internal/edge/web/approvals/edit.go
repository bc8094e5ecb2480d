package approvals

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"remit/internal/edge/web/ui"
	"remit/internal/lib/fault"
	"remit/internal/lib/text"
)

// An argument is one field of a call, as the form for editing shows it.
type argument struct {
	Name, Value string
	IsText      bool // else Value is JSON
}

// arguments returns a call's fields: those of firstArguments, and then the others by name.
func arguments(args []byte) []argument {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(args, &fields) // a call has a card only if its arguments are an object
	var all []argument
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		a := argument{Name: name, Value: string(fields[name])}
		if a.Value != "null" {
			a.IsText = json.Unmarshal(fields[name], &a.Value) == nil
		}
		all = append(all, a)
	}
	slices.SortStableFunc(all, func(a, b argument) int {
		return cmp.Compare(slices.Index(firstArguments, b.Name), slices.Index(firstArguments, a.Name))
	})
	return all
}

// firstArguments lead the form, the last of them at its top.
var firstArguments = []string{"old", "url", "path", "command"}

func (p pages) edit(r ui.Request) error {
	c, err := p.views.Card(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	args, err := editedArguments(c.Call.Args, r.Form)
	if err != nil {
		return err
	}
	if err := p.gate.Edit(r.Context(), r.Who, seenCard(r), args); err != nil {
		return err
	}
	return r.RedirectBack()
}

// editedArguments puts the fields that the person changed into a call's arguments. If they changed none, the
// arguments stay the same to the byte.
func editedArguments(args []byte, form url.Values) ([]byte, error) {
	fields := map[string]json.RawMessage{}
	if err := json.Unmarshal(args, &fields); err != nil {
		return nil, fmt.Errorf("reading the call's arguments: %w", err)
	}
	for _, old := range arguments(args) {
		name := "arg." + old.Name
		typed := text.LineEnds(form.Get(name))
		if !form.Has(name) || typed == text.LineEnds(old.Value) {
			continue
		}
		fields[old.Name] = json.RawMessage(typed)
		if old.IsText {
			fields[old.Name], _ = json.Marshal(typed) // a string always has a JSON form
		}
		edited, err := json.Marshal(fields)
		if err != nil {
			return nil, fault.Invalid("%s is not valid JSON", old.Name)
		}
		args = edited
	}
	return args, nil
}
