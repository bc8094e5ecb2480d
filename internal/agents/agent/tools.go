package agent

import (
	"encoding/json"
	"fmt"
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
	// maxLoaded keeps a request well below the 128 tools that OpenAI takes. Beyond it, the earliest are unloaded.
	maxLoaded = 48
	// maxChosen is how many tools beyond the core an agent is given at once, if someone has chosen them for it.
	maxChosen = 12
	// maxOtherNames bounds the bytes of the note that names the tools to load.
	maxOtherNames = 4 << 10
)

// A toolset is the tools that a run may use. Every request carries the core. The model loads the others when it
// needs them, with tool.Find.
type toolset struct {
	core, others []tool.Spec
	// loaded names those of the others that the model has asked for, the earliest first.
	loaded []string
	// offerAll is set if someone has chosen the tools for this agent, and they are few enough to carry them all.
	offerAll bool
}

func newToolset(r run.Run, can gate.Capabilities, history []exchange) toolset {
	var t toolset
	chosen := r.Narrowing.Tools != nil
	for _, spec := range can.Tools {
		// Only this tool comes and goes with the mode. The others stay, also the to-do list, so that going from a
		// question to the work does not change how requests begin.
		if spec.Name == policy.DelegateTool && !can.Mode.Offers(spec.Name) {
			continue
		}
		searchesOwnKnowledge := chosen && spec.Name == roster.SearchTool
		if tool.IsCore(spec.Name) || searchesOwnKnowledge {
			t.core = append(t.core, spec)
		} else {
			t.others = append(t.others, spec)
		}
	}

	providerRefusedTools := slices.ContainsFunc(history, func(e exchange) bool {
		return e.Content.Without.Calls && e.Content.Model == r.Model
	})
	t.offerAll = chosen && len(t.others) <= maxChosen && !providerRefusedTools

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

// wantedBy returns the tools to load after a call: what a search found, or the tool that the model called by its
// name alone, with arguments that did not fit.
func (t toolset) wantedBy(c call.Call) []tool.Spec {
	if c.Refusal == call.Invalid {
		return slices.DeleteFunc(slices.Clone(t.others), func(spec tool.Spec) bool { return spec.Name != c.Tool })
	}
	if c.Tool != tool.Find || c.State != call.Done {
		return nil
	}
	var args tool.FindArgs
	if json.Unmarshal(c.Args, &args) != nil {
		return nil
	}
	return tool.Search(t.others, args.Query)
}

// offered returns the tools that a request carries. What is loaded comes last, so that the beginning stays the same.
func (t toolset) offered() []model.Tool {
	specs := slices.Clone(t.core)
	switch {
	case t.offerAll:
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
	if t.offerAll || len(t.others) == 0 {
		return ""
	}
	names := make([]string, len(t.others))
	for i, spec := range t.others {
		names[i] = spec.Name
	}
	list := text.Shorten(strings.Join(names, ", "), maxOtherNames)
	return fmt.Sprintf("%s can load %s: %s", tool.Find, text.Count(len(names), "more tool"), list)
}
