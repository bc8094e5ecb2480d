package connector

import (
	"encoding/json"
	"errors"
	"slices"

	"remit/internal/decide/policy"
	"remit/internal/lib/money"
	"remit/internal/lib/text"
	"remit/internal/work/tool"
)

// An offeredTool is a connector's tool as it is stored at one moment. It never changes.
type offeredTool struct {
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

func (cs *Connectors) newOffer(c Connector, row toolRow) *offeredTool {
	// Reading a schema and its conditions takes a while, and most changes concern one tool.
	if o := cs.unchangedOffer(c, row); o != nil {
		return o
	}
	o := &offeredTool{
		toolRow: row,
		cs:      cs,
		setup:   c.Setup,
		origin:  c.origin(),
		digest:  digest(canonical(row.Latest)),
		changed: !same(row.Pinned, row.Latest),
		preset:  presets[c.Setup.Preset].tool(row.OwnName),
	}
	for i, r := range slices.Concat(row.Rules, o.preset.Rules, Rules{{Price: c.Setup.Price}}) {
		o.rules = append(o.rules, readyRule{r, compile(r.When), i < len(row.Rules)})
	}
	if err := o.makeReady(); err != nil {
		o.problem = text.Shorten(err.Error(), 300)
	}
	return o
}

// unchangedOffer returns the tool as it is loaded now, if nothing about it or its connector has changed. Otherwise it returns nil.
func (cs *Connectors) unchangedOffer(c Connector, row toolRow) *offeredTool {
	e, _ := cs.find(c.Name)
	if e == nil {
		return nil
	}
	o, _ := e.tool(row.Name)
	if o == nil {
		return nil
	}
	sameTool := o.Pinned == row.Pinned && o.Latest == row.Latest && encode(o.Rules) == encode(row.Rules)
	if sameTool && o.origin == c.origin() && encode(o.setup) == encode(c.Setup) {
		return o
	}
	return nil
}

// makeReady reads the tool's definition, or says why it cannot be offered.
func (o *offeredTool) makeReady() error {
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
	spec.Name = o.Name
	spec.Connector = o.Connector
	spec.Environment = o.setup.Environment
	spec.Origin = digest(o.origin, o.digest)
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

// terms applies the rules, with holds to evaluate their conditions.
func (o *offeredTool) terms(holds func(*condition) (bool, error)) terms {
	m := o.matchRules(holds)
	declared := o.definition.Annotations.Annotations()
	classes := m.classes
	if o.changed { // what an admin made graver stays so
		classes = append(classes, policy.Unlabelled)
	} else if !m.hasClass {
		classes = append(classes, declaredClass(declared, o.setup.Trusted))
	}
	slices.SortFunc(classes, func(a, b policy.Class) int { return slices.Index(Classes, b) - slices.Index(Classes, a) })

	isRoutine := classes[0] == policy.Routine
	saysItReads := declared.ReadOnly && !m.byAdmin && !classes[0].Graver(policy.Change)
	if isRoutine && m.price > 0 && !m.byAdmin { // only an admin can make a call that costs money routine
		classes[0] = policy.Change
	}
	t := terms{classes: classes, onlyReads: isRoutine || saysItReads, failure: m.failure}
	if m.hasPrice {
		t.price = &m.price
	}
	return t
}

// A ruleMatch is what a tool's rules say of one call.
//
// The first rule that applies and has a class gives the class, and likewise for the price. A rule whose
// condition fails may or may not apply, so it counts beside the later ones, and the stricter outcome wins.
type ruleMatch struct {
	classes  []policy.Class
	hasClass bool // a rule with a class surely applies
	byAdmin  bool // an admin's rule has a say in the class

	price    money.Amount // the highest that may apply
	hasPrice bool         // a rule with a price surely applies

	failure error // of the first condition that failed
}

func (o *offeredTool) matchRules(holds func(*condition) (bool, error)) ruleMatch {
	var m ruleMatch
	for _, r := range o.rules {
		givesClass := !m.hasClass && r.Class != ""
		givesPrice := !m.hasPrice && r.Price != nil
		if !givesClass && !givesPrice {
			continue
		}
		surely, err := r.applies(holds)
		if err == nil && !surely {
			continue
		}
		if m.failure == nil {
			m.failure = err
		}
		// A preset knows only the definition that was pinned.
		if givesClass && (!o.changed || r.byAdmin) {
			m.addClass(r, surely)
		}
		if givesPrice {
			m.price = max(m.price, *r.Price)
			m.hasPrice = surely
		}
	}
	return m
}

func (m *ruleMatch) addClass(r readyRule, surely bool) {
	m.classes = append(m.classes, r.Class)
	m.hasClass = surely
	// An admin's rule that only may apply cannot vouch that a call is routine.
	if r.byAdmin && (surely || r.Class != policy.Routine) {
		m.byAdmin = true
	}
}

func (r readyRule) applies(holds func(*condition) (bool, error)) (bool, error) {
	if r.condition == nil {
		return true, nil
	}
	return holds(r.condition)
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
