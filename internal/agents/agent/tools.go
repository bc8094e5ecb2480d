package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"remit/internal/account/roster"
	"remit/internal/decide/policy"
	"remit/internal/gate"
	"remit/internal/lib/model"
	"remit/internal/lib/text"
	"remit/internal/work/call"
	"remit/internal/work/run"
	"remit/internal/work/tool"
)

const (
	// maxLoaded keeps a request well below the 128 tools that OpenAI takes. The longest loaded make way.
	maxLoaded = 48
	// maxChosen is how many tools beyond the core an agent is given at once, if someone has chosen them for it.
	maxChosen = 12
	// maxOtherNames bounds the bytes of the note that names the tools to load.
	maxOtherNames = 4 << 10
)

// A toolset is the tools that a run may use.
type toolset struct {
	core, others []tool.Spec
	// loaded names those of the others that the model has asked for, the earliest first.
	loaded []string
	// chosen is set if someone has picked the tools for this agent, and they are few enough to carry them all.
	chosen bool
}

func newToolset(r run.Run, outlook gate.Outlook, history []exchange) toolset {
	var t toolset
	for _, spec := range outlook.Tools {
		switch {
		case spec.Name == policy.DelegateTool && !outlook.Mode.Offers(spec.Name):
			// The to-do list stays in every mode, so that going from a question to the work changes no request's beginning.
		case tool.IsCore(spec.Name), spec.Name == roster.SearchTool && r.Narrowing.Tools != nil: // it has been given knowledge areas
			t.core = append(t.core, spec)
		default:
			t.others = append(t.others, spec)
		}
	}
	refused := slices.ContainsFunc(history, func(e exchange) bool { return e.Content.Without.Calls && e.Content.Model == r.Model })
	t.chosen = r.Narrowing.Tools != nil && len(t.others) <= maxChosen && !refused
	last := lastReply(history)
	t.loaded = slices.Clone(last.Content.Loaded)
	for _, c := range last.calls {
		for _, spec := range t.wantedBy(c) {
			if !slices.Contains(t.loaded, spec.Name) {
				t.loaded = append(t.loaded, spec.Name)
			}
		}
	}
	t.loaded = t.loaded[max(len(t.loaded)-maxLoaded, 0):]
	return t
}

// wantedBy returns what a search found, or the tool that was called by name with arguments that did not fit.
func (t toolset) wantedBy(c call.Call) []tool.Spec {
	if c.Refusal == call.Invalid {
		return slices.DeleteFunc(slices.Clone(t.others), func(spec tool.Spec) bool { return spec.Name != c.Tool })
	}
	var args tool.FindArgs
	if c.Tool != tool.Find || c.State != call.Done || json.Unmarshal(c.Args, &args) != nil {
		return nil
	}
	return tool.Search(t.others, args.Query)
}

// offered returns the tools that a request carries. What is loaded comes last, so that the beginning stays the same.
func (t toolset) offered() []model.Tool {
	specs := slices.Clone(t.core)
	switch {
	case t.chosen:
		specs = append(specs, t.others...)
	case len(t.others) > 0:
		specs = append(specs, tool.Finder(nil).Spec)
		for _, name := range t.loaded {
			if i := slices.IndexFunc(t.others, func(spec tool.Spec) bool { return spec.Name == name }); i >= 0 {
				specs = append(specs, t.others[i])
			}
		}
	}
	tools := make([]model.Tool, len(specs))
	for i, spec := range specs {
		tools[i] = model.Tool{Name: spec.Name, Description: spec.Description, Schema: spec.Schema}
	}
	return tools
}

// describeOthers names the tools that can be loaded, or is empty.
func (t toolset) describeOthers() string {
	if t.chosen || len(t.others) == 0 {
		return ""
	}
	names := make([]string, len(t.others))
	for i, spec := range t.others {
		names[i] = spec.Name
	}
	return tool.Find + " can load " + text.Count(len(names), "more tool") + ": " + text.Shorten(strings.Join(names, ", "), maxOtherNames)
}
