package connector

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

// An offer is a connector's tool as it is stored at one moment. It never changes.
type offer struct {
	toolRow
	cs         *Connectors
	setup      Setup
	origin     string
	definition declaration
	digest     string // of the definition
	changed    bool   // it is not the pinned one
	preset     presetTool
	rules      []readyRule // the admin's, the preset's, and the connector's price
	ready      tool.Ready
	problem    string // why it cannot be offered
}

type readyRule struct {
	Rule
	condition *condition
	byAdmin   bool
}

func (cs *Connectors) newOffer(c Connector, row toolRow) *offer {
	// Reading a schema and its conditions takes a while, and most changes concern one tool.
	if e, _ := cs.find(c.Name); e != nil {
		if o, _ := e.tool(row.Name); o != nil && o.Pinned == row.Pinned && o.Latest == row.Latest &&
			o.origin == c.origin() && encode(o.setup) == encode(c.Setup) && encode(o.Rules) == encode(row.Rules) {
			return o
		}
	}
	o := &offer{
		toolRow: row, cs: cs, setup: c.Setup, origin: c.origin(), digest: digest(canonical(row.Latest)),
		changed: !same(row.Pinned, row.Latest), preset: presets[c.Setup.Preset].tool(row.OwnName),
	}
	for i, r := range slices.Concat(row.Rules, o.preset.Rules, Rules{{Price: c.Setup.Price}}) {
		o.rules = append(o.rules, readyRule{r, compile(r.When), i < len(row.Rules)})
	}
	if err := o.makeReady(); err != nil {
		o.problem = text.Shorten(err.Error(), 300)
	}
	return o
}

func (o *offer) makeReady() error {
	if err := json.Unmarshal([]byte(o.Latest), &o.definition); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return errors.New("its " + wrong.Field + " cannot be a " + wrong.Value)
		}
		return err
	}
	if slices.Contains(o.cs.config.Reserved, o.Name) {
		return errors.New("a built-in tool has its name; add the connector under another name")
	}
	spec, err := o.definition.spec()
	if err != nil {
		return err
	}
	spec.Name, spec.Connector, spec.Environment, spec.Origin = o.Name, o.Connector, o.setup.Environment, digest(o.origin, o.digest)
	spec.Device = presets[o.setup.Preset].Device
	if o.changed { // outside clients may skip their own prompts over a hint
		spec.Annotations = tool.Hints{}.Annotations()
	}
	o.ready, err = tool.Check(tool.Tool{Spec: spec, Prepare: o.prepare})
	return err
}

// terms are the risk and the price of one call.
type terms struct {
	// classes holds the class. If a condition failed, it holds each that the call may have, the gravest first.
	classes []policy.Class
	price   *money.Amount
	// onlyReads is set if the tool says so, or its preset does, and no admin says otherwise.
	onlyReads bool
	failure   error // of the first condition that failed
}

// terms applies the rules. One whose condition fails may or may not apply, so the stricter outcome counts.
func (o *offer) terms(holds func(*condition) (bool, error)) (t terms) {
	var classed, priced, byAdmin bool
	var doubtful money.Amount
	for _, r := range o.rules {
		if (classed || r.Class == "") && (priced || r.Price == nil) {
			continue
		}
		applies, err := true, error(nil)
		if r.condition != nil {
			applies, err = holds(r.condition)
		}
		t.failure = cmp.Or(t.failure, err)
		if !applies && err == nil {
			continue
		}
		if !classed && r.Class != "" && (!o.changed || r.byAdmin) {
			t.classes, classed = append(t.classes, r.Class), applies
			byAdmin = byAdmin || r.byAdmin && (applies || r.Class != policy.Routine)
		}
		if !priced && r.Price != nil {
			doubtful, priced = max(doubtful, *r.Price), applies
			if priced {
				t.price = &doubtful
			}
		}
	}
	declared := o.definition.Annotations.Annotations()
	if o.changed { // what an admin made graver stays so
		t.classes = append(t.classes, policy.Unlabelled)
	} else if !classed {
		t.classes = append(t.classes, declaredClass(declared, o.setup.Trusted))
	}
	slices.SortFunc(t.classes, func(a, b policy.Class) int { return slices.Index(Classes, b) - slices.Index(Classes, a) })
	mild := !t.classes[0].Graver(policy.Change)
	t.onlyReads = t.classes[0] == policy.Routine || mild && declared.ReadOnly && !byAdmin
	if t.classes[0] == policy.Routine && doubtful > 0 && !byAdmin {
		t.classes[0] = policy.Change
	}
	return t
}

// declaredClass is the class that a tool's own hints give. A title is no hint.
func declaredClass(a tool.Annotations, trusted bool) policy.Class {
	switch {
	case *a.Declared == tool.Hints{Title: a.Declared.Title}:
		return policy.Unlabelled
	case a.ReadOnly && trusted:
		return policy.Routine
	case a.Destructive:
		return policy.Irreversible
	}
	return policy.Change
}
